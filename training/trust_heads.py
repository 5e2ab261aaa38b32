"""Fits the shipped heads of `text_trust`, `checkworthy` and `stance` to public data.

The labelled sets are too narrow to teach what some phrases signal, so the phrases listed here get a prior
weight.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from html import unescape
from itertools import compress, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold

from ..models.adaptation import fit_text_regression
from ..models.arrays import Floats, Indexes, Platt, auc
from ..models.part import Figure
from ..models.text_features import PAIR_BITS, PAIR_COLUMNS, Featurizer, hash_keys
from ..models.trust import STANCES, Vectors, likeliest_stance
from ..runtime.table_files import read_table
from .label_files import Example
from .metrics import fit_platt, mean_figure
from .trust_validation import (
    Fold,
    baseline_scores,
    labels_of,
    length_baseline,
    make_figure,
    tf_idf_baseline,
    token_margins,
)


def _phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in listed.split(",")]


CORRECTING = _phrases("""
    baseless, clarification, correction, debunk, debunked, debunking, debunks, disinformation, disproved,
    disproven, doctored, erroneously, fabricated, fact check, fact checked, fact checkers, fact checking,
    fact checks, factcheck, false, falsely, inaccurate, incorrect, incorrectly, miscaptioned,
    misinformation, misleading, myth, myths, no evidence, not true, politifact, retracted, retraction,
    snopes, unfounded, unproven, unsubstantiated, untrue, wrongly
""")
CONSPIRING = _phrases("""
    agenda, bioweapon, brainwashed, cabal, coincidence, conveniently, cover up, coverup, deep state,
    depopulation, elites, false flag, fearmongering, globalist, globalists, is hiding, are hiding, hoax,
    mainstream, msm, narrative, nwo, plandemic, poison, propaganda, psyop, puppet, rigged, scam, scamdemic,
    secretly, sheep, sheeple, staged, treason, tyranny
""")
DENYING = _phrases("""
    bogus, bs, bullshit, debunked, fabricated, fake, faked, false, hoax, inaccurate, incorrect, liar, liars,
    lie, lied, lies, lying, misinformation, misleading, never happened, no evidence, nonsense, nope,
    not real, not true, photoshop, photoshopped, rubbish, satire, snopes, untrue, wrong
""")

_CUES = CORRECTING + CONSPIRING + DENYING
CUE_WORDS = [word for phrase in _CUES for word in phrase.split()]
CUE_PAIRS = sorted({phrase for phrase in _CUES if " " in phrase})

MIN_POSTS = 4


class Head(NamedTuple):
    """One linear model. It has a weight for each token, followed by one for each hashed pair."""

    weights: Floats
    intercept: float


class FeatureSpace:
    """Has a column for each token of the vocabulary, followed by the columns of the hashed pairs."""

    def __init__(self, vectors: Vectors, other_tokens: Iterable[str]) -> None:
        self.vocabulary = list(dict.fromkeys([*vectors.words, *other_tokens, *CUE_WORDS]))
        self._featurize, self._table = Featurizer(self.vocabulary, CUE_PAIRS), vectors.table
        self._names = np.flatnonzero(~vectors.table.any(axis=1))

    def features(self, texts: Sequence[str], *, damp_short: bool = True) -> sparse.csr_array:
        text_features = self._featurize(texts)
        features = sparse.hstack([text_features.tokens, text_features.pairs], format="csr")
        return features.multiply(text_features.damping[:, None]).tocsr() if damp_short else features

    def weights(self, by_phrase: Mapping[str, float]) -> Floats:
        """Builds a weight vector. Each key is a token, or two tokens separated by a space."""
        weights = np.zeros(len(self.vocabulary) + PAIR_COLUMNS)
        for phrase, weight in by_phrase.items():
            if " " in phrase:
                pair = hash_keys(np.array([self._featurize.key_of(phrase)]), PAIR_BITS)
                weights[len(self.vocabulary) + pair] = weight
            else:
                weights[self._featurize.columns[phrase]] = weight
        return weights

    def fit(
        self,
        features: sparse.csr_array,
        labels: ArrayLike,
        sample_weight: ArrayLike,
        *,
        penalty: float,
        pair_scale: float,
        prior: Floats | None = None,
        with_intercept: bool = True,
    ) -> Head:
        """Fits one score. Names and rare features keep their prior: they would not carry to other events."""
        posts = np.bincount(features.indices, minlength=features.shape[1])
        scales = np.where(posts >= MIN_POSTS, 1.0, 0.0)
        scales[self._names] = 0
        scales[len(self.vocabulary) :] *= pair_scale
        # As in TF-IDF, a feature counts for less the more posts have it.
        idf = 1 + np.log(features.shape[0] / np.maximum(posts, MIN_POSTS))
        idf /= idf[features.indices].mean()
        fit = fit_text_regression(
            features.multiply(idf).tocsr(),
            labels,
            sample_weight=sample_weight,
            vectors=self._table,
            scales=scales,
            penalty=penalty,
            prior=None if prior is None else prior / idf,
            with_intercept=with_intercept,
        )
        return Head(fit.feature_weights(self._table) * idf, fit.intercept)


def read_rows(path: Path, *columns: str) -> Iterator[dict[str, str]]:
    for row in read_table(path, dict.fromkeys(columns, ()), columns):
        yield row.cells


def read_labelled_set(folder: Path, name: str, *columns: str) -> Iterator[dict[str, str]]:
    """Yields a set's rows, with `text` normalised as a stored post's would be."""
    for row in read_rows(folder / "labels" / f"{name}.csv.zst", "text", *columns):
        yield row | {"text": unescape(row["text"]).replace("_URL_", "https://t.co/x")}


# An example's `event` is the name of its set.
FALSE_OR_TRUE = ("constraint-2021", "covid-rumor-2020", "infodemic-en", "mide22-en", "monkeypox-2022")
RUMOURS = ("pheme-veracity", "twitter15", "twitter16")
"""Sets of rumours, of which those that proved true or false are used."""
ALL_SETS = "text_trust: the false-or-true sets"
SET_WEIGHTS = {
    "constraint-2021": 0.5,  # Its style gives the label away.
    "covid-rumor-2020": 1.0,
    "infodemic-en": 0.0,  # Its licence allows only measuring.
    "mide22-en": 1.0,
    "monkeypox-2022": 1.0,
    "pheme-veracity": 0.2,
    "twitter15": 0.1,
    "twitter16": 0.1,
    # These have no labels, but other subjects than epidemics.
    "fact-checked claims": 0.3,
    "newsrooms": 0.2,
    "ordinary posts": 0.2,
}
"""The total weight of each label in each set, in thousands of examples."""
BASE_RATE = 0.7
"""The share of trusted posts that the score is calibrated for. It is about the share in these sets."""
PRIOR = dict.fromkeys(CORRECTING, 6.0) | dict.fromkeys(CONSPIRING, -4.0) | {"false flag": -10.0}


class TextTrustTrainer:
    """Trains `text_trust`, and measures it on each set with that set left out."""

    def __init__(
        self, folder: Path, space: FeatureSpace, newsrooms: Sequence[str], ordinary: Sequence[str]
    ) -> None:
        self._space = space
        self.tests = {name: _read_veracity_set(folder, name) for name in FALSE_OR_TRUE + RUMOURS}
        mide = read_labelled_set(folder, "veracity/mide22-en", "label")
        claims = read_rows(folder / "factchecks" / "verified_claims.docs.tsv.zst", "vclaim")
        examples = []
        for name, labelled in self.tests.items():
            if SET_WEIGHTS[name]:
                examples += labelled
        examples += [Example(row["text"], True, "mide22-en") for row in mide if not row["label"]]
        examples += [Example(row["vclaim"], False, "fact-checked claims") for row in claims]
        examples += [Example(text, True, "newsrooms") for text in newsrooms]
        examples += [Example(text, True, "ordinary posts") for text in ordinary]
        # Some sets give a fact check the label of the claim that it refutes.
        corrects = space.features(_texts(examples)) @ space.weights(dict.fromkeys(CORRECTING, 1)) > 0
        self._examples = list(compress(examples, labels_of(examples) | ~corrects))

    def train(self, first_release: dict[str, float]) -> tuple[Head, dict[str, Head], list[Figure]]:
        """Returns the head, a head trained without each set, and the figures.

        `first_release` has the token weights of release 0.1.0's `text_trust`, as a baseline.
        """
        folds = {name: self._without(name) for name in self.tests}
        weights = {name: self._fit(fold.training) for name, fold in folds.items()}
        out_of_fold = {name: self._space.features(_texts(self.tests[name])) @ weights[name] for name in folds}
        figures = {}
        for name, fold in folds.items():
            baselines = {
                "release 0.1.0": token_margins(first_release, fold.held_out),
                "TF-IDF and logistic regression": baseline_scores(tf_idf_baseline(), fold),
                "text length": baseline_scores(length_baseline(), fold),
            }
            measure = partial(auc, labels_of(fold.held_out))
            figures[name] = make_figure(f"text_trust: {name}", "AUC", measure, out_of_fold[name], baselines)
        calibration = self._calibration(out_of_fold)
        mean = mean_figure(
            ALL_SETS, "mean AUC, each left out", [figures[name] for name in FALSE_OR_TRUE], digits=4
        )
        return (
            Head(self._fit(self._examples) * calibration.slope, calibration.intercept),
            {name: Head(each * calibration.slope, calibration.intercept) for name, each in weights.items()},
            [mean, *figures.values()],
        )

    def _without(self, name: str) -> Fold:
        """Holds out a set, with all copies of its texts. Twitter15 and 16 share stories, so go together."""
        held_out = self.tests[name]
        keys = {each.key for each in held_out}
        family = name.rstrip("56")
        kept = (each for each in self._examples if not each.event.startswith(family))
        return Fold([each for each in kept if each.key not in keys], held_out)

    def _fit(self, examples: Sequence[Example]) -> Floats:
        sizes = Counter((each.event, each.trusted) for each in examples)
        return self._space.fit(
            self._space.features(_texts(examples)),
            labels_of(examples),
            [1000 * SET_WEIGHTS[each.event] / sizes[each.event, each.trusted] for each in examples],
            penalty=5,
            pair_scale=0.7,
            prior=self._space.weights(PRIOR),
            with_intercept=False,  # A text without evidence then has a margin of 0, whatever its length.
        ).weights

    def _calibration(self, out_of_fold: dict[str, Floats]) -> Platt:
        """Calibrates on left-out sets, so that the score is not overconfident on a new subject."""
        names = [name for name in FALSE_OR_TRUE if SET_WEIGHTS[name]]
        labels = [labels_of(self.tests[name]) for name in names]
        sample_weight = [
            np.where(each, BASE_RATE / each.sum(), (1 - BASE_RATE) / (~each).sum()) for each in labels
        ]
        margins = np.concatenate([out_of_fold[name] for name in names])
        return fit_platt(np.concatenate(labels), margins, 1000 * np.concatenate(sample_weight))


def _read_veracity_set(folder: Path, name: str) -> list[Example]:
    if name in RUMOURS:
        column, meanings = "veracity", {"true": True, "false": False}
    else:
        column, meanings = "label", {"trusted": True, "untrusted": False}
    examples = []
    for row in read_labelled_set(folder, f"veracity/{name}", column):
        if row[column] in meanings:
            examples.append(Example(row["text"], meanings[row[column]], name, "en"))
    return [each for each in examples if each.key]


def _texts(examples: Sequence[Example]) -> list[str]:
    return [each.text for each in examples]


# Example weights, relative to a labelled post. Debates and ordinary posts cover subjects besides COVID-19.
NO_CLAIM, DEBATE, ORDINARY = 0.2, 0.01, 0.05


def train_checkworthy(
    folder: Path, space: FeatureSpace, ordinary: Sequence[str]
) -> tuple[Head, list[Figure]]:
    """An example's `trusted` stands for check-worthy here."""
    posts: list[Example] = []
    test: list[Example] = []
    for row in read_labelled_set(folder, "checkworthy/checkthat-2022-en", "checkworthy", "checkworthy_split"):
        example = Example(
            row["text"], row["checkworthy"] == "1", weight=1 if row["checkworthy"] else NO_CLAIM
        )
        if row["checkworthy_split"] == "dev_test":
            test.append(example)
        else:
            posts.append(example)
    test_keys = {each.key for each in test}
    posts = [each for each in posts if each.key not in test_keys]
    others = [Example(text, False, weight=ORDINARY) for text in ordinary]
    debates = [
        Example(row["text"], row["checkworthy"] == "1", weight=DEBATE)
        for row in read_labelled_set(folder, "checkworthy/checkthat-2024-debates-en", "checkworthy")
    ]

    def fit(examples: Sequence[Example]) -> Head:
        features = space.features([each.text for each in examples])
        sample_weight = [each.weight for each in examples]
        return space.fit(features, labels_of(examples), sample_weight, penalty=1, pair_scale=1.6)

    def figure(name: str, head: Head, fold: Fold) -> Figure:
        scores: Floats = space.features([each.text for each in fold.held_out]) @ head.weights
        baselines = {
            "TF-IDF and logistic regression": baseline_scores(tf_idf_baseline(), fold),
            "text length": baseline_scores(length_baseline(), fold),
        }
        return make_figure(
            f"checkworthy: {name}", "AUC", partial(auc, labels_of(fold.held_out)), scores, baselines
        )

    head = fit(posts + others + debates)
    claims = [each for each in posts if each.weight == 1]
    return head, [
        figure("CheckThat! 2022, dev_test", head, Fold(claims, test)),
        figure("CheckThat! 2022, left out", fit(others + debates), Fold(debates, claims + test)),
        figure("US debates, left out", fit(posts + others), Fold(claims, debates)),
    ]


SUPPORT, DENY, QUERY, COMMENT = range(len(STANCES))
COVID_WEIGHTS = {SUPPORT: 0.03, DENY: 0.3, QUERY: 0.3}
"""A COVID-19 reply's weight, relative to one of RumourEval. Its labels are noisy, support above all."""
RARE_WEIGHT = 3
FOLDS = 3
_OFFSETS = np.arange(-0.6, 1.5, 0.2)


class Reply(NamedTuple):
    text: str
    stance: int
    platform: str
    event: str
    opens_thread: bool
    is_test: bool


def train_stance(folder: Path, space: FeatureSpace) -> tuple[list[Head], list[Figure]]:
    """Fits each of the three rare stances against all other replies."""
    rumoureval = _replies(folder, "rumoureval-2019")
    covid = _replies(folder, "covid-rumor-2020")
    training = [each for each in rumoureval if not each.is_test and not each.opens_thread]
    out_of_fold = np.empty((len(training), len(COVID_WEIGHTS)))
    for kept, held_out in GroupKFold(FOLDS).split(training, groups=[each.event for each in training]):
        fold = _fit_stances(space, [training[at] for at in kept], covid)
        out_of_fold[held_out] = _stance_margins(space, fold, [training[at] for at in held_out])
    # Without these offsets, nearly every reply would be called a comment.
    stances = _stances(training)
    offsets = max(
        product(_OFFSETS, repeat=3), key=lambda each: _macro_f1(stances, likeliest_stance(out_of_fold + each))
    )
    heads = [
        Head(head.weights, head.intercept + float(offset))
        for head, offset in zip(_fit_stances(space, training, covid), offsets, strict=True)
    ]

    baseline = tf_idf_baseline().set_params(logisticregression__class_weight="balanced")
    baseline.fit([each.text for each in training], stances)

    def figure(name: str, replies: Sequence[Reply]) -> Figure:
        def measure(predicted: Indexes) -> float:
            """An opening post has no stance. The task's labels call most of them support."""
            return _macro_f1(
                _stances(replies), np.where([each.opens_thread for each in replies], SUPPORT, predicted)
            )

        baselines = {
            "TF-IDF and logistic regression": baseline.predict([each.text for each in replies]),
            "majority class": np.full(len(replies), COMMENT),
        }
        return make_figure(
            f"stance: {name}",
            "macro-F1",
            measure,
            likeliest_stance(_stance_margins(space, heads, replies)),
            baselines,
        )

    test = [each for each in rumoureval if each.is_test]
    on_twitter = [each for each in test if each.platform == "twitter" and not each.opens_thread]
    return heads, [figure("RumourEval 2019's test", test), figure("its Twitter replies", on_twitter)]


def _replies(folder: Path, name: str) -> list[Reply]:
    columns = "stance", "platform", "event", "thread_id", "depth", "split"
    replies = []
    for row in read_labelled_set(folder, f"stance/{name}", *columns):
        if row["stance"]:
            stance = STANCES.index(row["stance"])
            event = row["thread_id"] if row["platform"] == "reddit" else row["event"]
            opens_thread, is_test = row["depth"] == "0", row["split"] == "test"
            replies.append(Reply(row["text"], stance, row["platform"], event, opens_thread, is_test))
    return replies


def _fit_stances(space: FeatureSpace, rumoureval: list[Reply], covid: list[Reply]) -> list[Head]:
    features = space.features([each.text for each in rumoureval + covid], damp_short=False)
    stances = _stances(rumoureval + covid)
    heads = []
    for stance, covid_weight in COVID_WEIGHTS.items():
        labels = stances == stance
        set_weights = np.repeat([1, covid_weight], [len(rumoureval), len(covid)])
        weights = set_weights * np.where(labels, RARE_WEIGHT, 1)
        prior = space.weights(dict.fromkeys(DENYING, 3.0) if stance == DENY else {})
        heads.append(space.fit(features, labels, weights, penalty=2, pair_scale=1, prior=prior))
    return heads


def _stance_margins(space: FeatureSpace, heads: Sequence[Head], replies: Sequence[Reply]) -> Floats:
    features = space.features([each.text for each in replies], damp_short=False)
    return np.column_stack([features @ head.weights + head.intercept for head in heads])


def _stances(replies: Sequence[Reply]) -> Indexes:
    return np.array([each.stance for each in replies])


def _macro_f1(stances: Indexes, predicted: Indexes) -> float:
    return float(f1_score(stances, predicted, average="macro"))
