"""Trains the four shipped scores from public data, into one table."""

from pathlib import Path

from ..part import Card, Part, ReadArchives, pack
from ..text.pipeline import large_english_pipeline
from . import checkworthy, cues, public, stance
from .figures import cross_validated
from .files import VECTORS_FILE, WORDING_FILE
from .misinformation import Misinformation
from .space import Space
from .validation import Learner
from .vectors import VECTORS_CREDIT, Vectors
from .wording import Head, Wording

MEDIAEVAL_WEIGHT = 0.1
"""Of PHEME's. Its labels describe the picture, of which the text says little."""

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
    "text_trust's settings were chosen on the same sets but infodemic-en and the rumours, and unconfirmed's "
    "on the same events, so expect a little less.",
    "stance does not see the post that is answered. In the whole test part, opening posts count as support.",
]


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    vectors = Vectors.of_pipeline(large_english_pipeline())
    threads = read([folder / "tweets" / "pheme"])
    ordinary = public.english_posts(read([folder / "tweets" / "streamgrab"]))

    pheme = public.pheme(folder, threads)
    learn = Learner(vectors, seed, public.mediaeval(folder, vectors, MEDIAEVAL_WEIGHT * len(pheme)))
    confirmed = learn(pheme)
    space = Space(vectors, [*confirmed.tokens, *cues.WORDS])
    line = confirmed.calibration
    unconfirmed = Head(-line.slope * space.weights(confirmed.tokens), -line.intercept)
    misinformation = Misinformation(folder, space, public.verified_openers(threads), ordinary)
    trust, trust_figures = misinformation.train(confirmed.tokens)
    claims, claim_figures = checkworthy.train(folder, space, ordinary)
    stances, stance_figures = stance.train(folder, space)
    unconfirmed_figures = cross_validated("unconfirmed: PHEME", pheme, learn)
    card = Card(
        score="text_trust",
        summary=_SUMMARY,
        data=_DATA,
        split=_SPLIT,
        seed=seed,
        figures=trust_figures + unconfirmed_figures + claim_figures + stance_figures,
        limits=_LIMITS,
        credits=[*public.CREDITS, VECTORS_CREDIT],
    )
    wording = Wording.of(space.vocabulary, [trust, unconfirmed, claims, *stances])
    return Part(
        card, {WORDING_FILE: pack(wording, compress=True, binary=True), VECTORS_FILE: vectors.packed()}
    )
