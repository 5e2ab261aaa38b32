"""Fits a correction of `text_trust` to the user's labels on posts. A verdict of True means trusted."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...core.model_inputs import post_columns
from ...core.records import StoredPost
from ..adaptation import Learner
from ..arrays import Floats, Indexes, Mask
from ..calibration import sigmoid
from ..part import Part, pack
from .adapted import (
    RUN_BITS,
    Adapted,
    AdaptedScorer,
    Unadapted,
    character_runs,
    languages_of,
    margin_and_length,
    word_vectors,
)
from .examples import Example
from .regression import solve
from .serving import TrustModel

FEWEST_OF_A_LANGUAGE = 3
"""How many labels of each verdict a language needs to be adapted."""
PENALTY = 0.04
SLOPE, SLOPE_FREEDOM, LENGTH_FREEDOM = 0.7, 0.05, 0.4
"""`SLOPE` is how much of the unadapted margin is kept, unless many labels say otherwise."""


class TextLearner(Learner[StoredPost, Adapted]):
    def __init__(self, part: Part, examples: Sequence[StoredPost]) -> None:
        self._posts, self._columns, self._vectors = examples, post_columns(examples), word_vectors(part)
        self._base = TrustModel(part).unadapted(self._columns)
        self._languages = languages_of(self._columns, self._base)
        runs = character_runs([post.content.text for post in examples])
        numbers = sparse.csr_array(margin_and_length(self._base.margins, runs))
        self._features = sparse.hstack([self._base.tokens[:, : len(self._vectors)], runs, numbers], "csr")

    def families(self) -> list[str]:
        return [Example(post.content.text, True).wording for post in self._posts]

    def unadapted(self) -> Floats:
        return sigmoid(self._base.margins)

    def fit(self, indexes: Indexes, verdicts: Mask) -> Adapted:
        languages = [self._languages[at] for at in indexes]
        table = self._vectors
        sizes = Counter(zip(languages, verdicts.tolist(), strict=True))
        labelled = frozenset(
            language
            for language in set(languages)
            if language is not None
            and min(sizes[language, True], sizes[language, False]) >= FEWEST_OF_A_LANGUAGE
        )
        kept = np.array([language in labelled for language in languages])
        widths = len(table), 2**RUN_BITS, 1, 1
        fit = solve(
            self._features[indexes[kept]],
            verdicts[kept],
            shares=1.0,
            table=table,
            freedom=np.repeat([0, 1, SLOPE_FREEDOM, LENGTH_FREEDOM], widths),
            penalty=PENALTY,
            tolerance=1e-4,
            prior=np.repeat([0, 0, SLOPE, 0], widths),
        )
        by_run, slopes = fit.own[len(table) : -2].round(5), fit.own[-2:].tolist()
        runs = np.flatnonzero(by_run)
        return Adapted(
            labelled,
            fit.intercept,
            slopes,
            fit.direction.tolist(),
            runs.tolist(),
            by_run[runs].tolist(),
            [self._posts[at].id for at in indexes[kept]],
        )

    def predict(self, fit: Adapted, indexes: Indexes) -> Floats:
        base = Unadapted(self._base.tokens[indexes], self._base.margins[indexes])
        return sigmoid(AdaptedScorer(fit, self._vectors)(self._columns.take(indexes), base))

    def packed(self, fit: Adapted) -> bytes:
        return pack(fit, compress=True, binary=True)
