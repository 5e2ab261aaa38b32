"""Builds and trains the Keras networks: Lyras's Figure 2 for accounts, and a convolution for mentions."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray

from ..models.account import CLASSES, FIRST_WORD, OUTPUTS, Features
from ..models.arrays import Floats, Mask
from ..models.mention import CHANNELS, STEPS

# Keras says this of its own recurrent layers. They are handed the mask one by one, so none is lost.
warnings.filterwarnings("ignore", "Layer '.*(lstm|bidirectional).*' .* a mask attached")

Labelled = tuple[NDArray[np.float32], Mask]
Augment = Callable[[Features, np.random.Generator], Features]

MAX_MENTION_EPOCHS = 40


@dataclass(frozen=True)
class Hyperparameters:
    """The network's architecture and training settings."""

    bidirectional: bool = True
    lstm_layers: int = 1
    dense_layers: int = 3
    text_units: int = 16
    """The size of the embedding, and of each LSTM."""
    dense_units: int = 64
    activation: str = "gelu"
    estimates_standing: bool = False
    """Whether the paper's five classes are followed by `STANDING_COLUMNS`."""
    optimizer: str = "Adam"
    learning_rate: float | None = 0.01
    """The peak of a cosine schedule. None means the optimizer's default constant rate."""
    epochs: int = 10
    batch_size: int = 256
    text_dropout: float = 0.75


class Classifier:
    """The account network."""

    def __init__(self, params: Hyperparameters, vocabulary_size: int, sample: Features, seed: int) -> None:
        keras.backend.clear_session()
        keras.utils.set_random_seed(seed)
        self._params, self._random = params, np.random.default_rng(seed)
        self._signature = {
            name: tf.TensorSpec((None, None if name == "words" else array.shape[1]), array.dtype)
            for name, array in sample[:1].inputs().items()
        }
        inputs = {
            name: keras.Input(spec.shape[1:], dtype=spec.dtype, name=name)
            for name, spec in self._signature.items()
        }
        self.model = keras.Model(inputs, _account_layers(params, vocabulary_size, **inputs))
        self._run = tf.function(self.model, input_signature=[self._signature], autograph=False)

    def classes(self, features: Features) -> NDArray[np.intp]:
        classes: NDArray[np.intp] = features.predict_with(self._run)[:, :CLASSES].argmax(axis=1) + 1
        return classes

    def fit(
        self,
        features: Features,
        classes: NDArray[np.intp],
        *,
        standings: Sequence[NDArray[np.float32]] | None = None,
        augment: Augment | None = None,
        after_epoch: Callable[[], None] = lambda: None,
    ) -> None:
        """Trains for `params.epochs`. There is no early stopping, so no held-out data is used."""
        params, config = self._params, {}
        if params.learning_rate:
            steps = params.epochs * ceil(len(features) / params.batch_size)
            config["learning_rate"] = keras.optimizers.schedules.CosineDecay(
                0.0, steps, warmup_target=params.learning_rate, warmup_steps=steps // 20 + 1
            )
        optimizer = getattr(keras.optimizers, params.optimizer)(**config)
        targets: list[NDArray[Any]] = [classes - 1, *(standings or ())]

        def train_step(inputs: Any, batch_targets: Any) -> None:
            with tf.GradientTape() as tape:
                loss = _loss(self.model(inputs, training=True), *batch_targets)
            optimizer.apply([tf.convert_to_tensor(each) for each in tape.gradient(loss, weights)], weights)

        weights = self.model.trainable_variables
        optimizer.build(weights)
        shapes = [tf.TensorSpec((None, *each.shape[1:]), each.dtype) for each in targets]
        step = tf.function(train_step, input_signature=[self._signature, shapes], autograph=False)
        for _ in range(params.epochs):
            augmented = augment(features, self._random) if augment else features
            for rows in self._batches(augmented):
                step(augmented[rows].inputs(), [each[rows] for each in targets])
            after_epoch()

    def _batches(self, features: Features) -> Iterator[NDArray[np.intp]]:
        """Yields shuffled batches of similar lengths. Padding every account to 150 words costs tenfold."""
        size = self._params.batch_size
        order = np.argsort((features.lengths() + 1) * self._random.uniform(0.6, 1, len(features)))
        for start in self._random.permutation(np.arange(0, len(features), size)):
            yield order[start : start + size]


def _loss(outputs: Any, classes: Any, standings: Any = None, shifts: Any = None) -> Any:
    loss = tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(classes, outputs[:, :CLASSES]))
    if standings is None:
        return loss
    estimates = outputs[:, CLASSES : CLASSES + 1] + tf.linalg.matvec(shifts, outputs[:, CLASSES + 1 :])
    # An absolute error teaches the median, which wins over the mean when missing counts leave a long tail.
    return loss + tf.reduce_mean(tf.abs(estimates - standings))


def _account_layers(
    params: Hyperparameters, vocabulary_size: int, words: Any, tags: Any, numbers: Any
) -> Any:
    mask = keras.ops.not_equal(words, 0)
    text = layers.Embedding(FIRST_WORD + vocabulary_size, params.text_units)(words)
    text = layers.SpatialDropout1D(0.2)(text)
    for remaining in reversed(range(params.lstm_layers)):
        lstm = layers.LSTM(params.text_units, return_sequences=remaining > 0)
        text = (layers.Bidirectional(lstm) if params.bidirectional else lstm)(text, mask=mask)
    text = layers.Dropout(params.text_dropout)(text)

    dense = layers.Concatenate()([layers.Dropout(params.text_dropout)(tags), numbers])
    for _ in range(params.dense_layers):
        dense = layers.Dense(params.dense_units, params.activation)(dense)

    joined = layers.Dense(params.dense_units, params.activation)(layers.Concatenate()([text, dense]))
    classes = layers.Dense(CLASSES, activation="softmax")(joined)
    if not params.estimates_standing:
        return classes
    return layers.Concatenate()([classes, layers.Dense(OUTPUTS - CLASSES)(joined)])


def fit_mention(train: Labelled, validation: Labelled, seed: int) -> Any:
    """Trains a 1-D convolution that gives a margin. It keeps the epoch with the lowest validation loss."""
    keras.utils.set_random_seed(seed)
    posts = keras.Input((STEPS, len(CHANNELS)), name="posts")
    pairs = layers.Conv1D(24, 2, padding="same", activation="relu")(posts)
    # Flattening keeps the newest posts apart; the mean is the account's habit.
    joined = layers.Concatenate()([layers.Flatten()(pairs), layers.GlobalAveragePooling1D()(pairs)])
    hidden = layers.Dense(32, activation="relu")(layers.Dropout(0.2)(joined))
    network = keras.Model(posts, layers.Dense(1)(hidden))
    network.compile(
        keras.optimizers.AdamW(3e-3, weight_decay=0.05, use_ema=True),
        keras.losses.BinaryCrossentropy(from_logits=True),
        steps_per_execution=16,
    )
    callbacks = [
        keras.callbacks.SwapEMAWeights(swap_on_epoch=True),
        keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True),
    ]
    network.fit(
        *train,
        validation_data=validation,
        batch_size=128,
        epochs=MAX_MENTION_EPOCHS,
        callbacks=callbacks,
        verbose=0,
    )
    return network


def network_margins(network: Any, inputs: NDArray[np.float32]) -> Floats:
    chunks = np.array_split(inputs, len(inputs) // 8192 + 1)
    return np.concatenate([network(chunk) for chunk in chunks], dtype=np.float64)[:, 0]
