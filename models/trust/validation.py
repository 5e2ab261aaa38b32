"""Fits token weights, with cross-validation that never splits an event or the copies of a text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from ..arrays import Floats, Mask
from ..calibration import Platt
from ..metrics import auc
from .examples import Example
from .features import Featurizer
from .languages import KNOWN_IF_UNTAGGED
from .regression import solve
from .serving import Weights
from .vectors import Vectors

FOLDS = 5
PENALTIES = (1.0, 2.5, 6.0, 15.0)
FEWEST_OF_A_LABEL = 5
FEWEST_POSTS = FEWEST_EVENTS = 3


@dataclass(frozen=True)
class Fold:
    training: list[Example]
    held_out: list[Example]


def measurable_events(examples: Sequence[Example]) -> list[str]:
    """Returns the events with enough of both labels for an AUC of their own."""
    sizes = Counter((each.event, each.trusted) for each in examples)
    events = sorted({event for event, _ in sizes if event})
    return [event for event in events if min(sizes[event, True], sizes[event, False]) >= FEWEST_OF_A_LABEL]


def splits_by_event(examples: Sequence[Example]) -> bool:
    """Whether folds can hold out whole events, and still leave enough of both labels to train on."""
    return len({each.event for each in examples}) > 1 and all(
        rarer_label_count(fold.training) >= FOLDS for fold in _event_folds(examples)
    )


def rarer_label_count(examples: Sequence[Example]) -> int:
    """Returns how many examples have the rarer label. Copies of a text count once."""
    return min(len({each.wording for each in examples if each.trusted == label}) for label in (True, False))


def folds(examples: Sequence[Example], seed: int) -> list[Fold]:
    if splits_by_event(examples):
        return list(_event_folds(examples))
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    numbers: dict[str, int] = {}
    wordings = [numbers.setdefault(each.wording, len(numbers)) for each in examples]
    return list(_picked(examples, splitter.split(examples, labels_of(examples), wordings)))


def labels_of(examples: Sequence[Example]) -> Mask:
    return np.array([each.trusted for each in examples])


def margins(tokens: dict[str, float], examples: Sequence[Example]) -> Floats:
    return np.asarray(Featurizer(tokens)([each.text for each in examples]).tokens @ list(tokens.values()))


@dataclass(frozen=True)
class Trainer:
    """Trains a `Weights` model on labelled texts."""

    vectors: Vectors
    seed: int
    background: Sequence[Example] = ()
    """Extra examples that are always trained on, and never used to choose the penalty or calibrate."""

    def __call__(self, examples: Sequence[Example]) -> Weights:
        """Chooses the penalty and the calibration by cross-validation, then fits all examples."""
        inner = folds(examples, self.seed)
        unseen = [each for fold in inner for each in fold.held_out]
        tried = {
            penalty: np.concatenate([margins(self._fit(f.training, penalty), f.held_out) for f in inner])
            for penalty in PENALTIES
        }
        best = max(tried, key=lambda penalty: mean_auc(unseen, tried[penalty]))
        calibration = Platt.fit(labels_of(unseen), tried[best])
        if calibration.slope < 0:
            # Nothing carried over. Reversing the ranking would only fit the folds' noise.
            calibration = Platt.fit(labels_of(unseen), np.zeros(len(unseen)))
        return Weights(self._fit(examples, best), calibration)

    def _fit(self, examples: Sequence[Example], penalty: float) -> dict[str, float]:
        """Returns a weight for each token. There is no intercept, because calibration adds one."""
        examples, table = [*examples, *self.background], self.vectors.table
        vocabulary = self.vectors.words + _recurring(examples, self.vectors)
        is_name = np.pad(~table.any(axis=1), (0, len(vocabulary) - len(table)))
        fit = solve(
            Featurizer(vocabulary)([each.text for each in examples]).tokens,
            labels_of(examples),
            shares=[each.weight for each in examples],
            table=table,
            freedom=np.where(is_name, 0.0, 1.0),
            penalty=penalty,
        )
        return dict(zip(vocabulary, fit.folded(table).tolist(), strict=True))


def _recurring(examples: Sequence[Example], vectors: Vectors) -> list[str]:
    """Returns the tokens without a vector, such as punctuation, that occur in several posts and events."""
    posts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in examples:
        for token in each.tokens:
            if token not in vectors.rows:
                posts[token][each.event] += 1
    events = min(FEWEST_EVENTS, ceil(len({each.event for each in examples}) / 2))
    return sorted(
        token for token, seen in posts.items() if seen.total() >= FEWEST_POSTS and len(seen) >= events
    )


def mean_auc(examples: Sequence[Example], scores: Floats) -> float:
    """Returns the mean AUC within events, or the overall AUC if no event has enough of both labels."""
    labels, events = labels_of(examples), np.array([each.event for each in examples])
    within = [auc(labels[events == event], scores[events == event]) for event in measurable_events(examples)]
    return float(np.mean(within)) if within else auc(labels, scores)


def _event_folds(examples: Sequence[Example]) -> Iterator[Fold]:
    events = [each.event for each in examples]
    return _picked(examples, GroupKFold(min(FOLDS, len(set(events)))).split(examples, groups=events))


def _picked(examples: Sequence[Example], splits: Iterator[tuple[list[int], list[int]]]) -> Iterator[Fold]:
    for training, held_out in splits:
        unseen = [examples[index] for index in held_out]
        wordings = {each.wording for each in unseen}
        yield Fold([examples[i] for i in training if examples[i].wording not in wordings], unseen)


def looks_english(texts: Sequence[str], vectors: Vectors) -> Mask:
    reading = Featurizer(vectors.words)(texts)
    return (reading.letters > 0) & (reading.known_letters >= KNOWN_IF_UNTAGGED * reading.letters)
