"""Turns texts into the sparse features of `trust.py`, in both training and serving.

`Featurizer` gives tokens and hashed token pairs, `character_ngrams` gives hashed n-grams, and `read_posts`
decides which posts are in a language that a model can read.
"""

import re
import unicodedata
from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from .arrays import Floats, Indexes
from .text import Texts, WordBatch, WordCache, words

LINK, MENTION, HASHTAG, NUMBER = "<link>", "<mention>", "<hashtag>", "<number>"
CAPITALS, CAPITALISED = "<capitals>", "<capitalised>"

# Bluesky shows links without their scheme.
_TOKEN = re.compile(
    r"""(?P<link>(?i:https?:|www\.)\S*|\w[\w-]{0,62}\.[a-z]{2,6}/\S*)
      | (?P<mention>@\w+(?:[.-]\w+)*)
      | (?P<hashtag>\#\w+)
      | (?P<number>\d+(?:[.,:]\d+)*)
      | (?P<word>[^\W\d_]+)
      | '(?i:t|s|m|d|re|ve|ll)\b | \.\.\. | \S""",
    re.VERBOSE,
)
_PLACEHOLDERS = {"link": LINK, "mention": MENTION, "hashtag": HASHTAG, "number": NUMBER}
_MARKS = frozenset('$,!?;()"')
_LAST_MARKS = _MARKS | frozenset(".:")
_BARE_LINKS = ("http:", "https:", "www.")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")

FULL_POST = 30
"""The number of distinct tokens in a long post of the training data."""
SHORT_POST = 12
PAIR_BITS = 17
PAIR_COLUMNS = 2**PAIR_BITS

_NOT_IN_PAIRS = (CAPITALS, CAPITALISED, MENTION)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

NGRAM_BITS = 20
MAX_NGRAM = 5
MAX_CHARACTERS = 1000
"""Only this many characters of a text are read."""
_LINK = re.compile(r"https?:\S+")
_TEXTS_AT_ONCE = 500  # Each character takes some hundred bytes on the way.

# The share of a post's letters that must be in known words. A tag alone is not enough, because on Bluesky it
# is only the author's setting.
KNOWN_IF_TAGGED, KNOWN_IF_UNTAGGED = 0.25, 0.7

READ, NO_WORDS, UNFAMILIAR = range(3)
REASONS = (None, "the post has no words", "the text is not in a language that the model was trained on")

# X's tags for undetermined, and for nothing but mentions, cashtags, hashtags, media or a very short text.
_NOT_LANGUAGES = frozenset({"und", "qam", "qct", "qht", "qme", "qst", "zxx"})


def text_tokens(text: str) -> list[str]:
    """Returns the text's distinct tokens, in order."""
    tokens = []
    for word in words(text):
        tokens += word_tokens(word)
    return list(dict.fromkeys(tokens))


def duplicate_key(tokens: Iterable[str]) -> str:
    """A key shared by texts that differ only in links, mentions, hashtags, numbers, case or punctuation."""
    return " ".join(token for token in tokens if token.isalpha() and token != "rt")


def word_tokens(encoded: bytes) -> list[str]:
    """Returns one word's tokens. Links, mentions, hashtags and numbers become placeholders."""
    word = encoded.decode()
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(_PLAIN_QUOTES)
    if word.isalpha():
        return _cased(word)
    # Most other words have one mark at an end, and need no regular expression.
    if word[:1] in _MARKS and word[1:].isalpha():
        return [word[0], *_cased(word[1:])]
    if word[-1:] in _LAST_MARKS and word[:-1].isalpha() and word.lower() not in _BARE_LINKS:
        return [*_cased(word[:-1]), word[-1]]
    if word[:1] == "@" and word[1:].replace("_", "").isalnum():
        return [MENTION]
    if word[:1] == "#" and word[1:].isalnum():
        return [HASHTAG]
    tokens = []
    for match in _TOKEN.finditer(word):
        if match.lastgroup == "word":
            tokens += _cased(match[0])
        elif match.lastgroup:
            tokens.append(_PLACEHOLDERS[match.lastgroup])
        else:
            tokens.append(match[0].lower())
    return tokens


def _cased(word: str) -> list[str]:
    if len(word) > 2 and word.isupper():
        return [word.lower(), CAPITALS]
    return [word.lower(), CAPITALISED] if word.istitle() else [word.lower()]


class Featurizer:
    def __init__(self, vocabulary: Iterable[str], phrases: Iterable[str] = ()) -> None:
        """`phrases` are token pairs with large weights, which share their hashed column with no other."""
        tokens = list(vocabulary)
        self.columns = dict(zip(tokens, range(len(tokens)), strict=True))
        # The boundary code is one past the last column. It marks the start and the end of each text.
        self.boundary = len(tokens)
        self.in_pairs = np.ones(self.boundary + 1, np.bool_)
        self.in_pairs[[self.columns[token] for token in _NOT_IN_PAIRS if token in self.columns]] = False
        # Each token's letters, without a Python call for each: training makes a featurizer per fold.
        lengths = np.fromiter(map(len, tokens), np.float64)
        self._letters = np.append(lengths * np.fromiter(map(str.isalpha, tokens), np.bool_), 0)
        self._codes = WordCache(self._pack)
        self.reserved_for = np.zeros(PAIR_COLUMNS, np.intp)
        keys = np.array(list(map(self.key_of, phrases)), np.intp)
        self.reserved_for[hash_keys(keys, PAIR_BITS)] = keys

    def key_of(self, phrase: str) -> int:
        first, second = phrase.split(" ")
        return self.columns[first] << 32 | self.columns[second]

    def __call__(self, texts: Texts) -> "TextFeatures":
        size = len(texts)
        tokens, offsets = WordBatch.of(texts).encode(self._codes.__getitem__)
        codes = np.insert(tokens, offsets, self.boundary).astype(np.intp)
        rows = np.cumsum(codes == self.boundary) - 1
        unknown = np.flatnonzero(codes < 0)
        unknown_letters = np.bincount(rows[unknown], ~codes[unknown], size)
        known = np.flatnonzero(codes >= 0)
        rows, codes = rows[known], codes[known]
        known_letters = np.bincount(rows, self._letters[codes])[:size].astype(np.float64)
        return TextFeatures(self, rows, codes, known_letters + unknown_letters, known_letters)

    def _pack(self, word: bytes) -> bytes:
        """Packs a word's tokens as int32 codes: the column, or `~letters` for an unknown token."""
        codes = array("i")
        for token in word_tokens(word):
            column = self.columns.get(token)
            if column is None:
                column = ~(len(token) if token.isalpha() else 0)
            codes.append(column)
        return codes.tobytes()


@dataclass(frozen=True)
class TextFeatures:
    """A tokenised batch of texts, and the feature matrices made from it."""

    featurizer: Featurizer
    rows: Indexes
    """For each of `codes`, the index of its text."""
    codes: Indexes
    """The columns of all texts' known tokens in order, with the boundary code around each text."""
    letters: Floats
    """How many letters each text has in its words."""
    known_letters: Floats
    """How many of those letters are in words of the vocabulary."""

    @cached_property
    def tokens(self) -> csr_array:
        """A row for each text and a column for each token. A repeated token counts once."""
        inner = self.codes != self.featurizer.boundary
        rows, columns = _distinct_cells(self.rows[inner], self.codes[inner])
        sizes = np.bincount(rows, minlength=len(self.letters))
        return _sparse_rows(sizes, columns, _divisor(sizes), self.featurizer.boundary)

    @property
    def pairs(self) -> csr_array:
        """A row for each text and a column for each hashed pair of adjacent tokens or boundaries."""
        paired = np.flatnonzero(self.featurizer.in_pairs[self.codes])
        codes = self.codes[paired]
        keys = codes[:-1] << 32 | codes[1:]
        columns = hash_keys(keys, PAIR_BITS)
        reserved_for = self.featurizer.reserved_for[columns]
        kept = np.flatnonzero((reserved_for == 0) | (reserved_for == keys))
        rows, columns = _distinct_cells(self.rows[paired[kept]], columns[kept])
        sizes = np.bincount(rows, minlength=len(self.letters))
        return _sparse_rows(sizes, columns, _divisor(np.diff(self.tokens.indptr)), PAIR_COLUMNS)

    @property
    def damping(self) -> Floats:
        """A factor under 1 for a short text, which keeps a single word from deciding a score."""
        return np.asarray(np.sqrt(np.minimum(np.diff(self.tokens.indptr) / SHORT_POST, 1)))


def hash_keys(keys: NDArray[np.integer], bits: int) -> Indexes:
    """Maps keys to `bits` bits by Fibonacci hashing."""
    return (keys.view(np.uint64) * _GOLDEN_RATIO >> np.uint64(64 - bits)).view(np.intp)


def _distinct_cells(rows: Indexes, columns: Indexes) -> tuple[Indexes, Indexes]:
    """Sorts the (text, column) pairs and drops repeats."""
    cells = np.sort(rows << 32 | columns)
    cells = cells[np.diff(cells, prepend=-1) != 0]
    return cells >> 32, cells & 0xFFFFFFFF


def _sparse_rows(sizes: Indexes, columns: Indexes, divisors: Floats, width: int) -> csr_array:
    """Builds a matrix whose row i has the next `sizes[i]` columns, each with the value 1 / `divisors[i]`."""
    values = np.repeat(1 / divisors, sizes)
    return csr_array((values, columns, np.append(0, sizes.cumsum())), (len(sizes), width))


def _divisor(tokens: NDArray[np.integer]) -> Floats:
    """What a text's summed weights are divided by: √tokens, growing linearly beyond FULL_POST tokens."""
    count = np.maximum(tokens, 1.0)
    return np.asarray(np.maximum(np.sqrt(count), count / FULL_POST**0.5))


def character_ngrams(texts: Sequence[str], longest: int = MAX_NGRAM) -> csr_array:
    """Returns a unit row for each text, with a column for each hashed character n-gram."""
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    return vstack([_ngrams(texts[at : at + _TEXTS_AT_ONCE], longest) for at in starts], format="csr")


def _ngrams(texts: Sequence[str], longest: int) -> csr_array:
    plain = []
    for text in texts:
        folded = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).lower()
        plain.append(" " + " ".join(_LINK.sub("http:", folded).split()) + " ")
    characters = np.frombuffer("".join(plain).encode("utf-32-le", "replace"), "<u4").astype(np.intp)
    characters[(characters > ord("0")) & (characters <= ord("9"))] = ord("0")
    rows = np.repeat(np.arange(len(plain)), list(map(len, plain)))
    keys, all_rows, all_columns = characters, [rows], [hash_keys(characters, NGRAM_BITS)]
    for extra in range(1, longest):
        keys = keys[:-1] * 0x110003 + characters[extra:]
        within = rows[:-extra] == rows[extra:]
        all_rows.append(rows[extra:][within])
        all_columns.append(hash_keys(keys[within], NGRAM_BITS))
    rows, columns = _distinct_cells(np.concatenate(all_rows), np.concatenate(all_columns))
    sizes = np.bincount(rows, minlength=len(plain))
    return _sparse_rows(sizes, columns, np.sqrt(sizes), 2**NGRAM_BITS)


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
    features = featurize(pc.if_else(needed <= 1, posts["text"], ""))
    reasons = np.where(features.known_letters >= needed * np.maximum(features.letters, 1), READ, UNFAMILIAR)
    reasons[(features.letters == 0) & (needed <= 1)] = NO_WORDS
    return features, reasons


def _needed_share(tag: str | None, languages: Collection[str]) -> float:
    language = language_of(tag)
    if language is None or not languages:
        return KNOWN_IF_UNTAGGED
    return KNOWN_IF_TAGGED if language in languages else inf
