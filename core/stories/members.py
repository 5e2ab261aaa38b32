"""Which story each post is in: a row of numbers for a post, and its ids. No text is kept."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..fields import Network
from ..post import UNKNOWN_POST
from ..records import StoredPost
from .hashing import Hashes, keys_of

Rows = NDArray[Any]
RowColumns = Mapping[str, NDArray[Any]]
"""The same, field by field."""
Scope = tuple[Network, tuple[str, ...]]
"""A network and topics. Few posts differ in them, so a row holds only a key."""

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
    ids: NDArray[np.object_]
    """Of each post and its author, with a space between."""

    @classmethod
    def of(cls, posts: Sequence[StoredPost]) -> "Members":
        """Not yet in any story."""
        rows = np.zeros(len(posts), ROW)
        rows["key"] = keys_of([post.id for post in posts])
        rows["at"] = [post.created_at for post in posts]
        rows["author"] = keys_of([post.author_id for post in posts])
        rows["parent"] = keys_of([parent_of(post) for post in posts])
        rows["role"][rows["parent"] != 0] = Role.REPLY
        rows["role"][[post.retweet_of is not None for post in posts]] = Role.RETWEET
        return cls(rows, np.array([f"{post.id} {post.author_id}" for post in posts], object))

    @classmethod
    def joined(cls, several: Iterable["Members"]) -> "Members":
        rows, ids = zip(NOBODY, *several, strict=True)
        return cls(join_rows(rows), np.concatenate(ids))

    def where(self, which: NDArray[np.bool_]) -> "Members":
        return self.take(np.flatnonzero(which))

    def take(self, places: NDArray[np.intp]) -> "Members":
        return Members(self.rows.take(places), self.ids.take(places))

    def post_ids(self) -> list[str]:
        return [ids.partition(" ")[0] for ids in self.ids]

    def author_ids(self) -> list[str]:
        return [ids.partition(" ")[2] for ids in self.ids]


NOBODY = Members(np.zeros(0, ROW), np.zeros(0, object))


def join_rows(several: Sequence[Rows]) -> Rows:
    """As bytes, because numpy would copy them field by field."""
    return np.concatenate([rows.view(np.uint8) for rows in several]).view(several[0].dtype)


def parent_of(post: StoredPost) -> str:
    """The post that it retweets, answers or quotes; or the empty string."""
    parent = post.retweet_of or post.content.reply_to_post or post.content.quote_of or ""
    return "" if parent in (UNKNOWN_POST, post.id) else parent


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
