"""`next_mention_verified`: whether the author's next mention goes to a verified account (Kyriazidou).

Start with `features.py` and `network.py`. `paper.py` has the paper's own models, for the study.
"""
