"""The stories that one account spread."""

from typing import Annotated

from msgspec import Meta, Struct

from ...store.slices import NotAnalysed
from ..database import Database
from ..filters import Filter
from ..stories.members import members_with
from ..stories.rows import story_rows
from . import wording


class SpreadStory(Struct):
    """A story, and the account's part in it. Replies and quotes do not count, since they may dispute it."""

    story_id: str
    text: Annotated[str | None, Meta(description="The story's headline, which may be another account's.")]
    posts: Annotated[int, Meta(description="The account's own posts in it.")]
    retweets: Annotated[int, Meta(description="Its retweets of others in it.")]
    retweets_received: int
    accounts: Annotated[int, Meta(description="All the accounts in the story.")]
    part: Annotated[str, Meta(description="Those figures in a sentence.")]


def stories_spread_by(db: Database, key: int, wanted: Filter, limit: int) -> list[SpreadStory]:
    """Those to which the account added the most posts and retweets come first."""
    admitted = db.where_posts(wanted)
    own = db.keep(f"""
        SELECT key, is_retweet FROM {db.posts_with("author", [key])}
        WHERE {admitted} AND (is_retweet OR coalesce(reply_to_post_key, quote_of_key) IS NULL)
    """)
    retweeted = db.table(f"SELECT key FROM {db.posts_with('author', [key])} WHERE NOT is_retweet")["key"]
    retweets = db.keep(f"""
        SELECT key FROM {db.posts_with("retweet_of_key", retweeted)} WHERE {admitted}
        UNION SELECT key FROM {db.posts_with("written_by_key", [key])} WHERE {admitted}
    """)
    try:
        members = members_with(db, db.table(f"SELECT key FROM {own} UNION SELECT key FROM {retweets}")["key"])
    except NotAnalysed:
        return []
    parts = db.rows(f"""
        SELECT story, story_id,
            count(*) FILTER (NOT is_retweet) AS posts, count(*) FILTER (is_retweet) AS retweets,
            count(*) FILTER (key IN (FROM {retweets})) AS retweets_received
        FROM {members} LEFT JOIN {own} USING (key)
        SEMI JOIN (FROM story_sizes WHERE NOT is_stuffed) USING (story)
        GROUP BY story, story_id ORDER BY count(*) DESC, story LIMIT {limit:d}
    """)
    by_id = {part.pop("story_id"): part for part in parts}
    found = []
    for story in story_rows(db, [part.pop("story") for part in parts], Filter(public=wanted.public), None):
        part = by_id[story.story_id]
        said = wording.part_in_story(**part, accounts=story.accounts)
        found.append(SpreadStory(story.story_id, story.text, **part, accounts=story.accounts, part=said))
    return found
