"""The figures of Lyras et al. (2021), on its Game of Thrones data. Accuracies are on validation data."""

from .lyras_trials import PROBABLE, TEXT

TABLE_1 = (285_793, 106_443, 8_939, 1_253, 71)

RATIOS = {
    0.05: 0.8132,
    0.1: 0.8189,
    0.15: 0.8139,
    0.2: 0.8143,
    0.25: 0.816,
    0.3: 0.8186,
    0.35: 0.816,
    0.4: 0.8159,
}

_SIZES = range(10_000, 60_001, 10_000)
VOCABULARIES = {
    TEXT: dict(zip(_SIZES, (0.7102, 0.7097, 0.7107, 0.7105, 0.7137, 0.7131), strict=True)),
    PROBABLE: dict(zip(_SIZES, (0.8149, 0.8143, 0.8163, 0.8151, 0.8182, 0.8164), strict=True)),
}

OPTIMIZERS = {
    "Adadelta": 0.2896,
    "Adagrad": 0.3337,
    "Adam": 0.698,
    "Adamax": 0.6955,
    "Ftrl": 0.2833,
    "Nadam": 0.6907,
    "RMSprop": 0.6816,
    "SGD": 0.51,
}

INITIAL = {inputs: by_size[20_000] for inputs, by_size in VOCABULARIES.items()}
BALANCED = {PROBABLE: OPTIMIZERS["Adam"]}
