"""Parses cells that hold lists: as JSON, as Python or R prints them, or joined by any usual separator."""

import re
from contextlib import suppress
from typing import Any

from ..formats.values import BadRecord, optional_id
from .cells import Column, unescaped
from .literals import parse_cell

_ITEM = re.compile(r"[^\s,;|\[\]{}()'\"]+")
_LINK = re.compile(r"https?://(?:[^\s|\",;]++|[,;](?![,;]?\s?https?://))+")
_NAME = re.compile(r"@?([\w.:~-]{1,300})", re.ASCII)


class Items(Column):
    def _parse(self, cell: str) -> Any:
        return self._items(cell)

    def _items(self, cell: str) -> list[Any]:
        if cell[0] in "[{" and "' '" not in cell:  # NumPy prints no commas
            with suppress(BadRecord):
                if isinstance(value := parse_cell(cell), list | set):
                    return [each for each in value if each is not None]
        if self._layout.is_export or (self._layout.trusts_empty_cells and "|" in cell):
            return cell.split("|")
        if "{" in cell[:2] and ":" in cell:
            raise BadRecord("the cell is not a whole list")
        return self._split(unescaped(cell[1:] if cell.startswith("c(") else cell))

    def _split(self, cell: str) -> list[str]:
        return _ITEM.findall(cell)


class _Names(Items):
    def _fits(self, cell: str) -> bool:
        """Under a heading like `hashtags`, some tables have only a count or a flag."""
        return not re.fullmatch(r"\d{1,3}(?:\.0)?|(?i:true|false)", cell) and super()._fits(cell)


def _member(item: object, *keys: str) -> str | None:
    """The text of a list's item, which is a plain value or a dictionary with one of these keys."""
    if type(item) is str:
        return item
    if isinstance(item, dict):
        item = next(filter(None, map(item.get, keys)), None)
    return str(item) if isinstance(item, str | int) else None


class Hashtags(_Names):
    def _parse(self, cell: str) -> tuple[str, ...]:
        if cell.replace(" ", "").isalnum():  # the usual case, and quick
            return tuple(cell.lower().split())
        tags = [_member(item, "text", "tag") for item in self._items(cell)]
        return tuple([tag.lstrip("#").lower() for tag in tags if tag])


class Links(Items):
    def _parse(self, cell: str) -> tuple[str, ...]:
        if cell.startswith("http") and not self._layout.is_export:
            return tuple(self._split(cell))
        links = [_member(item, "expanded_url", "expandedUrl", "url") for item in self._items(cell)]
        return tuple(filter(None, links))

    def _split(self, cell: str) -> list[str]:
        if not (links := _LINK.findall(cell)):
            raise BadRecord("the cell holds no address")
        return [link.rstrip("]',") for link in links] if cell[0] == "[" else links


class Mentions(_Names):
    """Gives pairs of a handle and an account id, either of which may be unknown."""

    def _parse(self, cell: str) -> tuple[tuple[str | None, str | None], ...]:
        return tuple(map(_mention, self._items(cell)))


def _mention(item: object) -> tuple[str | None, str | None]:
    handle = _member(item, "screen_name", "username", "handle")
    if isinstance(item, dict):
        return handle, optional_id(_member(item, "id_str", "id"))
    if not (found := _NAME.fullmatch(handle or "")):
        raise BadRecord("the cell is not a list of handles")
    name = found[1]
    return (None, name) if found[0].isdigit() or name.startswith(("did:", "~")) else (name, None)


class References(Items):
    """The `referenced_tweets` of X's API v2, as JSON or as Tweepy prints them."""

    def _parse(self, cell: str) -> list[Any]:
        printed = re.findall(r"<ReferencedTweet id=(\d+) type='?(\w+)", cell)
        return [{"id": post_id, "type": kind} for post_id, kind in printed] or self._items(cell)


class Media(Column):
    """Whether a post has media. The cell is a flag, or lists the media."""

    def _parse(self, cell: str) -> bool:
        return cell.lower() not in ("false", "0", "0.0", "no", "[]", "{}", "-")
