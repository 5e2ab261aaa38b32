"""The network of Lyras's Figure 2, and its training loop."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray

from .features import CLASSES, FIRST_WORD, Features

# Keras says this of its own recurrent layers. They are handed the mask one by one, so none is lost.
warnings.filterwarnings("ignore", "Layer '.*(lstm|bidirectional).*' .* a mask attached")

EMBEDDING_SIZE = 16
LSTM_UNITS = 16
DENSE_UNITS = 64

Augment = Callable[[Features, np.random.Generator], Features]


@dataclass(frozen=True)
class Recipe:
    """The network's architecture and training settings."""

    bidirectional: bool = True
    lstm_layers: int = 1
    dense_layers: int = 3
    optimizer: str = "Adam"
    learning_rate: float | None = 0.01
    """The peak of a cosine schedule. None means the optimizer's default constant rate."""
    epochs: int = 10
    batch_size: int = 256
    text_dropout: float = 0.75


class Classifier:
    def __init__(self, recipe: Recipe, vocabulary_size: int, sample: Features, seed: int) -> None:
        keras.backend.clear_session()
        keras.utils.set_random_seed(seed)
        self._recipe, self._random = recipe, np.random.default_rng(seed)
        self._signature = {
            name: tf.TensorSpec((None, None if name == "words" else array.shape[1]), array.dtype)
            for name, array in sample[:1].inputs().items()
        }
        inputs = {
            name: keras.Input(spec.shape[1:], dtype=spec.dtype, name=name)
            for name, spec in self._signature.items()
        }
        self.model = keras.Model(inputs, _connect(recipe, vocabulary_size, **inputs))
        self._run = tf.function(self.model, input_signature=[self._signature], autograph=False)

    def probabilities(self, features: Features) -> NDArray[np.float32]:
        return features.predict_with(self._run)[:, :CLASSES]

    def classes(self, features: Features) -> NDArray[np.intp]:
        classes: NDArray[np.intp] = self.probabilities(features).argmax(axis=1) + 1
        return classes

    def fit(
        self,
        features: Features,
        classes: NDArray[np.intp],
        *,
        importance: NDArray[np.float32] | None = None,
        augment: Augment | None = None,
        after_epoch: Callable[[], None] = lambda: None,
    ) -> None:
        """Trains for all of the recipe's epochs. There is no early stopping, so no held-out data is used."""
        steps = self._recipe.epochs * -(-len(features) // self._recipe.batch_size)
        optimizer = self._optimizer(steps)
        shares = np.ones(len(features), np.float32) if importance is None else importance / importance.mean()

        def learn(inputs: Any, wanted: Any, share: Any) -> None:
            with tf.GradientTape() as tape:
                said = self.model(inputs, training=True)
                loss = tf.reduce_mean(share * keras.losses.sparse_categorical_crossentropy(wanted, said))
            optimizer.apply([tf.convert_to_tensor(each) for each in tape.gradient(loss, weights)], weights)

        weights = self.model.trainable_variables
        optimizer.build(weights)
        signature = [self._signature, tf.TensorSpec((None,), tf.int64), tf.TensorSpec((None,), tf.float32)]
        step = tf.function(learn, input_signature=signature, autograph=False)
        for _ in range(self._recipe.epochs):
            shown = augment(features, self._random) if augment else features
            for rows in self._batches(shown):
                step(shown[rows].inputs(), classes[rows] - 1, shares[rows])
            after_epoch()

    def _batches(self, features: Features) -> Iterator[NDArray[np.intp]]:
        """Yields shuffled batches of similar lengths. Padding every account to 150 words costs tenfold."""
        size = self._recipe.batch_size
        order = np.argsort((features.lengths() + 1) * self._random.uniform(0.6, 1, len(features)))
        for start in self._random.permutation(np.arange(0, len(features), size)):
            yield order[start : start + size]

    def _optimizer(self, steps: int) -> Any:
        config = {}
        if peak := self._recipe.learning_rate:
            rise = steps // 20 + 1
            schedule = keras.optimizers.schedules.CosineDecay(
                0.0, steps, warmup_target=peak, warmup_steps=rise
            )
            config["learning_rate"] = schedule
        return getattr(keras.optimizers, self._recipe.optimizer)(**config)


def _connect(recipe: Recipe, vocabulary_size: int, words: Any, tags: Any, numbers: Any) -> Any:
    mask = keras.ops.not_equal(words, 0)
    text = layers.Embedding(FIRST_WORD + vocabulary_size, EMBEDDING_SIZE)(words)
    text = layers.SpatialDropout1D(0.2)(text)
    for remaining in reversed(range(recipe.lstm_layers)):
        lstm = layers.LSTM(LSTM_UNITS, return_sequences=remaining > 0)
        text = (layers.Bidirectional(lstm) if recipe.bidirectional else lstm)(text, mask=mask)
    text = layers.Dropout(recipe.text_dropout)(text)

    dense = layers.Concatenate()([layers.Dropout(recipe.text_dropout)(tags), numbers])
    for _ in range(recipe.dense_layers):
        dense = layers.Dense(DENSE_UNITS, activation="gelu")(dense)

    joined = layers.Dense(DENSE_UNITS, activation="gelu")(layers.Concatenate()([text, dense]))
    return layers.Dense(CLASSES, activation="softmax")(joined)
