"""Trains the account part, and measures it on accounts that it did not see.

The network learns each account's class and its standing. Both the true standings and the classes that its
estimates give come from the SQL that readers run, so the card's figures are those of `export accounts`.
"""

import zlib
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import duckdb
import numpy as np
import pyarrow as pa
from msgspec import structs
from numpy.typing import NDArray

from ..core.corpus import Corpus
from ..core.equations import Weights, with_equations
from ..core.errors import CredstreamError
from ..core.predicted_class import BALANCE_SHIFT, RETWEET_RATE_SHIFT, with_predicted_class
from ..core.scores import AccountView
from ..core.snapshot import TopicSnapshot
from ..core.topics import parse_topic
from ..models.account import (
    COUNTS,
    NETWORK_FILE,
    SETTINGS_FILE,
    ClassModel,
    Encoder,
    Features,
    Settings,
    is_content,
)
from ..models.arrays import Floats
from ..models.part import Card, Figure, Part, pack
from ..models.text import LEXICON_FILE, Lemmatizer, Lexicon
from . import ReadArchives
from .distillation import distil, large_english_pipeline
from .metrics import Classes, accuracy, macro_f1, majority, mean_figure

MIN_ACCOUNTS = 100

HISTORY_DEPTH = 1
MAX_TOKENS = 8
PAPER_TOKENS = 150
VOCABULARY_SIZE = 300
"""With a larger vocabulary the network memorises accounts, and does worse on new ones."""
MIN_ACCOUNTS_PER_WORD = 5
MAX_ACCOUNTS_PER_TOPIC = 100_000
TRAINING_SAMPLES = 1_200_000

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
_MISSING_COUNTS: dict[tuple[str, ...], float] = {
    ("followers",): 0.15,
    ("followers", "friends"): 0.1,
    ("listed", "favourites"): 0.1,
    **{(name,): 0.02 for name in ("listed", "statuses", "favourites", "verified", "friends")},
    ("listed", "statuses", "favourites", "verified", "followers", "friends"): 0.04,
}

_VARIANTS, _UNCHANGED = 6, 2
_VARIANT_STD = (1.0, 2.0)
"""The standard deviations by which a variant's balance and retweet rate differ, as logarithms."""


@dataclass(frozen=True)
class Examples:
    """Accounts with their credibility on one topic."""

    views: list[AccountView]
    credibility: Floats
    topics: list[TopicSnapshot]
    """The topic on each account's network."""
    weights: Weights

    @classmethod
    def by_topic(cls, corpus: Corpus, depth: int) -> dict[str, Self]:
        """Accounts are sorted by id, so that a seed gives the same split from any store."""
        if corpus.snapshot is None:
            return {}
        views = {view.account.id: view for view in corpus.account_views(depth)}
        populations = {(each.network, each.topic): each for each in corpus.snapshot.topics}
        found = {}
        for topic, credibility in sorted(corpus.credibility.items()):
            ids = sorted(credibility.keys() & views.keys())
            if ids:
                found[topic] = cls(
                    [views[id_] for id_ in ids],
                    np.array([credibility[id_] for id_ in ids]),
                    [populations[views[id_].account.network or "x", topic] for id_ in ids],
                    corpus.snapshot.weights,
                )
        return found

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        views, topics = [self.views[row] for row in rows], [self.topics[row] for row in rows]
        return type(self)(views, self.credibility[rows], topics, self.weights)

    def ids(self) -> list[str]:
        return [view.account.id for view in self.views]

    def classes(self) -> Classes:
        return np.minimum(5 * self.credibility, 4).astype(np.intp) + 1

    def sample(self, size: int, random: np.random.Generator) -> Self:
        return self[random.permutation(len(self))[:size]]

    def split(self, held_out: Container[str]) -> tuple[Self, Self]:
        """Returns the accounts that are not in `held_out`, and those that are."""
        is_held = np.array([id_ in held_out for id_ in self.ids()], bool)
        return self[np.flatnonzero(~is_held)], self[np.flatnonzero(is_held)]


def require_enough(accounts: int, minimum: int = MIN_ACCOUNTS) -> None:
    if accounts < minimum:
        raise CredstreamError(
            f"This needs {minimum} or more scorable accounts, and there are {accounts}. An account is "
            "scorable if it has a post, followers and friends. Replay more posts first."
        )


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
    training = [rest.sample(MAX_ACCOUNTS_PER_TOPIC, random) for rest, _ in splits.values()]
    files = _train(training, Lexicon.shipped(), seed)
    model = ClassModel(Part(card, files))
    figures = []
    for topic, (_, test) in splits.items():
        if len(test):
            figures += _figures(f"{topic}, held-out accounts", test, model)
    return Part(structs.replace(card, figures=figures), files)


def evaluate(part: Part, data: Corpus) -> list[Figure]:
    model = ClassModel(part)
    topics = Examples.by_topic(data, model.history_depth)
    require_enough(sum(map(len, topics.values())), minimum=1)
    figures = []
    for name, examples in topics.items():
        figures += _figures(name, examples, model)
    return figures


def _train(
    training: Sequence[Examples],
    lexicon: Lexicon,
    seed: int,
    depth: int = HISTORY_DEPTH,
    tokens: int = MAX_TOKENS,
) -> dict[str, bytes]:
    """Returns the files of a part that reads the last `tokens` words of the newest `depth` posts."""
    # Imported late, so that `evaluate` and a refusal do not wait for TensorFlow.
    from .networks import Classifier, Hyperparameters
    from .onnx_export import to_onnx

    lemmatizer = Lemmatizer(lexicon)
    views = [view for examples in training for view in examples.views]
    distinct = {view.account.id: view for view in views}.values()
    # The lexicon's words only, so that no name from the posts enters the bundle.
    common = common_lemmas(lemmatizer, distinct, depth, MIN_ACCOUNTS_PER_WORD)
    vocabulary = [lemma for lemma in common if lemma in lexicon.tags][:VOCABULARY_SIZE]
    settings = Settings(vocabulary, depth, tokens, known_words_only=True)
    features = Encoder(lemmatizer, settings)(views)

    random = np.random.default_rng(seed)
    of_topics = [true_standings(each, random) for each in training if len(each)]
    standings = Standings(*map(np.concatenate, zip(*of_topics, strict=True)))
    classes = np.concatenate([each.classes() for each in training])
    # Smaller than the paper's network: on the tuning topics it is as accurate, and it is cheaper to serve.
    params = Hyperparameters(
        dense_layers=2,
        dense_units=48,
        text_units=8,
        activation="relu",
        estimates_standing=True,
        epochs=int(np.clip(TRAINING_SAMPLES / len(views), 3, 200)),
    )
    classifier = Classifier(params, len(vocabulary), features, seed)
    classifier.fit(features, classes, standings=standings, augment=_hide_counts)
    return {
        NETWORK_FILE: to_onnx(classifier.model),
        SETTINGS_FILE: pack(settings),
        LEXICON_FILE: pack(lexicon, compress=True),
    }


def _hide_counts(features: Features, random: np.random.Generator) -> Features:
    """Hides counts at random, so that the network also works on sources that lack them."""
    masks = np.array([[name in gap for name in COUNTS] for gap in (*_MISSING_COUNTS, ())])
    chances = [*_MISSING_COUNTS.values(), 1 - sum(_MISSING_COUNTS.values())]
    return features.masked(random.choice(masks, len(features), p=chances))


def _figures(
    name: str, examples: Examples, model: ClassModel, ablations: Mapping[str, ClassModel] | None = None
) -> list[Figure]:
    classes, predicted = examples.classes(), _predictions(model, examples)
    others = {ablation: _predictions(each, examples) for ablation, each in (ablations or {}).items()}
    figures = []
    for metric, measure, case in (
        ("accuracy", accuracy, 0),
        ("macro-F1", macro_f1, 0),
        ("accuracy, followers unknown", accuracy, 1),
        ("accuracy, everybody's followers unknown", accuracy, 2),
    ):
        baselines = {"majority class": measure(classes, majority(classes))}
        baselines |= {
            ablation: measure(classes, predictions[case]) for ablation, predictions in others.items()
        }
        figures.append(Figure(name, metric, measure(classes, predicted[case]), baselines, len(classes)))
    return figures


def _predictions(model: ClassModel, examples: Examples) -> tuple[Classes, Classes, Classes]:
    """The classes with all counts, without the account's followers, and without the topic's scale too."""
    features = model.encode(examples.views)
    complete = pa.table(model.predict(features), model.columns)
    no_followers = pa.table(model.predict(features.without(["followers"])), model.columns)
    return (
        classes_on_topic(examples, complete),
        classes_on_topic(examples, no_followers),
        no_followers["predicted_class"].to_numpy(),
    )


def common_lemmas(
    lemmatizer: Lemmatizer, views: Iterable[AccountView], depth: int, min_accounts: int
) -> list[str]:
    """Returns the lemmas that at least `min_accounts` accounts use, the most widely used first."""
    accounts: Counter[str] = Counter()
    for view in views:
        posts = view.recent[-depth:] if depth else []
        tokens = lemmatizer.read(" ".join(post.content.text for post in posts))
        accounts.update({token.lemma for token in tokens if is_content(token)})
    common = (lemma for lemma, count in accounts.items() if count >= min_accounts)
    return sorted(common, key=lambda lemma: (-accounts[lemma], lemma))


class Standings(NamedTuple):
    """Each account's standing on several variants of its topic, and the two shifts of each variant."""

    values: NDArray[np.float32]
    shifts: NDArray[np.float32]


def true_standings(examples: Examples, random: np.random.Generator) -> Standings:
    """The variants have other means, so that the network learns how a standing depends on two of them.

    The remaining means are taken as 0. They fall as a store grows, so nothing learnt of them would last.
    """
    factors = np.exp(random.normal(0, _VARIANT_STD, (len(examples), _VARIANTS, 2)))
    factors[:, :_UNCHANGED] = 1
    of_balance, of_rate = factors.reshape(-1, 2).T
    variant = np.arange(len(of_rate))
    # Each account has a topic of its own here, with a row for each variant.
    totals = """
        SELECT '' AS network, place AS topic, COLUMNS('followers|friends|posts|originals|retweets')
        FROM accounts
    """
    populations = f"""(
        SELECT '' AS network, place AS topic, variant, alpha, beta, gamma,
            mean_balance * of_balance AS mean_balance, mean_retweet_rate * of_rate AS mean_retweet_rate,
            0 AS mean_utility, 0 AS mean_social, 0 AS mean_social_topic
        FROM accounts JOIN variants ON place = variant // {_VARIANTS}
    )"""
    found = _query(
        f"""SELECT ln(raw), {BALANCE_SHIFT}, {RETWEET_RATE_SHIFT}
        FROM ({with_equations(totals, populations)}) ORDER BY variant""",
        accounts=_accounts(examples),
        variants=pa.table({"variant": variant, "of_balance": of_balance, "of_rate": of_rate}),
    )
    numbers = np.column_stack(found.columns).astype(np.float32).reshape(-1, _VARIANTS, 3)
    return Standings(numbers[:, :, 0], numbers[:, :, 1:])


def classes_on_topic(examples: Examples, scores: pa.Table) -> Classes:
    """The classes that a reader gets from the model's scores of these accounts."""
    rows = with_predicted_class("FROM accounts POSITIONAL JOIN scores")
    query = f"SELECT predicted_class FROM ({rows}) ORDER BY place"
    return np.asarray(_query(query, accounts=_accounts(examples), scores=scores)[0], np.intp)


def _accounts(examples: Examples) -> pa.Table:
    """A row for each example, with what the equations need of the account and of its topic."""
    rows = []
    for place, (view, topic) in enumerate(zip(examples.views, examples.topics, strict=True)):
        account, profile = view.account, view.account.profile
        assert profile
        row = {"place": place, "followers": profile.followers, "friends": profile.friends}
        row |= {"verified": bool(profile.verified), **structs.asdict(account.topics[topic.topic])}
        row |= {f"all_{name}": count for name, count in structs.asdict(account.totals).items()}
        rows.append(row | topic.numbers(examples.weights))
    return pa.Table.from_pylist(rows)


def _query(query: str, **tables: pa.Table) -> pa.Table:
    with duckdb.connect() as db:
        for name, table in tables.items():
            db.register(name, table)
        return db.sql(query).to_arrow_table()


# The shipped part's public data.
SHIPPED_ACCOUNTS_PER_TOPIC = 4000
POSTS_FOR_THE_LEXICON = 3

STOCKNET = "stocknet.jsonl.zst"
CASHTAGS = ("$FB", "$AMZN", "$GOOG", "$BABA", "$MSFT", "$T")
ARCHIVES = (
    *(f"pheme/{event}.jsonl.zst" for event in ("ferguson", "germanwings-crash", "sydneysiege")),
    "streamgrab",
)
# Settings were chosen on Ferguson, the 1 % sample, the IRA set, and the cashtags $SPY, $PCLN, $C, $TSLA,
# $WMT, $DIS, $GE, $KO, $XOM and $V. So none of those may be among the unseen topics.
UNSEEN_CASHTAGS = ("$AAPL", "$D", "$TWTR", "$BAC", "$JPM", "$NFLX", "$GRPN", "$MCD", "$PFE", "$INTC")
UNSEEN_ARCHIVES = {
    "all of StockNet": STOCKNET,
    "PHEME's charliehebdo": "pheme/charliehebdo.jsonl.zst",
    "PHEME's retweets": "pheme-retweets.jsonl.zst",
    "rtweet's COP26": "rtweet/twts_COP26Action_18112020.csv",
    "rtweet's lifestyle": "rtweet/twts_lifestyle_18112020.csv",
    "the Tamaulipas election": "tamaulipas-2023.csv.zst",
}

TOPICS = "six of StockNet's cashtags, three PHEME events, and four minutes of the 1 % sample"
SPLIT = (
    "By topic, and by account: half of all accounts may be trained on, and the figures are for the other "
    "half, on topics that neither training nor tuning used. Ten of those are other cashtags of StockNet."
)
CAUTION = "The text adds nothing measurable to the counts, with eight words or with the paper's 150."
CREDITS = [
    "StockNet: Xu and Cohen, ACL 2018, MIT",
    "PHEME: Zubiaga et al. 2016",
    "The 1 % sample: Archive Team's Stream Grab",
    "Only for the figures: the rtweet files of ThisIsJohnnyLau/social_media, and "
    "JuveCampos/Analisis_eleccion_extraordinaria_Tamaulipas_2023",
    "Lemmas and parts of speech: distilled from spaCy's en_core_web_lg, Explosion, MIT",
]


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    def halves(path: str, cashtag: str | None = None) -> tuple[Examples, Examples]:
        """Ingests a topic into a store of its own, as a user who follows it would."""
        corpus = read([folder / "tweets" / path], [parse_topic(f"stock={cashtag}")] if cashtag else [])
        (examples,) = Examples.by_topic(corpus, PAPER_TOKENS).values()
        # A hash puts an account in the same half on every topic.
        return examples.split({id_ for id_ in examples.ids() if zlib.crc32(id_.encode()) % 2})

    random = np.random.default_rng(seed)
    training = [halves(STOCKNET, each)[0] for each in CASHTAGS] + [halves(each)[0] for each in ARCHIVES]
    training = [each.sample(SHIPPED_ACCOUNTS_PER_TOPIC, random) for each in training]
    tests = {name: halves(path)[1] for name, path in UNSEEN_ARCHIVES.items()}
    tests |= {f"StockNet's {each}": halves(STOCKNET, each)[1] for each in UNSEEN_CASHTAGS}
    card = Card(
        score="predicted_class",
        summary=_SUMMARY,
        data=f"{sum(map(len, training)):,} examples from {len(training)} topics: {TOPICS}.",
        split=SPLIT,
        seed=seed,
        figures=[],
        limits=[CAUTION, *_LIMITS],
        credits=CREDITS,
    )
    texts: set[str] = set()
    for examples in training:
        for view in examples.views:
            texts.update(post.content.text for post in view.recent[-POSTS_FOR_THE_LEXICON:])
    lexicon = distil(large_english_pipeline(), sorted(texts))
    files = _train(training, lexicon, seed)
    # These are trained only to show what the text adds.
    variants = {
        "the same network without text": _train(training, lexicon, seed, depth=0, tokens=1),
        f"with {PAPER_TOKENS} words": _train(training, lexicon, seed, PAPER_TOKENS, PAPER_TOKENS),
    }
    ablations = {name: ClassModel(Part(card, each)) for name, each in variants.items()}
    model = ClassModel(Part(card, files))
    by_topic = [_figures(f"unseen topic: {name}", each, model, ablations) for name, each in tests.items()]
    name = f"mean of {len(by_topic)} unseen topics"
    means = [mean_figure(name, same[0].metric, same) for same in zip(*by_topic, strict=True)]
    figures = [*means, *by_topic[0], *(of_topic[0] for of_topic in by_topic[1:])]
    return Part(structs.replace(card, figures=figures), files)
