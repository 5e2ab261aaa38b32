"""`text_trust` as the user's labels correct it: by runs of characters, which need no spaces or vocabulary."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...core.records import StoredPost
from ..calibration import Floats
from ..part import Part
from .languages import language_of
from .reader import distinct, hashed, sparse_rows
from .vectors import Vectors

RUN_BITS = 20
LONGEST_RUN = 5
LONGEST_TEXT = 1000
"""In characters. The rest is not read."""
SAME_SCRIPT = 0.5
"""Without a tag to go by, this share of a post's distinct characters must have occurred in labelled posts."""

FAMILIAR, UNTAGGED = "*", ""
"""In place of a language: the posts that the unadapted model scores, and the others without a tag."""

_LINK = re.compile(r"https?:\S+")
_WORD = re.compile(r"(?<!\S)(?![@#]|https?:)\S*?[^\W\d_]")
_VECTOR_SCALE = 0.075
_RUNS_IN_A_POST = 400
_TEXTS_AT_ONCE = 500  # Each character takes some hundred bytes on the way.


class Unadapted(NamedTuple):
    tokens: sparse.csr_array
    margins: Floats
    """NaN for a post without a score."""


class Adapted(msgspec.Struct, frozen=True):
    languages: frozenset[str]
    """Those with enough labels. Posts in others keep the score that they have."""
    intercept: float
    slopes: list[float]
    """Of the unadapted margin, and of the length."""
    direction: list[float]
    """In the space of the English word vectors."""
    runs: list[int]
    """Hashed."""
    weights: list[float]


class AdaptedScorer:
    def __init__(self, adapted: Adapted, vectors: NDArray[np.float32]) -> None:
        self._adapted = adapted
        self._by_word = vectors @ np.array(adapted.direction, np.float32)
        self._by_run = np.zeros(2**RUN_BITS)
        self._by_run[adapted.runs] = adapted.weights
        self._is_known = self._by_run != 0

    def __call__(self, posts: Sequence[StoredPost], base: Unadapted) -> Floats:
        """Margins, or NaN."""
        adapted, languages = self._adapted, languages_of(posts, base)
        applies = np.array([each != UNTAGGED and each in adapted.languages for each in languages], bool)
        may_apply = {each: self._may_be_labelled(each) for each in set(languages)}
        doubtful = [at for at, each in enumerate(languages) if may_apply[each] and not applies[at]]
        characters = character_runs([posts[at].content.text for at in doubtful], longest=1)
        applies[doubtful] = characters @ self._is_known >= SAME_SCRIPT * characters.sum(axis=1)

        runs = character_runs([post.content.text for post in compress(posts, applies)])
        result = base.margins.copy()
        result[applies] = (
            adapted.intercept
            + base.tokens[applies, : len(self._by_word)] @ self._by_word
            + runs @ self._by_run
            + margin_and_length(base.margins[applies], runs) @ adapted.slopes
        )
        return result

    def _may_be_labelled(self, language: str | None) -> bool:
        """Whether its language may be that of some labels, since the post or those labels have no tag."""
        others = self._adapted.languages - {FAMILIAR}
        return language not in (None, FAMILIAR) and bool(others) and UNTAGGED in (language, *others)


def languages_of(posts: Sequence[StoredPost], base: Unadapted) -> list[str | None]:
    """None for a post without words."""

    def language(post: StoredPost) -> str | None:
        return (language_of(post.lang) or UNTAGGED) if _WORD.search(post.content.text) else None

    unscored = np.isnan(base.margins)
    return [language(post) if other else FAMILIAR for post, other in zip(posts, unscored, strict=True)]


def word_vectors(part: Part) -> NDArray[np.float32]:
    """The rarer a word, the more it counts."""
    table = Vectors.of_part(part).table
    return np.asarray(table * _VECTOR_SCALE * np.log(np.arange(len(table)) + 3)[:, None], np.float32)


def margin_and_length(margins: Floats, runs: sparse.csr_array) -> Floats:
    return np.column_stack([np.nan_to_num(margins), np.log(np.diff(runs.indptr) / _RUNS_IN_A_POST)])


def character_runs(texts: Sequence[str], longest: int = LONGEST_RUN) -> sparse.csr_array:
    """For each text, a row of length 1 with its distinct runs."""
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    return sparse.vstack([_runs(texts[at : at + _TEXTS_AT_ONCE], longest) for at in starts], format="csr")


def _runs(texts: Sequence[str], longest: int) -> sparse.csr_array:
    plain = list(map(_plain, texts))
    characters = np.frombuffer("".join(plain).encode("utf-32-le", "replace"), "<u4").astype(np.intp)
    characters[(characters > ord("0")) & (characters <= ord("9"))] = ord("0")
    owners = np.repeat(np.arange(len(plain)), list(map(len, plain)))
    keys, all_owners, all_columns = characters, [owners], [hashed(characters, RUN_BITS)]
    for extra in range(1, longest):
        keys = keys[:-1] * 0x110003 + characters[extra:]
        within = owners[:-extra] == owners[extra:]
        all_owners.append(owners[extra:][within])
        all_columns.append(hashed(keys[within], RUN_BITS))
    owners, columns = distinct(np.concatenate(all_owners), np.concatenate(all_columns))
    sizes = np.bincount(owners, minlength=len(plain))
    return sparse_rows(sizes, columns, np.sqrt(sizes), 2**RUN_BITS)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text[:LONGEST_TEXT]).lower()
    return f" {' '.join(_LINK.sub('http:', folded).split())} "
