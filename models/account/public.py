"""The public topics that the shipped part is trained and tested on."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.topics import parse_topic
from ..part import ReadArchives
from .examples import Examples
from .features import PAPER_TOKENS

ACCOUNTS_OF_A_TOPIC = 4000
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


@dataclass(frozen=True)
class PublicData:
    training: list[Examples]
    tests: dict[str, Examples]

    def texts(self) -> list[str]:
        views = [view for each in self.training for view in each.views]
        return sorted({post.content.text for view in views for post in view.recent[-POSTS_FOR_THE_LEXICON:]})


def load(tweets: Path, read: ReadArchives, random: np.random.Generator) -> PublicData:
    """Each topic is ingested into a store of its own, as a user who follows it would."""

    def halves(path: str, cashtag: str | None = None) -> tuple[Examples, Examples]:
        corpus = read([tweets / path], [parse_topic(f"stock={cashtag}")] if cashtag else [])
        (examples,) = Examples.by_topic(corpus, PAPER_TOKENS).values()
        # A hash puts an account in the same half on every topic.
        return examples.split({id_ for id_ in examples.ids() if zlib.crc32(id_.encode()) % 2})

    training = [halves(STOCKNET, each)[0] for each in CASHTAGS] + [halves(each)[0] for each in ARCHIVES]
    tests = {name: halves(path)[1] for name, path in UNSEEN_ARCHIVES.items()}
    tests |= {f"StockNet's {each}": halves(STOCKNET, each)[1] for each in UNSEEN_CASHTAGS}
    return PublicData([each.sample(ACCOUNTS_OF_A_TOPIC, random) for each in training], tests)
