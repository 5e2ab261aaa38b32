"""Trains the four shipped scores from public data, into one table."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

from msgspec import structs

from ...core.model_inputs import post_columns
from ..adaptation import adapt
from ..arrays import Floats, as_floats
from ..metrics import auc
from ..part import Card, Figure, Part, ReadArchives, pack
from ..text.distillation import large_english_pipeline
from . import baselines, checkworthy, cues, public, stance
from .adapting import TextLearner
from .examples import Example
from .figures import cross_validated, mean_figure, measured, rival_scores
from .files import VECTORS_FILE, WORDING_FILE
from .misinformation import ALL_SETS, FALSE_OR_TRUE, Misinformation
from .serving import TrustModel
from .space import FeatureSpace
from .validation import Fold, Trainer, labels_of, margins
from .vectors import VECTORS_CREDIT, Vectors
from .wording import Head, Wording

LABELS, DRAWS = 200, 5
MEDIAEVAL_WEIGHT = 0.1
"""Relative to PHEME. MediaEval's labels describe a post's picture, of which the text says little."""

_SUMMARY = "text_trust, unconfirmed, checkworthy and stance: logistic regression on words, pairs and vectors."
_DATA = (
    "text_trust: seven sets of false and true posts; with less weight, fact-checked claims as false, and "
    "newsrooms' and ordinary posts as true. unconfirmed: PHEME's rumours and non-rumours, and a little of "
    "MediaEval 2016. checkworthy: CheckThat! 2022, and a little of US debates and of ordinary posts. "
    "stance: RumourEval 2019, and with less weight replies on COVID-19."
)
_SPLIT = (
    "text_trust: each set is left out in turn, with all copies of its texts. unconfirmed: so is each event. "
    "checkworthy and stance: the tasks' own test parts, which the shipped weights did not see."
)
_LIMITS = [
    "It reads wording, not facts: it cannot tell whether a claim is true. English only.",
    "Most of text_trust's and checkworthy's labels are on epidemics. On other subjects expect less.",
    "text_trust cannot tell a true rumour from a false one. It is calibrated for 30 % misinformation.",
    "text_trust's settings were chosen on the same sets but infodemic-en and the rumours, and unconfirmed's "
    "on the same events, so expect a little less.",
    "The words of corrections, conspiracies and denials were listed by a language model, knowing the sets.",
    "stance does not see the post that is answered. In the whole test part, opening posts count as support.",
]


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    vectors = Vectors.of_pipeline(large_english_pipeline())
    threads = read([folder / "tweets" / "pheme"])
    ordinary = public.english_posts(read([folder / "tweets" / "streamgrab"]))

    pheme = public.pheme(folder, threads)
    learn = Trainer(vectors, seed, public.mediaeval(folder, vectors, MEDIAEVAL_WEIGHT * len(pheme)))
    confirmed = learn(pheme)
    space = FeatureSpace(vectors, confirmed.tokens)
    line = confirmed.calibration
    unconfirmed = Head(-line.slope * space.weights(confirmed.tokens), -line.intercept)
    misinformation = Misinformation(folder, space, public.verified_openers(threads), ordinary)
    trust, without_each_set, trust_figures = misinformation.train(confirmed.tokens)
    claims, claim_figures = checkworthy.train(folder, space, ordinary)
    stances, stance_figures = stance.train(folder, space)
    card = Card(
        score="text_trust",
        summary=_SUMMARY,
        data=_DATA,
        split=_SPLIT,
        seed=seed,
        figures=[],
        limits=_LIMITS,
        credits=[*public.CREDITS, VECTORS_CREDIT],
    )
    packed_vectors = vectors.packed()

    def part_with(trust: Head) -> Part:
        wording = Wording.of(space.vocabulary, cues.PAIRS, [trust, unconfirmed, claims, *stances])
        return Part(
            card, {WORDING_FILE: pack(wording, compress=True, binary=True), VECTORS_FILE: packed_vectors}
        )

    adapted = [
        after_labels(name, part_with(without_each_set[name]), misinformation.tests[name], seed)
        for name in FALSE_OR_TRUE
    ]
    card.figures.extend(
        [
            *trust_figures,
            mean_figure(ALL_SETS, f"mean AUC after {LABELS} labels", adapted),
            *adapted,
            *cross_validated("unconfirmed: PHEME", pheme, learn),
            *claim_figures,
            *stance_figures,
        ]
    )
    return part_with(trust)


def after_labels(name: str, part: Part, examples: Sequence[Example], seed: int) -> Figure:
    """Adapts `part` to some random examples as `rescore` would, and measures it on the others."""
    data, metric, random = f"text_trust: {name}", f"AUC after {LABELS} labels", Random(seed)
    train_as_released = Trainer(Vectors.of_part(part), seed)

    def scores(model: Part, posts: Sequence[Example]) -> Floats:
        scores = TrustModel(model).predict(post_columns([each.post for each in posts]))
        return as_floats(scores["text_trust"].fill_null(0.5))

    def draw() -> Figure:
        taught = random.sample(examples, LABELS)
        wordings = {each.wording for each in taught}
        fold = Fold(taught, [each for each in examples if each.wording not in wordings])
        adaptation = adapt(
            TextLearner, part, [each.post for each in taught], [each.trusted for each in taught]
        )
        rivals = {
            "release 0.1.0's train": margins(train_as_released(taught).tokens, fold.held_out),
            "TF-IDF and logistic regression": rival_scores(baselines.tf_idf(), fold),
        }
        ours = scores(adaptation.part, fold.held_out)
        return measured(data, metric, partial(auc, labels_of(fold.held_out)), ours, rivals)

    mean = mean_figure(data, metric, [draw() for _ in range(DRAWS)])
    return structs.replace(mean, examples=mean.examples // DRAWS)
