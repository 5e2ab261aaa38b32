"""Written rules that recognise automation by a client's name, a link's shortener or a profile's words."""

import re
from functools import lru_cache
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Mask, as_mask

ClientKind = Literal["phone", "feed_tool", "usual", "other"]

_CLIENTS: dict[ClientKind, str] = {
    "phone": r" for\s+(iphone|ipad|i.s|android|blackberry|windows phone|nokia)|^(ios|iphone|android|ipad)$"
    r"|tweetbot|echofon|twitterrific|tweetlogix|twicca|ubersocial|ubertwitter|graysky|skeets",
    "feed_tool": r"ifttt|dlvr\.it|feed\b(?<!buzzfeed)|roundteam|tweetadder|zapier|wordpress|socialoomph"
    r"|jukebox|integromat|make\.com|n8n|revive ?(old|social)|tweet old post|paper\.li|^google$|rss"
    r"|auto ?(post|tweet)|bot(s|ize|bird|maker)?(?![a-z])",
    "usual": r"^(twitter|x|bluesky)\b|\bweb\b|^txt$| for (mac|windows)|tweetdeck|tweet button|tweetie"
    r"|janetter|tokimeki|bridgy|hootsuite|buffer|socialflow|sprout|sprinklr|echobox|hubspot|facebook"
    r"|instagram|linkedin|tumblr|flipboard",
}
"""The first matching kind applies. Both people and scripts use the `usual` clients."""
_CLIENT_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _CLIENTS.items()}

FEED_SHORTENERS = frozenset({"ift.tt", "dlvr.it", "zpr.io", "wp.me", "feeds.feedburner.com"})
SHORTENERS = frozenset({"bit.ly", "goo.gl", "tinyurl.com", "j.mp", "is.gd", "adf.ly"})

_BOT_NAME = re.compile(
    r"(?:[\W_](?:[bB]ot|BOT)|[a-z](?:Bot|BOT)|[^\x00-\x7f]bot)[\W\d_]*$|bot\.bsky\.social$"
)
_BOT_DESCRIPTION = re.compile(
    r"(?:^|[.!|] |i'?m |i am |this is )(?:an? |just an? )?(?:[\w-]+ )?(?<!not )(?<!no )(?<!not a )bot\b"
    r"(?! ?(?:hunt|research|develop|maker|detect|block|account))"
    r"|\bbot (?:that|which|by|made|run)\b|bot。|botで|非公式bot|^(?:unofficial )?rss\b"
    r"|\bautomated (?:account|feed|bot|posts|tweets|updates|alerts|news)|\bauto-?(?:posts|tweets|posted)\b"
)
_FEED_NAME = "news|feed|alert|headline|update|jobs|deals|ticker|digest|bot"


@lru_cache(4096)
def client_kind(client: str) -> ClientKind:
    name = client.lower()
    return next((kind for kind, pattern in _CLIENT_PATTERNS.items() if pattern.search(name)), "other")


def say_they_are_automated(profiles: pa.RecordBatch) -> Mask:
    texts = [profiles[name].fill_null("") for name in ("handle", "name", "description")]
    # Few profiles have any of these words, and only those need the slow patterns.
    says = as_mask(pc.match_substring_regex(pc.binary_join_element_wise(*texts, " "), "(?i)bot|auto|rss"))
    candidates = zip(*(each.filter(says).to_pylist() for each in texts), strict=True)
    says[says] = [
        bool(
            _BOT_NAME.search(handle) or _BOT_NAME.search(name) or _BOT_DESCRIPTION.search(description.lower())
        )
        for handle, name, description in candidates
    ]
    return says


def are_named_like_feeds(profiles: pa.RecordBatch) -> Mask:
    names = pc.binary_join_element_wise(profiles["handle"], profiles["name"], " ", null_handling="replace")
    return as_mask(pc.match_substring_regex(names, _FEED_NAME, ignore_case=True))
