"""Measures the matching of stories to fact checks, on CheckThat! 2020, task 2, beside TF-IDF.

    python -m benchmarks.factchecks [--show]

Each labelled post is replayed with two retweets, which makes it a story. Tuning saw the train part, and the
streams' stories whose first post's id has an even CRC. `--show` prints the matches on PHEME.
"""

import argparse
import csv
import json
import re
import zlib
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from credstream.models.factchecks.encoder import plain
from credstream.queries.factchecks import factcheck_matches
from credstream.queries.filters import Filter
from credstream.queries.stories.ids import story_ids
from credstream.queries.stories.ranking import all_stories
from credstream.runtime.terminal import printable
from credstream.store.opening import open_store
from credstream.store.stories import read_live

from .inputs import STOCKNET, TWEETS, lines
from .measuring import heading, measure, show

CHECKTHAT = TWEETS.parent / "factchecks"
CLAIMS = CHECKTHAT / "verified_claims.docs.tsv.zst"
STREAMS = {"StockNet": STOCKNET, "streamgrab": TWEETS / "streamgrab"}


def main(folder, shows_pheme):
    empty = folder / "empty.db"
    measure(["import", "factchecks", CLAIMS, "--store", empty])

    def replayed(name, archive):
        """Into a store that has only the fact checks. Returns it with its stories and their matches."""
        location = folder / f"{name}.db"
        measure(["copy", empty, location])
        measure(["replay", archive, "--store", location])
        with open_store(str(location)) as store:
            stories = [row for rows in all_stories(store, Filter()) for row in rows]
            return location, stories, factcheck_matches(store, [row.story_id for row in stories])

    claims = _table(lines([CLAIMS]))
    tfidf = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    vectors = tfidf.fit_transform(f"{title} {claim}" for _, claim, title in claims)

    def nearest(texts):
        cosines = tfidf.transform(plain(text or "") for text in texts) @ vectors.T
        return cosines.max(axis=1).toarray().ravel(), np.asarray(cosines.argmax(axis=1)).ravel()

    streams = {name: replayed(name, archive)[1:] for name, archive in STREAMS.items()}
    cosines = {name: nearest(row.text for row in stories)[0] for name, (stories, _) in streams.items()}
    cut = max(np.quantile(each, 0.99) for each in cosines.values())  # the best that TF-IDF can do
    heading("Unrelated stream", "Stories", "Matched", "Of the half that tuning did not see", "TF-IDF")
    for name, (stories, matches) in streams.items():
        is_matched = np.array([row.story_id in matches for row in stories])
        is_unseen = np.array([zlib.crc32(row.first_post_id.encode()) % 2 for row in stories], bool)
        show(name, len(stories), *map(_share, (is_matched, is_matched[is_unseen], cosines[name] > cut)))

    heading("Part", "Posts", "Matched right", "Matched wrong", "TF-IDF right", "TF-IDF wrong")
    for part in "train", "dev":
        posts, right = _labelled(part, claims)
        location, _, matches = replayed(part, _archive(folder / f"{part}.jsonl", posts))
        with open_store(str(location)) as store:
            story_of = story_ids(store, list(read_live(store, posts).values()))
        ours = [(match := matches.get(story_of[key])) and match.claim for key in posts]
        theirs = [
            claims[at][1] if cosine > cut else None
            for cosine, at in zip(*nearest(posts.values()), strict=True)
        ]
        shares = []
        for found in ours, theirs:
            is_right = np.array(
                [_key(claim or "") in right[key] for key, claim in zip(posts, found, strict=True)]
            )
            shares += is_right, np.array(list(map(bool, found))) & ~is_right
        show(part, len(posts), *map(_share, shares))

    if shows_pheme:
        _, stories, matches = replayed("pheme", TWEETS / "pheme")
        heading("Similarity", "Story", "Claim")
        for row in stories:
            if match := matches.get(row.story_id):
                show(f"{match.similarity:.2f}", printable(row.text), printable(match.claim))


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
    def tweet(number, text):
        user = {"id_str": str(number), "screen_name": f"made_up_{number}"}
        return {
            "id_str": str(number),
            "created_at": "Mon Jan 06 12:00:00 +0000 2020",
            "text": text,
            "user": user,
        }

    with path.open("w") as file:
        for key, text in posts.items():
            original = tweet(key, text)
            retweets = [
                tweet(int(key) + n, f"RT {text}") | {"retweeted_status": original} for n in (10**5, 10**6)
            ]
            file.writelines(json.dumps(each) + "\n" for each in (original, *retweets))
    return path


def _share(flags):
    return f"{100 * flags.mean():.2f} %"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--show", action="store_true")
    with TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().show)
