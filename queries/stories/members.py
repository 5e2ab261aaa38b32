"""Which story each post is in. Every question about stories starts from the view that is defined here."""

import pyarrow as pa

from ...core.stories.members import parse_story_id
from ...store.analyses import stories
from ...store.analyses.post_segments import NotAnalysed, is_analysed
from ...store.table.rows import keys_of
from ..database import Database
from ..resolving import NotFound


def add_story_members(db: Database) -> None:
    """Adds the view `story_members(key, story, story_id)`, with a row for each analysed post.

    `key` is the post's. `story` is an integer for joins, and `story_id` is what users see.
    Raises `NotAnalysed` if there are no stories yet.
    """
    if not is_analysed(db.store):
        raise NotAnalysed
    members = stories.search_members(db.store, ["at"], lambda rows: rows["at"] >= 0)
    keys = keys_of(pa.array(members.post_ids(), pa.string()))
    db.add_table("story_rows", pa.table({"key": keys, "story": members.rows["story"].astype("int64")}))
    db.add_view(
        "story_members", "SELECT *, 'story-' || lower(lpad(hex(story), 16, '0')) AS story_id FROM story_rows"
    )


def resolve_story(db: Database, story_id: str) -> int:
    """The `story` that this id leads to. Adds the view `story_members`, and raises `NotFound`."""
    add_story_members(db)
    found = None
    if parse_story_id(story_id) is not None:
        wanted = db.bind(story_id.strip().lower())
        found = db.value(f"SELECT story FROM story_members WHERE story_id = {wanted}")
    if found is None:
        raise NotFound(f"No story {story_id!r} has a post here. `credstream stories` lists them.")
    return int(found)
