"""The data of the Al Qundus study: answers, their trust classes and text statistics, and their splits.

Answers come from Stack Exchange dumps, or are annotations from a Genius CSV.
"""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape, unescape
from math import sqrt
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.random import Generator
from scipy.stats import rankdata

from ...core.errors import CredstreamError
from ...models.arrays import Indexes, Mask
from ...runtime.table_files import Row, read_table
from ..label_files import whole_number

_ANSWER, _BODY_EDIT = "2", "5"
_TAG = re.compile(r"<[^<>]*>")
_GENIUS_COLUMNS = {
    "tate_text": ["text"],
    "votes_total": ["votes"],
    "n_tate_contributors": ["contributors"],
    "primary_contributor_iq": ["author_iq"],
    "primary_contributor_id": ["author_id"],
    "song_id": [],
}

TRUST_CLASSES = ("very trusted", "trusted", "untrusted", "very untrusted")
STABILITY, CREDIBILITY, QUALITY = 0.24, 0.35, 0.41

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[.!?][\"”)])\s|\n\n")
_VOWELS = re.compile("[aeiouy]+")
_SILENT_ENDING = re.compile(r"(?:[^aeiouyl]e|[aeiouyl]le|[^aeiouytd]ed|[^aeiouylcgsxzh]es)$")

INDEXES = ("Kincaid", "Fog", "SMOG", "Flesch", "Coleman-Liau", "ARI")


@dataclass(frozen=True)
class Answer:
    site: str
    question: str
    author: str
    html: str
    edits: int | None
    votes: int | None
    reputation: int | None
    accepted: bool | None = None

    @cached_property
    def text(self) -> str:
        return unescape(_TAG.sub("", self.html))


def read_answers(path: Path) -> list[Answer]:
    """`path` is a site's dump, a folder of such dumps, or a Genius CSV."""
    if path.is_file():
        if {".7z", ".xml"} & {suffix.lower() for suffix in path.suffixes}:
            raise CredstreamError(f"{path}: give the folder that holds the dump's extracted XML files.")
        rows = read_table(path, _GENIUS_COLUMNS, _GENIUS_COLUMNS)
        return [_annotation(row) for row in rows if row.cells["song_id"]]
    sites = [
        folder for folder in (path, *sorted(path.iterdir())) if folder.is_dir() and _find(folder, "Posts")
    ]
    if not sites:
        raise CredstreamError(f"Neither {path} nor a folder in it has a Stack Exchange dump's Posts.xml.")
    return [answer for site in sites for answer in _site_answers(site)]


def _site_answers(folder: Path) -> Iterator[Answer]:
    site = str(folder.resolve())
    try:
        reputations = {user["Id"]: int(user["Reputation"]) for user in _rows(folder, "Users")}
        history = _rows(folder, "PostHistory")
        edits = Counter(change["PostId"] for change in history if change["PostHistoryTypeId"] == _BODY_EDIT)
        accepted = {post.get("AcceptedAnswerId") for post in _rows(folder, "Posts")}
        for post in _rows(folder, "Posts"):
            if post["PostTypeId"] == _ANSWER:
                author = post.get("OwnerUserId", "")
                yield Answer(
                    site,
                    f"{site}/{post['ParentId']}",
                    f"{site}/{author}",
                    post.get("Body", ""),
                    edits[post["Id"]],
                    int(post["Score"]),
                    reputations.get(author),
                    post["Id"] in accepted,
                )
    except (KeyError, ValueError) as error:
        raise CredstreamError(
            f"A row of the dump in {folder} has a missing or bad value: {error}."
        ) from error


def _find(folder: Path, table: str) -> Path | None:
    names = (f"{table.lower()}.xml", f"{table.lower()}.xml.gz")
    return min((file for file in folder.iterdir() if file.name.lower() in names), default=None)


def _rows(folder: Path, table: str) -> Iterator[dict[str, str]]:
    path = _find(folder, table)
    if not path:
        raise CredstreamError(f"{folder} has no {table}.xml, which the trust model needs.")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            elements = ElementTree.iterparse(file, ["start"])
            _, root = next(elements)
            for _, row in elements:
                yield row.attrib
                root.clear()
    except (ElementTree.ParseError, OSError, EOFError, zlib.error) as error:
        raise CredstreamError(f"Cannot read {path}: {error}.") from error


def _annotation(row: Row) -> Answer:
    return Answer(
        "Genius",
        row.cells["song_id"],
        row.cells["primary_contributor_id"],
        escape(row.cells["tate_text"], quote=False),
        edits=_count(row, "n_tate_contributors"),
        votes=_count(row, "votes_total"),
        reputation=_count(row, "primary_contributor_iq"),
    )


def _count(row: Row, column: str) -> int | None:
    text = row.cells[column]
    if not text:
        return None
    try:
        return whole_number(text)
    except ValueError:
        raise CredstreamError(
            f"{row.place}: {column} is {text[:40]!r}, and must be a whole number."
        ) from None


def has_metadata(answer: Answer) -> bool:
    return None not in (answer.edits, answer.votes, answer.reputation)


def trust_classes(answers: Sequence[Answer]) -> Indexes:
    """Indexes into `TRUST_CLASSES`: quartiles of the trust degree within each site. Ties share a class."""
    metadata = np.array([(each.edits, each.votes, each.reputation) for each in answers])
    sites = np.array([each.site for each in answers])
    classes = np.zeros(len(answers), np.intp)
    for site in np.unique(sites):
        own = sites == site
        degree = (rankdata(metadata[own], axis=0) @ [STABILITY, CREDIBILITY, QUALITY]).round(6)
        classes[own] = len(TRUST_CLASSES) * (rankdata(-degree) - 0.5) // own.sum()
    return classes


def syllables(word: str) -> int:
    """Estimates the number of syllables from English spelling."""
    return max(1, len(_VOWELS.findall(word)) - bool(_SILENT_ENDING.search(word)))


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def text_statistics(text: str) -> dict[str, float]:
    """The text must have at least one word. A complex word has three syllables or more."""
    words = _WORD.findall(text.lower())
    sentences = sum(1 for part in _SENTENCE_END.split(text) if _WORD.search(part))
    sounds = [syllables(word) for word in words]
    characters, complex_words = sum(map(len, words)), sum(count >= 3 for count in sounds)
    per_sentence, per_word = len(words) / sentences, sum(sounds) / len(words)
    return {
        "Sentences": sentences,
        "Words": len(words),
        "Characters": characters,
        "Syllables": sum(sounds),
        "Complex words": complex_words,
        "Unique words": len(set(words)),
        "Words per sentence": per_sentence,
        "Syllables per word": per_word,
        "Complex words per 100": 100 * complex_words / len(words),
        "Kincaid": 0.39 * per_sentence + 11.8 * per_word - 15.59,
        "Fog": 0.4 * (per_sentence + 100 * complex_words / len(words)),
        "SMOG": 1.043 * sqrt(30 * complex_words / sentences) + 3.1291,
        "Flesch": 206.835 - 1.015 * per_sentence - 84.6 * per_word,
        "Coleman-Liau": 5.88 * characters / len(words) - 29.6 / per_sentence - 15.8,
        "ARI": 4.71 * characters / len(words) + 0.5 * per_sentence - 21.43,
    }


# Monte Carlo cross-validation: 80 % to train and 20 % to test, both sides under-sampled to even classes.
TEST_SHARE = 0.2
_MIN_TO_TRAIN, _DRAWS = 10, 100

Split = Callable[[Sequence[Answer], Mask, Generator], tuple[Indexes, Indexes]]


def random_split(answers: Sequence[Answer], labels: Mask, random: Generator) -> tuple[Indexes, Indexes]:
    """The paper's split. Reputation is part of the label, so a model gains by recognising an author."""
    even = _under_sampled(np.arange(len(answers)), labels, random)
    tested = 2 * round(TEST_SHARE * len(even) / 2)
    return even[tested:], even[:tested]


def grouped_split(answers: Sequence[Answer], labels: Mask, random: Generator) -> tuple[Indexes, Indexes]:
    """A split in which no author and no question is on both sides."""
    names, authors = np.unique([each.author for each in answers], return_inverse=True)
    _, questions = np.unique([each.question for each in answers], return_inverse=True)
    for _ in range(_DRAWS):
        held_out = (random.random(len(names)) < TEST_SHARE)[authors]
        test = _under_sampled(np.flatnonzero(held_out), labels, random)
        train = _under_sampled(
            np.flatnonzero(~held_out & ~np.isin(questions, questions[test])), labels, random
        )
        if len(test) and len(train) >= _MIN_TO_TRAIN:
            return train, test
    raise CredstreamError("The answers have too few authors or questions to test on ones that are held out.")


def _under_sampled(indexes: Indexes, labels: Mask, random: Generator) -> Indexes:
    """Returns equally many indexes of each label, shuffled, with the labels alternating."""
    shuffled = random.permutation(indexes)
    pairs = zip(shuffled[labels[shuffled]], shuffled[~labels[shuffled]], strict=False)
    return np.array(list(pairs), np.intp).ravel()
