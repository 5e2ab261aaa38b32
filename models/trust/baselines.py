"""The baselines that a text model must beat, as scikit-learn pipelines that take texts."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import snowballstemmer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

SHORTEST_TERM = 3
_PUNCTUATION = re.compile(r"[\W_]+")
_stem = lru_cache(maxsize=100_000)(snowballstemmer.stemmer("english").stemWord)


def cleaned(text: str) -> list[str]:
    """Al Qundus's steps: no punctuation, short words, numbers or stop words; lower case; Snowball stems."""
    words = _PUNCTUATION.sub(" ", text).lower().split()
    return [
        _stem(word)
        for word in words
        if len(word) >= SHORTEST_TERM and not word.isdigit() and word not in ENGLISH_STOP_WORDS
    ]


def forest(seed: int, trees: int = 100, depth: int | None = None) -> Pipeline:
    """Al Qundus's random forest, on the presence of each term that occurs in two or more texts."""
    return make_pipeline(
        CountVectorizer(analyzer=cleaned, binary=True, min_df=2),
        RandomForestClassifier(trees, max_depth=depth, random_state=seed),
    )


def tf_idf() -> Pipeline:
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), LogisticRegression(max_iter=1000)
    )


def length() -> Pipeline:
    return make_pipeline(FunctionTransformer(_log_lengths), LogisticRegression())


def _log_lengths(texts: Sequence[str]) -> object:
    return np.log1p([[len(text)] for text in texts])
