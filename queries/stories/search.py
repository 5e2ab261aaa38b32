"""Finding the stories in which a claim matches a search."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import locate
from ...core.stories.members import RowColumns, is_signed
from ...core.stories.words import MAX_LENGTH, signatures, words_of
from ...store.analyses import stories
from ...store.reading import read_texts
from ..search import Search
from .member_table import Counts, MemberTable

_TEXTS_PER_READ = 1000


def matching(table: MemberTable, ranked: Counts, search: Search) -> Iterator[int]:
    """Yields the `ranked` stories that have a matching post, in order. It reads texts only as needed."""
    if not len(ranked):
        return
    masks = signatures(words_of([" ".join(term.required) for term in search.terms]))

    def may_match(rows: RowColumns) -> NDArray[np.bool_]:
        low, high = rows["signature"].T
        has_bits = reduce(or_, ((low & mask[0] == mask[0]) & (high & mask[1] == mask[1]) for mask in masks))
        chosen: NDArray[np.bool_] = has_bits & is_signed(rows) & table.admits(rows)
        return chosen

    claims = stories.search_members(
        table.store, ("signature", "at", "scope", "author"), may_match, table.wanted.span
    )
    ranks = locate(claims.rows["story"], table.stories[ranked])
    order = np.argsort(ranks, kind="stable")[np.count_nonzero(ranks < 0) :]
    ranks, ids = ranks[order], claims.take(order).post_ids()
    start = 0
    while start < len(ids):
        stop, found = start + _TEXTS_PER_READ, -1
        posts = read_texts(table.store, ids[start:stop])
        for rank, post in zip(ranks[start:stop].tolist(), posts, strict=True):
            if rank != found and search.matches(post.content.text[:MAX_LENGTH]):
                found = rank
                yield int(ranked[rank])
        # The other posts of a story that has matched need not be read.
        start = max(stop, int(np.searchsorted(ranks, found, "right")))
