"""Fits `text_trust` to the user's verdicts on posts. True means trusted."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...core.records import StoredPost
from ..adaptation import Learner, Places, Verdicts
from ..calibration import Floats, sigmoid
from ..part import Part, pack
from .adapted import RUN_BITS, Adapted, AdaptedScorer, Unadapted, character_runs, languages_of
from .examples import Example
from .regression import solve
from .serving import TrustModel
from .vectors import Vectors

FEWEST_OF_A_LANGUAGE = 3
"""Of each verdict."""
PENALTY = 0.1
VECTOR_SCALE = 0.45
SLOPE, SLOPE_FREEDOM = 0.6, 0.2
"""How much of the unadapted margin is kept, unless the labels say otherwise."""


class TextLearner(Learner[StoredPost, Adapted]):
    def __init__(self, part: Part, examples: Sequence[StoredPost]) -> None:
        self._posts, self._vectors = examples, Vectors.of_part(part)
        self._base = TrustModel(part).unadapted(examples)
        self._languages = languages_of(examples, self._base)
        self._features = sparse.hstack(
            [
                self._base.tokens[:, : len(self._vectors.words)] * VECTOR_SCALE,
                character_runs([post.content.text for post in examples]),
                sparse.csr_array(np.nan_to_num(self._base.margins)[:, None]),
            ],
            format="csr",
        )

    def families(self) -> list[str]:
        return [Example(post.content.text, True).wording for post in self._posts]

    def unadapted(self) -> Floats:
        return sigmoid(self._base.margins)

    def fit(self, places: Places, verdicts: Verdicts) -> Adapted:
        languages, table = [self._languages[at] for at in places], self._vectors.table
        sizes = Counter(zip(languages, verdicts.tolist(), strict=True))
        labelled = frozenset(
            language
            for language in set(languages)
            if language is not None
            and min(sizes[language, True], sizes[language, False]) >= FEWEST_OF_A_LANGUAGE
        )
        kept = np.array([language in labelled for language in languages])
        widths = len(table), 2**RUN_BITS, 1
        fit = solve(
            self._features[places[kept]],
            verdicts[kept],
            shares=1.0,
            table=table,
            freedom=np.repeat([0, 1, SLOPE_FREEDOM], widths),
            penalty=PENALTY,
            prior=np.repeat([0, 0, SLOPE], widths),
        )
        by_run = fit.own[len(table) : -1].round(5)
        runs = np.flatnonzero(by_run)
        direction = (fit.direction * VECTOR_SCALE).tolist()
        slope = fit.own[-1].item()
        return Adapted(labelled, fit.intercept, slope, direction, runs.tolist(), by_run[runs].tolist())

    def predict(self, fit: Adapted, places: Places) -> Floats:
        base = Unadapted(self._base.tokens[places], self._base.margins[places])
        return sigmoid(AdaptedScorer(fit, self._vectors)([self._posts[at] for at in places], base))

    def packed(self, fit: Adapted) -> bytes:
        return pack(fit, compress=True, binary=True)
