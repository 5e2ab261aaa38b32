"""Kyriazidou et al. 2019, "Towards Predicting Mentions to Verified Twitter Accounts", on any corpus.

First come the paper's eleven features, logistic regression and dense 11:17:11:1 network. `run` compares them
with credstream's model.

Departures from the paper: the hashtag features are the data's four commonest hashtags; the time replaces the
post id; counts enter as standardised logarithms; the threshold is chosen on validation data; and MCC is the
standard one, because Eq. 16 has a misprint.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from sklearn.linear_model import LogisticRegression

from ...core.corpus import Corpus
from ...core.post import Mention
from ...core.records import Badge, ProfileCounts, StoredPost
from ...models.arrays import Floats, Indexes, Mask
from ..mention import Examples, Split, is_verified, last_known_mention
from ..metrics import Confusion, best_threshold
from ..networks import fit_mention, network_margins
from .report import Cell, Percent, Report, progress

HASHTAG_FEATURES = 4
FEATURE_NAMES = (
    *(f"hashtag {rank}" for rank in range(1, HASHTAG_FEATURES + 1)),
    "followers",
    "friends",
    "posts",
    "time",
    "mentions",
    "author is verified",
    "mentions a verified account",
)
COUNTS = [FEATURE_NAMES.index(name) for name in ("followers", "friends", "posts", "mentions")]
CLOCK = FEATURE_NAMES.index("time")

Predictor = Callable[[Floats], Floats]
"""A fitted model, which maps features to margins."""


class Schedule(NamedTuple):
    epochs: int
    batch: int


SCHEDULES = {"CNN1": Schedule(12_500, 1000), "CNN2": Schedule(1250, 100), "CNN3": Schedule(150, 100)}


def top_hashtags(corpus: Corpus, posts: Iterable[StoredPost], count: int) -> list[tuple[str, int]]:
    """Returns the commonest hashtags, each with the number of posts that use it."""
    uses = Counter(tag for post in posts for tag in dict.fromkeys(corpus.with_text(post).content.hashtags))
    return uses.most_common(count)


def paper_features(corpus: Corpus, posts: Sequence[StoredPost], hashtags: Sequence[str]) -> Floats:
    """Returns the paper's f1 to f11, as known when each post was made. An unknown count is NaN."""
    badges = corpus.badges()
    padded = [*hashtags, *[None] * HASHTAG_FEATURES][:HASHTAG_FEATURES]

    def row(post: StoredPost) -> list[float | None]:
        tags, author = corpus.with_text(post).content.hashtags, post.audience
        if author is None or author.as_of > post.created_at:
            author = ProfileCounts(0, None, None, None, None)
        return [
            *(tag in tags for tag in padded),
            author.followers,
            author.friends,
            author.statuses,
            post.created_at,
            len(post.content.mentions),
            author.verified is True,
            any(_verified_by(post.created_at, mention, badges) for mention in post.content.mentions),
        ]

    return np.array([row(post) for post in posts], np.float64)


def _verified_by(moment: int, mention: Mention, badges: Mapping[str, Badge]) -> bool:
    badge = badges.get(mention.account_id or "")
    return mention.verified or bool(badge and badge.since <= moment and badge.verified)


def standardised(table: Floats, train: Indexes) -> Floats:
    """Takes logarithms of the counts, and standardises by the training rows. Unknown values become 0."""
    logged = np.ma.masked_invalid(table)
    logged[:, COUNTS] = np.ma.log(logged[:, COUNTS] + 1)
    scaled: Floats = ((logged - logged[train].mean(axis=0)) / logged[train].std(axis=0)).filled(0)
    return scaled


def logistic(inputs: Floats, labels: Mask) -> Predictor:
    predictor: Predictor = LogisticRegression(max_iter=1000).fit(inputs, labels).decision_function
    return predictor


def dense_network(inputs: Floats, labels: Mask, schedule: Schedule, seed: int) -> Predictor:
    keras.utils.set_random_seed(seed)
    network = keras.Sequential(
        [
            keras.Input((len(FEATURE_NAMES),)),
            keras.layers.Dense(17, "softplus", kernel_initializer="random_uniform"),
            keras.layers.Dense(11, "softplus", kernel_initializer="random_uniform"),
            keras.layers.Dense(1, kernel_initializer="random_uniform"),
        ]
    )
    network.compile("adam", keras.losses.BinaryCrossentropy(from_logits=True), steps_per_execution=256)
    # All epochs as one stream: Keras takes longer to start an epoch than these take to run.
    x, y = tf.constant(inputs, tf.float32), tf.constant(labels, tf.float32)
    batches = (
        tf.data.Dataset.range(schedule.epochs)
        .map(lambda epoch: tf.random.experimental.stateless_shuffle(tf.range(len(labels)), [seed, epoch]))
        .rebatch(schedule.batch)
        .map(lambda rows: (tf.gather(x, rows), tf.gather(y, rows)))
    )
    steps = schedule.epochs * len(labels) // schedule.batch
    network.fit(batches, steps_per_epoch=max(steps, 1), shuffle=False, verbose=0)
    return lambda rows: network_margins(network, rows.astype(np.float32))


_FIRST_METRICS = {
    "accuracy": "Accuracy",
    "specificity": "Specificity",
    "precision": "Precision",
    "sensitivity": "Recall",
}
_FURTHER_METRICS = {
    "type_1_error": "Type I",
    "type_2_error": "Type II",
    "negative_predictive_value": "NPV",
    "mcc": "MCC",
    "f1": "F1",
    "informedness": "Informedness",
    "markedness": "Markedness",
}
_PAPER_SIZES = (1250, 1250, 3750)
"""The paper's training and test rows, with as many to validate as to train."""
_QUICK_STEPS = 40_000
_LAST, _OURS = "same as the last mention", "convolution"


class Result(NamedTuple):
    confusion: Confusion
    seconds: float


_PUBLISHED = {
    "logistic": Result(Confusion(1285, 1236, 742, 487), 17.0),
    "CNN1": Result(Confusion(1438, 1316, 535, 461), 731.0),
    "CNN2": Result(Confusion(1400, 1361, 490, 499), 362.0),
    "CNN3": Result(Confusion(1365, 1472, 379, 534), 242.0),
}


@dataclass(frozen=True)
class _Study:
    examples: Examples
    features: Floats
    seed: int
    step: Callable[[str], None]

    def compare(self, name: str, split: Split, schedules: dict[str, Schedule]) -> dict[str, Result]:
        """Every model learns from the same rows, and takes its threshold from the same validation rows."""
        labels, windows = self.examples.labels, self.examples.windows
        scaled = standardised(self.features, split.train)
        x, y = scaled[split.train], labels[split.train]

        def convolution() -> Floats:
            validation = windows[split.validation], labels[split.validation]
            return network_margins(fit_mention((windows[split.train], y), validation, self.seed), windows)

        def dense(schedule: Schedule) -> Floats:
            return dense_network(x, y, schedule, self.seed)(scaled)

        learners: dict[str, Callable[[], Floats]] = {
            "logistic": lambda: logistic(x, y)(scaled),
            **{model: partial(dense, schedule) for model, schedule in schedules.items()},
            _OURS: convolution,
        }
        results = {
            _LAST: Result(Confusion.of(labels[split.test], last_known_mention(windows[split.test])), 0.0)
        }
        for model, learn in learners.items():
            self.step(f"{name}, {model}")
            started = time.perf_counter()
            margins = learn()
            yes = margins[split.test] >= best_threshold(labels[split.validation], margins[split.validation])
            results[model] = Result(Confusion.of(labels[split.test], yes), time.perf_counter() - started)
        return results


def run(corpus: Corpus, *, full: bool = False, seed: int = 0) -> Report:
    examples = Examples.of(corpus)
    split = examples.split()
    random = np.random.default_rng(seed)
    balanced = Split(
        *(_balance(examples, rows, size, random) for rows, size in zip(split, _PAPER_SIZES, strict=True))
    )
    hashtags = top_hashtags(corpus, (examples.posts[row] for row in split.train), 10)
    features = paper_features(corpus, examples.posts, [tag for tag, _ in hashtags])
    schedules = SCHEDULES if full else _shortened(len(split.train))
    with progress("Kyriazidou", steps=2 * (len(schedules) + 2)) as step:
        study = _Study(examples, features, seed, step)
        whole = study.compare("all examples", split, schedules)
        small = study.compare("balanced", balanced, SCHEDULES)

    report = Report(
        "Predicting mentions of verified accounts",
        "Kyriazidou et al. 2019, repeated. An example is a post whose author's next post mentions someone; "
        "the label is whether the first account mentioned there is verified. CNN1 to CNN3 are the paper's "
        "names for one dense 11:17:11:1 softplus network under three training schedules. The convolution is "
        "credstream's model, trained here on the same rows; it also sees the author's five earlier posts.",
        {
            "Posts": len(corpus.posts),
            "Examples": len(examples.labels),
            "Grid": "full" if full else "quick",
            "Seed": str(seed),
        },
    )
    report.section(
        "All examples",
        "Split by time: 60 % to train, 15 % to choose each model's threshold, and the last quarter to test. "
        "An example that is answered only once a later part has begun is left out.",
    )
    report.bars(
        "Matthews correlation on the last quarter",
        list(whole),
        {
            name: [each.confusion.mcc for each in results.values()]
            for name, results in (("all examples", whole), ("balanced sample", small))
        },
        y="MCC",
    )
    _table_5(report, whole, _describe(schedules))
    report.section(
        "A balanced sample of the paper's size", "Each part of the split, under-sampled to equal classes."
    )
    _table_5(report, small, _describe(SCHEDULES))
    report.section("As published", "On 3,750 posts about one Nobel prize, with the paper's own label.")
    _table_5(report, _PUBLISHED, "Computed from the paper's counts. Some cells that it prints differ.")
    _describe_data(report, examples, features, split, hashtags)
    _own_label(report, examples, features, split)
    return report


def _balance(examples: Examples, rows: Indexes, size: int, random: np.random.Generator) -> Indexes:
    kinds = rows[examples.labels[rows]], rows[~examples.labels[rows]]
    each = min(size // 2, *map(len, kinds))
    return np.sort(np.concatenate([random.choice(kind, each, replace=False) for kind in kinds]))


def _shortened(rows: int) -> dict[str, Schedule]:
    """All schedules, cut by one factor so that the longest takes about `_QUICK_STEPS` batches."""
    longest = max(epochs * rows / batch for epochs, batch in SCHEDULES.values())
    share = min(_QUICK_STEPS / longest, 1)
    return {
        name: each._replace(epochs=max(round(each.epochs * share), 1)) for name, each in SCHEDULES.items()
    }


def _describe(schedules: dict[str, Schedule]) -> str:
    return " ".join(
        f"{name}: {each.epochs:,} epochs in batches of {each.batch:,}." for name, each in schedules.items()
    )


def _table_5(report: Report, results: dict[str, Result], note: str) -> None:
    """Adds the paper's Table 5, in two halves as it is printed there."""

    def values(result: Result, metrics: Iterable[str]) -> list[Cell]:
        return [getattr(result.confusion, metric) for metric in metrics]

    report.table(
        "Table 5",
        ["Model", "TP", "TN", "FP", "FN", *_FIRST_METRICS.values()],
        ([name, *astuple(each.confusion), *values(each, _FIRST_METRICS)] for name, each in results.items()),
    )
    report.table(
        "Table 5, continued",
        ["Model", *_FURTHER_METRICS.values(), "Seconds"],
        ([name, *values(each, _FURTHER_METRICS), each.seconds] for name, each in results.items()),
        note,
    )


def _describe_data(
    report: Report, examples: Examples, features: Floats, split: Split, hashtags: list[tuple[str, int]]
) -> None:
    report.section("The data", "Features hold only what was known when the post was made.")
    report.table(
        "Table 3: top hashtags",
        ["Hashtag", "Share of training examples"],
        ([f"#{tag}", Percent(posts / len(split.train))] for tag, posts in hashtags),
        "The first four are f1 to f4.",
    )

    def summary(column: int, rows: Indexes) -> Cell:
        values = features[rows, column]
        if column not in COUNTS:
            return Percent(values.mean())
        return None if np.isnan(values).all() else round(np.nanmedian(values))

    lines: list[list[Cell]] = [["examples", *map(len, split)]]
    lines += [
        [f"f{column + 1}: {name}", *(summary(column, rows) for rows in split)]
        for column, name in enumerate(FEATURE_NAMES)
        if column != CLOCK
    ]
    lines.append(
        ["label: next mention is verified", *(Percent(examples.labels[rows].mean()) for rows in split)]
    )
    report.table(
        "Table 4: the partition",
        ["", "Training", "Validation", "Test"],
        lines,
        "Shares of indicators, and medians of counts. The time stands in for f8, the post id.",
    )


def _own_label(report: Report, examples: Examples, features: Floats, split: Split) -> None:
    verdicts = [
        is_verified(post.content.mentions[0], examples.badges) if post.content.mentions else None
        for post in examples.posts
    ]
    labels, known = np.array(verdicts, bool), np.array([each is not None for each in verdicts])
    train, test = split.train[known[split.train]], split.test[known[split.test]]
    if len(set(labels[train])) < 2:
        return
    scaled = standardised(features, train)
    results = {
        name: Confusion.of(labels[test], logistic(x[train], labels[train])(x)[test] >= 0)
        for name, x in (("f1 to f11", scaled), ("without f11", scaled[:, :-1]))
    }
    report.section(
        "The paper's own label",
        "The paper asks whether the mention goes to a verified account, and f11 says whether the post "
        "mentions one. Read as the post's own first mention, that label is nearly an input.",
    )
    report.table(
        "Logistic regression on the post's own first mention",
        ["Features", "Accuracy", "MCC"],
        ([name, each.accuracy, each.mcc] for name, each in results.items()),
    )
