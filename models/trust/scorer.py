"""Adds up the weights of each text's distinct tokens, a whole batch at a time."""

from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..metrics import Floats
from .tokens import LINK, MENTION, divisor, word_tokens, words

CACHED_WORDS = 100_000
LONGEST_CACHED_WORD = 32


class Scores(NamedTuple):
    margins: Floats
    letters: Floats
    known_letters: Floats
    """Those in words of the vocabulary."""


class Scorer:
    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = np.fromiter(weights.values(), np.float64)
        self._letters = np.fromiter(map(_letters, weights), np.float64)
        self._codes = _Codes({token: row for row, token in enumerate(weights)})

    def __call__(self, texts: Sequence[str]) -> Scores:
        look_up, size = self._codes.__getitem__, len(texts)
        packed = [b"".join(map(look_up, words(text))) for text in texts]
        codes = np.frombuffer(b"".join(packed), np.intc)
        owners = np.repeat(np.arange(size), np.fromiter(map(len, packed), np.intp, size) // codes.itemsize)
        known = codes >= 0
        unknown_letters = np.bincount(owners[~known], ~codes[~known], size)
        owners, rows = owners[known], codes[known]
        known_letters = np.bincount(owners, self._letters[rows], size).astype(np.float64)

        pairs = np.sort(owners << 32 | rows)
        distinct = pairs[np.diff(pairs, prepend=-1) != 0]
        owners, rows = distinct >> 32, distinct & 0xFFFFFFFF
        margins = np.bincount(owners, self._weights[rows], size) / divisor(
            np.bincount(owners, minlength=size)
        )
        return Scores(margins, known_letters + unknown_letters, known_letters)


class _Codes(dict[bytes, bytes]):
    """A word's tokens as C ints: a row of the vocabulary, or else the complement of the count of letters."""

    def __init__(self, rows: dict[str, int]) -> None:
        self._rows = rows
        self._link, self._mention = self._pack([LINK]), self._pack([MENTION])

    def __missing__(self, word: bytes) -> bytes:
        # Links seldom repeat, and would push out the words that do.
        if word[:6] in (b"https:", b"http:/") and word.isascii():
            return self._link
        is_handle = word[:1] == b"@" and word[1:].isalnum()
        codes = self._mention if is_handle else self._pack(word_tokens(word))
        if len(word) <= LONGEST_CACHED_WORD:
            if len(self) >= CACHED_WORDS:
                self.clear()
            self[word] = codes
        return codes

    def _pack(self, tokens: list[str]) -> bytes:
        rows = self._rows
        return array("i", [rows[each] if each in rows else ~_letters(each) for each in tokens]).tobytes()


def _letters(token: str) -> int:
    return len(token) if token.isalpha() else 0
