"""Which story each post is in. Every question about stories starts from one of these functions."""

from collections.abc import Collection, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ...core.fields import FOREVER
from ...core.stories.ids import PREFIX, parse_story_id
from ...store.analyses.stories import HEIRS, MOVES, PARTS, SIZES, STORY_POSTS, members_query
from ...store.slices import ResultTable
from ..database import Database
from ..resolving import NotFound

STORY_ID = f"'{PREFIX}' || lower(lpad(hex(story), 16, '0'))"


def add_story_members(db: Database) -> None:
    """Adds the view `story_members(key, story, story_id, ...)`, with a row for each analysed post.

    `key` is the post's. `story` is an integer for joins, and `story_id` is what users see.
    Raises `NotAnalysed` if there are no stories yet.
    """
    db.add_results(STORY_POSTS, MOVES, SIZES)
    db.add_view("story_members", f"SELECT *, {STORY_ID} AS story_id FROM ({members_query()})")


def members_with(db: Database, keys: Collection[int] | pa.ChunkedArray) -> str:
    """The name of a table of the rows of `story_members` for these posts. It is quicker than a join."""
    add_story_members(db)
    posts = db.add_unnamed(_rows(db, STORY_POSTS, "key", keys))
    moves = db.add_unnamed(_rows(db, MOVES, "part", db.table(f"SELECT part FROM {posts}")["part"]))
    return db.keep(f"SELECT *, {STORY_ID} AS story_id FROM ({members_query(posts, moves)})")


def members_of(db: Database, stories: Sequence[int]) -> str:
    """The name of a table of the members of these stories."""
    add_story_members(db)
    parts = [*stories, *_rows(db, MOVES, "story", stories)["part"].to_pylist()]
    posts = db.add_unnamed(_rows(db, STORY_POSTS, "part", parts))
    moves = db.add_unnamed(_rows(db, MOVES, "part", parts))
    return db.keep(f"FROM ({members_query(posts, moves)}) WHERE story IN (SELECT unnest({db.bind(stories)}))")


def members_between(db: Database, since: int = 0, until: int = FOREVER + 1) -> str:
    """The members of this time, and some others, to put after FROM."""
    add_story_members(db)
    return f"({members_query(slices_between(db, STORY_POSTS, since, until))})"


def slices_between(db: Database, table: ResultTable, since: int, until: int) -> str:
    """The name of the part of a table that the slices of this time hold."""
    within = [each for each in db.results.slices if each.start < until and each.end > since]

    def scan(names: Sequence[str], where: pc.Expression | None) -> Iterator[pa.RecordBatch]:
        return db.results.scan_where(table, names, where, within)

    name = f"{table.name}_{max(since, 0)}_{max(until, 0)}"
    db.add_source(name, table.schema, scan)
    return name


def resolve_story(db: Database, story_id: str) -> int:
    """The story of the post that this id was made from. Adds `story_members`, and raises `NotFound`."""
    add_story_members(db)
    key = parse_story_id(story_id)
    if key is not None:
        story = db.value(f"SELECT story FROM {members_with(db, [key])}")
        if story is None:
            story = _story_below(db, key)
        if story is not None:
            return int(story)
    raise NotFound(f"No story {story_id!r} has a post here. `credstream stories` lists them.")


def _story_below(db: Database, key: int) -> int | None:
    """For a post that is deleted or was never stored: its heir's story, or else its retweets' or answers'."""
    heirs = _rows(db, HEIRS, "story", [key])["heir"]
    if len(heirs) and (inherited := db.value(f"SELECT story FROM {members_with(db, heirs)}")) is not None:
        return int(inherited)
    parts = _rows(db, PARTS, "awaits", [key])["part"].to_pylist()
    if not parts:
        return None
    posts = _rows(db, STORY_POSTS, "part", [key] if key in parts else parts[:1])
    story: int | None = db.value(f"SELECT story FROM {members_with(db, posts['key'][:1])}")
    return story


def _rows(
    db: Database, table: ResultTable, column: str, values: Collection[int] | pa.ChunkedArray
) -> pa.Table:
    wanted = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else pa.array(values, pa.int64())
    batches = db.results.scan_where(table, table.schema.names, pc.field(column).isin(wanted))
    return pa.Table.from_batches(batches, table.schema)
