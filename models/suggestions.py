"""Chooses texts for the user to label: those that resemble many others, but no labelled text.

In trials, such texts taught the model more than the texts on which it was unsure.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from .arrays import Floats
from .text_features import character_ngrams

_MAX_DOCUMENT_SHARE = 0.2
"""A character n-gram that is in a larger share of the texts says nothing of their subject."""
_FEW_TEXTS = 100


def most_typical(texts: Sequence[str], weights: Floats, labelled: Sequence[str]) -> Iterator[int]:
    """Yields indexes into `texts`, best first.

    Each step greedily maximises the weighted similarity of all texts to their nearest chosen or labelled
    text.
    """
    if not texts:
        return
    vectors = _tf_idf([*texts, *labelled])
    similarity = (vectors @ vectors[: len(texts)].T).toarray()
    covered = similarity[len(texts) :].max(axis=0, initial=0)
    similarity = similarity[: len(texts)]
    is_left = np.ones(len(texts), bool)
    while is_left.any():
        gains = np.maximum(similarity - covered, 0) @ weights.astype(np.float32)
        best = int(np.where(is_left, gains, -1).argmax())
        yield best
        is_left[best] = False
        covered = np.maximum(covered, similarity[best])


def _tf_idf(texts: Sequence[str]) -> sparse.csr_array:
    """Returns unit TF-IDF vectors of the texts' character n-grams."""
    ngrams = character_ngrams(texts)
    counts = np.bincount(ngrams.indices)[ngrams.indices]
    idf = np.log1p(len(texts) / counts) * (counts <= _MAX_DOCUMENT_SHARE * max(len(texts), _FEW_TEXTS))
    ngrams.data = idf.astype(np.float32)
    ngrams.eliminate_zeros()
    lengths = np.sqrt(ngrams.power(2).sum(axis=1))
    ngrams.data /= lengths.repeat(np.diff(ngrams.indptr))
    return ngrams
