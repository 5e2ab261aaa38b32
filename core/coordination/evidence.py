"""Keeps the posts that tie an account to others, and finds the acts that a group's members share."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..arrays import Ints, Mask, codes, components, firsts
from ..records import StoredPost
from .acts import ACCOUNT, HEIGHT, POST, TIME, Acts, go_together, keys_in, kinds_of
from .records import KINDS, Evidence

_POSTS_KEPT = 500
_POSTS_KEPT_PER_GROUP, _POSTS_KEPT_AT_LEAST = 100_000, 20
"""A group is recomputed from its evidence whenever it acts, so a large group's members keep fewer posts."""


def pack(acts: Acts) -> bytes:
    """Lays the acts out post by post, so that packed acts can be concatenated."""
    return acts.T.astype("<i8").tobytes()


def unpack(data: bytes) -> Acts:
    return np.frombuffer(data, "<i8").reshape(-1, HEIGHT).T


def revise(evidence: Evidence, dropped: Collection[str], posts: Sequence[StoredPost], acts: Acts) -> Evidence:
    """The evidence without the `dropped` post ids, and with `posts`, whose acts are `acts`."""
    ids = [*evidence.post_ids, *(post.id for post in posts)]
    topics = [*evidence.topics, *(post.topics for post in posts)]
    acts = np.hstack([unpack(evidence.acts), acts])
    times = acts[TIME].tolist()
    kept = [at for at, key in enumerate(ids) if key not in dropped or at >= len(evidence.post_ids)]
    kept = sorted(kept, key=lambda at: (times[at], ids[at]))[-_POSTS_KEPT:]
    return Evidence(evidence.id, [ids[at] for at in kept], [topics[at] for at in kept], pack(acts[:, kept]))


def trimmed(evidence: Evidence, members: int) -> Evidence:
    """The newest part that a member of a group of this size keeps. It is the same object if that is all."""
    kept = max(_POSTS_KEPT_PER_GROUP // members, _POSTS_KEPT_AT_LEAST)
    if len(evidence.post_ids) <= kept:
        return evidence
    return Evidence(
        evidence.id,
        evidence.post_ids[-kept:],
        evidence.topics[-kept:],
        pack(unpack(evidence.acts)[:, -kept:]),
    )


def count_shared(one: Evidence, other: Evidence) -> int:
    """Counts each account's posts that share a key with the other account, and returns the lower count."""
    ours, our_keys = keys_in(unpack(one.acts))
    theirs, their_keys = keys_in(unpack(other.acts))
    common = set(our_keys.tolist()).intersection(their_keys.tolist())
    return min(
        len({post for post, key in zip(posts.tolist(), keys.tolist(), strict=True) if key in common})
        for posts, keys in ((ours, our_keys), (theirs, their_keys))
    )


class Cited(NamedTuple):
    post_id: str
    account_id: str


class SharedActs:
    """The acts that two or more of these accounts share. The arrays have a row for each post in each act."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self._post_ids = list(chain.from_iterable(each.post_ids for each in evidence))
        self._authors = list(chain.from_iterable([each.id] * len(each.post_ids) for each in evidence))
        self._topics = list(chain.from_iterable(each.topics for each in evidence))
        acts = unpack(b"".join(each.acts for each in evidence))
        post, key = keys_in(acts)
        order = np.lexsort((acts[TIME][post], key))
        post, key = post[order], key[order]
        act = _number_acts(acts, post, key)
        account = codes(acts[ACCOUNT][post])
        accounts = np.bincount(act[firsts(act << 32 | account)])
        rows = np.flatnonzero((accounts[act] > 1) & firsts(act << 32 | post))
        counts = np.bincount(kinds_of(key[rows[firsts(act[rows])]]), minlength=len(KINDS))
        self.kinds = tuple(KINDS[kind] for kind in np.argsort(-counts, stable=True) if counts[kind])
        """The kinds of the acts, the commonest first."""
        rows = rows[np.argsort(kinds_of(key[rows]), stable=True)]
        rows = rows[_is_first_of_its_posts(codes(act[rows]), acts[POST][post[rows]])]
        rows = rows[np.argsort(acts[TIME][post[rows]], stable=True)]

        self._post, self.key, self.time = post[rows], key[rows], acts[TIME][post[rows]]
        self.act = codes(act[rows])
        """The number of each row's act. Acts are numbered in the order in which they began."""
        self.accounts: Ints = accounts[act[rows[firsts(self.act)]]]
        """How many accounts took part in each act."""

    def cited(self, rows: Ints) -> list[Cited]:
        return [Cited(self._post_ids[post], self._authors[post]) for post in self._post[rows].tolist()]

    def rows_by_topic(self) -> Mapping[str, Ints]:
        rows: dict[str, list[int]] = {}
        for row, post in enumerate(self._post.tolist()):
            for topic in self._topics[post]:
                rows.setdefault(topic, []).append(row)
        return {topic: np.array(rows[topic]) for topic in sorted(rows)}


def _number_acts(acts: Acts, post: Ints, key: Ints) -> Ints:
    """Numbers the acts of rows that are sorted by key and time. The several keys of one text make one act."""
    is_text = kinds_of(key) == KINDS.index("text")
    node = codes(np.where(is_text, post, -1 - np.arange(len(key))))
    follows = (key[1:] == key[:-1]) & go_together(acts, key[1:], post[1:], post[:-1])
    return components(len(node), node[1:][follows], node[:-1][follows])[node]


def _is_first_of_its_posts(act: Ints, post: Ints) -> Mask:
    """Keeps one of the acts that have exactly the same posts, so that a text with a link counts once."""
    fingerprints = np.zeros(act.max(initial=-1) + 1, np.int64)
    np.add.at(fingerprints, act, post)
    return firsts(fingerprints)[act]
