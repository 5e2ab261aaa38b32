"""Four scores from one pass over a post's text: `text_trust`, `unconfirmed`, `checkworthy` and `stance`.

Serving: start with `serving.py`; `tokens.py` and `features.py` read a text, and `wording.py` weighs it.

The user's labels: `training.py` replaces `text_trust`, `adapting.py` fits a correction that `adapted.py`
applies, and `suggestions.py` chooses posts to label.

The shipped weights: `shipping.py` calls `misinformation.py`, `checkworthy.py` and `stance.py`.
"""
