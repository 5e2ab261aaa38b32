"""What is known about a table before its cells are: the user's options, and the conventions of its tool."""

import codecs
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import msgspec

from ...core.errors import CredstreamError
from ...core.fields import LIVE_NETWORKS, network_named
from ..formats.networks import KNOWN_NETWORKS
from ..formats.times import ORDERS
from .fields import FIELDS, normalised

MAX_KEPT_COLUMNS = 100


@dataclass(frozen=True)
class TableSettings:
    """The user's options for reading tables. The constructor raises CredstreamError for a bad one."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field, the heading or the number of its column. An empty one leaves the field unread."""
    date_order: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    author: str | None = None
    """The handle of the account that wrote a table which names no author."""
    network: str | None = None
    """The network of a table whose addresses do not tell it."""
    keep: Sequence[str] = ()
    """The headings of the user's own columns, which are stored with each post."""

    def __post_init__(self) -> None:
        if unknown := [name for name in self.columns if name not in FIELDS]:
            own = ", ".join(name for name in FIELDS if "." not in name)
            raise CredstreamError(
                f"There is no field `{unknown[0]}` to read a column as. Choose from: {own}."
            )
        if self.network is not None:
            network_named(self.network)
        if len(self.keep) > MAX_KEPT_COLUMNS or not all(0 < len(name.strip()) <= 200 for name in self.keep):
            raise CredstreamError(
                f"Keep up to {MAX_KEPT_COLUMNS} columns, each named by up to 200 characters."
            )
        if self.date_order not in (None, *ORDERS):
            raise CredstreamError("The order of a date is dmy, mdy or ymd.")
        if self.thousands not in (None, ",", "."):
            raise CredstreamError("The thousands separator is a comma or a full stop.")
        try:
            b"-".decode(codecs.lookup(self.encoding or "utf-8").name, "ignore")
        except (LookupError, ValueError):
            raise CredstreamError(f"There is no encoding `{self.encoding}`. Try utf-8 or cp1252.") from None

    def given(self) -> dict[str, str]:
        """The options that are set, as text."""
        columns = ", ".join(f"{name}={heading}" for name, heading in sorted(self.columns.items()))
        listed = {"columns": columns, "keep": ", ".join(self.keep)}
        return {name: value for name, value in (vars(self) | listed).items() if value}

    def for_retry(self) -> str:
        """The options as a reject keeps them, or nothing if none is set. Its bytes are UTF-8 already."""
        options = {name: value for name, value in vars(self).items() if value and name != "encoding"}
        return json.dumps(options, default=dict) if options else ""

    @classmethod
    def of_retry(cls, options: str) -> Self:
        try:
            return msgspec.json.decode(options or "{}", type=cls)
        except msgspec.DecodeError:
            return cls()


class Layout(NamedTuple):
    """The conventions of a known tool's tables."""

    name: str
    signatures: tuple[str, ...] = ()
    """Sets of headings, separated by spaces. A table that has all of one set has this layout."""
    columns: Mapping[str, str] = {}
    """The heading for a field, as `--column` would give it."""
    trusts_empty_cells: bool = True
    """Whether an empty cell means that a post has no mentions, or is no retweet, whatever its text says."""
    has_html_entities: bool = True
    """Whether texts have X's `&amp;`, `&lt;` and `&gt;`."""
    backslash_n: bool = False
    """Whether a backslash and an n stand for a line break."""
    sorted_mentions: bool = False
    """Whether mentions are listed alphabetically, so that the text must give their order."""
    is_export: bool = False
    """credstream's own export separates lists by `|` only, and in CSV puts an apostrophe before a formula."""


_EXPORTED = {
    "id": "post_id",
    "author_id": "account_id",
    "created_at": "created_at",
    "topics": "topics",
    "network": "network",
}

ANY = Layout("", trusts_empty_cells=False)
_LAYOUTS = (
    Layout(
        "credstream's export",
        ("post_id account_id retweet_of", "post_id account_id topics"),
        _EXPORTED,
        has_html_entities=False,
        is_export=True,
    ),
    Layout("rtweet", ("status_id user_id retweet_status_id",)),
    Layout(
        "twarc-csv",
        ("author_id author.username", "author_id referenced_tweets.retweeted.id"),
        trusts_empty_cells=False,
        backslash_n=True,
    ),
    Layout("twitwi", ("timestamp_utc user_screen_name",), has_html_entities=False, sorted_mentions=True),
    Layout("twitwi", ("timestamp_utc user_did",), {"text": "original_text", "profile_link": ""}),
)
_NETWORK_HEADINGS = {
    "reddit": "subreddit selftext",
    "mastodon": "spoilertext reblogscount tootid",
    "truthsocial": "retruths retruthcount isretruth truthid",
    "instagram": "shortcode",
    "telegram": "fwdfrom peerid replytomsgid forwards",
    "tiktok": "diggcount statsdiggcount awemeid musicid voicetotext",
    "youtube": "authorchannelid authorchannelurl textdisplay replytocid",
    "weibo": "微博id 微博正文 转发数 attitudescount",
}
"""Headings that only one network's data has."""
_OTHER_NETWORKS = "|".join(name for name in KNOWN_NETWORKS if name not in LIVE_NETWORKS)
_TEXT_OF_NETWORK = re.compile(rf"({_OTHER_NETWORKS})(?:post)?(?:text|content|message)$")


def layout_of(headings: Collection[str]) -> Layout:
    """The layout of the tool that writes these headings, or else `ANY`."""
    present = set(map(normalised, headings))
    for layout in _LAYOUTS:
        if any(present.issuperset(map(normalised, signature.split())) for signature in layout.signatures):
            return layout
    return ANY


def network_in(headings: Collection[str]) -> str | None:
    """The network that a table's headings show, if that is neither X nor Bluesky."""
    names = set(map(normalised, headings))
    if any(re.search(r"(?<!re)tweet(?!s)|twitter", name) for name in names):  # Any network has "retweets".
        return None
    for network, signs in _NETWORK_HEADINGS.items():
        if not names.isdisjoint(signs.split()):
            return network
    # `weibo_content` shows the network. `facebook_shares` or `youtube_url` may be in a table from X.
    for name in sorted(names):
        found = _TEXT_OF_NETWORK.search(name)
        if found:
            return found[1]
    return None
