"""Decides which posts a model can read. Language tags can be wrong, so the vocabulary is checked too."""

from collections.abc import Collection
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Indexes
from .features import Featurizer, TextFeatures

# The share of a post's letters that must be in known words. A tag alone is not enough, because on Bluesky it
# is only the author's setting.
KNOWN_IF_TAGGED, KNOWN_IF_UNTAGGED = 0.25, 0.7

READ, NO_WORDS, UNFAMILIAR = range(3)
REASONS = (None, "the post has no words", "the text is not in a language that the model was trained on")

# X's tags for undetermined, and for nothing but mentions, cashtags, hashtags, media or a very short text.
_NOT_LANGUAGES = frozenset({"und", "qam", "qct", "qht", "qme", "qst", "zxx"})


def language_of(tag: str | None) -> str | None:
    """Returns a tag's primary language, such as `en` for `en-GB`, or None if it names no language."""
    language = (tag or "").replace("_", "-").partition("-")[0].lower()
    return language if language and language not in _NOT_LANGUAGES else None


def read_posts(
    featurize: Featurizer, posts: pa.RecordBatch, languages: Collection[str]
) -> tuple[TextFeatures, Indexes]:
    """Returns the posts' features, and each post's index in `REASONS`.

    A post that is tagged with another language is treated as empty.
    """
    tags = posts["lang"].dictionary_encode(null_encoding="encode")
    by_tag = np.array([_needed_share(tag, languages) for tag in tags.dictionary.to_pylist()])
    needed = by_tag[tags.indices.to_numpy()]
    reading = featurize(pc.if_else(needed <= 1, posts["text"], ""))
    outcomes = np.where(reading.known_letters >= needed * np.maximum(reading.letters, 1), READ, UNFAMILIAR)
    outcomes[(reading.letters == 0) & (needed <= 1)] = NO_WORDS
    return reading, outcomes


def _needed_share(tag: str | None, languages: Collection[str]) -> float:
    language = language_of(tag)
    if language is None or not languages:
        return KNOWN_IF_UNTAGGED
    return KNOWN_IF_TAGGED if language in languages else inf
