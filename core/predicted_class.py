"""The account model's estimate of an account's standing, which is the logarithm of Eq. 7.

A standing depends on the topic's means, which the model is not told, since it scores an account once for all
topics. So it gives three numbers: the standing on a typical topic, and how that changes with two means.
"""

STANDING_COLUMNS = ("standing", "standing_by_balance", "standing_by_retweet_rate")
