"""Trains the account part, and measures it on accounts that it did not see."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from ...core.corpus import Corpus
from ..part import Card, Figure, Part, ReadArchives, pack
from ..text import Lemmatizer, Lexicon
from ..text.distillation import distil, large_english_pipeline
from ..text.lexicon import LEXICON_FILE
from . import public
from .examples import Examples, accuracy, importance, macro_f1, majority, require_enough
from .features import COUNTS, Encoder, Features, Settings, common_lemmas
from .serving import NETWORK_FILE, SETTINGS_FILE, ClassModel

HISTORY_DEPTH = 1
MAX_TOKENS = 8
VOCABULARY_SIZE = 300
"""With a larger vocabulary the network memorises accounts, and does worse on new ones."""
FEWEST_ACCOUNTS_OF_A_WORD = 5
MOST_ACCOUNTS_OF_A_TOPIC = 100_000
EXAMPLES_SHOWN = 500_000

_SUMMARY = (
    "The credibility class, 1 to 5, from the account alone: a BiLSTM on its newest words, and its counts."
)
_LIMITS = [
    "The class is relative to a topic's means and extremes, which the network is not told. Where these are "
    "unlike the training data's, it is off by a class for many accounts: retrain on your own store.",
    "It estimates Eq. 1-8, which measure standing and not truthfulness.",
    "Classes 4 and 5 have few examples. Lemmas and parts of speech are English.",
]

# Counts that some sources lack, and the share of the training examples in which they are hidden.
_GAPS: dict[tuple[str, ...], float] = {
    ("followers",): 0.15,
    ("followers", "friends"): 0.1,
    ("listed", "favourites"): 0.1,
    **{(name,): 0.02 for name in ("listed", "statuses", "favourites", "verified", "friends")},
    ("listed", "statuses", "favourites", "verified", "followers", "friends"): 0.04,
}


def train(data: Corpus, seed: int) -> Part:
    topics = Examples.by_topic(data, HISTORY_DEPTH)
    ids = sorted({id_ for examples in topics.values() for id_ in examples.ids()})
    require_enough(len(ids))
    random = np.random.default_rng(seed)
    held_out = set(random.permutation(ids)[: len(ids) // 5])
    splits = {topic: examples.split(held_out) for topic, examples in topics.items()}
    card = Card(
        score="predicted_class",
        summary=_SUMMARY,
        data=f"{len(ids):,} scorable accounts of your store, on {', '.join(topics)}.",
        split="By account, at random: 80 % to train, 20 % for the figures.",
        seed=seed,
        figures=[],
        limits=_LIMITS,
    )
    training = [rest.sample(MOST_ACCOUNTS_OF_A_TOPIC, random) for rest, _ in splits.values()]
    tests = {f"{topic}, held-out accounts": held for topic, (_, held) in splits.items() if len(held)}
    return _train(training, tests, Lexicon.shipped(), card)


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    data = public.load(folder / "tweets", read, np.random.default_rng(seed))
    card = Card(
        score="predicted_class",
        summary=_SUMMARY,
        data=f"{sum(map(len, data.training)):,} examples from {len(data.training)} topics: {public.TOPICS}.",
        split=public.SPLIT,
        seed=seed,
        figures=[],
        limits=[public.CAUTION, *_LIMITS],
        credits=public.CREDITS,
    )
    lexicon = distil(large_english_pipeline(), data.texts())
    return _train(data.training, data.tests, lexicon, card, importance(data.training))


def evaluate(part: Part, data: Corpus) -> list[Figure]:
    model = ClassModel(part)
    topics = Examples.by_topic(data, model.history_depth)
    require_enough(sum(map(len, topics.values())), fewest=1)
    return _figures(model, topics)


def _train(
    training: Sequence[Examples],
    tests: Mapping[str, Examples],
    lexicon: Lexicon,
    card: Card,
    weights: NDArray[np.float32] | None = None,
) -> Part:
    # Imported late, so that `evaluate` and a refusal do not wait for TensorFlow.
    from ..onnx_export import to_onnx
    from .network import Classifier, Recipe

    lemmatizer, views = Lemmatizer(lexicon), [view for examples in training for view in examples.views]
    distinct = {view.account.id: view for view in views}.values()
    # The lexicon's words only, so that no name from the posts enters the bundle.
    common = common_lemmas(lemmatizer, distinct, HISTORY_DEPTH, FEWEST_ACCOUNTS_OF_A_WORD)
    vocabulary = [lemma for lemma in common if lemma in lexicon.tags][:VOCABULARY_SIZE]
    settings = Settings(vocabulary, HISTORY_DEPTH, MAX_TOKENS, known_words_only=True)
    features = Encoder(lemmatizer, settings)(views)

    recipe = Recipe(epochs=int(np.clip(EXAMPLES_SHOWN / len(views), 3, 40)))
    classifier = Classifier(recipe, len(vocabulary), features, card.seed)
    classes = np.concatenate([each.classes() for each in training])
    classifier.fit(features, classes, importance=weights, augment=_with_gaps)
    files = {
        NETWORK_FILE: to_onnx(classifier.model),
        SETTINGS_FILE: pack(settings),
        LEXICON_FILE: pack(lexicon, compress=True),
    }
    return Part(structs.replace(card, figures=_figures(ClassModel(Part(card, files)), tests)), files)


def _with_gaps(features: Features, random: np.random.Generator) -> Features:
    """Hides counts at random, so that the network also works on sources that lack them."""
    masks = np.array([[name in gap for name in COUNTS] for gap in (*_GAPS, ())])
    chances = [*_GAPS.values(), 1 - sum(_GAPS.values())]
    return features.hiding(random.choice(masks, len(features), p=chances))


def _figures(model: ClassModel, tests: Mapping[str, Examples]) -> list[Figure]:
    figures = []
    for name, examples in tests.items():
        features, classes = model.encode(examples.views), examples.classes()
        said, said_blind = (
            model.predict(each)[0].to_numpy() for each in (features, features.without(["followers"]))
        )
        for metric, measure, predicted in (
            ("accuracy", accuracy, said),
            ("macro-F1", macro_f1, said),
            ("accuracy, followers unknown", accuracy, said_blind),
        ):
            baselines = {"majority class": measure(classes, majority(classes))}
            figures.append(Figure(name, metric, measure(classes, predicted), baselines, len(classes)))
    return figures
