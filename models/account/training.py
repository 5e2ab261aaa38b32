"""Trains the account part, and measures it on accounts that it did not see."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow as pa
from msgspec import structs

from ...core.corpus import Corpus
from ..part import Card, Figure, Part, ReadArchives, pack
from ..text import Lemmatizer, Lexicon
from ..text.distillation import distil, large_english_pipeline
from ..text.lexicon import LEXICON_FILE
from . import public
from .examples import Classes, Examples, accuracy, macro_f1, majority, require_enough
from .features import COUNTS, PAPER_TOKENS, Encoder, Features, Settings, common_lemmas
from .serving import NETWORK_FILE, SETTINGS_FILE, ClassModel
from .standings import Standings, classes_on_topic, true_standings

HISTORY_DEPTH = 1
MAX_TOKENS = 8
VOCABULARY_SIZE = 300
"""With a larger vocabulary the network memorises accounts, and does worse on new ones."""
FEWEST_ACCOUNTS_OF_A_WORD = 5
MOST_ACCOUNTS_OF_A_TOPIC = 100_000
EXAMPLES_SHOWN = 1_200_000

_SUMMARY = (
    "The credibility class, 1 to 5. A BiLSTM on the account's newest words, with its counts, estimates its "
    "standing, and the topic's scale cuts that into a class."
)
_LIMITS = [
    "A topic with under 30 scorable accounts has no scale. The class is then that of a usual topic, and is "
    "wrong far more often.",
    "It holds for the weights of Eq. 7 that it was trained with. For others, retrain on your own store.",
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
    files = _train(training, Lexicon.shipped(), seed)
    model = ClassModel(Part(card, files))
    figures = [figure for name, examples in tests.items() for figure in _figures(name, examples, model)]
    return Part(structs.replace(card, figures=figures), files)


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
    files = _train(data.training, lexicon, seed)
    # These are trained only to show what the text adds.
    variants = {
        "the same network without text": _train(data.training, lexicon, seed, depth=0, tokens=1),
        f"with {PAPER_TOKENS} words": _train(data.training, lexicon, seed, PAPER_TOKENS, PAPER_TOKENS),
    }
    rivals = {name: ClassModel(Part(card, each)) for name, each in variants.items()}
    model = ClassModel(Part(card, files))
    by_topic = [_figures(f"unseen topic: {name}", each, model, rivals) for name, each in data.tests.items()]
    means = [_mean(same_metric) for same_metric in zip(*by_topic, strict=True)]
    figures = [*means, *by_topic[0], *(of_topic[0] for of_topic in by_topic[1:])]
    return Part(structs.replace(card, figures=figures), files)


def evaluate(part: Part, data: Corpus) -> list[Figure]:
    model = ClassModel(part)
    topics = Examples.by_topic(data, model.history_depth)
    require_enough(sum(map(len, topics.values())), fewest=1)
    return [figure for name, examples in topics.items() for figure in _figures(name, examples, model)]


def _train(
    training: Sequence[Examples],
    lexicon: Lexicon,
    seed: int,
    depth: int = HISTORY_DEPTH,
    tokens: int = MAX_TOKENS,
) -> dict[str, bytes]:
    """Returns the files of a part that reads the last `tokens` words of the newest `depth` posts."""
    # Imported late, so that `evaluate` and a refusal do not wait for TensorFlow.
    from ..onnx_export import to_onnx
    from .network import Classifier, Recipe

    lemmatizer, views = Lemmatizer(lexicon), [view for examples in training for view in examples.views]
    distinct = {view.account.id: view for view in views}.values()
    # The lexicon's words only, so that no name from the posts enters the bundle.
    common = common_lemmas(lemmatizer, distinct, depth, FEWEST_ACCOUNTS_OF_A_WORD)
    vocabulary = [lemma for lemma in common if lemma in lexicon.tags][:VOCABULARY_SIZE]
    settings = Settings(vocabulary, depth, tokens, known_words_only=True)
    features = Encoder(lemmatizer, settings)(views)

    random = np.random.default_rng(seed)
    of_topics = [true_standings(each, random) for each in training if len(each)]
    standings = Standings(*map(np.concatenate, zip(*of_topics, strict=True)))
    classes = np.concatenate([each.classes() for each in training])
    # Smaller than the paper's network: on the tuning topics it is as accurate, and it is cheaper to serve.
    recipe = Recipe(
        dense_layers=2,
        dense_units=48,
        text_units=8,
        activation="relu",
        estimates_standing=True,
        epochs=int(np.clip(EXAMPLES_SHOWN / len(views), 3, 200)),
    )
    classifier = Classifier(recipe, len(vocabulary), features, seed)
    classifier.fit(features, classes, standings=standings, augment=_with_gaps)
    return {
        NETWORK_FILE: to_onnx(classifier.model),
        SETTINGS_FILE: pack(settings),
        LEXICON_FILE: pack(lexicon, compress=True),
    }


def _with_gaps(features: Features, random: np.random.Generator) -> Features:
    """Hides counts at random, so that the network also works on sources that lack them."""
    masks = np.array([[name in gap for name in COUNTS] for gap in (*_GAPS, ())])
    chances = [*_GAPS.values(), 1 - sum(_GAPS.values())]
    return features.hiding(random.choice(masks, len(features), p=chances))


def _figures(
    name: str, examples: Examples, model: ClassModel, rivals: Mapping[str, ClassModel] | None = None
) -> list[Figure]:
    classes, said = examples.classes(), _answers(model, examples)
    others = {rival: _answers(each, examples) for rival, each in (rivals or {}).items()}
    figures = []
    for metric, measure, case in (
        ("accuracy", accuracy, 0),
        ("macro-F1", macro_f1, 0),
        ("accuracy, followers unknown", accuracy, 1),
        ("accuracy, everybody's followers unknown", accuracy, 2),
    ):
        baselines = {"majority class": measure(classes, majority(classes))}
        baselines |= {rival: measure(classes, answers[case]) for rival, answers in others.items()}
        figures.append(Figure(name, metric, measure(classes, said[case]), baselines, len(classes)))
    return figures


def _answers(model: ClassModel, examples: Examples) -> tuple[Classes, Classes, Classes]:
    """The classes with all counts, without the account's followers, and without the topic's scale too."""
    features = model.encode(examples.views)
    informed = pa.table(model.predict(features), model.columns)
    blind = pa.table(model.predict(features.without(["followers"])), model.columns)
    return (
        classes_on_topic(examples, informed),
        classes_on_topic(examples, blind),
        blind["predicted_class"].to_numpy(),
    )


def _mean(figures: Sequence[Figure]) -> Figure:
    """Each topic counts once, whatever its size."""
    return Figure(
        f"mean of {len(figures)} unseen topics",
        figures[0].metric,
        fmean(each.value for each in figures),
        {name: fmean(each.baselines[name] for each in figures) for name in figures[0].baselines},
        sum(each.examples for each in figures),
    )
