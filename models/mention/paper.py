"""Kyriazidou's eleven features, logistic regression and dense 11:17:11:1 network, for the study.

Departures from the paper: the hashtag features are the data's four commonest hashtags; the time replaces the
post id; counts enter as standardised logarithms; the threshold is chosen on validation data; and MCC is the
standard one, because Eq. 16 has a misprint.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from sklearn.linear_model import LogisticRegression

from ...core.corpus import Corpus
from ...core.post import Mention
from ...core.records import Audience, Badge, StoredPost
from ..arrays import Floats, Indexes, Mask
from .network import margins

HASHTAG_FEATURES = 4
NAMES = (
    *(f"hashtag {rank}" for rank in range(1, HASHTAG_FEATURES + 1)),
    "followers",
    "friends",
    "posts",
    "time",
    "mentions",
    "author is verified",
    "mentions a verified account",
)
COUNTS = [NAMES.index(name) for name in ("followers", "friends", "posts", "mentions")]
CLOCK = NAMES.index("time")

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


def features(corpus: Corpus, posts: Sequence[StoredPost], hashtags: Sequence[str]) -> Floats:
    """Returns the paper's f1 to f11, as known when each post was made. An unknown count is NaN."""
    badges = corpus.badges()
    padded = [*hashtags, *[None] * HASHTAG_FEATURES][:HASHTAG_FEATURES]

    def row(post: StoredPost) -> list[float | None]:
        tags, author = corpus.with_text(post).content.hashtags, post.audience
        if author is None or author.as_of > post.created_at:
            author = Audience(0, None, None, None, None)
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
            keras.Input((len(NAMES),)),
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
    return lambda rows: margins(network, rows.astype(np.float32))
