"""The peculiarities of known tools' tables. A tool with ordinary headings and cells needs no entry."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .fields import normalised


class Layout(NamedTuple):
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
    """credstream's own export joins lists by bars only, and in CSV puts an apostrophe before a formula."""


_EXPORTED = {"id": "post_id", "author_id": "account_id", "created_at": "created_at", "topics": "topics"}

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
_OTHER_SITES = {"subreddit": "Reddit", "spoilertext": "Mastodon", "shortcode": "Instagram"}


def layout_of(headings: Collection[str]) -> Layout:
    present = set(map(normalised, headings))
    for layout in _LAYOUTS:
        if any(present.issuperset(map(normalised, signature.split())) for signature in layout.signatures):
            return layout
    return ANY


def other_site(headings: Collection[str]) -> str | None:
    """The name of the site, if a heading shows that the posts are from neither X nor Bluesky."""
    return next(filter(None, map(_OTHER_SITES.get, map(normalised, headings))), None)
