"""One post with its scores, its author, what it refers to and how others responded."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from ...core.scores import POST_COLUMNS
from ...store.labels import current_post_ids
from ...store.ratings import read_ratings
from ...store.table.rows import key_of
from ..accounts.rows import AccountRow, account_rows
from ..database import Database
from ..filters import Filter
from ..resolving import NotFound, find_post_id
from ..score_meanings import LOW_AUTHENTICITY, MEANINGS, Meaning
from .rows import PostRow, posts_by_key

_REFERENCES = ("retweet_of_key", "reply_to_post_key", "quote_of_key")


class RatedLink(Struct):
    link: str
    link_rating: float | None


class PostExplanation(Struct):
    """A post in its context. For a retweet, the counts and responses are those of its original."""

    post: PostRow
    author: Annotated[list[AccountRow], Meta(description="On each of the post's topics.")]
    original: Annotated[PostRow | None, Meta(description="What it retweets, if that is stored.")]
    parent: Annotated[PostRow | None, Meta(description="What it answers, if that is stored.")]
    quoted: PostRow | None
    links: list[RatedLink]
    stored_retweets: int
    stored_replies: int
    stored_quotes: int
    retweeters: int
    scored_retweeters: int
    inauthentic_retweeters: Annotated[float | None, Meta(description="A share of `scored_retweeters`.")]
    responses: Annotated[list[PostRow], Meta(description="The first replies and quotes.")]
    meanings: tuple[Meaning, ...] = tuple(each for each in MEANINGS if each.score in POST_COLUMNS)


def require_post(db: Database, id_or_link: str, wanted: Filter) -> dict[str, Any]:
    """The ids and keys in a post's row of `posts`, or `NotFound`. The id of an edit gives the edited post."""
    ids = current_post_ids(db.store, [find_post_id(db.store, id_or_link)])
    found = db.rows(f"""
        SELECT id, key, author_id, retweet_of_key, reply_to_post_key, quote_of_key
        FROM {db.posts_with("key", list(map(key_of, ids.values())))} WHERE {db.shown_to(wanted.public)}
    """)
    if not found:
        raise NotFound(f"The store has no post with the id or link {id_or_link!r}.")
    return found[0]


def subject_key(db: Database, post: dict[str, Any], wanted: Filter) -> int:
    """The key that responses to the post refer to: that of a retweet's stored original, or else its own."""
    original = post["retweet_of_key"]
    if original and db.value(
        f"SELECT 1 FROM {db.posts_with('key', [original])} WHERE {db.shown_to(wanted.public)}"
    ):
        return int(original)
    return int(post["key"])


def explain_post(db: Database, id_or_link: str, wanted: Filter, responses: int = 5) -> PostExplanation:
    """The filter applies to the responses, and its window also to the author's scores."""
    found = require_post(db, id_or_link, wanted)
    subject, admitted = subject_key(db, found, wanted), db.where_posts(wanted)

    def referring(column: str) -> str:
        is_kind = "is_retweet" if column == "retweet_of_key" else "NOT is_retweet"
        return db.keep(f"""
            SELECT key, author, created_at FROM {db.posts_with(column, [subject])}
            WHERE {is_kind} AND {admitted}
        """)

    retweets, replies, quotes = map(referring, _REFERENCES)
    retweeters = db.table(f"SELECT DISTINCT author FROM {retweets}")[0]
    [judged] = db.rows(f"""
        SELECT count(authenticity) AS scored, avg((authenticity < {LOW_AUTHENTICITY})::INT) AS share
        FROM {db.profiles_with(retweeters)}
    """)
    answers = db.table(f"FROM {replies} UNION FROM {quotes} ORDER BY created_at, key LIMIT {responses:d}")
    answer_keys = answers["key"].to_pylist()
    keys = [found["key"], *(found[name] for name in _REFERENCES), *answer_keys]
    rows = {key_of(row.post_id): row for row in posts_by_key(db, keys, public=wanted.public)}
    post, ratings = rows[found["key"]], read_ratings(db.store)
    window = Filter(public=wanted.public).during(*wanted.span)
    author = account_rows(db, [key_of(post.account_id)], window)
    return PostExplanation(
        post=post,
        author=[row for row in author if row.topic in post.topics],
        original=rows.get(found["retweet_of_key"]),
        parent=None if post.is_retweet else rows.get(found["reply_to_post_key"]),
        quoted=None if post.is_retweet else rows.get(found["quote_of_key"]),
        links=[RatedLink(link, ratings.of_links([link])) for link in post.links],
        stored_retweets=db.value(f"SELECT count(*) FROM {retweets}"),
        stored_replies=db.value(f"SELECT count(*) FROM {replies}"),
        stored_quotes=db.value(f"SELECT count(*) FROM {quotes}"),
        retweeters=len(retweeters),
        scored_retweeters=judged["scored"],
        inauthentic_retweeters=judged["share"],
        responses=[rows[key] for key in answer_keys],
    )
