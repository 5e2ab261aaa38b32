"""The row of a story: its headline, first post, figures, groups and fact check."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
import pyarrow as pa
from msgspec import Struct, structs

from ...core.annotations import Said, user_fields
from ...core.factchecks import FactCheck
from ...core.fields import HOUR, Network, to_datetime
from ...store.analyses.factchecks import read_found
from ..database import Database
from ..filters import Filter
from ..groups.members import add_group_members
from .members import STORY_ID, annotated_stories, members_of, members_with
from .rise import Period, rises

_FIRST_SHARE, _FIRST_WORDS = 0.5, 3
"""The first post has this share of the headline's main words, and that many if the headline has."""
_FILTERED_BY = "key, author, created_at, topics, network, lang, retweet_of_key"


class StoryRow(Struct):
    """The fields of `export stories`. Figures count only the posts that pass the filter.

    No filter changes the headline or the first post.
    """

    story_id: str
    topics: tuple[str, ...]
    networks: tuple[Network, ...]
    text: str | None
    """The headline: a post that says what the others say. None if no text is left."""
    first_post_id: str
    """The earliest post that makes the claim."""
    first_account_id: str | None
    """Its author. None if only a retweet is stored, and does not say whose post it repeats."""
    first_handle: str | None
    first_at: datetime
    last_at: datetime
    posts: int
    """Its stored posts, retweets included."""
    accounts: int
    retweets: int
    denials: int
    """Its replies and quotes whose `stance` is deny, and that are worded as a correction."""
    questions: int
    """Its replies and quotes whose `stance` is query."""
    checkworthy: float | None
    """The mean over its posts that are not replies or quotes. A retweet counts with its original's."""
    recent_posts: int
    """Its posts in the last `recent_hours` of the stream or the window."""
    rise: int
    """`recent_posts`, less the posts in as many hours before."""
    recent_hours: float
    group_ids: tuple[str, ...]
    """The groups of which two or more accounts posted in it."""
    factcheck_claim: str | None
    """The claim of a published fact check that the story resembles, for a person to confirm."""
    factcheck_verdict: str | None
    """The verdict on that claim. The story may deny the claim as well as repeat it."""
    factcheck_url: str | None
    factcheck_similarity: float | None
    spread: int
    """`accounts`, plus the reported retweets that are not stored."""
    reported_retweets: int
    """The sum of its posts' retweet counts, as the source gave them.

    A post that came only inside a retweet or a quote is left out, since it mostly spread somewhere else.
    """
    headline_post_id: str
    first_account_name: str | None
    first_is_copy: bool
    """The first post is known only from a retweet. `first_post_id` and `first_at` are the retweet's."""
    is_correction: bool
    """The headline is worded as a correction of some claim."""
    is_stuffed: bool
    """Most of its posts are stuffed with hashtags or cashtags. Such stories come last in every order."""
    sharers: int
    """The accounts that posted its claim or retweeted such a post. `accounts` also has those who answered."""
    user_title: str | None
    """This and the next two are what the user wrote about the story. They are no post's words."""
    user_verdict: str | None
    user_note: str | None
    is_hidden: bool
    """The user has hidden it from lists and notices."""


def figures(db: Database, wanted: Filter, members: str, posts: str, originals: str | None) -> str:
    """A query for the figures of each story that has a post among these `members` and `posts`.

    `checkworthy` needs the `originals` of the retweets, which cost another join.
    """
    scored = f"(SELECT key AS retweet_of_key, checkworthy FROM {originals} WHERE checkworthy IS NOT NULL)"
    joined = f"LEFT JOIN {scored} original USING (retweet_of_key)"
    worth = "coalesce(original.checkworthy, post.checkworthy)" if originals else "NULL::DOUBLE"
    answered = "coalesce(reply_to_post_key, quote_of_key) AS answered"
    sides = [f"(SELECT *, {answered} FROM {posts} WHERE {db.where_posts(wanted)}) post", members]
    if wanted.narrows_posts:  # The right side of a join is held in memory.
        sides.reverse()
    return f"""
        SELECT * EXCLUDE (all_retweets, is_stuffed), coalesce(is_stuffed, false) AS is_stuffed,
            (accounts + greatest(reported_retweets - coalesce(all_retweets, retweets), 0))::BIGINT AS spread
        FROM (
            SELECT story, count(*) AS posts, count(DISTINCT author) AS accounts,
                count(retweet_of_key) AS retweets,
                least(coalesce(sum(post.retweets) FILTER (top_level), 0), 1e15)::BIGINT AS reported_retweets,
                count(*) FILTER (stance = 'deny' AND disputes) AS denials,
                count(*) FILTER (stance = 'query') AS questions,
                round(avg({worth}) FILTER (is_retweet OR answered IS NULL), 4) AS checkworthy,
                max(created_at) AS last_at
            FROM {" JOIN ".join(sides)} USING (key)
            {joined if originals else ""}
            GROUP BY story
        ) LEFT JOIN story_sizes USING (story)
    """


def posts_of(db: Database, members: str) -> str:
    """The name of a table of these members' posts, without their content."""
    keys = db.table(f"SELECT key FROM {members}")["key"]
    return db.keep(f"""
        SELECT {_FILTERED_BY}, is_retweet, retweets, top_level, written_by_key,
            reply_to_post_key, quote_of_key, stance, checkworthy
        FROM {db.posts_with("key", keys)}
    """)


def heads(db: Database, members: str, posts: str, public: bool) -> str:
    """The name of a table of each story's `headline` and `first` post, as keys, whatever the filter.

    A verdict keeps the headline that it judged, since a later one may make a claim that it does not fit.
    """
    shared = "bit_count(sketch_low & headline.low)::INT + bit_count(sketch_high & headline.high)"
    words = "(bit_count(headline.low)::INT + bit_count(headline.high))"
    is_shown = db.shown_to(public, "coalesce(written_by_key, author)")
    return db.keep(f"""
        WITH shown AS (
            SELECT *,
                -- A copy makes way for its original.
                if({is_shown} AND coalesce(retweet_of_key, 0) NOT IN (SELECT key FROM {posts}), weight, 0)
                    AS rank
            FROM {members} JOIN {posts} USING (key)
            LEFT JOIN {annotated_stories(db).judged_posts(db)} USING (story, key)
            WHERE {db.shown_to(public)}
        ), headlines AS (
            SELECT story, arg_min(
                {{key: key, low: sketch_low, high: sketch_high, disputes: disputes, made_at: created_at}},
                (if(rank > 0, place, NULL), -rank, is_retweet, created_at, key)
            ) AS headline
            FROM shown GROUP BY story
        )
        SELECT story, headline.key AS headline, headline.made_at AS headline_at,
            headline.disputes AS is_correction,
            arg_min(key, (created_at, is_retweet, key)) AS first
        FROM headlines JOIN shown USING (story)
        WHERE key = headline.key OR rank > 0 AND disputes = headline.disputes
            AND {shared} >= greatest({_FIRST_SHARE} * {words}, least({_FIRST_WORDS}, {words}))
        GROUP BY ALL
    """)


def story_rows(db: Database, stories: Sequence[int], wanted: Filter, period: Period | None) -> list[StoryRow]:
    """The rows of these stories, in order. A story of which no post passes the filter has none."""
    if not stories:
        return []
    members = members_of(db, stories)
    posts = posts_of(db, members)
    rows = describe(db, members, posts, heads(db, members, posts, wanted.public), wanted, period)
    return [rows[story] for story in stories if story in rows]


def describe(
    db: Database, members: str, posts: str, chosen: str, wanted: Filter, period: Period | None
) -> dict[int, StoryRow]:
    """The rows by story. `posts` and `chosen` are the results of `posts_of` and `heads`."""
    period = period or Period(0, HOUR)
    add_group_members(db, public=wanted.public)
    keys = db.table(f"SELECT unnest([headline, first]) FROM {chosen}")[0]
    named = db.keep(f"""
        SELECT key, id, created_at, is_retweet, if(is_retweet, written_by_key, author) AS writer,
            if({db.shown_to(wanted.public, "coalesce(writer, 0)")}, nullif(text, ''), NULL) AS text
        FROM {db.posts_with("key", keys)}
    """)
    writers = db.profiles_with(db.table(f"SELECT writer FROM {named}")[0])
    passing = f"{members} JOIN (FROM {posts} WHERE {db.where_posts(wanted)}) USING (key)"
    original = "coalesce(nullif(retweet_of_key, 0), key)"
    rows = db.rows(f"""
        SELECT counted.*, {STORY_ID} AS story_id, topics, networks, coalesce(group_ids, []) AS group_ids,
            headline.text, headline.id AS headline_post_id, is_correction,
            first.id AS first_post_id, first.created_at AS first_at, first.is_retweet AS first_is_copy,
            writer.id AS first_account_id, writer.handle AS first_handle, writer.name AS first_account_name,
            coalesce(sharers, 0) AS sharers,
            coalesce(recent_posts, 0) AS recent_posts, coalesce(rise, 0) AS rise,
            claim AS factcheck_claim, verdict AS factcheck_verdict, url AS factcheck_url, factcheck_similarity
        FROM ({figures(db, wanted, members, posts, posts)}) counted
        JOIN {chosen} chosen USING (story)
        JOIN (
            SELECT story, list_sort(list(DISTINCT topic)) AS topics,
                list_sort(list(DISTINCT network)) AS networks
            FROM (SELECT story, network, unnest(topics) AS topic FROM {passing}) GROUP BY story
        ) USING (story)
        LEFT JOIN ({rises(db, wanted, period, posts, members)}) USING (story)
        LEFT JOIN (
            SELECT story, count(DISTINCT author) AS sharers FROM {passing}
            WHERE {original} IN (SELECT {original} FROM {members} JOIN {posts} USING (key) WHERE weight > 0)
            GROUP BY story
        ) USING (story)
        LEFT JOIN {factchecks(db, members)} USING (story)
        LEFT JOIN (
            SELECT story, list(group_id ORDER BY group_id) AS group_ids FROM (
                SELECT story, group_id FROM {passing} JOIN group_members USING (author)
                GROUP BY ALL HAVING count(DISTINCT author) >= 2
            ) GROUP BY story
        ) USING (story)
        JOIN {named} headline ON headline.key = chosen.headline
        JOIN {named} first ON first.key = chosen.first
        LEFT JOIN (
            SELECT key, id, handle, name FROM {writers} WHERE {db.shown_to(wanted.public, "key")}
        ) writer ON writer.key = first.writer
    """)
    said = annotated_stories(db).said
    return {row["story"]: _as_row(row, period, said.get(row["story"], {})) for row in rows}


def factchecks(db: Database, members: str | None = None) -> str:
    """The name of a table of the most similar fact check of each story, or of each among `members`."""
    found = read_found(db.store)
    columns: dict[str, Any] = {
        "key": pa.array([each.key for each in found], pa.int64()),
        "row": pa.array([int(each.id) for each in found], pa.int64()),
        "factcheck_similarity": pa.array([each.similarity for each in found], pa.float64()),
    }
    for field in structs.fields(FactCheck):
        columns[field.name] = pa.array([getattr(each.check, field.name) for each in found], pa.string())
    matches = db.add_unnamed(pa.table(columns))
    if not found:
        return f"(SELECT key AS story, * EXCLUDE (key, row) FROM {matches})"
    keys = [each.key for each in found]
    return db.keep(f"""
        SELECT story, matches.* EXCLUDE (key, row) FROM {matches} matches
        SEMI JOIN {db.posts_with("key", keys)} USING (key, row)
        JOIN {members or members_with(db, keys)} USING (key)
        QUALIFY row_number() OVER (PARTITION BY story ORDER BY factcheck_similarity DESC, key) = 1
    """)


def _as_row(row: dict[str, Any], period: Period, said: Said) -> StoryRow:
    row |= user_fields(said, "title", "verdict", "note")
    row["first_at"], row["last_at"] = to_datetime(row["first_at"]), to_datetime(row["last_at"])
    row["recent_hours"] = round(period.length / HOUR, 4)
    return msgspec.convert(row, StoryRow)
