"""The feature space that the four shipped scores share, and the fitting of one score in it."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..arrays import Floats
from . import cues
from .features import PAIR_BITS, PAIR_COLUMNS, Featurizer, hashed
from .regression import solve
from .vectors import Vectors
from .wording import Head

FEWEST_POSTS = 4


class FeatureSpace:
    """Has a column for each token of the vocabulary, followed by the columns of the hashed pairs."""

    def __init__(self, vectors: Vectors, other_tokens: Iterable[str]) -> None:
        self.vocabulary = list(dict.fromkeys([*vectors.words, *other_tokens, *cues.WORDS]))
        self._featurize, self._table = Featurizer(self.vocabulary, cues.PAIRS), vectors.table
        self._names = np.flatnonzero(~vectors.table.any(axis=1))

    def features(self, texts: Sequence[str], *, damp_short: bool = True) -> sparse.csr_array:
        reading = self._featurize(texts)
        features = sparse.hstack([reading.tokens, reading.pairs], format="csr")
        return features.multiply(reading.fullness[:, None]).tocsr() if damp_short else features

    def weights(self, by_phrase: Mapping[str, float]) -> Floats:
        """Builds a weight vector. Each key is a token, or two tokens separated by a space."""
        weights = np.zeros(len(self.vocabulary) + PAIR_COLUMNS)
        for phrase, weight in by_phrase.items():
            if " " in phrase:
                pair = hashed(np.array([self._featurize.key_of(phrase)]), PAIR_BITS)
                weights[len(self.vocabulary) + pair] = weight
            else:
                weights[self._featurize.columns[phrase]] = weight
        return weights

    def fit(
        self,
        features: sparse.csr_array,
        labels: ArrayLike,
        shares: ArrayLike,
        *,
        penalty: float,
        pair_freedom: float,
        prior: Floats | None = None,
        with_intercept: bool = True,
    ) -> Head:
        """Fits one score. Names and rare features keep their prior, as they would not carry over to other
        events.
        """
        posts = np.bincount(features.indices, minlength=features.shape[1])
        freedom = np.where(posts >= FEWEST_POSTS, 1.0, 0.0)
        freedom[self._names] = 0
        freedom[len(self.vocabulary) :] *= pair_freedom
        # As in TF-IDF, a feature counts for less the more posts have it.
        rarity = 1 + np.log(features.shape[0] / np.maximum(posts, FEWEST_POSTS))
        rarity /= rarity[features.indices].mean()
        fit = solve(
            features.multiply(rarity).tocsr(),
            labels,
            shares=shares,
            table=self._table,
            freedom=freedom,
            penalty=penalty,
            prior=None if prior is None else prior / rarity,
            with_intercept=with_intercept,
        )
        return Head(fit.folded(self._table) * rarity, fit.intercept)
