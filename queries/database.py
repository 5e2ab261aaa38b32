"""What every question is asked of: the store's tables, and the SQL for a filter on them."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from tempfile import TemporaryDirectory

import pyarrow as pa
from msgspec import structs

from ..core.links import canonical
from ..store.base import Store
from ..store.table.rows import key_of
from .filters import Filter
from .groups.members import resolve_group
from .resolving import require_account, require_network, require_topics
from .search import Search
from .stories.members import resolve_story
from .tables import Tables


class Database(Tables):
    def __init__(self, store: Store, spill_folder: str | None = None) -> None:
        super().__init__(store, spill_folder)
        self._where_posts: dict[Filter, str] = {}

    def where_content(self, test: str, public: bool) -> str:
        """The condition that a row of `posts` passes a test of its content, or retweets one that does."""
        return _among_or_retweeting(
            self.keep(f"SELECT key FROM posts WHERE ({test}) AND {self.shown_to(public)}")
        )

    def where_posts(self, wanted: Filter) -> str:
        """The condition on a row of `posts` for all of the filter but its `conditions`.

        Raises `NotFound` for an unknown topic, account, story or group. It names columns without a table's
        name, so apply it before a join. It may run queries, so call it before you open a result.
        """
        if wanted not in self._where_posts:
            conditions = self._own_conditions(wanted)
            conditions += self._content_conditions(wanted, " AND ".join(conditions))
            self._where_posts[wanted] = " AND ".join(conditions)
        return self._where_posts[wanted]

    def where_fields(self, wanted: Filter) -> str:
        """The filter's `conditions`, on a row whose columns are named like the fields. Null meets none."""
        tests = ["true"]
        for field, comparison, value in map(structs.astuple, wanted.conditions):
            column = f'"{field}"' if isinstance(value, str) else f'"{field}"::DOUBLE'
            tests.append(f"{column} {comparison} {self.bind(value)}")
        return " AND ".join(tests)

    def _own_conditions(self, wanted: Filter) -> list[str]:
        """The tests of what every post has in its own row."""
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
            conditions.append(self.where_content(test, wanted.public))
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


def _among_or_retweeting(keys: str) -> str:
    return f"(key IN (FROM {keys}) OR retweet_of_key IN (FROM {keys}))"


@contextmanager
def open_database(store: Store, *, may_spill: bool = False) -> Iterator[Database]:
    """Nothing may be written to `store` inside it.

    `may_spill` is for exports, which sort more rows than memory holds. They use a private temporary folder.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="credstream-")) if may_spill else None
        stack.enter_context(store.snapshot())
        yield stack.enter_context(closing(Database(store, folder)))
