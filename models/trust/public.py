"""Loads the public data that the shipped part is trained on."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from html import unescape
from itertools import compress
from pathlib import Path

from ...core.corpus import Corpus
from ...runtime.table_files import read_table
from .examples import Example
from .validation import looks_english
from .vectors import Vectors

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


def rows(path: Path, *columns: str) -> Iterator[dict[str, str]]:
    for row in read_table(path, dict.fromkeys(columns, ()), columns):
        yield row.cells


def labelled(folder: Path, name: str, *columns: str) -> Iterator[dict[str, str]]:
    """Yields a set's rows, with `text` normalised as a stored post's would be."""
    for row in rows(folder / "labels" / f"{name}.csv.zst", "text", *columns):
        yield row | {"text": unescape(row["text"]).replace("_URL_", "https://t.co/x")}


def pheme(folder: Path, threads: Corpus) -> list[Example]:
    return [
        Example(threads.posts[row["tweet_id"]].content.text, row["thread_label"] != "rumour", row["event"])
        for row in rows(folder / "labels" / "pheme-source-posts.tsv", "tweet_id", "event", "thread_label")
    ]


def verified_openers(threads: Corpus) -> list[str]:
    """Returns the texts with which verified accounts opened threads. Nearly all are by newsrooms."""
    return sorted(
        post.content.text
        for post in threads.posts.values()
        if post.audience and post.audience.verified and not post.content.reply_to
    )


def english_posts(stream: Corpus) -> list[str]:
    return sorted(
        post.content.text for post in stream.posts.values() if post.lang == "en" and post.content.text
    )


def fact_checked_claims(folder: Path) -> list[str]:
    return [row["vclaim"] for row in rows(folder / "factchecks" / "verified_claims.docs.tsv.zst", "vclaim")]


def mediaeval(folder: Path, vectors: Vectors, total_weight: float) -> list[Example]:
    """Returns the distinct English posts, weighted so that the labels balance and large events count less."""
    with (folder / "labels" / "mediaeval2016" / "posts.txt").open(encoding="utf-8", newline="") as file:
        posts = [
            Example(unescape(row["post_text"]), row["label"] == "real", row["image_id(s)"].partition("_")[0])
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    wordings = list({each.wording: each for each in posts}.values())
    distinct = list(compress(wordings, looks_english([each.text for each in wordings], vectors)))
    sizes = Counter((each.event, each.trusted) for each in distinct)
    damped = {
        label: sum(size**0.5 for key, size in sizes.items() if key[1] == label) for label in (True, False)
    }
    return [
        replace(each, weight=total_weight / 2 / damped[each.trusted] / sizes[each.event, each.trusted] ** 0.5)
        for each in distinct
    ]
