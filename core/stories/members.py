"""The row that records which story a post is in. It holds numbers and ids, and no text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import Hashes, keys_of
from ..post import UNKNOWN_POST
from ..post_columns import PostColumns, Scope, scope_name

Rows = NDArray[Any]
"""A structured array of `ROW`."""
RowColumns = Mapping[str, NDArray[Any]]
"""Some fields of `ROW`, each as an array of its own."""

MIN_POSTS = 3
"""A story with fewer posts is not listed."""
PREFIX = "story-"
_STORY_ID = re.compile(PREFIX + "([0-9a-f]{16})")


class Role(IntEnum):
    ORIGINAL = 0
    REPLY = 1
    """A reply or a quote."""
    RETWEET = 2


ROW = np.dtype(
    [
        ("key", "<u8"),  # A hash of the post's id. `author`, `parent` and `awaits` are such keys too.
        ("story", "<u8"),  # The story's label.
        ("at", "<i8"),
        ("author", "<u8"),
        ("scope", "<u8"),  # See `scope_key`.
        ("role", "u1"),
        ("parent", "<u8"),  # The post that it retweets, answers or quotes; or 0.
        ("awaits", "<u8"),  # The missing post above its thread; or 0. When that arrives, the thread moves.
        ("signature", "<u8", 2),  # A Bloom filter of its words, for search, if those chose its story.
    ]
)


class Members(NamedTuple):
    rows: Rows
    ids: pa.Array
    """For each row, the post's id, a space, and the author's id."""

    @classmethod
    def of(cls, posts: PostColumns) -> "Members":
        """The rows of these posts, without a story yet."""
        rows, parents = np.zeros(len(posts), ROW), keys_of(parents_of(posts))
        parents[(parents == posts.keys) | (parents == keys_of([UNKNOWN_POST]))] = 0
        rows["key"], rows["parent"] = posts.keys, parents
        rows["at"], rows["author"] = posts.times, keys_of(posts["author_id"])
        rows["role"] = np.select([posts.is_retweet, parents != 0], [Role.RETWEET, Role.REPLY], Role.ORIGINAL)
        numbers, scopes = posts.scopes
        rows["scope"] = np.array([*map(scope_key, scopes)], np.uint64)[numbers]
        return cls(rows, pc.binary_join_element_wise(posts["id"], posts["author_id"], " "))

    @classmethod
    def joined(cls, several: Iterable["Members"]) -> "Members":
        rows, ids = zip(NOBODY, *several, strict=True)
        return cls(join_rows(rows), pa.concat_arrays(ids))

    def where(self, which: NDArray[np.bool_]) -> "Members":
        return self.take(np.flatnonzero(which))

    def take(self, places: NDArray[np.intp]) -> "Members":
        return Members(self.rows.take(places), self.ids.take(places))

    def post_ids(self) -> list[str]:
        return [ids.partition(" ")[0] for ids in self.ids.to_pylist()]

    def author_ids(self) -> list[str]:
        return [ids.partition(" ")[2] for ids in self.ids.to_pylist()]


NOBODY = Members(np.zeros(0, ROW), pa.nulls(0, pa.string()))


def join_rows(several: Sequence[Rows]) -> Rows:
    """Concatenates rows as bytes, because numpy would copy them field by field."""
    return np.concatenate([rows.view(np.uint8) for rows in several]).view(several[0].dtype)


def parents_of(posts: PostColumns) -> pa.Array:
    """The post that each retweets, answers or quotes."""
    return pc.coalesce(posts["retweet_of"], posts["reply_to_post"], posts["quote_of"])


def is_signed(rows: Rows | RowColumns) -> NDArray[np.bool_]:
    """Whether each row has a signature: the post has words, and they decided its story."""
    signed: NDArray[np.bool_] = (rows["signature"][:, 0] | rows["signature"][:, 1]) != 0
    return signed


def differ(rows: Rows, others: Rows) -> NDArray[np.bool_]:
    """Whether each row differs from its counterpart in any field."""
    as_bytes = np.dtype((np.void, ROW.itemsize))
    return np.asarray(rows.view(as_bytes) != others.view(as_bytes))


def source_of(rows: RowColumns) -> Hashes:
    """The key of the post whose text each row shows. A retweet shows its original's, if that is stored."""
    shows_parent = (rows["role"] == Role.RETWEET) & (rows["awaits"] != rows["parent"])
    return np.where(shows_parent, rows["parent"], rows["key"])


def scope_key(scope: Scope) -> int:
    """The hash that stands for a network and its topics in a row."""
    return int.from_bytes(blake2b(scope_name(*scope).encode(), digest_size=8).digest())


def time_order(rows: Rows | RowColumns) -> NDArray[np.intp]:
    """The order of the rows by time. A part of the key breaks ties, so that arrival does not matter."""
    return np.argsort(rows["at"].astype(np.uint64) << 16 | rows["key"] >> 48, kind="stable")


def story_id(story: int) -> str:
    return f"{PREFIX}{story:016x}"


def parse_story_id(text: str) -> int | None:
    match = _STORY_ID.fullmatch(text.strip().lower())
    return int(match[1], 16) if match else None
