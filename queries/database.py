"""The store at one moment, as the tables and views that every question is asked of."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from ..core.scores import POST_COLUMNS
from ..store.base import Store
from ..store.reading import being_removed
from ..store.slices import NotAnalysed, ResultReader, ResultTable
from ..store.sql import Connection
from ..store.table.reader import TableReader, columns_in
from ..store.table.rows import ACCOUNT_TABLE, POST_TABLE, key_of
from .filters import Filter

_CONTENT = ("text", "links", "canonical_links", "domains", "hashtags", "has_media")
_REFERENCES = ("mentions", "reply_to", "reply_to_post", "reply_to_post_key", "quote_of", "quote_of_key")


class Database(Connection):
    """It has these views, and each part of `queries` may add its own.

    `posts` has the posts that a reader may see, each with its own columns. In `joined_posts`, a retweet has
    its original's content and text scores instead. That join is costly, so filter `posts` first if you can.
    `accounts` has the accounts that results may list, and `profiles` also those that only have a profile.
    """

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store, self.reader = store, TableReader(store)
        self.add_source("post_rows", POST_TABLE.schema, partial(self.reader.scan, POST_TABLE))
        self.add_source("account_rows", ACCOUNT_TABLE.schema, partial(self.reader.scan, ACCOUNT_TABLE))
        self.add_view("posts", self._visible_posts())
        self.add_view("joined_posts", joined_with_originals("posts"))
        self.add_view("profiles", "FROM account_rows WHERE NOT is_hidden")
        self.add_view("accounts", "FROM profiles WHERE posts > 0 OR (copies > 0 AND same_as IS NULL)")

    def add_results(self, *tables: ResultTable) -> None:
        """Adds tables of the analyses, under their names. Raises `NotAnalysed` if there are none yet."""
        if self.results.joined is None:
            raise NotAnalysed
        for table in tables:
            self.add_source(table.name, table.schema, partial(self._scan_results, table))

    @cached_property
    def results(self) -> ResultReader:
        return ResultReader(self.store)

    def admitting(self, wanted: Filter) -> str:
        """The condition on a row of `posts` for the filter's window, topics and network."""
        conditions = ["true"]
        if wanted.has_window:
            conditions.append(
                f"created_at >= {self.bind(wanted.since)} AND created_at < {self.bind(wanted.until)}"
            )
        if wanted.topics:
            conditions.append(f"list_has_any(topics, {self.bind(list(wanted.topics))})")
        if wanted.network:
            conditions.append(f"network = {self.bind(wanted.network)}")
        return " AND ".join(conditions)

    def _visible_posts(self) -> str:
        """A removed account's posts, and retweets' copies of them, are hidden before they are erased."""
        rows = "post_rows"
        if removing := being_removed(self.store):
            keys, ends = list(map(key_of, removing)), list(removing.values())
            self.add_table("removing", pa.table({"account": keys, "until": ends}))
            blanked = ", ".join(
                f"if(writer.account IS NULL, {name}, {blank}) AS {name}"
                for name, blank in zip(_CONTENT, ("''", "[]", "[]", "[]", "[]", "NULL"), strict=True)
            )
            rows = f"""(
                SELECT post.* REPLACE ({blanked}) FROM post_rows post
                ANTI JOIN removing ON author = removing.account AND created_at <= removing.until
                LEFT JOIN removing writer ON written_by_key = writer.account AND created_at <= writer.until
            )"""
        return f"""
            SELECT *,
                retweet_of_key IS NOT NULL AS is_retweet,
                if(reposts > 0, greatest(retweet_count, reposts), retweet_count) AS retweets
            FROM {rows}
        """

    def _scan_results(
        self, table: ResultTable, names: Sequence[str], where: pc.Expression | None
    ) -> Iterator[pa.RecordBatch]:
        if where is None:
            yield from self.results.scan(table, names)
            return
        for batch in self.results.scan(table, list({*names, *columns_in(where, table.schema)})):
            yield from pa.table(batch).filter(where).select(names).to_batches()


def joined_with_originals(posts: str) -> str:
    """A query for these rows of `posts`, in which each retweet has the content of its stored original."""
    of_text = [name for name, meaning in POST_COLUMNS.items() if meaning.of_text]
    names = *_CONTENT, *_REFERENCES, *of_text, "text_trust_reason", "wording_reason"
    taken = ", ".join(f"if(original.key IS NULL, post.{name}, original.{name}) AS {name}" for name in names)
    return f"""
        SELECT post.* REPLACE ({taken}, coalesce(original.lang, post.lang) AS lang),
            original.author AS original_author
        FROM {posts} post LEFT JOIN posts original ON post.retweet_of_key = original.key
    """


@contextmanager
def open_database(store: Store) -> Iterator[Database]:
    """Nothing may be written to `store` inside it."""
    with store.snapshot(), closing(Database(store)) as database:
        yield database
