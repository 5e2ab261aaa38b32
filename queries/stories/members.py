"""Which story each post is in. Every question about stories starts from one of these functions."""

from collections.abc import Iterator, Sequence
from functools import partial
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.compute as pc

from ...core.fields import FOREVER
from ...core.stories.ids import PREFIX, parse_story_id
from ...store.analyses.stories import HEIRS, MOVES, PARTS, SIZES, STORY_POSTS, members_query
from ...store.annotations import read_annotations
from ...store.slices import ResultTable
from ..resolving import NotFound
from ..tables import Tables
from .annotated import AnnotatedStories, Keys, analysed_members_of, analysed_members_with, rows_of

STORY_ID = f"'{PREFIX}' || lower(lpad(hex(story), 16, '0'))"
_ANNOTATED: WeakKeyDictionary[Tables, AnnotatedStories] = WeakKeyDictionary()


def add_story_members(db: Tables) -> None:
    """Adds the view `story_members(key, story, story_id, ...)`, with a row for each analysed post.

    `key` is the post's. `story` is an integer for joins, and `story_id` is what users see. It also adds
    `story_sizes`, which has the stories to list. Both follow the user's annotations.
    Raises `NotAnalysed` if there are no stories yet.
    """
    annotated_stories(db)


def annotated_stories(db: Tables) -> AnnotatedStories:
    """What the user has said about each story. The first call on a database adds the views."""
    if db not in _ANNOTATED:
        db.add_results(STORY_POSTS, MOVES)
        db.add_source("analysed_sizes", SIZES.schema, partial(db.results.scan_where, SIZES))
        stories = AnnotatedStories(db, [each for each in read_annotations(db.store) if each.posts])
        db.add_view(SIZES.name, stories.sizes(db, "analysed_sizes"))
        db.add_view("story_members", _with_ids(stories.applied_to(members_query())))
        _ANNOTATED[db] = stories
    return _ANNOTATED[db]


def members_with(db: Tables, keys: Keys) -> str:
    """The name of a table of the rows of `story_members` for these posts. It is quicker than a join."""
    return db.keep(_with_ids(annotated_stories(db).applied_to(analysed_members_with(db, keys))))


def members_of(db: Tables, stories: Sequence[int]) -> str:
    """The name of a table of the members of these stories."""
    annotated = annotated_stories(db)
    members = annotated.applied_to(analysed_members_of(db, annotated.sources_of(stories)))
    return db.keep(f"FROM ({members}) WHERE story IN (SELECT unnest({db.bind(stories)}))")


def members_between(db: Tables, since: int = 0, until: int = FOREVER + 1) -> str:
    """The members of this time, and some others, to put after FROM."""
    annotated = annotated_stories(db)
    return f"({annotated.applied_to(members_query(slices_between(db, STORY_POSTS, since, until)))})"


def slices_between(db: Tables, table: ResultTable, since: int, until: int) -> str:
    """The name of the part of a table that the slices of this time hold."""
    within = [each for each in db.results.slices if each.start < until and each.end > since]

    def scan(names: Sequence[str], where: pc.Expression | None) -> Iterator[pa.RecordBatch]:
        return db.results.scan_where(table, names, where, within)

    name = f"{table.name}_{max(since, 0)}_{max(until, 0)}"
    db.add_source(name, table.schema, scan)
    return name


def resolve_story(db: Tables, story_id: str) -> int:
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


def _story_below(db: Tables, key: int) -> int | None:
    """For a post that is deleted or was never stored: its heir's story, or else its retweets' or answers'."""
    heirs = rows_of(db, HEIRS, "story", [key])["heir"]
    if len(heirs) and (inherited := db.value(f"SELECT story FROM {members_with(db, heirs)}")) is not None:
        return int(inherited)
    parts = rows_of(db, PARTS, "awaits", [key])["part"].to_pylist()
    if not parts:
        return None
    posts = rows_of(db, STORY_POSTS, "part", [key] if key in parts else parts[:1])
    story: int | None = db.value(f"SELECT story FROM {members_with(db, posts['key'][:1])}")
    return story


def _with_ids(members: str) -> str:
    return f"SELECT *, {STORY_ID} AS story_id FROM ({members})"
