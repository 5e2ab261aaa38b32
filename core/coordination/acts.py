"""What posts do that others can do too, as numbers.

`Acts` is a matrix with a column for each post. A key names one thing done, such as a retweet of one post.
"""

from typing import TypeAlias

import numpy as np
import pyarrow.compute as pc

from ..arrays import Ints, Mask, hashes, is_run_start, keys_of, ranks
from ..fields import DAY
from ..post import UNKNOWN_POST
from ..post_columns import PostColumns
from .records import KINDS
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


def acts_of(batch: PostColumns) -> Acts:
    """A retweet only retweets."""
    acts = np.zeros((HEIGHT, len(batch)), np.int64)
    acts[POST], acts[ACCOUNT], acts[TIME] = batch.keys, batch["author"], batch.times
    numbers, scopes = batch.scopes
    networks = hashes(network for network, _ in scopes)[numbers]

    targets = keys_of(pc.coalesce(batch["retweet_of"], batch["reply_to_post"]))
    targets[targets == keys_of([UNKNOWN_POST])] = 0
    acts[_TARGET] = _keys(targets.view(np.int64), networks, np.where(batch.is_retweet, _RETWEET, _REPLY))

    places, links = _distinct_links(batch)
    kept = (ranks(places) < _LINKS_PER_POST) & ~batch.is_retweet[places]
    acts[_FIRST_LINK + ranks(places)[kept], places[kept]] = _keys(links, networks[places], _LINK)[kept]

    wordings = Wordings(pc.if_else(batch.is_retweet, "", batch["folded_text"]))
    acts[SKETCH], acts[_FIRST_BAND:] = wordings.sketches(), _keys(wordings.bands(), networks, _TEXT)
    return acts


def _distinct_links(batch: PostColumns) -> tuple[Ints, Ints]:
    """The place of each link's post, and its hash. Their order within a post does not depend on its text."""
    lists = batch["canonical_links"]
    places, links = np.asarray(pc.list_parent_indices(lists)), hashes(lists.values.to_pylist())
    links = links[np.lexsort((links, places))]
    is_first = is_run_start(places) | is_run_start(links)
    return places[is_first], links[is_first]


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


def _keys(things: Ints, networks: Ints, kind: Ints | int) -> Ints:
    """The kind is in the lowest bits. With the network mixed in, no group spans two."""
    return np.where(things != 0, (things ^ networks) & ~3 | kind, 0)
