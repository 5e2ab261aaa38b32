"""One post with its scores, its author, what it refers to and how others responded."""

from collections.abc import Iterable
from functools import reduce
from typing import Annotated

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta, Struct

from ...core.arrays import Mask
from ...core.scores import POST_COLUMNS
from ...store.analyses import post_table
from ...store.base import Store
from ...store.reading import read_posts
from ...store.segments import Where
from ...store.table.rows import key_of
from ..accounts import reach
from ..accounts.rows import AccountRow, account_rows
from ..arrays import admitted, as_mask, is_in
from ..columns import Columns
from ..database import open_database
from ..filters import Filter
from ..resolving import NotFound, find_post_id
from ..score_meanings import MEANINGS, Meaning
from .rows import PostRow, post_rows

_REFERENCES = ("retweet_of", "reply_to_post", "quote_of")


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
    inauthentic_retweeters: float | None
    responses: Annotated[list[PostRow], Meta(description="The first replies and quotes.")]
    meanings: tuple[Meaning, ...] = tuple(each for each in MEANINGS if each.score in POST_COLUMNS)


def rows_by_id(store: Store, ids: Iterable[str | None], wanted: Filter) -> dict[str | None, PostRow]:
    """The rows of the posts that are stored and that this reader may see, in the order of `ids`."""
    page = read_posts(store, list(filter(None, ids)))
    return {row.post_id: row for row in post_rows(store, page, public=wanted.public)}


def require_post(store: Store, id_or_link: str, wanted: Filter) -> PostRow:
    for post in rows_by_id(store, [find_post_id(store, id_or_link)], wanted).values():
        return post
    raise NotFound(f"The store has no post with the id or link {id_or_link!r}.")


def explain_post(columns: Columns, id_or_link: str, wanted: Filter, responses: int = 5) -> PostExplanation:
    """The filter's window applies to the author's scores and to the responses."""
    post = require_post(columns.store, id_or_link, wanted)
    related = rows_by_id(columns.store, [post.retweet_of, post.reply_to_post, post.quote_of], wanted)
    subject = related.get(post.retweet_of, post)
    posts = _with_responses(columns, subject.post_id, wanted)
    is_subject = is_in(posts["id"], [subject.post_id])
    reached = reach.reach(posts, is_subject, columns.accounts, Filter()).to_pylist() or [{}]
    retweets, replies, quotes = (
        is_in(posts[name], [post_table.key_of(subject.post_id)]) for name in _REFERENCES
    )
    is_own = as_mask(posts["retweet_of"].is_null())
    answers = posts.filter((replies | quotes) & is_own).sort_by(
        [("created_at", "ascending"), ("id", "ascending")]
    )
    with open_database(columns.store) as db:
        author = account_rows(
            db, [key_of(post.account_id)], Filter(public=wanted.public).during(*wanted.span)
        )
    return PostExplanation(
        post=post,
        author=[row for row in author if row.topic in post.topics],
        original=related.get(post.retweet_of),
        parent=related.get(post.reply_to_post),
        quoted=related.get(post.quote_of),
        links=[RatedLink(link, columns.ratings.of_links([link])) for link in post.links],
        stored_retweets=int(retweets.sum()),
        stored_replies=int((replies & is_own).sum()),
        stored_quotes=int((quotes & is_own).sum()),
        retweeters=reached[0].get("retweeters", 0),
        inauthentic_retweeters=reached[0].get("inauthentic_retweeters"),
        responses=list(rows_by_id(columns.store, answers["id"][:responses].to_pylist(), wanted).values()),
    )


def _with_responses(columns: Columns, post_id: str, wanted: Filter) -> pa.Table:
    """The post's own row in the table of posts, and its retweets, replies and quotes in the window."""
    key, window = post_table.key_of(post_id), Filter(since=wanted.since, until=wanted.until)
    naming = ("key", *_REFERENCES)

    def names_it(rows: pa.Table) -> Mask:
        return as_mask(reduce(pc.or_kleene, (pc.equal(rows[name], key) for name in naming)))

    names = dict.fromkeys(("id", "created_at", *reach.COLUMNS, *naming))
    posts = post_table.read(columns.store, list(names), where=Where(naming, names_it))
    return posts.filter(is_in(posts["key"], [key]) | admitted(posts, window))
