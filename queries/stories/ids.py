"""Looks up which story a post is in. Every analysed post has a story, even if it is the only member."""

from collections.abc import Callable, Sequence

import numpy as np

from ...core.arrays import Hashes, keys_of
from ...core.records import StoredPost
from ...core.stories.members import story_id
from ...store.analyses import stories
from ...store.base import Store

StoryIds = Callable[[Sequence[StoredPost]], dict[str, str]]
"""Takes posts, and returns their story ids by post id."""


def story_ids(store: Store, posts: Sequence[StoredPost]) -> dict[str, str]:
    """Reads only the segments whose times overlap with these posts'."""
    span = stories.span_of(np.array([post.created_at for post in posts], np.int64))
    return _finder(*stories.read_labels(store, keys_of([post.id for post in posts]), span))(posts)


def all_story_ids(store: Store) -> StoryIds:
    """Loads every post's story, in 16 bytes a post. An export would otherwise look up each batch."""
    return _finder(*stories.read_labels(store))


def _finder(keys: Hashes, labels: Hashes) -> StoryIds:
    order = np.argsort(keys)
    keys, labels = keys[order], labels[order]

    def find(posts: Sequence[StoredPost]) -> dict[str, str]:
        if not len(keys):
            return {}
        wanted = keys_of([post.id for post in posts])
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        found = zip(posts, labels[places].tolist(), (keys[places] == wanted).tolist(), strict=True)
        return {post.id: story_id(label) for post, label, is_there in found if is_there}

    return find
