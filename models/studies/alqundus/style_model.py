"""Our text model: logistic regression on how an answer is written, its word pairs and its word vectors."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

from ...arrays import Indexes, Mask
from ...trust.tokens import text_tokens
from ...trust.vectors import Vectors
from .answers import Answer
from .readability import INDEXES, statistics

_MARKUP = ("<p>", "<a>", "<blockquote>", "<li>", "<em>", "<strong>", "<code>", "<img>", "<h[1-6]>", "<[hb]r>")
_PUNCTUATION = (r"\?", "!", r"\(", ";", ":", ",", '"', "'", "[’“]", "—|–| - ", r"\.\.\.", r"\.  [A-Z]")
_SLIPS = (
    r"\bi\b",
    "[a-z]  +[a-zA-Z]",
    "[.!?] [a-z]",
    "[a-z][,.][a-zA-Z]",
    " [,.?!]",
    "[a-z ]</p>",
    "<p>[a-z]",
)
_HABITS = (r"\bI\b", r"\byou\b", r"\d+", "(?i)edit|update")
_PATTERNS = [re.compile(each) for each in _MARKUP + _PUNCTUATION + _SLIPS + _HABITS]
# A tag's attributes come from the site's renderer, not the author, and could give away an edit's date.
_ATTRIBUTES = re.compile(r"<(/?\w+)\b[^<>]*>")

_STYLE_SCALE, _VECTOR_SCALE = 0.1, 0.5
_AUTHOR_DAMPING = 0.75
"""An author of n answers weighs n ** 0.25, so that the model learns good writing and not prolific people."""


class StyleModel:
    """Precomputes the features that need no fitting. All that is fitted sees only the training rows."""

    def __init__(self, answers: Sequence[Answer], vectors: Vectors) -> None:
        self._authors = np.array([each.author for each in answers])
        self._bodies = np.array([_ATTRIBUTES.sub(r"<\1>", each.html) for each in answers], object)
        self._style = np.log1p([_style(*each) for each in zip(self._bodies, answers, strict=True)])
        rows = ([vectors.rows[t] for t in text_tokens(each.text) if t in vectors.rows] for each in answers)
        self._meaning = normalize([vectors.table[each].sum(axis=0) for each in rows])

    def predict(self, labels: Mask, train: Indexes, test: Indexes) -> Mask:
        pairs = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        pairs.fit(self._bodies[train])
        scaler = StandardScaler().fit(self._style[train])

        def features(rows: Indexes) -> Any:
            dense = [_STYLE_SCALE * scaler.transform(self._style[rows]), _VECTOR_SCALE * self._meaning[rows]]
            return sparse.hstack([pairs.transform(self._bodies[rows]), *dense], format="csr")

        written = Counter(self._authors[train])
        weights = np.array([written[author] ** -_AUTHOR_DAMPING for author in self._authors[train]])
        model = LogisticRegression(class_weight="balanced", max_iter=1000)
        model.fit(features(train), labels[train], sample_weight=weights / weights.mean())
        return np.asarray(model.predict(features(test)))


def _style(body: str, answer: Answer) -> list[float]:
    counts = [value for name, value in statistics(answer.text).items() if name not in INDEXES]
    return [*(len(pattern.findall(body)) for pattern in _PATTERNS), *counts]
