"""A 1-D convolution over an account's recent posts. Its output is a margin, which is then calibrated."""

from typing import Any

import keras
import numpy as np
from keras import layers
from numpy.typing import NDArray

from ..arrays import Floats, Mask
from .features import CHANNELS, STEPS

Labelled = tuple[NDArray[np.float32], Mask]


def build() -> Any:
    posts = keras.Input((STEPS, len(CHANNELS)), name="posts")
    pairs = layers.Conv1D(24, 2, padding="same", activation="relu")(posts)
    # Flattening keeps the newest posts apart; the mean is the account's habit.
    joined = layers.Concatenate()([layers.Flatten()(pairs), layers.GlobalAveragePooling1D()(pairs)])
    hidden = layers.Dense(32, activation="relu")(layers.Dropout(0.2)(joined))
    return keras.Model(posts, layers.Dense(1)(hidden))


def fit(train: Labelled, validation: Labelled, seed: int) -> Any:
    """Keeps the weights of the epoch with the lowest validation loss."""
    keras.utils.set_random_seed(seed)
    network = build()
    network.compile(
        keras.optimizers.AdamW(3e-3, weight_decay=0.05, use_ema=True),
        keras.losses.BinaryCrossentropy(from_logits=True),
        steps_per_execution=16,
    )
    callbacks = [
        keras.callbacks.SwapEMAWeights(swap_on_epoch=True),
        keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True),
    ]
    network.fit(*train, validation_data=validation, batch_size=128, epochs=40, callbacks=callbacks, verbose=0)
    return network


def margins(network: Any, inputs: NDArray[np.float32]) -> Floats:
    chunks = np.array_split(inputs, len(inputs) // 8192 + 1)
    return np.concatenate([network(chunk) for chunk in chunks], dtype=np.float64)[:, 0]
