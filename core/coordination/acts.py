"""Turns posts into acts: retweeting a post, answering a post, sharing a link and posting a text.

`Acts` is a matrix with a column for each post. Its first rows say which post it is, by whom and when. The
other rows hold keys. A key is a hash of one act, so two retweets of the same post have the same key.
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
"""Two acts that lie further apart in time do not count as done together."""

Acts: TypeAlias = Ints
_LINKS_PER_POST = 2
POST, ACCOUNT, TIME, SKETCH, _TARGET, _FIRST_LINK = range(6)
_FIRST_BAND = _FIRST_LINK + _LINKS_PER_POST
HEIGHT = _FIRST_BAND + BANDS
KEYS = slice(_TARGET, HEIGHT)
"""The rows that hold keys. 0 means no key."""


def acts_of(batch: PostColumns) -> Acts:
    """A retweet gets only the key of its original: the text and links are not its own."""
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
    """The post and the hash of each distinct link. A post's links are sorted by hash, not as written."""
    lists = batch["canonical_links"]
    places, links = np.asarray(pc.list_parent_indices(lists)), hashes(lists.values.to_pylist())
    links = links[np.lexsort((links, places))]
    is_first = is_run_start(places) | is_run_start(links)
    return places[is_first], links[is_first]


def link_key(link: str, network: str) -> int:
    """The key of sharing a canonical link, which tells which of a post's links an act is about."""
    return int(_keys(hashes([link]), hashes([network]), _LINK)[0])


def keys_in(acts: Acts) -> tuple[Ints, Ints]:
    """Returns the column and the value of every key."""
    rows, columns = np.nonzero(acts[KEYS])
    return columns, acts[KEYS][rows, columns]


def kinds_of(keys: Ints) -> Ints:
    """The kind of each key, as an index into `KINDS`."""
    return keys & 3


def act_ids(acts: Acts, keys: Ints, posts: Ints) -> Ints:
    """One number for each distinct act. That is its key, except for a text, which has several keys."""
    return np.where(kinds_of(keys) == _TEXT, acts[SKETCH][posts], keys)


def go_together(acts: Acts, keys: Ints, ones: Ints, others: Ints) -> Mask:
    """Whether pairs of posts that have a key in common really do the same, and close enough in time."""
    is_near = np.abs(acts[TIME][ones] - acts[TIME][others]) <= LONGEST_GAP
    return np.asarray(
        is_near & ((kinds_of(keys) != _TEXT) | are_alike(acts[SKETCH][ones], acts[SKETCH][others]))
    )


def _keys(things: Ints, networks: Ints, kind: Ints | int) -> Ints:
    """Puts the kind in the two lowest bits. The network is mixed in, so that no group spans two networks."""
    return np.where(things != 0, (things ^ networks) & ~3 | kind, 0)
