"""The public topics that the shipped part is trained and tested on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.topics import parse_topic
from ..part import ReadArchives
from .examples import Examples

ACCOUNTS_OF_A_TOPIC = 3000
POSTS_OF_AN_ACCOUNT = 3
"""The lexicon is built from this many posts of each account. The network reads fewer."""

CASHTAGS = ("$FB", "$AMZN", "$GOOG", "$BABA", "$MSFT", "$T")
EVENTS = ("ferguson", "germanwings-crash", "sydneysiege")
UNSEEN_CASHTAG, UNSEEN_EVENT = "$AAPL", "charliehebdo"

TOPICS = "all of StockNet, six of its cashtags, three PHEME events, and four minutes of the 1 % sample"
SPLIT = (
    "The largest cashtag and the largest event are held out whole, and a fifth of StockNet's accounts. "
    "None of their accounts is trained on, in any topic. Settings were chosen by leaving out other topics."
)
CAUTION = (
    "It is weighted to stay ahead of the majority class where nearly all accounts are in class 1. So it says "
    "1 too often where class 2 is common, and fails where class 2 is the largest."
)
CREDITS = [
    "StockNet: Xu and Cohen, ACL 2018, MIT",
    "PHEME: Zubiaga et al. 2016",
    "The 1 % sample: Archive Team's Stream Grab",
    "Lemmas and parts of speech: distilled from spaCy's en_core_web_lg, Explosion, MIT",
]


@dataclass(frozen=True)
class PublicData:
    training: list[Examples]
    tests: dict[str, Examples]

    def texts(self) -> list[str]:
        return sorted(
            {post.content.text for each in self.training for view in each.views for post in view.recent}
        )


def load(tweets: Path, read: ReadArchives, random: np.random.Generator) -> PublicData:
    """Each topic is ingested into a store of its own, as a user who follows it would."""

    def topic(path: str, cashtag: str | None = None) -> Examples:
        corpus = read([tweets / path], [parse_topic(f"stock={cashtag}")] if cashtag else [])
        (examples,) = Examples.by_topic(corpus, POSTS_OF_AN_ACCOUNT).values()
        return examples

    def event(name: str) -> Examples:
        return topic(f"pheme/{name}.jsonl.zst")

    stocks = "stocknet.jsonl.zst"
    stocknet = topic(stocks)
    tests = {
        f"unseen topic: StockNet's {UNSEEN_CASHTAG}": topic(stocks, UNSEEN_CASHTAG),
        f"unseen topic: PHEME's {UNSEEN_EVENT}": event(UNSEEN_EVENT),
        "all of StockNet, held-out accounts": stocknet.sample(len(stocknet) // 5, random),
    }
    held_out = {id_ for examples in tests.values() for id_ in examples.ids()}
    seen = [stocknet, *(topic(stocks, each) for each in CASHTAGS), *map(event, EVENTS), topic("streamgrab")]
    return PublicData([each.split(held_out)[0].sample(ACCOUNTS_OF_A_TOPIC, random) for each in seen], tests)
