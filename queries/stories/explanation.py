"""One story: how it grew, who spread it, where it pointed, and who corrected it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct, structs

from ...core.fields import to_datetime
from ...store.table.rows import key_of
from ..database import Database
from ..filters import Filter, parse_duration
from ..posts.rows import PostRow, posts_by_key
from ..resolving import NotFound
from ..summaries.activity import Activity, activity_of
from .members import members_of, resolve_story
from .nearby import MOST_READ, Claim, RelatedStory
from .rise import choose_period
from .rows import StoryRow, describe, factchecks, heads, posts_of

_LINKING_POSTS = 2000
_RELATED_STORIES = 5


class Spreader(Struct):
    account_id: str
    handle: str | None
    posts: int
    """The account's own posts in the story, its retweets included."""
    retweets_received: int
    replies_received: int
    """Replies and quotes. As with the retweets, only stored ones by other accounts count."""
    first_at: datetime | None
    """None if only retweets of the account count, and no post by it."""
    reported_retweets: int
    """The sum of its posts' retweet counts, as the source gave them."""
    name: str | None


class StoryLink(Struct):
    url: str
    posts: int
    """The posts that have the link, and their retweets."""
    first_at: datetime


class FactCheckMatch(Struct):
    """A fact check for a person to confirm. The story may repeat its claim, deny it, or only be near it."""

    claim: str
    """The claim that was checked. The verdict is on this claim, not on the story."""
    title: str | None
    verdict: str | None
    """In the publisher's own words."""
    url: str | None
    """Always http or https."""
    publisher: str | None
    similarity: float
    """The claim's similarity to one of the story's main texts, up to 1. It is not a probability."""


class Story(StoryRow):
    first_post: PostRow | None
    curve: Activity
    spreaders: list[Spreader]
    top_posts: list[PostRow]
    """The posts with the most reactions: retweets, stored or reported, and stored replies and quotes."""
    links: list[StoryLink]
    """The links in the 2,000 posts with the most reactions."""
    denying_posts: list[PostRow]
    asking_posts: list[PostRow]
    """Some of its `denials` and `questions`: direct answers to a claim first, then by reactions."""
    factcheck: FactCheckMatch | None
    corrections: list[PostRow]
    """Posts whose wording disputes the claim, the most shared first, whatever the filter."""
    related: list[RelatedStory]


def explain_story(
    db: Database, story_id: str, wanted: Filter, limit: int = 10, period: str | None = None
) -> Story:
    """Also explains a story that is too small to be listed, since every post's row names its story."""
    story = resolve_story(db, story_id)
    found = explain_members(db, story, members_of(db, [story]), wanted, limit, period)
    if found is None:
        raise NotFound(f"No story {story_id!r} has a post here. `credstream stories` lists them.")
    return found


def explain_members(
    db: Database, story: int, members: str, wanted: Filter, limit: int, period: str | None = None
) -> Story | None:
    """Explains a table like those of `members_of`, with one story. None if no post passes the filter."""
    posts = posts_of(db, members)
    chosen = heads(db, members, posts, wanted.public)
    recent = choose_period(db, wanted, parse_duration(period) if period else None)
    row = describe(db, members, posts, chosen, wanted, recent).get(story)
    if row is None:
        return None
    [head] = db.rows(
        f"SELECT chosen.*, created_at AS first_at FROM {chosen} chosen JOIN {posts} ON key = first"
    )
    claim = Claim(db, members, head["headline_at"])
    table = _with_reactions(db, members, posts, wanted)

    def keys(condition: str, order: str = "") -> list[int]:
        found: list[int] = db.table(f"""
            SELECT key FROM {table} WHERE {condition}
            ORDER BY {order} reactions DESC, created_at, key LIMIT {limit}
        """)[0].to_pylist()
        return found

    # Further down a thread, people mostly contradict each other and not the claim.
    lists = {
        "top_posts": keys("has_words AND (passes OR reactions > 0)"),
        "denying_posts": keys("passes AND stance = 'deny' AND disputes", "is_direct DESC,"),
        "asking_posts": keys("passes AND stance = 'query'", "is_direct DESC,"),
        "corrections": [],
        "first": [head["first"]],
    }
    if not row.is_correction:  # Who calls something false under a correction mostly agrees with it.
        answers = f"""
            SELECT key FROM {table} WHERE is_direct AND NOT is_retweet
            ORDER BY disputes DESC, reactions DESC, key LIMIT {MOST_READ}
        """
        found = claim.corrections(posts, row.text or "", head["first_at"], answers)
        lists["corrections"] = _most_shared(db, found, wanted.public, limit)
    shown = _fetch(db, lists, wanted.public)
    curve = db.table(f"SELECT created_at, is_retweet FROM {table} WHERE passes")
    checks = db.rows(
        f"SELECT *, factcheck_similarity AS similarity FROM {factchecks(db, members)} WHERE story = {story}"
    )
    return Story(
        **structs.asdict(row),
        first_post=next(iter(shown["first"]), None),
        curve=activity_of(curve[0].to_numpy(), curve[1].to_numpy(), wanted),
        spreaders=_spreaders(db, table, wanted.public, limit),
        links=_links(db, table, wanted.public, limit),
        factcheck=msgspec.convert(checks[0], FactCheckMatch) if checks else None,
        related=claim.related(story, min(limit, _RELATED_STORIES), wanted.public),
        top_posts=shown["top_posts"],
        denying_posts=shown["denying_posts"],
        asking_posts=shown["asking_posts"],
        corrections=shown["corrections"],
    )


def _with_reactions(db: Database, members: str, posts: str, wanted: Filter) -> str:
    """The name of a table of the members, each with whom it reacts to, and with the reactions that it got.

    Only reactions that pass the filter count, but the post that got them need not pass.
    """
    return db.keep(f"""
        WITH own AS (
            SELECT * FROM {members} JOIN (
                SELECT * REPLACE (if(top_level, retweets, NULL) AS retweets),
                    coalesce({db.where_posts(wanted)}, false) AS passes,
                    coalesce(nullif(retweet_of_key, 0), reply_to_post_key, quote_of_key) AS parent
                FROM {posts}
            ) USING (key)
        ), linked AS (
            SELECT own.*, coalesce(above.author, own.written_by_key) AS credited,
                coalesce(above.weight > 0, false) AS is_direct,
                -- The earliest copy stands in for an original that is not stored.
                if(above.key IS NULL AND own.is_retweet AND own.parent IS NOT NULL,
                    arg_min(own.key, (own.created_at, own.key))
                        OVER (PARTITION BY own.parent, own.is_retweet),
                    coalesce(above.key, if(own.is_retweet, own.key, NULL))) AS target
            FROM own LEFT JOIN own above ON above.key = own.parent
        ), received AS (
            SELECT target AS key, count(*) FILTER (is_retweet) AS stored,
                count(*) FILTER (counts AND is_retweet) AS shared,
                count(*) FILTER (counts AND NOT is_retweet) AS answers
            FROM (SELECT *, passes AND author IS DISTINCT FROM credited AS counts FROM linked) GROUP BY target
        )
        SELECT linked.*, coalesce(shared, 0) AS shared,
            NOT is_retweet OR target = key AND weight > 0 AS has_words,
            if(passes, greatest(coalesce(retweets, 0) - coalesce(stored, 0), 0), 0) AS unstored,
            coalesce(shared + answers, 0) + unstored::HUGEINT AS reactions
        FROM linked LEFT JOIN received USING (key)
    """)


def _spreaders(db: Database, table: str, public: bool, limit: int) -> list[Spreader]:
    """The accounts with the highest sum of their own posts and the reactions to those."""
    best = db.keep(f"""
        SELECT account AS key, count(made_at) AS posts, min(made_at) AS first_at,
            count(*) FILTER (is_retweet) AS retweets_received,
            count(*) FILTER (NOT is_retweet) AS replies_received,
            least(coalesce(sum(retweets), 0), 1e15)::BIGINT AS reported_retweets,
            count(*) + coalesce(sum(unstored), 0) AS total
        FROM (
            SELECT author AS account, created_at AS made_at, retweets, unstored FROM {table} WHERE passes
            UNION ALL BY NAME
            SELECT credited AS account, is_retweet FROM {table} WHERE passes AND credited != author
        )
        WHERE {db.shown_to(public, "account")}
        GROUP BY account ORDER BY total DESC, first_at, account LIMIT {limit}
    """)
    profiles = db.profiles_with(db.table(f"SELECT key FROM {best}")[0])
    rows = db.rows(f"""
        FROM {best} JOIN (SELECT key, id AS account_id, handle, name FROM {profiles}) USING (key)
        ORDER BY total DESC, first_at, key
    """)
    return [msgspec.convert(_dated(row), Spreader) for row in rows]


def _links(db: Database, table: str, public: bool, limit: int) -> list[StoryLink]:
    linking = db.keep(f"""
        SELECT key, shared + (passes AND NOT is_retweet)::INT AS carriers FROM {table}
        WHERE has_words AND carriers > 0 AND {db.shown_to(public, "coalesce(written_by_key, author)")}
        ORDER BY reactions DESC, created_at, key LIMIT {_LINKING_POSTS}
    """)
    posts = db.posts_with("key", db.table(f"SELECT key FROM {linking}")[0])
    rows = db.rows(f"""
        SELECT url, sum(carriers)::BIGINT AS posts, min(created_at) AS first_at FROM (
            SELECT unnest(list_distinct(canonical_links)) AS url, carriers, created_at
            FROM {linking} JOIN {posts} USING (key)
        ) GROUP BY url ORDER BY posts DESC, first_at, url LIMIT {limit}
    """)
    return [msgspec.convert(_dated(row), StoryLink) for row in rows]


def _most_shared(db: Database, query: str, public: bool, limit: int) -> list[int]:
    """Orders the posts whose keys a query gives. Of several copies of one post it keeps the earliest."""
    found = db.keep(f"""
        SELECT key, created_at, retweets, coalesce(nullif(retweet_of_key, 0), key) AS original
        FROM {db.posts_with("key", db.table(query)[0])}
        WHERE {db.shown_to(public)} AND {db.shown_to(public, "coalesce(written_by_key, author)")}
    """)
    retweets = db.posts_with("retweet_of_key", db.table(f"SELECT original FROM {found}")[0])
    keys: list[int] = db.table(f"""
        SELECT key FROM {found}
        LEFT JOIN (SELECT retweet_of_key AS original, count(*) AS stored FROM {retweets} GROUP BY ALL)
            USING (original)
        QUALIFY row_number() OVER (PARTITION BY original ORDER BY key != original, created_at, key) = 1
        ORDER BY greatest(retweets, stored, 0) DESC, created_at, key LIMIT {limit}
    """)[0].to_pylist()
    return keys


def _fetch(db: Database, lists: dict[str, list[int]], public: bool) -> dict[str, list[PostRow]]:
    """Turns each list of keys into rows, with one query for all."""
    wanted: Sequence[int] = list({key for keys in lists.values() for key in keys})
    rows = {key_of(row.post_id): row for row in posts_by_key(db, wanted, public=public)}
    return {name: [rows[key] for key in keys if key in rows] for name, keys in lists.items()}


def _dated(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"first_at": None if row["first_at"] is None else to_datetime(row["first_at"])}
