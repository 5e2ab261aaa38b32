"""Scores a text by adding up one weight per token."""

import struct
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...core.records import StoredPost
from ..metrics import Platt
from ..part import Estimate, Part
from .tokens import HASHTAG, LINK, MENTION, divisor, word_tokens

WEIGHTS_FILE = "weights.json.gz"

CACHED_WORDS = 60_000
LONGEST_CACHED_WORD = 32

# The share of a post's letters that must stand in known words. A tag can be wrong: Bluesky's is a setting.
KNOWN_IF_TAGGED, KNOWN_IF_UNTAGGED = 0.25, 0.7

NO_WORDS = Estimate(None, "the post has no words")
UNFAMILIAR = Estimate(None, "the text is not in a language that the model was trained on")

# X's tags for undetermined, and for nothing but mentions, cashtags, hashtags, media or a very short text.
_NOT_LANGUAGES = frozenset({"und", "qam", "qct", "qht", "qme", "qst", "zxx"})
_TALLY = struct.Struct("4f")


class Weights(msgspec.Struct, frozen=True):
    tokens: dict[str, float]
    calibration: Platt
    languages: frozenset[str] = frozenset()
    """Empty if the training data did not say: then the vocabulary alone decides."""


def language_of(tag: str | None) -> str | None:
    """`en` for `en-GB`."""
    language = (tag or "").replace("_", "-").partition("-")[0].lower()
    return language if language and language not in _NOT_LANGUAGES else None


class Tallies(dict[str, bytes]):
    """A word's weight, tokens, letters and known letters, as four floats. Remembers a bounded number."""

    def __init__(self, weights: dict[str, float]) -> None:
        self._weights = weights
        self._link, self._mention, self._hashtag = (self._tally([each]) for each in (LINK, MENTION, HASHTAG))

    def of(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Four rows, with a column of sums for each text."""
        look_up = self.__getitem__
        packed = [b"".join(map(look_up, text.split() or [""])) for text in texts]
        words = np.fromiter(map(len, packed), np.intp, len(packed)) // _TALLY.size
        table = np.frombuffer(b"".join(packed), np.float32).reshape(-1, 4)
        return np.add.reduceat(table, np.cumsum(words) - words, dtype=np.float64).T

    def __missing__(self, word: str) -> bytes:
        # Links and handles seldom repeat, and would push out the words that do.
        if word.startswith(("https:", "http:")) and word.isascii():
            return self._link
        if word.startswith(("@", "#")) and word.isascii() and word[1:].isalnum():
            return self._mention if word[0] == "@" else self._hashtag
        tally = self._tally(word_tokens(word))
        if len(word) <= LONGEST_CACHED_WORD:
            if len(self) >= CACHED_WORDS:
                self.clear()
            self[word] = tally
        return tally

    def _tally(self, tokens: list[str]) -> bytes:
        total, letters, known = 0.0, 0, 0
        for token in tokens:
            size = len(token) if token.isalpha() else 0
            letters += size
            if (weight := self._weights.get(token)) is not None:
                total += weight
                known += size
        return _TALLY.pack(total, len(tokens), letters, known)


class TrustModel:
    def __init__(self, part: Part) -> None:
        self._weights = part.data(WEIGHTS_FILE, Weights)
        self._tallies = Tallies(self._weights.tokens)

    def predict(self, posts: Sequence[StoredPost]) -> list[Estimate]:
        needed = {tag: self._needed_share(tag) for tag in {post.lang for post in posts}}
        readable = [post for post in posts if needed[post.lang] is not None]
        total, tokens, letters, known = self._tallies.of([post.text for post in readable])
        values = self._weights.calibration(total / divisor(tokens))
        scored = zip(values.tolist(), letters.tolist(), known.tolist(), strict=True)
        return [
            UNFAMILIAR if (share := needed[post.lang]) is None else _estimate(share, *next(scored))
            for post in posts
        ]

    def _needed_share(self, tag: str | None) -> float | None:
        language = language_of(tag)
        if language is None or not self._weights.languages:
            return KNOWN_IF_UNTAGGED
        return KNOWN_IF_TAGGED if language in self._weights.languages else None


def _estimate(needed_share: float, value: float, letters: float, known: float) -> Estimate:
    if not letters:
        return NO_WORDS
    return Estimate(value) if known >= needed_share * letters else UNFAMILIAR
