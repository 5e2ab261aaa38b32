"""Measures the matching of stories to fact checks.

    python -m benchmarks.factchecks

First, each post of CheckThat! 2020, task 2, is mixed with two retweets into the debate's stream, and matched
among all its claims, beside TF-IDF. Then each PHEME event is matched to its own claims. The constants
were chosen on CheckThat's train part and on those events.
"""

import csv
import json
import random
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from credstream.models.factchecks.encoder import plain
from credstream.queries.database import open_database
from credstream.queries.filters import Filter
from credstream.queries.stories.ranking import all_stories
from credstream.store.opening import open_store

from .inputs import TWEETS, lines
from .measuring import heading, measure, show
from .stories import STREAMS, read_labels

CHECKTHAT = TWEETS.parent / "factchecks"
CLAIMS = CHECKTHAT / "verified_claims.docs.tsv.zst"
_DEBATE_AT, _DEBATE_SECONDS = datetime(2015, 8, 7, 2, tzinfo=UTC), 15 * 3600


def in_a_busy_stream(folder):
    claims, base = _table(lines([CLAIMS])), folder / "debate.db"
    measure(["replay", *STREAMS["debate"], "--store", base])
    measure(["import", "factchecks", CLAIMS, "--store", base])
    heading("Part", "Posts", "Method", "Matched right", "Matched wrong", "The stream's own stories matched")
    for part in "train", "dev":
        posts, right = _labelled(part, claims)
        measure(["copy", base, folder / part])
        measure(["replay", _archive(folder / f"{part}.jsonl", posts), "--store", folder / part])
        stories, story_of = _stories(folder / part)
        planted = {story_of[key] for key in posts}
        others = [row for row in stories.values() if row.story_id not in planted]
        cosines = _by_tfidf(claims, [row.text for row in others])[0]
        cut = np.quantile(cosines, 0.99)
        nearest = zip(posts, *_by_tfidf(claims, posts.values()), strict=True)
        methods = {
            "stories": (
                {key: stories[story_of[key]].factcheck_claim for key in posts},
                np.array([row.factcheck_claim is not None for row in others]),
            ),
            "TF-IDF": (
                {key: claims[at][1] if cosine > cut else None for key, cosine, at in nearest},
                cosines > cut,
            ),
        }
        for method, (found, strays) in methods.items():
            is_right = np.array([_key(claim or "") in right[key] for key, claim in found.items()])
            is_wrong = np.array([*map(bool, found.values())]) & ~is_right
            show(part, len(found), method, *map(_share, (is_right, is_wrong, strays)))


def on_the_streams_event(folder):
    """A matched story is right if one of its posts is labelled with the claim. Others may be right too."""
    rows = read_labels("claims/pheme.csv.zst")
    heading("Event", "Claims", "Found", "Stories matched", "Right", "Labelled otherwise", "Unlabelled")
    for event in "charliehebdo", "ferguson", "germanwings-crash":
        labels = {row["post_id"]: row["claim"] for row in rows if row["subject"] == event and row["claim"]}
        with (folder / "claims.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["claim"], *([claim] for claim in sorted({*labels.values()}))])
        measure(["replay", TWEETS / "pheme" / f"{event}.jsonl.zst", "--store", folder / event])
        measure(["import", "factchecks", folder / "claims.csv", "--store", folder / event])
        stories, story_of = _stories(folder / event)
        made = defaultdict(set)
        for key, claim in labels.items():
            made[story_of.get(key)].add(_key(claim))
        matched = {key: _key(row.factcheck_claim) for key, row in stories.items() if row.factcheck_claim}
        right = [claim for key, claim in matched.items() if claim in made[key]]
        unlabelled = sum(not made[key] for key in matched)
        counts = len(matched), len(right), len(matched) - len(right) - unlabelled, unlabelled
        show(event, len({*labels.values()}), len(set(right)), *counts)


def _stories(location):
    """The listed stories by id, and each post's story."""
    with open_store(str(location)) as store, open_database(store) as db:
        stories = {row.story_id: row for rows in all_stories(db, Filter()) for row in rows}
        members = db.rows("SELECT id, story_id FROM story_members JOIN posts USING (key)")
    return stories, {row["id"]: row["story_id"] for row in members}


def _by_tfidf(claims, texts):
    """For each text, the highest cosine and that claim's place."""
    checked = [f"{title} {claim}" for _, claim, title in claims]
    tfidf = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    vectors = tfidf.fit_transform(checked + [plain(text or "") for text in texts])
    cosines = vectors[len(checked) :] @ vectors[: len(checked)].T
    return cosines.max(axis=1).toarray().ravel(), np.asarray(cosines.argmax(axis=1)).ravel()


def _table(rows):
    return list(csv.reader(rows, delimiter="\t"))[1:]


def _key(claim):
    """The list has some 180 claims twice, with other quotation marks. Either counts."""
    return re.sub(r"\W", "", claim)


def _labelled(part, claims):
    """The posts by id, and the claims that each repeats."""
    right = defaultdict(set)
    for line in (CHECKTHAT / part / "tweet-vclaim-pairs.qrels").read_text().splitlines():
        post, _, claim, _ = line.split()
        right[post].add(_key(claims[int(claim)][1]))
    with (CHECKTHAT / part / "tweets.queries.tsv").open(encoding="utf-8", newline="") as file:
        return {key: text for key, text in _table(file) if key in right}, right


def _archive(path, posts):
    """Writes the posts as an archive, with two retweets each, at random times during the debate's stream."""
    rng = random.Random(0)

    def tweet(number, text, at):
        user = {"id_str": str(number), "screen_name": f"made_up_{number}"}
        return {"id_str": str(number), "created_at": f"{at:%a %b %d %T %z %Y}", "text": text, "user": user}

    with path.open("w") as file:
        for key, text in posts.items():
            at = _DEBATE_AT + timedelta(seconds=rng.randrange(_DEBATE_SECONDS))
            original = tweet(key, text, at)
            retweets = [
                tweet(int(key) + n, text, at) | {"retweeted_status": original} for n in (10**5, 10**6)
            ]
            file.writelines(json.dumps(each) + "\n" for each in (original, *retweets))
    return path


def _share(flags):
    return f"{100 * flags.mean():.2f} %"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        in_a_busy_stream(Path(scratch))
        on_the_streams_event(Path(scratch))
