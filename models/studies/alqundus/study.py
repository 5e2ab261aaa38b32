"""Runs the experiments in the paper's order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from ....core.errors import CredstreamError
from ...arrays import Indexes
from ...trust.validation import looks_english
from ...trust.vectors import Vectors
from ..report import Cell, Percent, Report, progress
from . import pairwise, profiles
from .answers import Answer, read_answers
from .classes import CLASSES, CREDIBILITY, QUALITY, STABILITY, has_metadata, trust_classes
from .readability import word_count

FEWEST_WORDS = 10
FEWEST_OF_A_CLASS = 20
_PAPER_ACCEPTED = [0.37, 0.27, 0.12, 0.0]


@dataclass(frozen=True)
class Grid:
    rounds: int
    bayes_folds: int
    most_answers: int | None = None
    forest_settings: bool = False


QUICK = Grid(rounds=15, bayes_folds=10, most_answers=5_000)
FULL = Grid(rounds=100, bayes_folds=500, forest_settings=True)


def run(path: Path, grid: Grid, seed: int, spacy_model: str | None = None) -> Report:
    tag = profiles.tagger(spacy_model)
    read = read_answers(path)
    rated = list(filter(has_metadata, read))
    ranked = trust_classes(rated)
    chosen = _usable(rated, grid, seed)
    answers, classes = [rated[each] for each in chosen], ranked[chosen]
    if (sizes := np.bincount(classes, minlength=len(CLASSES))).min() < FEWEST_OF_A_CLASS:
        raise CredstreamError(
            f"{path} has {len(read):,} answers; the class '{CLASSES[sizes.argmin()]}' gets {sizes.min()}. "
            f"Each class needs {FEWEST_OF_A_CLASS} in English, of {FEWEST_WORDS} words or more, "
            "whose edits, votes and author's reputation are known."
        )
    report = Report(
        "Trust in short texts",
        "Al Qundus et al. sort texts into four trust classes by their metadata, then ask how far the text "
        "alone restores the class. This is their study, repeated on your answers.",
        {
            "Data": path.resolve().name,
            "Answers read": len(read),
            "With metadata": len(rated),
            "Texts studied": len(answers),
            "Tags from": spacy_model or "the shipped lexicon",
            "Rounds": grid.rounds,
            "Seed": str(seed),
        },
    )
    _describe_classes(report, rated, ranked)
    texts = [each.text for each in answers]
    with progress("Al Qundus", 3 + pairwise.step_count(grid.forest_settings)) as step:
        step("text statistics")
        statistics = profiles.describe_statistics(report, texts, classes)
        step("parts of speech")
        tags = profiles.describe_tags(report, tag(texts), classes)
        step("four classes")
        profiles.classify_four_ways(report, np.hstack([statistics, tags]), classes, grid.bayes_folds, seed)
        pairs = pairwise.PairwiseExperiments(answers, classes, grid.rounds, seed, step)
        pairs.every_pair(report)
        if grid.forest_settings:
            pairs.forest_settings(report)
        pairs.against_ours(report)
    return report


def _usable(answers: Sequence[Answer], grid: Grid, seed: int) -> Indexes:
    """As in the paper, texts that are short or not English are left out."""
    sample = np.sort(np.random.default_rng(seed).permutation(len(answers))[: grid.most_answers])
    texts = [answers[each].text for each in sample]
    long_enough = np.array([word_count(text) >= FEWEST_WORDS for text in texts], bool)
    return np.asarray(sample[long_enough & looks_english(texts, Vectors.shipped())])


def _describe_classes(report: Report, answers: Sequence[Answer], classes: Indexes) -> None:
    members = [list(compress(answers, classes == number)) for number in range(len(CLASSES))]
    report.section(
        "The trust model",
        f"Trust degree = {STABILITY} stability + {CREDIBILITY} credibility + {QUALITY} quality. These are "
        "the ranks, within the site, of an answer's edits, its votes and its author's reputation. On Genius, "
        "contributors stand in for edits and IQ is the reputation. The classes are the degree's quartiles.",
    )
    rows: list[list[Cell]] = [
        [name, len(own), *np.array([(each.edits, each.votes, each.reputation) for each in own]).mean(axis=0)]
        for name, own in zip(CLASSES, members, strict=True)
    ]
    report.table(
        "The four classes", ["Class", "Answers", "Mean edits", "Mean votes", "Mean reputation"], rows
    )
    if answers[0].accepted is None:
        return
    accepted = [sum(bool(each.accepted) for each in own) / len(own) for own in members]
    report.section("Accepted answers", "Acceptance is no part of the trust degree, so it checks the classes.")
    shares = {"These answers": accepted, "Paper, Stack Overflow": _PAPER_ACCEPTED}
    rows = [[name, *map(Percent, each)] for name, each in shares.items()]
    report.table("Share of each class that the asker accepted", ["Data", *CLASSES], rows)
    report.bars(
        "Acceptance by class", CLASSES, {k: np.multiply(v, 100) for k, v in shares.items()}, y="Accepted, %"
    )
