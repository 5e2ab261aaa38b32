"""The store at one moment, as tables and views in DuckDB."""

from collections.abc import Collection
from functools import cached_property, partial
from itertools import count

import pyarrow as pa

from ..core.scores import POST_COLUMNS
from ..core.snapshot import Snapshot
from ..store.base import Store
from ..store.key_filters import Lookup
from ..store.reading import being_removed
from ..store.slices import NotAnalysed, ResultReader, ResultTable
from ..store.snapshots import current_snapshot
from ..store.sql import Connection
from ..store.table.reader import TableReader
from ..store.table.rows import ACCOUNT_TABLE, POST_TABLE, ColumnTable, key_of

_CONTENT = {
    "text": "''",
    "links": "[]",
    "canonical_links": "[]",
    "domains": "[]",
    "hashtags": "[]",
    "has_media": "NULL",
}
"""What a retweet shows of its original, each with its blank value in SQL."""
_REFERENCES = ("mentions", "reply_to", "reply_to_post", "reply_to_post_key", "quote_of", "quote_of_key")
_MANY_KEYS = 100_000
"""So many keys are in nearly every segment, and then a join is quicker than looking for them."""


class Tables(Connection):
    """It has these views, and each part of `queries` may add its own.

    `posts` has the posts that a reader may see, each with its own columns. In `joined_posts`, a retweet has
    its original's content and text scores instead. That join is costly, so filter `posts` first if you can.
    `accounts` has the accounts that results may list, and `profiles` also those that only have a profile.
    """

    def __init__(self, store: Store, spill_folder: str | None = None) -> None:
        super().__init__(spill_folder)
        self.store, self.reader = store, TableReader(store)
        self.add_source("post_rows", POST_TABLE.schema, partial(self.reader.scan, POST_TABLE))
        self.add_source("account_rows", ACCOUNT_TABLE.schema, partial(self.reader.scan, ACCOUNT_TABLE))
        self._numbers = count()
        self._removing = being_removed(store)
        if self._removing:
            keys, ends = list(map(key_of, self._removing)), list(self._removing.values())
            self.add_table("removing", pa.table({"account": keys, "until": ends}))
        self.add_view("posts", self._visible_posts("post_rows"))
        self.add_view("joined_posts", joined_with_originals("posts"))
        self.add_view("profiles", "FROM account_rows WHERE NOT is_hidden")
        self.add_view("accounts", "FROM profiles WHERE posts > 0 OR (copies > 0 AND same_as IS NULL)")

    def add_results(self, *tables: ResultTable) -> None:
        """Adds tables of the analyses, under their names. Raises `NotAnalysed` if there are none yet."""
        if self.results.joined is None:
            raise NotAnalysed
        for table in tables:
            self.add_source(table.name, table.schema, partial(self.results.scan_where, table))

    @cached_property
    def snapshot(self) -> Snapshot:
        """Each topic's means and extremes."""
        return current_snapshot(self.store, self)

    @cached_property
    def results(self) -> ResultReader:
        return ResultReader(self.store)

    def add_unnamed(self, rows: pa.Table) -> str:
        """Adds a table under a new name, and returns the name."""
        name = f"kept_{next(self._numbers)}"
        self.add_table(name, rows)
        return name

    def keep(self, query: str) -> str:
        """Runs a query once, and returns the name of a table that holds its result."""
        return self.add_unnamed(self.table(query))

    def first_with_ties(self, rows: str, order: str, count: int) -> str:
        """Keeps the first rows, and all that tie with the last of them. `order` ascends, and is never null.

        What breaks the ties can then be read for these rows alone.
        """
        last = f"SELECT max(({order})) FROM (FROM {rows} ORDER BY {order} LIMIT {count:d})"
        return self.keep(f"FROM {rows} WHERE ({order}) <= ({last})")

    def posts_with(self, column: str, keys: Collection[int] | pa.ChunkedArray) -> str:
        """The rows of `posts` that have one of these keys in `column`, to put after FROM.

        It reads the other columns only of segments that have such a row, which a join cannot do.
        """
        return f"({self._visible_posts(self._rows_with(POST_TABLE, column, keys))})"

    def profiles_with(self, keys: Collection[int] | pa.ChunkedArray) -> str:
        """The rows of `profiles` with these keys, read as `posts_with` reads."""
        return f"(FROM {self._rows_with(ACCOUNT_TABLE, 'key', keys)} WHERE NOT is_hidden)"

    def originals_of(self, posts: str, public: bool) -> str:
        """The stored posts that these rows of `posts` retweet, if the reader may see them."""
        keys = self.table(f"SELECT DISTINCT retweet_of_key FROM {posts} WHERE retweet_of_key != 0")[0]
        return f"(FROM {self.posts_with('key', keys)} WHERE {self.shown_to(public)})"

    def shown_to(self, public: bool, account: str = "author") -> str:
        """The condition that the reader may see the account whose key is in that column."""
        hidden = self._signed_in_only if public else None
        return f"{account} NOT IN (FROM {hidden})" if hidden else "true"

    @cached_property
    def _signed_in_only(self) -> str | None:
        keys = self.table("SELECT key FROM account_rows WHERE signed_in_only")
        return self.add_unnamed(keys) if keys.num_rows else None

    def _rows_with(self, table: ColumnTable, column: str, keys: Collection[int] | pa.ChunkedArray) -> str:
        if len(keys) > _MANY_KEYS:
            values = keys if isinstance(keys, pa.ChunkedArray) else pa.array(keys, pa.int64())
            listed = self.add_unnamed(pa.table({"key": values}))
            whole = "post_rows" if table is POST_TABLE else "account_rows"
            return f"(FROM {whole} WHERE {column} IN (FROM {listed}))"
        name = f"chosen_{next(self._numbers)}"
        self.add_source(name, table.schema, partial(self.reader.scan_keys, table, Lookup(column, keys)))
        return name

    def _visible_posts(self, rows: str) -> str:
        """A removed account's posts, and retweets' copies of them, are hidden before they are erased."""
        if self._removing:
            blanked = ", ".join(
                f"if(writer.account IS NULL, {name}, {blank}) AS {name}" for name, blank in _CONTENT.items()
            )
            rows = f"""(
                SELECT post.* REPLACE ({blanked}) FROM {rows} post
                ANTI JOIN removing ON author = removing.account AND created_at <= removing.until
                LEFT JOIN removing writer ON written_by_key = writer.account AND created_at <= writer.until
            )"""
        return f"""
            SELECT *,
                retweet_of_key IS NOT NULL AS is_retweet,
                -- An advert's audience was bought, so its count is in no score or ranking.
                CASE WHEN promoted THEN NULL WHEN reposts > 0 THEN greatest(retweet_count, reposts)
                    ELSE retweet_count END AS retweets
            FROM {rows}
        """


def joined_with_originals(posts: str, originals: str = "posts") -> str:
    """A query for these rows of `posts`, in which each retweet has the content of its stored original."""
    of_text = [name for name, meaning in POST_COLUMNS.items() if meaning.of_text]
    names = *_CONTENT, *_REFERENCES, *of_text, "text_trust_reason", "wording_reason"
    taken = ", ".join(f"if(original.key IS NULL, post.{name}, original.{name}) AS {name}" for name in names)
    return f"""
        SELECT post.* REPLACE ({taken}, coalesce(original.lang, post.lang) AS lang),
            original.author AS original_author, post.mentions AS own_mentions,
            if(original.key IS NULL, post.model, original.model) AS text_model
        FROM {posts} post LEFT JOIN {originals} original ON post.retweet_of_key = original.key
    """
