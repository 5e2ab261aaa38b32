"""Which posts a model can read: a tag can be wrong or missing, so the vocabulary has a say."""

from collections.abc import Collection, Sequence
from math import inf

import numpy as np

from ...core.records import StoredPost
from .reader import Indexes, Reader, Reading

# The share of a post's letters that must stand in known words. Bluesky's tag is only a setting.
KNOWN_IF_TAGGED, KNOWN_IF_UNTAGGED = 0.25, 0.7

READ, NO_WORDS, UNFAMILIAR = range(3)
REASONS = (None, "the post has no words", "the text is not in a language that the model was trained on")

# X's tags for undetermined, and for nothing but mentions, cashtags, hashtags, media or a very short text.
_NOT_LANGUAGES = frozenset({"und", "qam", "qct", "qht", "qme", "qst", "zxx"})


def language_of(tag: str | None) -> str | None:
    """`en` for `en-GB`."""
    language = (tag or "").replace("_", "-").partition("-")[0].lower()
    return language if language and language not in _NOT_LANGUAGES else None


def read_posts(
    read: Reader, posts: Sequence[StoredPost], languages: Collection[str]
) -> tuple[Reading, Indexes]:
    """With each post's place in `REASONS`. A post that is tagged with another language is read as empty."""
    by_tag = {tag: _needed_share(tag, languages) for tag in {post.lang for post in posts}}
    reading = read([post.content.text if by_tag[post.lang] <= 1 else "" for post in posts])
    needed = np.array([by_tag[post.lang] for post in posts])
    outcomes = np.where(reading.known_letters >= needed * np.maximum(reading.letters, 1), READ, UNFAMILIAR)
    outcomes[(reading.letters == 0) & (needed <= 1)] = NO_WORDS
    return reading, outcomes


def _needed_share(tag: str | None, languages: Collection[str]) -> float:
    language = language_of(tag)
    if language is None or not languages:
        return KNOWN_IF_UNTAGGED
    return KNOWN_IF_TAGGED if language in languages else inf
