"""All the rows that pass a filter, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, get_args

from msgspec import Struct, structs

from ...runtime.threads import read_ahead
from ...store import reading
from ...store.analyses.post_segments import is_analysed
from ...store.base import Store
from ...store.log import ANALYST, read_backlog
from ...store.opening import open_store
from ..accounts.rows import AccountRow, all_accounts
from ..columns import Columns
from ..database import open_database
from ..filters import BadQuery, Filter
from ..groups.rows import GroupRow, group_batches
from ..links.ranking import LinkOrder, LinkRow, Links
from ..posts.rows import Lookups, PostRow
from ..posts.search import candidates, post_selector
from ..resolving import require_account, require_topics, stored_posts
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
    """The batches of an export, with what a format needs to know about them."""

    type: type[Struct]
    """The rows' type, which gives the columns even when there is no row."""
    batches: Iterable[Sequence[Struct]]
    nodes: "Rows | None" = None
    """The accounts of an export of edges. They are read only for GEXF, after the last edge."""
    provenance: dict[str, Any] | None = None
    """The formats that have metadata put this in it."""


@contextmanager
def open_rows(location: str, select: Callable[[Store], Rows]) -> Iterator[Rows]:
    """Opens a store and selects rows. A thread reads the next batches while the caller writes them."""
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
    account_id = require_account(store, wanted.account).id if wanted.account else None
    if kind == "posts":
        select = post_selector(store, wanted, None if account_id else Lookups.preloaded(store))
        return Rows(PostRow, map(select, _post_pages(store, wanted, account_id)))
    if kind == "stories":
        return Rows(StoryRow, all_stories(store, wanted, stories.by))
    if kind == "groups":
        with open_database(store) as db:
            return Rows(GroupRow, list(group_batches(db, wanted)))
    columns = Columns(store)
    if kind == "accounts":
        return Rows(AccountRow, _accounts(store, wanted))
    if kind == "links":
        return Rows(LinkRow, Links(columns, wanted, links).batches())
    nodes = Rows(AccountRow, _accounts(store, structs.replace(wanted, conditions=(), account=None)))
    return Rows(EdgeRow, map(wanted.meeting, edge_batches(columns, wanted, edges)), nodes)


def _accounts(store: Store, wanted: Filter) -> Iterator[list[AccountRow]]:
    with open_database(store) as db:
        yield from all_accounts(db, wanted)


def _post_pages(store: Store, wanted: Filter, account_id: str | None) -> Iterator[reading.ScoredPosts]:
    if account_id:
        return reading.scan_timeline(store, account_id)
    # The table of posts can choose the ids, but it is sure to be complete only if the analyst has caught up.
    is_narrowed = wanted.has_window or wanted.topics or wanted.network
    if wanted.search or (is_narrowed and is_analysed(store) and not read_backlog(store, ANALYST)):
        found = candidates(store, wanted)
        if wanted.search or found.num_rows < stored_posts(store) / 2:  # A scan is quicker for most posts.
            batches = found.sort_by("id").to_batches(_BATCH)
            return (reading.read_posts(store, batch["id"].to_pylist()) for batch in batches)
    return reading.scan_posts(store)
