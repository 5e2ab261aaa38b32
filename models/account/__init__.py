"""`predicted_class`: an account's credibility class, from the BiLSTM of Lyras et al. (2021).

The served model reads the last 8 lemmas of the newest post, with a vocabulary of 300; the study reads 150
lemmas. It also estimates the account's standing, which `core/predicted_class.py` cuts by each topic's scale.
Start with `features.py` and `network.py`.
"""
