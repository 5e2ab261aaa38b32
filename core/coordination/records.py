"""The names that groups use. Unlike the rest of the package, this module loads neither numpy nor Arrow."""

from typing import Literal

ID_PREFIX = "group-"
ID_DIGITS = 12
"""A group's id ends in this many hexadecimal digits: a hash of one member."""

Kind = Literal["retweet", "reply", "link", "text", "hashtag"]
KINDS: tuple[Kind, ...] = ("retweet", "reply", "link", "text", "hashtag")
RETWEET, REPLY, LINK, TEXT, HASHTAG = range(len(KINDS))

LEAST_ACCOUNTS = 3

ORDERS = ("accounts", "strength", "followers", "retweets", "shared_acts", "posts", "last_at", "first_at")
"""The fields by which groups can be ranked."""

SHORTENERS = (
    "t.co", "bit.ly", "buff.ly", "dlvr.it", "fb.me", "goo.gl", "ift.tt", "is.gd", "j.mp", "lnkd.in", "ow.ly",
    "tinyurl.com", "trib.al", "wp.me",
)  # fmt: skip
"""A link through one of these does not say which site it leads to."""
