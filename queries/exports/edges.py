"""Who retweets, answers, quotes, mentions or acts with whom: one edge for each pair of accounts and kind."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, structs

from ...core.arrays import Mask, numbered
from ...core.coordination import records
from ...core.fields import to_datetime
from ...core.post import DERIVED, handle_id
from ...store.analyses import post_table
from ...store.analyses.post_segments import NotAnalysed, is_analysed
from ..accounts.authors import ReadAuthors, preloaded_authors
from ..arrays import FILTERED_BY, admitted, as_mask, distinct_pairs, is_in, referred, spans
from ..columns import Columns
from ..database import open_database
from ..filters import BadQuery, Filter
from ..resolving import require_account, require_topics
from .coactions import coactions

_BATCH = 5000
_NEEDED = ("key", "author_id", "retweet_of", "quote_of", "reply_to_post", "reply_to", "mentions", "handles")


class EdgeRow(Struct, gc=False):
    """The fields of `export edges`. `source` and `target` are account ids."""

    source: str
    target: str
    kind: str
    weight: int
    """The number of the source's posts that make this edge."""
    source_handle: str | None
    target_handle: str | None
    first_at: datetime | None = None
    last_at: datetime | None = None
    """Both times are None for a co-action."""


class EdgeChoice(Struct, frozen=True):
    kinds: tuple[str, ...] = ()
    """If empty, every kind but the co-actions."""
    within: float = 60
    """The most seconds between two acts that count as one co-action."""
    min_weight: int = 2
    """Co-action edges with a lower weight are left out."""


class Interactions:
    """Each public method returns a row for each act of its kind: `source`, `target`, `created_at`, `post`."""

    def __init__(self, columns: Columns, wanted: Filter) -> None:
        self._posts = posts = post_table.read(columns.store, (*_NEEDED, *FILTERED_BY))
        self._columns = columns
        is_wanted, is_retweet = admitted(posts, wanted), as_mask(posts["retweet_of"].is_valid())
        self._retweets, self._others = is_wanted & is_retweet, is_wanted & ~is_retweet

    def retweets(self) -> pa.Table:
        """Where the original is not stored, the retweet's first mention names its author."""
        mentioned = pc.list_element(
            pc.list_slice(self._posts["mentions"], 0, 1, return_fixed_size_list=True), 0
        )
        return self._to(pc.coalesce(self._author_of("retweet_of"), mentioned), self._retweets)

    def replies(self) -> pa.Table:
        return self._to(pc.coalesce(self._author_of("reply_to_post"), self._posts["reply_to"]), self._others)

    def quotes(self) -> pa.Table:
        return self._to(self._author_of("quote_of"), self._others)

    def mentions(self) -> pa.Table:
        """A retweet's mentions are those of its original, so they do not count."""
        posts = self._posts.select(["author_id", "created_at", "key", "mentions"]).filter(self._others)
        rows = pc.list_parent_indices(posts["mentions"].combine_chunks())
        return self._table(posts.drop_columns("mentions").take(rows), pc.list_flatten(posts["mentions"]))

    @cached_property
    def handles(self) -> dict[str, str]:
        """The handles by account id as posts mentioned them, for accounts that have no record."""
        ids, handles = (pc.list_flatten(self._posts[name]) for name in ("mentions", "handles"))
        named = pa.table({"id": ids, "handle": handles}).drop_null()
        return dict(zip(named["id"].to_pylist(), named["handle"].to_pylist(), strict=True))

    def _author_of(self, reference: str) -> pa.ChunkedArray:
        rows = referred(self._posts, reference, np.arange(self._posts.num_rows))
        return self._posts["author_id"].take(pa.array(rows, mask=rows < 0))

    def _to(self, targets: pa.ChunkedArray, counted: Mask) -> pa.Table:
        posts = self._posts.select(["author_id", "created_at", "key"])
        return self._table(posts.filter(counted), targets.filter(counted))

    def _table(self, posts: pa.Table, targets: pa.ChunkedArray) -> pa.Table:
        if pc.any(pc.starts_with(targets, DERIVED)).as_py():
            by_handle, real = self._real_ids
            targets = pc.coalesce(real.take(pc.index_in(targets, by_handle)), targets)
        acts = posts.rename_columns(["source", "created_at", "post"]).append_column("target", targets)
        return acts.drop_null()

    @cached_property
    def _real_ids(self) -> tuple[pa.Array, pa.ChunkedArray]:
        """The stand-in id for each stored handle, and the real id, for posts that name only a handle."""
        texts = self._columns.accounts.texts
        named = pa.table({name: texts(name) for name in ("account_id", "network", "handle")}).drop_null()
        by_handle = map(handle_id, named["network"].to_pylist(), named["handle"].to_pylist())
        return pa.array(by_handle, pa.string()), named["account_id"]


KINDS: dict[str, Callable[[Interactions], pa.Table]] = {
    "retweet": Interactions.retweets,
    "reply": Interactions.replies,
    "quote": Interactions.quotes,
    "mention": Interactions.mentions,
}
CO_ACTIONS = {f"co-{kind}": kind for kind in records.KINDS}


def edge_batches(columns: Columns, wanted: Filter, choice: EdgeChoice) -> Iterator[list[EdgeRow]]:
    """The edges, kind after kind. A bad query raises at once, not at the first batch."""
    if unknown := set(choice.kinds) - KINDS.keys() - CO_ACTIONS.keys():
        kinds = ", ".join([*KINDS, *CO_ACTIONS])
        raise BadQuery(f"There are no edges of the kind {min(unknown)!r}. The kinds are {kinds}.")
    if not choice.within >= 0 or choice.min_weight < 1:
        raise BadQuery("`within` cannot be negative, and the least weight is 1 or more.")
    store = columns.store
    require_topics(store, wanted.topics)
    one = [require_account(store, wanted.account, public=wanted.public).id] if wanted.account else []

    if not is_analysed(store):
        raise NotAnalysed
    acts = cache(lambda: Interactions(columns, wanted))

    def batches() -> Iterator[list[EdgeRow]]:
        read_authors = preloaded_authors(store, columns.accounts)
        for kind in dict.fromkeys(choice.kinds or KINDS):
            if kind in KINDS:
                tables, handles = iter([_summed(KINDS[kind](acts()))]), acts().handles
            else:
                with open_database(store) as db:
                    posts = structs.replace(wanted, account=None)
                    tables = coactions(db, CO_ACTIONS[kind], posts, choice.within, choice.min_weight)
                handles = {}
            for table in tables:
                if one:
                    table = table.filter(is_in(table["source"], one) | is_in(table["target"], one))
                for batch in table.to_batches(_BATCH):
                    yield _rows(read_authors, kind, batch, handles, public=wanted.public)

    return batches()


def _summed(acts: pa.Table) -> pa.Table:
    """Turns acts into an edge for each pair of accounts, with its weight and its first and last time."""
    (sources, source_ids), (targets, target_ids) = numbered(acts["source"]), numbered(acts["target"])
    pairs, groups = np.unique(sources << 32 | targets, return_inverse=True)
    first, last = spans(groups, acts["created_at"].to_numpy(), len(pairs))
    counted, _, _ = distinct_pairs(groups, numbered(acts["post"])[0])  # A post may mention one account twice.
    ends = source_ids.take(pairs >> 32), target_ids.take(pairs & 0xFFFFFFFF)
    summed = pa.table(
        [*ends, np.bincount(counted), first, last], ["source", "target", "weight", "first", "last"]
    )
    return summed.sort_by([("source", "ascending"), ("target", "ascending")])


def _rows(
    read_authors: ReadAuthors, kind: str, summed: pa.RecordBatch, mentioned: dict[str, str], *, public: bool
) -> list[EdgeRow]:
    values = summed.to_pydict()
    authors = read_authors({*values["source"], *values["target"]})
    hidden = {key for key, author in authors.items() if public and author.signed_in_only}

    def handle(key: str) -> str | None:
        return authors[key].handle if key in authors else mentioned.get(key)

    return [
        EdgeRow(source, target, kind, weight, handle(source), handle(target), *map(to_datetime, times))
        for source, target, weight, *times in zip(*values.values(), strict=True)
        if source not in hidden and target not in hidden
    ]
