"""What posts do that others can do too, as numbers.

`Acts` is a matrix with a column for each post. A key names one thing done, such as a retweet of one post.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ..arrays import Ints, Mask, hashes
from ..fields import DAY
from ..links import canonical
from ..post import UNKNOWN_POST
from ..records import StoredPost
from .records import KINDS, Kind
from .wording import BANDS, Wordings, are_alike

_RETWEET, _REPLY, _LINK, _TEXT = range(len(KINDS))

LONGEST_GAP = DAY
"""Acts that lie further apart are not done together."""

Acts: TypeAlias = Ints
_LINKS_PER_POST = 2
POST, ACCOUNT, TIME, SKETCH, _TARGET, _FIRST_LINK = range(6)
_FIRST_BAND = _FIRST_LINK + _LINKS_PER_POST
HEIGHT = _FIRST_BAND + BANDS
KEYS = slice(_TARGET, HEIGHT)
"""0 stands for no key."""


def acts_of(posts: Sequence[StoredPost]) -> Acts:
    acts = np.zeros((HEIGHT, len(posts)), np.int64)
    acts[POST] = hashes([post.id for post in posts])
    acts[ACCOUNT] = hashes([post.author_id for post in posts])
    acts[TIME] = [post.created_at for post in posts]
    networks = hashes([post.network or "" for post in posts])
    for kind in _RETWEET, _REPLY, _LINK:
        places, things = _things_done(posts, KINDS[kind])
        if kind == _LINK:
            nth = np.arange(len(places)) - places.searchsorted(places)
            places, things, nth = (each[nth < _LINKS_PER_POST] for each in (places, things, nth))
        acts[_FIRST_LINK + nth if kind == _LINK else _TARGET, places] = _keys(things, networks[places], kind)
    wordings = Wordings(["" if post.retweet_of else post.content.text for post in posts])
    acts[SKETCH], acts[_FIRST_BAND:] = wordings.sketches(), _keys(wordings.bands(), networks, _TEXT)
    return acts


def _things_done(posts: Sequence[StoredPost], kind: Kind) -> tuple[Ints, Ints]:
    """The places of the posts that do it, and a hash of what they do it to. A retweet only retweets."""
    if kind == "retweet":
        done = [(at, to) for at, post in enumerate(posts) if (to := post.retweet_of) and to != UNKNOWN_POST]
    elif kind == "reply":
        done = [
            (at, to)
            for at, post in enumerate(posts)
            if (to := post.content.reply_to_post) and not post.retweet_of
        ]
    else:
        done = [
            (at, link)
            for at, post in enumerate(posts)
            if post.content.links and not post.retweet_of
            for link in sorted(set(map(canonical, post.content.links)))
        ]
    return np.array([at for at, _ in done], np.int64), hashes([thing for _, thing in done])


def link_key(link: str, network: str) -> int:
    """Tells which of a post's links an act is about."""
    return int(_keys(hashes([link]), hashes([network]), _LINK)[0])


def keys_in(acts: Acts) -> tuple[Ints, Ints]:
    """Every key, after the column of its post."""
    rows, columns = np.nonzero(acts[KEYS])
    return columns, acts[KEYS][rows, columns]


def kinds_of(keys: Ints) -> Ints:
    """Places in `KINDS`."""
    return keys & 3


def deeds_of(acts: Acts, keys: Ints, posts: Ints) -> Ints:
    """What those posts did under those keys. A text has several keys, but is one deed."""
    return np.where(kinds_of(keys) == _TEXT, acts[SKETCH][posts], keys)


def go_together(acts: Acts, keys: Ints, ones: Ints, others: Ints) -> Mask:
    """Whether pairs of posts that have a key in common really do the same, and close enough in time."""
    is_near = np.abs(acts[TIME][ones] - acts[TIME][others]) <= LONGEST_GAP
    return np.asarray(
        is_near & ((kinds_of(keys) != _TEXT) | are_alike(acts[SKETCH][ones], acts[SKETCH][others]))
    )


def _keys(things: Ints, networks: Ints, kind: int) -> Ints:
    """The kind is in the lowest bits. With the network mixed in, no group spans two."""
    return np.where(things != 0, (things ^ networks) & ~3 | kind, 0)
