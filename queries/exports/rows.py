"""All the rows of one kind that pass a filter."""

from collections.abc import Iterator

import pyarrow as pa
from msgspec import Struct

from ..accounts.rows import AccountRow, all_accounts
from ..database import Database
from ..filters import Filter
from ..groups.rows import GroupRow, group_batches
from ..links import LinkOrder, all_links
from ..posts.lists import all_posts
from ..resolving import require_topics
from ..rows import Rows
from ..stories.ranking import By, all_stories
from ..stories.rows import StoryRow
from .edges import EdgeChoice, all_edges


class StoryOrder(Struct, frozen=True):
    by: By = "spread"
    period: str | None = None


_ALL_LINKS, _PLAIN_EDGES, _LARGEST_FIRST = LinkOrder(), EdgeChoice(), StoryOrder()


def select_rows(
    db: Database,
    kind: str,
    wanted: Filter,
    *,
    links: LinkOrder = _ALL_LINKS,
    edges: EdgeChoice = _PLAIN_EDGES,
    stories: StoryOrder = _LARGEST_FIRST,
) -> Rows:
    """`kind` is as in `export`. A filter that names something unknown raises at once."""
    require_topics(db.store, wanted.topics)
    if kind == "posts":
        return all_posts(db, wanted)
    if kind == "links":
        return all_links(db, wanted, links)
    if kind == "edges":
        nodes = Rows(AccountRow, _nodes(db, wanted))
        return all_edges(db, wanted, edges)._replace(nodes=nodes)
    if kind == "stories":
        return Rows(StoryRow, all_stories(db, wanted, stories.by, stories.period))
    if kind == "groups":
        return Rows(GroupRow, group_batches(db, wanted))
    return all_accounts(db, wanted)


def _nodes(db: Database, wanted: Filter) -> Iterator[pa.RecordBatch]:
    """A target need not have a post that passes the filter, so only its topics and window apply."""
    scope = Filter(topics=wanted.topics, network=wanted.network, public=wanted.public)
    yield from all_accounts(db, scope.during(*wanted.span)).as_arrow()
