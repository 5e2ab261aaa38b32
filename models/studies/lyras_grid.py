"""Lists the training runs that make up Lyras's tables."""

from dataclasses import dataclass, replace
from itertools import chain

from ..account.network import Recipe
from .lyras_trials import EVERYTHING, PROBABLE, TEXT, Trial

OPTIMIZERS = ("Adadelta", "Adagrad", "Adam", "Adamax", "Ftrl", "Nadam", "RMSprop", "SGD")

# Chosen within the training part of StockNet. Beside the formula's inputs, text only helps to memorise.
OURS = Trial(Recipe(text_dropout=0.3), vocabulary=200)
DROPOUT_BESIDE_THE_FORMULA = 0.9


@dataclass(frozen=True)
class Grid:
    base: Trial
    """The trial that Tables 3 to 7 vary."""
    validation_shares: tuple[float, ...]
    vocabularies: tuple[int, ...]
    lstm_depths: tuple[int, ...]
    dense_depths: tuple[int, ...]
    most_accounts: int | None
    optimizers: tuple[str, ...] = OPTIMIZERS
    balanced_epochs: int = 40

    def input_sets(self, *, balanced: bool) -> dict[str, Trial]:
        epochs = self.balanced_epochs if balanced else self.base.recipe.epochs
        trial = replace(OURS, recipe=replace(OURS.recipe, epochs=epochs), balanced=balanced, curve=balanced)
        less_text = replace(trial.recipe, text_dropout=DROPOUT_BESIDE_THE_FORMULA)
        return {
            TEXT: replace(trial, inputs=TEXT),
            PROBABLE: trial,
            EVERYTHING: replace(trial, inputs=EVERYTHING, recipe=less_text),
        }

    def ratios(self) -> dict[float, Trial]:
        return {share: replace(self.base, validation_share=share) for share in self.validation_shares}

    def vocabulary_sizes(self, inputs: str) -> dict[int, Trial]:
        return {size: replace(self.base, inputs=inputs, vocabulary=size) for size in self.vocabularies}

    def depths(self) -> dict[str, list[Trial]]:
        return {
            f"{'BiLSTM' if both else 'LSTM'} × {depth}": [
                self._balanced(
                    replace(self.base.recipe, bidirectional=both, lstm_layers=depth, dense_layers=dense)
                )
                for dense in self.dense_depths
            ]
            for both in (False, True)
            for depth in self.lstm_depths
        }

    def optimizer_choices(self) -> dict[str, Trial]:
        recipe = replace(self.base.recipe, learning_rate=None)
        return {name: self._balanced(replace(recipe, optimizer=name)) for name in self.optimizers}

    def trials(self) -> list[Trial]:
        """Returns every trial once, although some appear in two tables."""
        tables = [
            *(self.input_sets(balanced=balanced).values() for balanced in (False, True)),
            self.ratios().values(),
            *(self.vocabulary_sizes(inputs).values() for inputs in (TEXT, PROBABLE)),
            *self.depths().values(),
            self.optimizer_choices().values(),
        ]
        return list(dict.fromkeys(chain.from_iterable(tables)))

    def _balanced(self, recipe: Recipe) -> Trial:
        return replace(self.base, recipe=recipe, balanced=True)


QUICK = Grid(
    base=OURS,
    validation_shares=(0.05, 0.2, 0.4),
    vocabularies=(OURS.vocabulary, 10_000, 60_000),
    lstm_depths=(1, 3),
    dense_depths=(1, 5),
    most_accounts=40_000,
)
FULL = Grid(
    base=Trial(
        Recipe(bidirectional=False, lstm_layers=10, learning_rate=None, text_dropout=0.3), vocabulary=20_000
    ),
    validation_shares=(0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4),
    vocabularies=tuple(range(10_000, 60_001, 10_000)),
    lstm_depths=(1, 3, 5, 10),
    dense_depths=(1, 3, 5, 10),
    most_accounts=None,
)
