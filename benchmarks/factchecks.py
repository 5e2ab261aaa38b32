"""Measures the matching of stories to fact checks, on CheckThat! 2020, task 2, beside TF-IDF.

    python -m benchmarks.factchecks [--show]

Each labelled post is replayed with two retweets, which makes it a story. The weights were chosen on the train
part, and the cut so that under 1 % of the streams' stories match. `--show` prints the matches on PHEME.
"""

import argparse
import csv
import json
import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from credstream.models.factchecks.encoder import plain
from credstream.queries.filters import Filter
from credstream.queries.stories.ids import story_ids
from credstream.queries.stories.ranking import all_stories
from credstream.runtime.terminal import printable
from credstream.store.opening import open_store
from credstream.store.reading import read_live

from .inputs import STOCKNET, TWEETS, lines
from .measuring import heading, measure, show

CHECKTHAT = TWEETS.parent / "factchecks"
CLAIMS = CHECKTHAT / "verified_claims.docs.tsv.zst"
STREAMS = {"StockNet": STOCKNET, "streamgrab": TWEETS / "streamgrab"}
_DATE = re.compile(r"(?<=\) )[A-Z][a-z]+ \d\d?, 20\d\d$")


def main(folder, shows_pheme):
    empty, claims = folder / "empty.db", _table(lines([CLAIMS]))
    measure(["import", "factchecks", CLAIMS, "--store", empty])

    def replayed(name, archive):
        """Replays an archive into a store that has only the fact checks, and returns its stories."""
        measure(["copy", empty, folder / name])
        measure(["replay", archive, "--store", folder / name])
        with open_store(str(folder / name)) as store:
            return [row for rows in all_stories(store, Filter()) for row in rows]

    streams = {name: replayed(name, archive) for name, archive in STREAMS.items()}
    cosines = {name: _by_tfidf(claims, [row.text for row in rows])[0] for name, rows in streams.items()}
    cut = max(np.quantile(each, 0.99) for each in cosines.values())  # the best that TF-IDF can do
    heading("Unrelated stream", "Stories", "Matched", "TF-IDF")
    for name, rows in streams.items():
        is_matched = np.array([row.factcheck_claim is not None for row in rows])
        show(name, len(rows), *map(_share, (is_matched, cosines[name] > cut)))

    heading("Part", "Posts", "Method", "Matched right", "Matched wrong")
    for part in "train", "dev":
        posts, right = _labelled(part, claims)
        stories = {row.story_id: row for row in replayed(part, _archive(folder / f"{part}.jsonl", posts))}
        with open_store(str(folder / part)) as store:
            story_of = story_ids(store, list(read_live(store, posts).values()))
        nearest = zip(posts, *_by_tfidf(claims, posts.values()), strict=True)
        for method, found in {
            "each post by its story": {key: stories[story_of[key]].factcheck_claim for key in posts},
            "stories' first posts": {row.first_post_id: row.factcheck_claim for row in stories.values()},
            "TF-IDF": {key: claims[at][1] if cosine > cut else None for key, cosine, at in nearest},
        }.items():
            is_right = np.array([_key(claim or "") in right[key] for key, claim in found.items()])
            is_wrong = np.array([*map(bool, found.values())]) & ~is_right
            show(part, len(found), method, _share(is_right), _share(is_wrong))

    if shows_pheme:
        heading("Story", "Claim")
        for row in replayed("pheme", TWEETS / "pheme"):
            if row.factcheck_claim:
                show(printable(row.text), printable(row.factcheck_claim))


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
    """Writes the posts as an archive, with two retweets each. Nearly every post's text ends with its date."""

    def tweet(number, text):
        day = _DATE.search(text)
        at = datetime.strptime(f"{day[0] if day else 'January 1, 2020'} +0000", "%B %d, %Y %z")
        user = {"id_str": str(number), "screen_name": f"made_up_{number}"}
        return {"id_str": str(number), "created_at": f"{at:%a %b %d %T %z %Y}", "text": text, "user": user}

    with path.open("w") as file:
        for key, text in posts.items():
            original = tweet(key, text)
            retweets = [tweet(int(key) + n, text) | {"retweeted_status": original} for n in (10**5, 10**6)]
            file.writelines(json.dumps(each) + "\n" for each in (original, *retweets))
    return path


def _share(flags):
    return f"{100 * flags.mean():.2f} %"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--show", action="store_true")
    with TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().show)
