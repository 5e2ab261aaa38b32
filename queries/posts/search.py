"""Finding posts by their words. Every word or "quoted phrase" must match, by the rules of topic terms."""

import re
from collections.abc import Callable
from functools import reduce
from operator import and_, or_

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Mask, hashes
from ...store.analyses import post_table
from ...store.base import Store
from ...store.reading import ScoredPosts
from ..arrays import FILTERED_BY, admitted, as_mask, is_in, shown_from
from ..filters import Filter
from ..search import Search as Search
from .rows import Lookups, PostRow, post_rows


def _may_match(search: Search, folded: pa.ChunkedArray) -> Mask:
    return reduce(or_, (reduce(and_, (_holds(folded, p) for p in term.required)) for term in search.terms))


def candidates(store: Store, wanted: Filter, author_id: str | None = None) -> pa.Table:
    """The `id` and `created_at` of the posts that may pass the filter. `post_selector` then decides."""
    names = ["id", *FILTERED_BY, *(["author"] if author_id else [])]
    if wanted.search:
        search = Search(wanted.search)

        def without_text(rows: pa.Table) -> pa.Table:
            return rows.drop_columns("text").append_column("hit", pa.array(_may_match(search, rows["text"])))

        # All times are read, since a retweet in the window may show the text of an older post.
        posts = post_table.read(store, [*names, "key", "retweet_of", "text"], without_text)
        passes = admitted(posts, wanted)
        passes[passes] = as_mask(posts["hit"])[shown_from(posts, np.flatnonzero(passes))]
    else:
        posts = post_table.read(store, names, span=wanted.span)
        passes = admitted(posts, wanted)
    if author_id:
        passes &= is_in(posts["author"], hashes([author_id]))
    return posts.select(["id", "created_at"]).filter(passes)


def post_selector(
    store: Store, wanted: Filter, lookups: Lookups | None = None
) -> Callable[[ScoredPosts], list[PostRow]]:
    """Returns a function that turns a page of posts into the rows of those that pass the filter."""
    search = Search(wanted.search) if wanted.search else None

    def select(page: ScoredPosts) -> list[PostRow]:
        page = page._replace(posts=list(filter(wanted.admits_post, page.posts)))
        rows = post_rows(store, page, public=wanted.public, lookups=lookups)
        if wanted.languages:
            rows = [row for row in rows if row.lang in wanted.languages]
        return wanted.meeting([row for row in rows if search.matches(row.text)] if search else rows)

    return select


def _holds(folded: pa.ChunkedArray, phrase: str) -> Mask:
    # RE2 knows only ASCII's word boundaries, which include every one that the matcher accepts there.
    start, end = (r"\b" if each.isascii() and each.isalnum() else "" for each in (phrase[0], phrase[-1]))
    return as_mask(pc.match_substring_regex(folded, start + re.escape(phrase) + end))
