"""Which story each post is in: a row of numbers for a post, and its ids. No text is kept."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..post import UNKNOWN_POST
from ..post_columns import PostColumns, Scope
from .hashing import Hashes, keys_of

Rows = NDArray[Any]
RowColumns = Mapping[str, NDArray[Any]]
"""The same, field by field."""

MIN_POSTS = 3
"""Fewer are not yet a story."""
PREFIX = "story-"
_STORY_ID = re.compile(PREFIX + "([0-9a-f]{16})")


class Role(IntEnum):
    ORIGINAL = 0
    REPLY = 1
    """Or a quote."""
    RETWEET = 2


_TALLIED = [("story", "<u8"), ("at", "<i8"), ("author", "<u8"), ("scope", "<u8"), ("role", "u1")]
TALLY = np.dtype([*_TALLIED, ("source", "<u8")])
"""What a ranking needs. `source` is the key of the post whose words it shows."""
ROW = np.dtype(
    [
        *_TALLIED,
        ("key", "<u8"),
        ("parent", "<u8"),
        ("awaits", "<u8"),  # The post above its thread that is not stored. When it comes, the thread moves.
        ("signature", "<u8", 2),  # Of its words, for search, if they placed it.
    ]
)


class Members(NamedTuple):
    rows: Rows
    ids: pa.Array
    """Of each post and its author, with a space between."""

    @classmethod
    def of(cls, posts: PostColumns) -> "Members":
        """Not yet in any story."""
        rows, parents = np.zeros(len(posts), ROW), keys_of(parents_of(posts))
        parents[(parents == posts.keys) | (parents == keys_of([UNKNOWN_POST]))] = 0
        rows["key"], rows["parent"] = posts.keys, parents
        rows["at"], rows["author"] = posts.times, keys_of(posts.author_ids)
        rows["role"] = np.select([posts.is_retweet, parents != 0], [Role.RETWEET, Role.REPLY], Role.ORIGINAL)
        numbers, scopes = posts.scopes
        rows["scope"] = np.array([*map(scope_key, scopes)], np.uint64)[numbers]
        return cls(rows, pc.binary_join_element_wise(posts.ids, posts.author_ids, " "))

    @classmethod
    def joined(cls, several: Iterable["Members"]) -> "Members":
        rows, ids = zip(NOBODY, *several, strict=True)
        return cls(join_rows(rows), pa.concat_arrays(ids))

    def where(self, which: NDArray[np.bool_]) -> "Members":
        return self.take(np.flatnonzero(which))

    def take(self, places: NDArray[np.intp]) -> "Members":
        return Members(self.rows.take(places), self.ids.take(places))

    def part(self, start: int, stop: int) -> "Members":
        return Members(self.rows[start:stop], self.ids[start:stop])

    def post_ids(self) -> list[str]:
        return [ids.partition(" ")[0] for ids in self.ids.to_pylist()]

    def author_ids(self) -> list[str]:
        return [ids.partition(" ")[2] for ids in self.ids.to_pylist()]


NOBODY = Members(np.zeros(0, ROW), pa.nulls(0, pa.string()))


def join_rows(several: Sequence[Rows]) -> Rows:
    """As bytes, because numpy would copy them field by field."""
    return np.concatenate([rows.view(np.uint8) for rows in several]).view(several[0].dtype)


def parents_of(posts: PostColumns) -> pa.Array:
    """The post that each retweets, answers or quotes."""
    return pc.coalesce(posts.retweet_of, posts.reply_to_post, posts.quote_of)


def is_signed(rows: Rows | RowColumns) -> NDArray[np.bool_]:
    """Whether each was placed by its own words, and had any."""
    signed: NDArray[np.bool_] = (rows["signature"][:, 0] | rows["signature"][:, 1]) != 0
    return signed


def tally_of(rows: Rows) -> RowColumns:
    """A retweet shows its original's words, or its own copy of them while that is not stored."""
    shows_parent = (rows["role"] == Role.RETWEET) & (rows["awaits"] != rows["parent"])
    source = np.where(shows_parent, rows["parent"], rows["key"])
    return {name: rows[name] for name, _ in _TALLIED} | {"source": source}


def scope_key(scope: Scope) -> int:
    """Few posts differ in their scope, so a row holds only this."""
    return int.from_bytes(blake2b("/".join((scope[0], *scope[1])).encode(), digest_size=8).digest())


def positions(times: NDArray[np.int64], keys: Hashes) -> Hashes:
    """The order in which members are stored: by time, and then by a part of the key."""
    return times.astype(np.uint64) << np.uint64(16) | keys >> np.uint64(48)


def positions_of(rows: Rows) -> Hashes:
    return positions(rows["at"], rows["key"])


def story_id(story: int) -> str:
    return f"{PREFIX}{story:016x}"


def parse_story_id(text: str) -> int | None:
    match = _STORY_ID.fullmatch(text.strip().lower())
    return int(match[1], 16) if match else None
