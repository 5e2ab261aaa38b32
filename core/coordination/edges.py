"""Counts co-action networks (co-retweet, co-link and so on) with a fixed time window, as studies do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Ints, codes, expand, firsts, portions

_PAIRS_AT_A_TIME = 1_000_000


class Deeds(NamedTuple):
    """A row for each thing that a post did. Posts and accounts are numbered from 0."""

    post: Ints
    account: Ints
    thing: Ints
    time: Ints


def count_edges(deeds: Deeds, window: int, least_weight: int) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Yields the edges' source accounts, target accounts and weights, a part at a time.

    A weight counts the source's posts that did the same as a post of the target, at most `window` apart.
    """
    # A time's rank among the distinct times fits in one integer with a thing's number. Milliseconds do not.
    moments = np.unique(deeds.time)

    def place(times: Ints) -> Ints:
        return thing << 32 | moments.searchsorted(times)

    thing = codes(deeds.thing)
    order = np.lexsort((deeds.time, thing))
    post, account, thing, time = deeds.post[order], deeds.account[order], thing[order], deeds.time[order]
    places = place(time)
    starts, ends = places.searchsorted(place(time - window)), places.searchsorted(place(time + window + 1))
    rows = np.flatnonzero(ends - starts > 1)
    rows = rows[np.bincount(account[rows])[account[rows]] >= least_weight]
    rows = rows[np.argsort(account[rows])]
    for part in portions(account[rows], (ends - starts)[rows], _PAIRS_AT_A_TIME):
        numbers, others = expand(starts[rows[part]], ends[rows[part]])
        ones = rows[part][numbers]
        source, target = account[ones], account[others]
        counts = (source != target) & firsts(post[ones] << 32 | target)
        pairs, weights = np.unique(source[counts] << 32 | target[counts], return_counts=True)
        kept = weights >= least_weight
        yield pairs[kept] >> 32, pairs[kept] & 2**32 - 1, weights[kept]
