"""A batch of posts as Arrow columns, which all the analyses share."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from .arrays import Hashes, Ints, Mask, hashes, keys_of, lists_of, numbered
from .fields import Network
from .links import canonical
from .records import StoredPost
from .terms import fold

Scope = tuple[Network, tuple[str, ...]]
"""A post's network and topics. A store has few distinct scopes."""

POSTS_AT_A_TIME = 1000
"""This many records fit in the processor's cache, so reading and converting them is a third quicker."""


class PostColumns:
    """Indexing by name gives one of the columns that `of` makes."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @classmethod
    def of(cls, posts: Sequence[StoredPost]) -> "PostColumns":
        contents = [post.content for post in posts]
        author_ids = [post.author_id for post in posts]
        links = [content.links for content in contents]
        mentions = [content.mentions for content in contents]
        mentioned = [
            each.account_id or each.id_on(post.network or "x")
            for post, some in zip(posts, mentions, strict=True)
            for each in some
        ]
        strings = {
            "id": [post.id for post in posts],
            "author_id": author_ids,
            "scope": [scope_name(post.network or "x", post.topics) for post in posts],
            "lang": [post.lang for post in posts],
            "retweet_of": [post.retweet_of for post in posts],
            "written_by": [post.written_by for post in posts],
            "reply_to": [content.reply_to for content in contents],
            "reply_to_post": [content.reply_to_post for content in contents],
            "quote_of": [content.quote_of for content in contents],
            "folded_text": [content.text and fold(content.text) for content in contents],
        }
        mention_lists = lists_of(mentioned, mentions)
        handles = pa.array([each.handle for some in mentions for each in some], pa.string())
        others = {
            "author": hashes(author_ids),  # The account's key in the standings and in groups.
            "created_at": pa.array([post.created_at for post in posts], pa.int64()),
            "retweets": pa.array([post.retweets or 0 for post in posts], pa.int64()),
            "canonical_links": lists_of([canonical(link) for some in links for link in some], links),
            "mentions": mention_lists,
            "handles": pa.ListArray.from_arrays(mention_lists.offsets, handles),
        }
        return cls(pa.table({name: pa.array(each, pa.string()) for name, each in strings.items()} | others))

    @classmethod
    def joined(cls, parts: Iterable["PostColumns"]) -> "PostColumns":
        tables = [part._table for part in parts]
        return cls(pa.concat_tables(tables).combine_chunks()) if tables else cls.of([])

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, name: str) -> pa.Array:
        column = self._table[name]
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()

    @cached_property
    def keys(self) -> Hashes:
        return keys_of(self["id"])

    @property
    def times(self) -> Ints:
        return np.asarray(self["created_at"])

    @cached_property
    def is_retweet(self) -> Mask:
        return np.asarray(self["retweet_of"].is_valid())

    @cached_property
    def scopes(self) -> tuple[Ints, list[Scope]]:
        """A number for each post, and the distinct scopes that the numbers stand for."""
        numbers, names = numbered(self["scope"])
        return numbers, [parse_scope(name) for name in names.to_pylist()]


@lru_cache(4096)
def scope_name(network: Network, topics: tuple[str, ...]) -> str:
    """No topic's name has a slash."""
    return "/".join((network, *topics))


def parse_scope(name: str) -> Scope:
    network, *topics = name.split("/")
    return network, tuple(topics)
