"""A batch of posts, field by field. Each column is made when it is first read, and the analyses share it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from operator import attrgetter

import numpy as np
import pyarrow as pa

from .arrays import Hashes, Ints, Mask, hashes, keys_of, lists_of
from .fields import Network
from .links import canonical
from .post import Content
from .records import StoredPost
from .terms import fold

Scope = tuple[Network, tuple[str, ...]]
"""A network and topics."""


class PostColumns:
    def __init__(self, posts: Sequence[StoredPost]) -> None:
        self.posts = posts

    def __len__(self) -> int:
        return len(self.posts)

    @cached_property
    def ids(self) -> pa.Array:
        return pa.array([post.id for post in self.posts], pa.string())

    @cached_property
    def keys(self) -> Hashes:
        return keys_of(self.ids)

    @cached_property
    def author_ids(self) -> pa.Array:
        return pa.array([post.author_id for post in self.posts], pa.string())

    @cached_property
    def authors(self) -> Ints:
        """Their keys in the standings and in groups."""
        return hashes([post.author_id for post in self.posts])

    @cached_property
    def times(self) -> Ints:
        return np.fromiter(map(attrgetter("created_at"), self.posts), np.int64, len(self))

    @cached_property
    def scopes(self) -> tuple[Ints, list[Scope]]:
        """A number for each post, and the few distinct scopes that they stand for."""
        numbers: dict[Scope, int] = defaultdict(count().__next__)
        found = [numbers[post.network or "x", post.topics] for post in self.posts]
        return np.array(found, np.int64), list(numbers)

    @cached_property
    def retweet_of(self) -> pa.Array:
        return pa.array([post.retweet_of for post in self.posts], pa.string())

    @cached_property
    def is_retweet(self) -> Mask:
        return np.asarray(self.retweet_of.is_valid())

    @cached_property
    def contents(self) -> list[Content]:
        return [post.content for post in self.posts]

    @cached_property
    def reply_to_post(self) -> pa.Array:
        return pa.array([content.reply_to_post for content in self.contents], pa.string())

    @cached_property
    def quote_of(self) -> pa.Array:
        return pa.array([content.quote_of for content in self.contents], pa.string())

    @cached_property
    def folded_texts(self) -> list[str]:
        return [content.text and fold(content.text) for content in self.contents]

    @cached_property
    def links(self) -> pa.ListArray:
        """Canonical."""
        given = [content.links for content in self.contents]
        return lists_of([canonical(link) for links in given for link in links], given)
