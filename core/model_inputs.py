"""A batch as the models read it: posts as columns, and for each input the run of posts that it may use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrays import Ints, expand
from .columns import to_columns
from .post import Content, Profile
from .records import Account, Badge, StoredPost, Totals
from .scores import AccountView, Timeline

MAX_HISTORY = 8
"""No model reads more of an account's earlier posts than this."""

_OF_POST = ("id", "author_id", "created_at", "lang", "client", "retweet_of", "audience")
_OF_CONTENT = ("text", "links", "hashtags", "mentions", "reply_to", "reply_to_post", "quote_of")
POST_FIELDS = (*_OF_POST, *_OF_CONTENT)
ACCOUNT_FIELDS = ("id", *Profile.__struct_fields__, *Totals.__struct_fields__)
_NO_PROFILE = Profile(0)


@dataclass(frozen=True)
class Inputs:
    """Input `i` is one account's consecutive posts, oldest first, from `starts[i]` to before `ends[i]`."""

    posts: pa.RecordBatch
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.ends)

    def part(self, which: slice) -> Self:
        """Some of the inputs, without the posts of the others."""
        starts, ends = self.starts[which], self.ends[which]
        sizes = ends - starts
        posts = self.posts.take(expand(starts, ends)[1])
        return replace(self, posts=posts, starts=sizes.cumsum() - sizes, ends=sizes.cumsum())

    def newest(self, count: int) -> Self:
        """The same inputs, each with at most this many posts."""
        return replace(self, starts=np.maximum(self.starts, self.ends - count))


@dataclass(frozen=True)
class PostInputs(Inputs):
    """The post to score is the last of each run. A retweet lacks its original's content.

    Besides `POST_FIELDS`, `posts` has `badge`: that of the first account that a post mentions, if known.
    """

    @classmethod
    def of(cls, timelines: Sequence[Timeline], badges: Mapping[str, Badge] = {}) -> Self:
        posts: list[StoredPost] = []
        starts, ends = [], []
        for timeline in timelines:
            for index in timeline.wanted:
                starts.append(len(posts) + max(index - MAX_HISTORY, 0))
                ends.append(len(posts) + index + 1)
            posts += timeline.posts
        columns = with_badges(post_columns(posts), badges)
        return cls(columns, np.array(starts, np.int64), np.array(ends, np.int64))

    @cached_property
    def subjects(self) -> pa.RecordBatch:
        """The posts to score, one row for each input."""
        return self.posts.take(self.ends - 1)


@dataclass(frozen=True)
class AccountInputs(Inputs):
    """Each run is an account's newest posts. A retweet has its original's text."""

    subjects: pa.RecordBatch
    """The accounts, with `ACCOUNT_FIELDS`."""

    @classmethod
    def of(cls, views: Sequence[AccountView]) -> Self:
        accounts = [view.account for view in views]
        columns = to_columns(accounts, Account, ["id"])
        columns |= to_columns([account.profile or _NO_PROFILE for account in accounts], Profile)
        columns |= to_columns([account.totals for account in accounts], Totals)
        sizes = np.array([len(view.recent) for view in views], np.int64)
        posts = post_columns([post for view in views for post in view.recent])
        return cls(posts, sizes.cumsum() - sizes, sizes.cumsum(), pa.record_batch(columns))

    def part(self, which: slice) -> Self:
        return replace(super().part(which), subjects=self.subjects[which])


class Models(Protocol):
    @property
    def version(self) -> str: ...

    def score_posts(self, inputs: PostInputs) -> pa.Table:
        """A row of `PostScores` for each input."""

    def score_accounts(self, inputs: AccountInputs) -> pa.Table:
        """A row of `AccountScores` for each input."""


def post_columns(posts: Sequence[StoredPost]) -> pa.RecordBatch:
    columns = to_columns(posts, StoredPost, _OF_POST)
    return pa.record_batch(columns | to_columns([post.content for post in posts], Content, _OF_CONTENT))


def first_items(lists: pa.ListArray) -> pa.Array:
    """Each list's first item, or null."""
    offsets = lists.offsets.to_numpy()
    return lists.values.take(pa.array(offsets[:-1], mask=offsets[:-1] == offsets[1:]))


def first_mentioned(posts: pa.RecordBatch) -> pa.Array:
    """The id of the account that each post mentions first."""
    return pc.struct_field(first_items(posts["mentions"]), "account_id")


def with_badges(posts: pa.RecordBatch, badges: Mapping[str, Badge]) -> pa.RecordBatch:
    known = to_columns(list(badges.values()), Badge)
    places = pc.index_in(first_mentioned(posts), pa.array(list(badges), pa.string()))
    return posts.append_column("badge", pa.StructArray.from_arrays(known.values(), list(known)).take(places))
