"""Lists of the posts that pass a filter."""

from datetime import datetime
from typing import Annotated

import pyarrow as pa
from msgspec import Meta, Struct

from ...core.fields import FOREVER, to_datetime, to_millis
from ...core.links import canonical
from ...store.ratings import site_of
from ...store.table.rows import key_of
from ..database import Database
from ..filters import POST_ORDERS, BadQuery, Condition, Filter, encodable
from ..rows import Rows, quoted, schema_of
from .rows import PostRow, post_fields, posts_by_key, shown_posts

_OWN_FIELDS = {
    "created_at",
    "is_retweet",
    "retweet_count",
    "like_count",
    "reply_count",
    "quote_count",
    "stance",
}
"""These can be tested and sorted by without joining each retweet to its original."""
_IS_COPY = "(retweet_of_key = 0 OR starts_with(retweet_of, '~'))"
"""The original's id is unknown, or was derived from the retweet's own text."""
_COPIES = rf"""
    WITH copy AS (
        SELECT key, retweet_of_key, written_by_key AS writer,
            left(regexp_replace(text, '^RT @\w+:? *', ''), 100) AS words
        FROM posts WHERE {_IS_COPY}
    )
    SELECT copy.key, coalesce(
        original.key, nullif(retweet_of_key, 0),
        ~(hash(writer, words, if(words = '', copy.key, 0)) >> 1)::BIGINT
    ) AS copied
    FROM copy LEFT JOIN (
        SELECT author AS writer, left(text, 100) AS words, min((created_at, key))[2] AS key FROM posts
        WHERE NOT is_retweet AND text != '' AND author IN (SELECT writer FROM copy) GROUP BY ALL
    ) original USING (writer, words)
"""
"""For each retweet whose source gives no id of its original, a key that it shares with those that copy
the same words of the same account. It is their original's, if that is stored. A long text's copy is cut."""


class PostOrder(Struct, frozen=True, kw_only=True):
    by: str = "created_at"
    ascending: bool = False
    fold: bool = False
    """If true, a post and its retweets are one row: the first of them that passes the filter."""
    domain: str | None = None
    """Only posts that link to this domain are listed. Its subdomains do not count."""

    def __post_init__(self) -> None:
        if self.by not in POST_ORDERS:
            raise BadQuery(f"Cannot sort posts by {self.by!r}. The fields are {', '.join(POST_ORDERS)}.")

    @property
    def is_newest_first(self) -> bool:
        return self.by == "created_at" and not self.ascending


class PostPage(Struct):
    """One page of posts. Unknown values come last, and of two posts that tie, the newer first."""

    posts: list[PostRow]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page, and unless newest is first.")]
    originals: Annotated[list[PostRow], Meta(description="Of the retweets, where they are stored.")]
    by: str
    total: Annotated[int, Meta(description="Rows that pass the filters, on all pages.")]
    offset: Annotated[int, Meta(description="The rows before this page.")]
    folded: Annotated[
        dict[str, int], Meta(description="With `fold`: by post id, its retweets that pass the filters.")
    ]


class Spreading(Struct):
    """A post whose retweet count is rising."""

    spread_at: Annotated[datetime, Meta(description="When the count was last seen to rise.")]
    post: PostRow


NEWEST_FIRST = PostOrder()


def posts_page(
    db: Database,
    wanted: Filter,
    cursor: str | None,
    limit: int,
    order: PostOrder = NEWEST_FIRST,
    offset: int = 0,
) -> PostPage:
    """A cursor is a point in time, so that new posts shift no page, as they do with an `offset`."""
    listed, is_ahead = _listed(db, wanted, order), _after(cursor, order)
    [counts] = db.rows(
        f"SELECT count(*) AS total, count(*) FILTER (NOT ({is_ahead})) AS past FROM ({listed})"
    )
    page = db.rows(f"""
        SELECT key, retweet_of_key, folded FROM ({listed}) WHERE {is_ahead}
        ORDER BY {_sorting(order)} LIMIT {limit:d} OFFSET {min(offset, counts["total"]):d}
    """)
    keys = [each[name] for name in ("key", "retweet_of_key") for each in page]
    found = {key_of(row.post_id): row for row in posts_by_key(db, keys, public=wanted.public)}
    posts = [found[each["key"]] for each in page]
    originals = dict.fromkeys(each["retweet_of_key"] for each in page)
    offset += counts["past"]
    has_more = order.is_newest_first and posts and offset + len(posts) < counts["total"]
    return PostPage(
        posts=posts,
        next_cursor=f"{to_millis(posts[-1].created_at)}_{posts[-1].post_id}" if has_more else None,
        originals=[found[key] for key in originals if key in found],
        by=order.by,
        total=counts["total"],
        offset=offset,
        folded={found[each["key"]].post_id: each["folded"] for each in page if each["folded"]},
    )


def listed_posts(db: Database, wanted: Filter, order: PostOrder) -> Rows:
    """The posts of all the pages, for a download."""
    listed = db.keep(f"SELECT key, value FROM ({_listed(db, wanted, order)})")
    posts = f"(FROM posts WHERE key IN (SELECT key FROM {listed}))"
    fields = post_fields(db, posts, db.originals_of(posts, wanted.public))
    return Rows.of_query(db, PostRow, f"FROM ({fields}) JOIN {listed} USING (key)", _sorting(order))


def all_posts(db: Database, wanted: Filter) -> Rows:
    """The rows of `export posts`: in order of id, or newest first if they are one account's.

    The user's own columns come last, but never for the public.
    """
    posts = f"(FROM posts WHERE {db.where_posts(wanted)})"
    fields = post_fields(db, posts, db.originals_of(posts, wanted.public))
    order = "created_at DESC, post_id DESC" if wanted.account else "post_id"
    query = f"FROM ({fields}) WHERE {db.where_fields(wanted)}"
    own = {} if wanted.public else _own_columns(db)
    if not own:
        return Rows.of_query(db, PostRow, query, order)
    cells = ", ".join(
        f"nullif([c.value FOR c IN own_columns IF c.name = {db.bind(name)}][1], '') AS {quoted(heading)}"
        for heading, name in own.items()
    )
    schema = pa.schema([*schema_of(PostRow), *((heading, pa.string()) for heading in own)])
    return Rows.of_query(db, schema, f"SELECT {', '.join(PostRow.__struct_fields__)}, {cells} {query}", order)


def _own_columns(db: Database) -> dict[str, str]:
    """The names of the user's own columns, by their headings. One that is taken gets `own_` before it."""
    found = db.rows("SELECT DISTINCT unnest(own_columns).name AS name FROM posts ORDER BY name")
    taken = set(PostRow.__struct_fields__)
    headings = {}
    for row in found:
        heading = row["name"]
        while heading.lower() in taken:  # SQL ignores case.
            heading = f"own_{heading}"
        taken.add(heading.lower())
        headings[heading] = row["name"]
    return headings


def spreading(db: Database, wanted: Filter, below: float, min_retweets: int, limit: int) -> list[Spreading]:
    """The posts whose retweet counts rose last, and whose `text_trust` is under `below`."""
    doubted = wanted.also(Condition("retweet_count", ">=", min_retweets))
    rising = db.table(f"""
        SELECT key, spread_at FROM ({matching_posts(db, doubted)})
        WHERE spread_at IS NOT NULL AND text_trust < {db.bind(below)}
        ORDER BY spread_at DESC, key DESC LIMIT {limit:d}
    """).to_pydict()
    rows = posts_by_key(db, rising["key"], public=wanted.public)
    return [Spreading(to_datetime(at), row) for at, row in zip(rising["spread_at"], rows, strict=True)]


def matching_posts(db: Database, wanted: Filter, by: str = "created_at", domain: str | None = None) -> str:
    """A query for the rows of `posts` that pass the whole filter, with the field `by` as a reader sees it."""
    posts = f"FROM posts WHERE {db.where_posts(wanted)}"
    if domain:
        site = db.bind(site_of(canonical(encodable(domain))))
        posts += f" AND {db.where_content(f'list_contains(domains, {site})', wanted.public)}"
    if _needs_originals(wanted, by):
        posts = shown_posts(db, f"({posts})", db.originals_of(f"({posts})", wanted.public))
    else:
        posts = f"SELECT * REPLACE (retweets AS retweet_count) {posts}"
    return f"FROM ({posts}) WHERE {db.where_fields(wanted)}"


def _needs_originals(wanted: Filter, by: str) -> bool:
    return not {by, *(each.field for each in wanted.conditions)} <= _OWN_FIELDS


def _listed(db: Database, wanted: Filter, order: PostOrder) -> str:
    """A query for each row's `key`, `retweet_of_key`, `created_at`, `folded`, and the `value` to sort by."""
    matching = matching_posts(db, wanted, order.by, order.domain)
    posts = f"(SELECT key, retweet_of_key, created_at, {order.by} AS value FROM ({matching}))"
    if _needs_originals(wanted, order.by):
        posts = db.keep(f"FROM {posts}")  # It is read several times, and that join is costly.
    if not order.fold:
        return f"SELECT *, 0 AS folded FROM {posts}"
    has_copies = db.value(f"SELECT 1 FROM posts WHERE {_IS_COPY}")
    copies = _COPIES if has_copies else "SELECT 0 AS key, 0 AS copied LIMIT 0"  # This spares reading texts.
    retweets = db.keep(f"""
        SELECT coalesce(copied, retweet_of_key) AS original, count(*) AS folded,
            min((created_at, key))[2] AS key, min(created_at) AS created_at, min(value) AS value
        FROM {posts} LEFT JOIN ({copies}) USING (key) WHERE retweet_of_key IS NOT NULL GROUP BY original
    """)
    value = "if(own.key IS NULL, retweets.value, own.value)"
    if order.by == "retweet_count" and wanted.has_window:
        # Reported counts are of all time, so here they become a fraction that only breaks ties.
        value = "coalesce(folded, 0) - 1 / (2 + coalesce(own.value, 0))"
    elif order.by == "retweet_count":
        value = "greatest(own.value, folded)"
    return f"""
        SELECT coalesce(own.key, retweets.key) AS key, if(own.key IS NULL, original, NULL) AS retweet_of_key,
            coalesce(own.created_at, retweets.created_at) AS created_at, {value} AS value, folded
        FROM (FROM {posts} WHERE retweet_of_key IS NULL) own
        FULL JOIN {retweets} retweets ON original = own.key
    """


def _sorting(order: PostOrder) -> str:
    if order.by == "created_at" and order.ascending:
        return "created_at, key"
    return f"value {'ASC' if order.ascending else 'DESC'} NULLS LAST, created_at DESC, key DESC"


def _after(cursor: str | None, order: PostOrder) -> str:
    """The condition that a row comes after the cursor."""
    if not cursor:
        return "true"
    millis, _, post_id = encodable(cursor).partition("_")
    if not (millis.isdecimal() and len(millis) <= len(str(FOREVER)) and 0 < len(post_id) <= 1024):
        raise BadQuery("The cursor must be the `next_cursor` of an earlier page.")
    if not order.is_newest_first:
        raise BadQuery("A cursor is for the newest posts first. In another order, give an `offset`.")
    return f"(created_at < {int(millis)} OR (created_at = {int(millis)} AND key < {key_of(post_id)}))"
