"""The store at one moment, as the tables and views that every question is asked of."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from itertools import count
from tempfile import TemporaryDirectory

import pyarrow as pa
from msgspec import structs

from ..core.links import canonical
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
from .filters import Filter
from .resolving import require_account, require_network, require_topics
from .search import Search

_CONTENT = ("text", "links", "canonical_links", "domains", "hashtags", "has_media")
_REFERENCES = ("mentions", "reply_to", "reply_to_post", "reply_to_post_key", "quote_of", "quote_of_key")
_MANY_KEYS = 100_000
"""So many keys are in nearly every segment, and then a join is quicker than looking for them."""


class Database(Connection):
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
        self._admitting: dict[Filter, str] = {}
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

    def showing(self, test: str, public: bool) -> str:
        """The condition that a row of `posts` passes a test of its content, or retweets one that does."""
        return _among_or_retweeting(
            self.keep(f"SELECT key FROM posts WHERE ({test}) AND {self.shown_to(public)}")
        )

    def admitting(self, wanted: Filter) -> str:
        """The condition on a row of `posts` for all of the filter but its `conditions`.

        Raises `NotFound` for an unknown topic, account, story or group. It names columns without a table's
        name, so apply it before a join. It may run queries, so call it before you open a result.
        """
        if wanted not in self._admitting:
            conditions = self._own_conditions(wanted)
            conditions += self._content_conditions(wanted, " AND ".join(conditions))
            self._admitting[wanted] = " AND ".join(conditions)
        return self._admitting[wanted]

    def meeting(self, wanted: Filter) -> str:
        """The filter's `conditions`, on a row whose columns are named like the fields. Null meets none."""
        tests = ["true"]
        for field, comparison, value in map(structs.astuple, wanted.conditions):
            column = f'"{field}"' if isinstance(value, str) else f'"{field}"::DOUBLE'
            tests.append(f"{column} {comparison} {self.bind(value)}")
        return " AND ".join(tests)

    def shown_to(self, public: bool, account: str = "author") -> str:
        """The condition that the reader may see the account whose key is in that column."""
        hidden = self._signed_in_only if public else None
        return f"{account} NOT IN (FROM {hidden})" if hidden else "true"

    @cached_property
    def _signed_in_only(self) -> str | None:
        keys = self.table("SELECT key FROM account_rows WHERE signed_in_only")
        return self.add_unnamed(keys) if keys.num_rows else None

    def _own_conditions(self, wanted: Filter) -> list[str]:
        """The tests of what every post has in its own row."""
        from .groups.members import resolve_group  # These two import this module.
        from .stories.members import resolve_story

        require_topics(self.store, wanted.topics)
        require_network(self.store, wanted.network)
        conditions = [self.shown_to(wanted.public)]
        if wanted.has_window:
            conditions.append(f"created_at >= {wanted.since:d} AND created_at < {wanted.until:d}")
        if wanted.topics:
            conditions.append(f"list_has_any(topics, {self.bind(list(wanted.topics))})")
        if wanted.network:
            conditions.append(f"network = {self.bind(wanted.network)}")
        if wanted.account:
            account = require_account(self.store, wanted.account, public=wanted.public)
            conditions.append(f"author = {key_of(account.id)}")
        if wanted.story:
            story = self.bind(resolve_story(self, wanted.story))
            members = self.keep(f"SELECT key FROM story_members WHERE story = {story}")
            conditions.append(f"key IN (FROM {members})")
        if wanted.group:
            group = self.bind(resolve_group(self, wanted.group, public=wanted.public))
            members = self.keep(f"SELECT author FROM group_members WHERE group_id = {group}")
            conditions.append(f"author IN (FROM {members})")
        return conditions

    def _content_conditions(self, wanted: Filter, admitted: str) -> list[str]:
        """The tests of what a retweet shows of its original. `admitted` is the rest of the filter."""
        conditions = []
        if wanted.search:
            conditions.append(
                _among_or_retweeting(self._matching(Search(wanted.search), admitted, wanted.public))
            )
        if wanted.link:
            link = canonical(wanted.link)
            test = f"list_contains(canonical_links, {self.bind(link)})"
            if link.startswith("https://t.co/"):  # X shows these in a text, but `links` has where they lead.
                in_text = rf"\b{re.escape(link.removeprefix('https://'))}\b"
                test += f" OR regexp_matches(text, {self.bind(in_text)})"
            conditions.append(self.showing(test, wanted.public))
        if wanted.languages:
            is_wanted = f"list_contains({self.bind(sorted(wanted.languages))}, lang)"
            originals = self.keep(f"""
                SELECT key, {is_wanted} AS is_wanted FROM posts
                WHERE lang IS NOT NULL AND key IN (SELECT retweet_of_key FROM posts WHERE {admitted})
            """)
            conditions.append(f"""if(
                retweet_of_key IN (SELECT key FROM {originals}),
                retweet_of_key IN (SELECT key FROM {originals} WHERE is_wanted),
                {is_wanted}
            )""")
        return conditions

    def _matching(self, search: Search, admitted: str, public: bool) -> str:
        """The name of a table of the admitted posts, and their originals, whose own text matches."""
        sources = [f"(FROM posts WHERE {admitted})"]
        if admitted != self.shown_to(public):
            sources.append(self.originals_of(sources[0], public))
        keys, pattern = [], self.bind(search.rough_pattern)
        for posts in sources:
            for batch in self.batches(
                f"SELECT key, text FROM {posts} WHERE regexp_matches(text, {pattern})", 10_000
            ):
                keys.append(batch["key"].filter(list(map(search.matches, batch["text"].to_pylist()))))
        return self.add_unnamed(pa.table({"key": pa.chunked_array(keys, pa.int64())}))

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
                f"if(writer.account IS NULL, {name}, {blank}) AS {name}"
                for name, blank in zip(_CONTENT, ("''", "[]", "[]", "[]", "[]", "NULL"), strict=True)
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


def _among_or_retweeting(keys: str) -> str:
    return f"(key IN (FROM {keys}) OR retweet_of_key IN (FROM {keys}))"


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


@contextmanager
def open_database(store: Store, *, may_spill: bool = False) -> Iterator[Database]:
    """Nothing may be written to `store` inside it.

    `may_spill` is for exports, which sort more rows than memory holds. They use a private temporary folder.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="credstream-")) if may_spill else None
        stack.enter_context(store.snapshot())
        yield stack.enter_context(closing(Database(store, folder)))
