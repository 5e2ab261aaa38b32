"""Applies a correction of `text_trust` that was learnt from the user's labels.

Its features are runs of characters (n-grams), which work in any script. It applies to each language with at
least three labels of each verdict. An untagged post is corrected if half of its characters occur in labelled
posts.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from ..arrays import Floats
from ..part import Part
from .features import distinct_cells, hashed, sparse_rows
from .languages import language_of
from .vectors import Vectors

RUN_BITS = 20
LONGEST_RUN = 5
LONGEST_TEXT = 1000
"""Only this many characters of a text are read."""
SAME_SCRIPT = 0.5
"""The share of an untagged post's distinct characters that must occur in labelled posts."""

FAMILIAR, UNTAGGED = "*", ""
"""Pseudo-languages: any post that the unadapted model scores, and any other post without a tag."""

_LINK = re.compile(r"https?:\S+")
_WORD = re.compile(r"(?<!\S)(?![@#]|https?:)\S*?[^\W\d_]")
_VECTOR_SCALE = 0.075
_RUNS_IN_A_POST = 400
_TEXTS_AT_ONCE = 500  # Each character takes some hundred bytes on the way.


class Unadapted(NamedTuple):
    tokens: sparse.csr_array
    margins: Floats
    """The unadapted log-odds, or NaN for a post without a score."""


class Adapted(msgspec.Struct, frozen=True):
    """The content of `ADAPTED_FILE`."""

    languages: frozenset[str]
    """The languages with enough labels. Posts in other languages keep their score."""
    intercept: float
    slopes: list[float]
    """The weights of the unadapted margin and of the text's length."""
    direction: list[float]
    """The weights of the English word vectors' dimensions."""
    runs: list[int]
    """The hashes of the character runs that have `weights`."""
    weights: list[float]
    post_ids: list[str] = []
    """The posts that it has learnt from. If one is deleted, the correction is fitted again."""


class AdaptedScorer:
    def __init__(self, adapted: Adapted, vectors: NDArray[np.float32]) -> None:
        self._adapted = adapted
        self._by_word = vectors @ np.array(adapted.direction, np.float32)
        self._by_run = np.zeros(2**RUN_BITS)
        self._by_run[adapted.runs] = adapted.weights
        self._is_known = self._by_run != 0

    def __call__(self, posts: pa.RecordBatch, base: Unadapted) -> Floats:
        """Returns the corrected margins, with NaN for a post without a score."""
        adapted, languages, texts = self._adapted, languages_of(posts, base), posts["text"].to_pylist()
        applies = np.array([each != UNTAGGED and each in adapted.languages for each in languages], bool)
        may_apply = {each: self._may_be_labelled(each) for each in set(languages)}
        doubtful = [at for at, each in enumerate(languages) if may_apply[each] and not applies[at]]
        characters = character_runs([texts[at] for at in doubtful], longest=1)
        applies[doubtful] = characters @ self._is_known >= SAME_SCRIPT * characters.sum(axis=1)

        runs = character_runs(list(compress(texts, applies)))
        result = base.margins.copy()
        result[applies] = (
            adapted.intercept
            + base.tokens[applies, : len(self._by_word)] @ self._by_word
            + runs @ self._by_run
            + margin_and_length(base.margins[applies], runs) @ adapted.slopes
        )
        return result

    def _may_be_labelled(self, language: str | None) -> bool:
        """Whether a post might be in a labelled language, because it or some labelled posts are untagged."""
        others = self._adapted.languages - {FAMILIAR}
        return language not in (None, FAMILIAR) and bool(others) and UNTAGGED in (language, *others)


def languages_of(posts: pa.RecordBatch, base: Unadapted) -> list[str | None]:
    """Returns each post's language or pseudo-language, or None for a post without words."""
    languages: list[str | None] = [FAMILIAR] * len(posts)
    unscored = np.flatnonzero(np.isnan(base.margins))
    for at, post in zip(unscored, posts.select(["text", "lang"]).take(unscored).to_pylist(), strict=True):
        languages[at] = (language_of(post["lang"]) or UNTAGGED) if _WORD.search(post["text"]) else None
    return languages


def word_vectors(part: Part) -> NDArray[np.float32]:
    """Returns the part's word vectors, scaled so that rarer words count more."""
    table = Vectors.of_part(part).table
    return np.asarray(table * _VECTOR_SCALE * np.log(np.arange(len(table)) + 3)[:, None], np.float32)


def margin_and_length(margins: Floats, runs: sparse.csr_array) -> Floats:
    return np.column_stack([np.nan_to_num(margins), np.log(np.diff(runs.indptr) / _RUNS_IN_A_POST)])


def character_runs(texts: Sequence[str], longest: int = LONGEST_RUN) -> sparse.csr_array:
    """Returns a unit row for each text, with a column for each hashed run of characters."""
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    return sparse.vstack([_runs(texts[at : at + _TEXTS_AT_ONCE], longest) for at in starts], format="csr")


def _runs(texts: Sequence[str], longest: int) -> sparse.csr_array:
    plain = list(map(_plain, texts))
    characters = np.frombuffer("".join(plain).encode("utf-32-le", "replace"), "<u4").astype(np.intp)
    characters[(characters > ord("0")) & (characters <= ord("9"))] = ord("0")
    rows = np.repeat(np.arange(len(plain)), list(map(len, plain)))
    keys, all_rows, all_columns = characters, [rows], [hashed(characters, RUN_BITS)]
    for extra in range(1, longest):
        keys = keys[:-1] * 0x110003 + characters[extra:]
        within = rows[:-extra] == rows[extra:]
        all_rows.append(rows[extra:][within])
        all_columns.append(hashed(keys[within], RUN_BITS))
    rows, columns = distinct_cells(np.concatenate(all_rows), np.concatenate(all_columns))
    sizes = np.bincount(rows, minlength=len(plain))
    return sparse_rows(sizes, columns, np.sqrt(sizes), 2**RUN_BITS)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text[:LONGEST_TEXT]).lower()
    return f" {' '.join(_LINK.sub('http:', folded).split())} "
