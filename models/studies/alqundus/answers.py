"""Answers from Stack Exchange dumps, and annotations from a Genius CSV."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape, unescape
from pathlib import Path
from xml.etree import ElementTree

from ....core.errors import CredstreamError
from ....runtime.table_files import Row, read_table
from ...cells import whole_number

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
    if not (path := _find(folder, table)):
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
    if not (text := row.cells[column]):
        return None
    try:
        return whole_number(text)
    except ValueError:
        raise CredstreamError(
            f"{row.place}: {column} is {text[:40]!r}, and must be a whole number."
        ) from None
