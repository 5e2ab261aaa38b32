"""Trains the trust part: `text_trust` on the user's file of labels, or all four scores on public data.

`trust_heads.py` fits three of the shipped scores, and `trust_validation.py` has the cross-validation.
"""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import unescape
from importlib import import_module
from itertools import compress, islice
from math import inf
from pathlib import Path
from random import Random

import numpy as np
from msgspec import structs

from ..core.corpus import Corpus
from ..core.errors import CredstreamError
from ..core.model_inputs import post_columns
from ..models.adaptation import TextLearner, adapt
from ..models.arrays import as_floats, auc
from ..models.part import SHIPPED, Card, Figure, Part, pack
from ..models.text_features import language_of
from ..models.trust import (
    HEADS_FILE,
    USER_WEIGHTS_FILE,
    VECTORS_FILE,
    Heads,
    PackedVectors,
    TrustModel,
    UserWeights,
    Vectors,
)
from . import ReadArchives
from .distillation import large_english_pipeline
from .label_files import Example, read_examples
from .metrics import mean_figure
from .trust_heads import (
    ALL_SETS,
    CUE_PAIRS,
    FALSE_OR_TRUE,
    FeatureSpace,
    Head,
    TextTrustTrainer,
    read_rows,
    train_checkworthy,
    train_stance,
)
from .trust_validation import (
    Fold,
    Trainer,
    baseline_scores,
    compare_with_baselines,
    cross_validated,
    labels_of,
    looks_english,
    make_figure,
    rarer_label_count,
    splits_by_event,
    tf_idf_baseline,
    token_margins,
)

MIN_PER_LABEL = 10
MIN_PER_LANGUAGE = 20

_SUMMARY = "The probability that a text is of the trustworthy kind: logistic regression on words and vectors."
_LIMITS = [
    "It reads wording, not facts: it cannot tell whether a claim is true. Word order is ignored.",
    "It is calibrated to the training data's share of trusted posts, which differs between events.",
]


def train(data: Path, seed: int) -> Part:
    examples = _read(data, MIN_PER_LABEL)
    trainer = Trainer(Vectors.shipped(), seed)
    held_out = (
        "whole events" if splits_by_event(examples) else "random posts, which flatters it on new events"
    )
    card = Card(
        score="text_trust",
        summary=_SUMMARY,
        data=f"{len(examples):,} of your labelled posts, {labels_of(examples).mean():.0%} of them trusted.",
        split=f"Nested cross-validation that holds out {held_out}. Copies of a text stay on one side. "
        "The penalty and the calibration come from folds within the training part.",
        seed=seed,
        figures=cross_validated("your posts", examples, trainer),
        limits=_LIMITS,
        credits=[VECTORS_CREDIT],
    )
    weights = trainer(examples)
    rounded = {token: round(weight, 3) for token, weight in weights.tokens.items()}
    languages = frozenset(_languages(examples, trainer.vectors))
    own = pack(UserWeights(rounded, weights.calibration, languages), compress=True)
    return Part(card, {**Part.read(SHIPPED / "trust").files, USER_WEIGHTS_FILE: own})


def evaluate(part: Part, data: Path) -> list[Figure]:
    examples = _read(data, minimum=1)
    predicted = TrustModel(part).predict(post_columns([each.post for each in examples]))
    scores, reasons = predicted["text_trust"].to_pylist(), predicted["text_trust_reason"].to_pylist()
    scored = [each for each, score in zip(examples, scores, strict=True) if score is not None]
    if not rarer_label_count(scored):
        reason = next(filter(None, reasons))
        raise CredstreamError(f"The model scores too few posts of {data} to compare the labels: {reason}.")
    values = np.array([score for score in scores if score is not None])
    base_rate = np.full(len(scored), labels_of(scored).mean())
    share = Figure("your posts", "share that gets a score", len(scored) / len(examples), {}, len(examples))
    return [*compare_with_baselines("your posts", scored, values, {"base rate": base_rate}), share]


def _read(data: Path, minimum: int) -> list[Example]:
    examples = read_examples(data)
    count = rarer_label_count(examples)
    if count < minimum:
        raise CredstreamError(
            f"{data} has {count} differently worded posts of its rarer label. "
            f"It needs at least {minimum} trusted and {minimum} untrusted."
        )
    return examples


def _languages(examples: Sequence[Example], vectors: Vectors) -> set[str]:
    counts = Counter(language_of(each.lang) for each in examples)
    untagged = [each.text for each in examples if language_of(each.lang) is None]
    english = int(looks_english(untagged, vectors).sum())
    if english > len(untagged) / 2:
        counts["en"] += english
    elif len(untagged) > len(examples) / 2:
        return set()
    minimum = min(MIN_PER_LANGUAGE, len(examples) / 2)
    return {language for language, count in counts.items() if language and count >= minimum}


# The shipped part.
LABELS, DRAWS = 200, 5
MEDIAEVAL_WEIGHT = 0.1
"""Relative to PHEME. MediaEval's labels describe a post's picture, of which the text says little."""

_SHIPPED_SUMMARY = (
    "text_trust, unconfirmed, checkworthy and stance: logistic regression on words, pairs and vectors."
)
_SHIPPED_DATA = (
    "text_trust: seven sets of false and true posts; with less weight, fact-checked claims as false, and "
    "newsrooms' and ordinary posts as true. unconfirmed: PHEME's rumours and non-rumours, and a little of "
    "MediaEval 2016. checkworthy: CheckThat! 2022, and a little of US debates and of ordinary posts. "
    "stance: RumourEval 2019, and with less weight replies on COVID-19."
)
_SHIPPED_SPLIT = (
    "text_trust: each set is left out in turn, with all copies of its texts. unconfirmed: so is each event. "
    "checkworthy and stance: the tasks' own test parts, which the shipped weights did not see."
)
_SHIPPED_LIMITS = [
    "It reads wording, not facts: it cannot tell whether a claim is true. English only.",
    "Most of text_trust's and checkworthy's labels are on epidemics. On other subjects expect less.",
    "text_trust cannot tell a true rumour from a false one. It is calibrated for 30 % misinformation.",
    "text_trust's settings were chosen on the same sets but infodemic-en and the rumours, and unconfirmed's "
    "on the same events, so expect a little less.",
    "The words of corrections, conspiracies and denials were listed by a language model, knowing the sets.",
    "stance does not see the post that is answered. In the whole test part, opening posts count as support.",
]

CREDITS = [
    "PHEME: Zubiaga et al. 2016, annotations CC BY",
    "MediaEval 2016 Verifying Multimedia Use: the task's organisers, Apache-2.0",
    "PHEME's veracity labels: Kochkina et al. 2018, CC BY 4.0",
    "Twitter15 and Twitter16: Ma et al. 2017",
    "Constraint 2021: Patwa et al. 2021",
    "MiDe22: Toraman et al. 2024, MIT",
    "Monkeypox misinformation: Crone 2022",
    "COVID-19 rumor dataset: Cheng et al. 2021, MIT",
    "Infodemic, for measuring only: Alam et al. 2021, CC BY-NC-SA 4.0",
    "RumourEval 2019: Gorrell et al. 2019",
    "CheckThat! 2020 and 2022: Shaar et al. 2020 and Nakov et al. 2022, free for research use",
    "CheckThat! 2024, with ClaimBuster's labels: Hasanain et al. 2024",
    "Ordinary posts: Archive Team's Stream Grab",
]

VECTORS_CREDIT = "Word vectors: Explosion, CC0, from spaCy's en_core_web_lg"

VECTOR_WORDS = 60_000
PACKED_WORDS = 30_000
_PACKING_STEP = 1.25
"""The quantisation step in standard deviations. It leaves about two bits for each coordinate."""

# The English vectors include these languages' commonest words, which would make their posts look English.
_OTHER_LANGUAGES = ("ca", "da", "de", "es", "fi", "fr", "id", "it", "nl", "pl", "pt", "sv", "tl", "tr")
_SURELY_ENGLISH = 2_000


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    vectors = _vectors_of(large_english_pipeline())
    threads = read([folder / "tweets" / "pheme"])
    stream = read([folder / "tweets" / "streamgrab"]).posts.values()
    ordinary = sorted(post.content.text for post in stream if post.lang == "en" and post.content.text)

    pheme = _read_pheme(folder, threads)
    trainer = Trainer(vectors, seed, _read_mediaeval(folder, vectors, MEDIAEVAL_WEIGHT * len(pheme)))
    confirmed = trainer(pheme)
    space = FeatureSpace(vectors, confirmed.tokens)
    calibration = confirmed.calibration
    unconfirmed = Head(-calibration.slope * space.weights(confirmed.tokens), -calibration.intercept)
    text_trust = TextTrustTrainer(folder, space, _verified_openers(threads), ordinary)
    trust, without_each_set, trust_figures = text_trust.train(confirmed.tokens)
    claims, claim_figures = train_checkworthy(folder, space, ordinary)
    stances, stance_figures = train_stance(folder, space)
    card = Card(
        score="text_trust",
        summary=_SHIPPED_SUMMARY,
        data=_SHIPPED_DATA,
        split=_SHIPPED_SPLIT,
        seed=seed,
        figures=[],
        limits=_SHIPPED_LIMITS,
        credits=[*CREDITS, VECTORS_CREDIT],
    )
    packed_vectors = _packed_vectors(vectors)

    def part_with(trust: Head) -> Part:
        heads = [trust, unconfirmed, claims, *stances]
        weights = np.array([head.weights for head in heads], "<f2").tobytes()
        table = Heads(space.vocabulary, CUE_PAIRS, weights, [round(head.intercept, 4) for head in heads])
        return Part(card, {HEADS_FILE: pack(table, compress=True, binary=True), VECTORS_FILE: packed_vectors})

    adapted = [
        _measure_adapted(name, part_with(without_each_set[name]), text_trust.tests[name], seed)
        for name in FALSE_OR_TRUE
    ]
    card.figures.extend(
        [
            *trust_figures,
            mean_figure(ALL_SETS, f"mean AUC after {LABELS} labels", adapted, digits=4),
            *adapted,
            *cross_validated("unconfirmed: PHEME", pheme, trainer),
            *claim_figures,
            *stance_figures,
        ]
    )
    return part_with(trust)


def _measure_adapted(name: str, part: Part, examples: Sequence[Example], seed: int) -> Figure:
    """Adapts `part` to some random examples as `rescore` would, and measures it on the others."""
    data, metric, random = f"text_trust: {name}", f"AUC after {LABELS} labels", Random(seed)
    train_as_released = Trainer(Vectors.of_part(part), seed)

    def draw() -> Figure:
        training = random.sample(examples, LABELS)
        keys = {each.key for each in training}
        fold = Fold(training, [each for each in examples if each.key not in keys])
        adaptation = adapt(
            TextLearner, part, [each.post for each in training], [each.trusted for each in training]
        )
        baselines = {
            "release 0.1.0's train": token_margins(train_as_released(training).tokens, fold.held_out),
            "TF-IDF and logistic regression": baseline_scores(tf_idf_baseline(), fold),
        }
        predicted = TrustModel(adaptation.part).predict(post_columns([each.post for each in fold.held_out]))
        scores = as_floats(predicted["text_trust"].fill_null(0.5))
        return make_figure(data, metric, partial(auc, labels_of(fold.held_out)), scores, baselines)

    mean = mean_figure(data, metric, [draw() for _ in range(DRAWS)], digits=4)
    return structs.replace(mean, examples=mean.examples // DRAWS)


def _read_pheme(folder: Path, threads: Corpus) -> list[Example]:
    examples = []
    for row in read_rows(folder / "labels" / "pheme-source-posts.tsv", "tweet_id", "event", "thread_label"):
        text = threads.posts[row["tweet_id"]].content.text
        examples.append(Example(text, row["thread_label"] != "rumour", row["event"]))
    return examples


def _verified_openers(threads: Corpus) -> list[str]:
    """Returns the texts with which verified accounts opened threads. Nearly all are by newsrooms."""
    return sorted(
        post.content.text
        for post in threads.posts.values()
        if post.audience and post.audience.verified and not post.content.reply_to
    )


def _read_mediaeval(folder: Path, vectors: Vectors, total_weight: float) -> list[Example]:
    """Returns the distinct English posts, weighted so that the labels balance and large events count less."""
    with (folder / "labels" / "mediaeval2016" / "posts.txt").open(encoding="utf-8", newline="") as file:
        posts = [
            Example(unescape(row["post_text"]), row["label"] == "real", row["image_id(s)"].partition("_")[0])
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    distinct = list({each.key: each for each in posts}.values())
    distinct = list(compress(distinct, looks_english([each.text for each in distinct], vectors)))
    sizes = Counter((each.event, each.trusted) for each in distinct)
    label_totals = {True: 0.0, False: 0.0}
    for (_, trusted), size in sizes.items():
        label_totals[trusted] += size**0.5
    weighted = []
    for each in distinct:
        weight = total_weight / 2 / label_totals[each.trusted] / sizes[each.event, each.trusted] ** 0.5
        weighted.append(replace(each, weight=weight))
    return weighted


def _vectors_of(pipeline: Path) -> Vectors:
    from spacy.vocab import Vocab

    vocab = Vocab().from_disk(pipeline / "vocab")
    ranks = {vocab.strings[key]: rank for rank, key in enumerate(vocab.vectors.key2row, 1)}
    commonest: dict[str, str] = {}
    for spelling in ranks:
        if spelling.isascii() and spelling.isalpha():
            commonest.setdefault(spelling.lower(), spelling)
    foreign: set[str] = set()
    for code in _OTHER_LANGUAGES:
        foreign.update(import_module(f"spacy.lang.{code}").STOP_WORDS)
    foreign.difference_update(islice(commonest, _SURELY_ENGLISH))
    words = [word for word in commonest if word not in foreign][:VECTOR_WORDS]
    table = np.array([vocab.get_vector(word if word in ranks else commonest[word]) for word in words])
    table -= table[:10_000].mean(axis=0)
    # A name is far commoner with a capital than without. So is "I".
    is_name = [word != "i" and ranks.get(word, inf) > 2 * ranks[commonest[word]] for word in words]
    table[is_name] = 0
    return Vectors.normalised(words, table)


def _packed_vectors(vectors: Vectors) -> bytes:
    """The shipped part holds this quantised copy, so that users train and adapt without a download."""
    steps = vectors.table[:PACKED_WORDS] * vectors.table.shape[1] ** 0.5 / _PACKING_STEP
    packed = PackedVectors(vectors.words[:PACKED_WORDS], steps.round().astype(np.int8).tobytes())
    return pack(packed, compress=True, binary=True)
