"""Measures how well posts that dispute a claim are told from other posts about it.

    python -m benchmarks.corrections

Each post is judged against its claim, as a story's page does with its headline. Of these sets, only
RumourEval guided a rule, that for "fake".
"""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer

from credstream.core.stories.corrections import are_corrections
from credstream.core.stories.disputes import dispute

from .measuring import heading, show
from .stories import _is_unseen, read_labels


def covidlies():
    """Each set gives every claim its posts, as a text and whether it disputes the claim."""
    claims = defaultdict(list)
    for row in read_labels("claims/covidlies.csv.zst"):
        claims[row["claim"]].append((row["text"], row["stance"] == "neg"))
    return claims


def mide22():
    """It has no claims, so each event's most typical false post stands in. Its true posts dispute that."""
    events = defaultdict(list)
    for row in read_labels("veracity/mide22-en.csv.zst"):
        if row["label"] and _is_unseen(row):
            events[row["event"]].append((row["text"], row["label"] == "trusted"))
    return {
        _most_typical([text for text, is_true in posts if not is_true]) or event: posts
        for event, posts in events.items()
    }


def rumoureval():
    """The direct replies of its test part."""
    rows = [row for row in read_labels("stance/rumoureval-2019.csv.zst") if row["split"] == "test"]
    openers = {row["thread_id"]: row["text"] for row in rows if row["depth"] == "0"}
    claims = defaultdict(list)
    for row in rows:
        if row["depth"] == "1":
            claims[openers[row["thread_id"]]].append((row["text"], row["stance"] == "deny"))
    return claims


def _most_typical(texts):
    if not texts:
        return None
    words = TfidfVectorizer(stop_words="english", binary=True, use_idf=False)
    vectors = words.fit_transform([re.sub(r"@\w+|http\S+", "", text) for text in texts])
    return texts[np.argmax(vectors @ np.asarray(vectors.mean(axis=0)).ravel())]


METHODS = {
    "the story's page": dispute,
    "clear words alone": lambda texts, _: are_corrections(texts),
    "every post": lambda texts, _: np.ones(len(texts), np.bool_),
}

if __name__ == "__main__":
    heading("Set", "Posts", "Method", "Precision", "Disputing posts found")
    for name, claims in {"MiDe22": mide22(), "COVIDLies": covidlies(), "RumourEval": rumoureval()}.items():
        texts = {claim: pa.array([text for text, _ in posts]) for claim, posts in claims.items()}
        disputes = np.array([label for posts in claims.values() for _, label in posts])
        for method, judge in METHODS.items():
            found = np.concatenate([judge(some, claim) for claim, some in texts.items()])
            show(name, len(found), method, f"{disputes[found].mean():.2f}", f"{found[disputes].mean():.0%}")
