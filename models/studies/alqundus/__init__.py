"""Al Qundus et al. 2020: how well a short text's words predict the trust class that its metadata gives.

Start with `study.py`. The two experiments are in `profiles.py` and `pairwise.py`.
"""
