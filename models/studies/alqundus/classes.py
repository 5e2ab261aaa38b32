"""The paper's trust model: four classes from an answer's metadata."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from ...arrays import Indexes
from .answers import Answer

CLASSES = ("very trusted", "trusted", "untrusted", "very untrusted")
STABILITY, CREDIBILITY, QUALITY = 0.24, 0.35, 0.41


def has_metadata(answer: Answer) -> bool:
    return None not in (answer.edits, answer.votes, answer.reputation)


def trust_classes(answers: Sequence[Answer]) -> Indexes:
    """Indexes into `CLASSES`: quartiles of the trust degree within each site. Ties share a class."""
    metadata = np.array([(each.edits, each.votes, each.reputation) for each in answers])
    sites = np.array([each.site for each in answers])
    classes = np.zeros(len(answers), np.intp)
    for site in np.unique(sites):
        own = sites == site
        degree = (rankdata(metadata[own], axis=0) @ [STABILITY, CREDIBILITY, QUALITY]).round(6)
        classes[own] = len(CLASSES) * (rankdata(-degree) - 0.5) // own.sum()
    return classes
