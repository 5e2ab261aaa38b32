"""All the rows that pass a filter, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, get_args

from msgspec import Struct, structs

from ...runtime.threads import read_ahead
from ...store import reading
from ...store.base import Store
from ...store.opening import open_store
from ..accounts.rows import AccountRow
from ..columns import Columns
from ..filters import BadQuery, Filter
from ..groups.rows import GroupRow, group_batches
from ..links.ranking import LinkOrder, LinkRow, Links
from ..posts.rows import PostRow
from ..posts.search import candidates, post_selector
from ..resolving import require_account, require_topics
from ..stories.ids import all_story_ids
from ..stories.ranking import By, all_stories
from ..stories.rows import StoryRow
from .edges import EdgeChoice, EdgeRow, edge_batches

_BATCH = 5000


class StoryOrder(Struct, frozen=True):
    by: By = "posts"

    def __post_init__(self) -> None:
        if self.by not in get_args(By):
            raise BadQuery(f"Cannot rank stories by {self.by!r}. Choose from {', '.join(get_args(By))}.")


_ALL_LINKS, _PLAIN_EDGES, _LARGEST_FIRST = LinkOrder(), EdgeChoice(), StoryOrder()


class Rows(NamedTuple):
    type: type[Struct]
    """Gives the columns, even when there is no row."""
    batches: Iterable[Sequence[Struct]]
    nodes: "Rows | None" = None
    """For edges: the accounts. They are read only if a format needs them, after the last edge."""
    provenance: dict[str, Any] | None = None
    """For the formats that have metadata."""


@contextmanager
def open_rows(location: str, select: Callable[[Store], Rows]) -> Iterator[Rows]:
    """The store is read on a thread of its own, so that it works while rows are written."""
    with open_store(location) as store:
        rows = select(store)
        with read_ahead(iter(rows.batches)) as batches:
            yield rows._replace(batches=batches)


def select_rows(
    store: Store,
    kind: str,
    wanted: Filter,
    *,
    links: LinkOrder = _ALL_LINKS,
    edges: EdgeChoice = _PLAIN_EDGES,
    stories: StoryOrder = _LARGEST_FIRST,
) -> Rows:
    """`kind` is as in `export`. An unknown topic or account raises at once, not at the first batch."""
    require_topics(store, wanted.topics)
    one = require_account(store, wanted.account).id if wanted.account else None
    if kind == "posts":
        select = post_selector(store, wanted, None if one else all_story_ids(store))
        return Rows(PostRow, map(select, _posts(store, wanted, one)))
    if kind == "stories":
        return Rows(StoryRow, all_stories(store, wanted, stories.by))
    if kind == "groups":
        return Rows(GroupRow, map(wanted.meeting, group_batches(store, wanted)))
    columns = Columns(store)
    if kind == "accounts":
        return Rows(AccountRow, _accounts(columns, wanted, one))
    if kind == "links":
        return Rows(LinkRow, Links(columns, wanted, links).batches())
    nodes = Rows(AccountRow, _accounts(columns, structs.replace(wanted, conditions=()), None))
    return Rows(EdgeRow, map(wanted.meeting, edge_batches(columns, wanted, edges)), nodes)


def _accounts(columns: Columns, wanted: Filter, one: str | None) -> Iterator[list[AccountRow]]:
    store, columns = columns.store, columns.within(wanted)
    for page in [reading.read_accounts(store, [one])] if one else reading.scan_accounts(store):
        rows = columns.rows(page, wanted.topics, public=wanted.public)
        yield wanted.meeting([row for row in rows if wanted.admits_topic(row.network, row.topic)])


def _posts(store: Store, wanted: Filter, one: str | None) -> Iterator[reading.ScoredPosts]:
    if one:
        return reading.scan_timeline(store, one)
    if not wanted.search:
        return reading.scan_posts(store)
    found = candidates(store, wanted).sort_by("id")
    return (reading.read_posts(store, batch["id"].to_pylist()) for batch in found.to_batches(_BATCH))
