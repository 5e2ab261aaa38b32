"""Chooses texts for the user to label: those that resemble many others, but no labelled text.

In trials, such texts taught the model more than the texts on which it was unsure.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from .arrays import Floats
from .text_features import character_ngrams

_MAX_DOCUMENT_SHARE = 0.2
"""A run of characters that is in a larger share of the texts says nothing of their subject."""
_FEW_TEXTS = 100


def most_typical(texts: Sequence[str], weights: Floats, labelled: Sequence[str]) -> Iterator[int]:
    """Yields indexes into `texts`, best first.

    Each step greedily maximises the weighted similarity of all texts to their nearest chosen or labelled
    text.
    """
    if not texts:
        return
    vectors = _vectors([*texts, *labelled])
    likeness = (vectors @ vectors[: len(texts)].T).toarray()
    covered = likeness[len(texts) :].max(axis=0, initial=0)
    likeness, is_left = likeness[: len(texts)], np.ones(len(texts), bool)
    while is_left.any():
        gains = np.maximum(likeness - covered, 0) @ weights.astype(np.float32)
        best = int(np.where(is_left, gains, -1).argmax())
        yield best
        is_left[best], covered = False, np.maximum(covered, likeness[best])


def _vectors(texts: Sequence[str]) -> sparse.csr_array:
    """Returns unit TF-IDF vectors of the texts' character runs."""
    runs = character_ngrams(texts)
    counts = np.bincount(runs.indices)[runs.indices]
    rarity = np.log1p(len(texts) / counts) * (counts <= _MAX_DOCUMENT_SHARE * max(len(texts), _FEW_TEXTS))
    runs.data = rarity.astype(np.float32)
    runs.eliminate_zeros()
    lengths = np.sqrt(runs.power(2).sum(axis=1))
    runs.data /= lengths.repeat(np.diff(runs.indptr))
    return runs
