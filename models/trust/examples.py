"""Labelled texts, and the user's CSV of them."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from html import unescape
from pathlib import Path

from ...core.errors import CredstreamError
from ...core.post import Content
from ...core.records import StoredPost
from ...runtime.table_files import Row, read_table
from .tokens import text_tokens

_COLUMNS = {
    "text": ["full_text", "post_text", "tweet_text", "tweet", "post"],
    "label": ["thread_label", "class", "trusted", "trustworthy"],
    "event": ["group", "topic"],
    "lang": ["language"],
}
_TRUSTED = ("trusted", "trustworthy", "non-rumour", "non-rumor", "real", "true", "yes", "1")
_UNTRUSTED = ("untrusted", "untrustworthy", "rumour", "rumor", "fake", "false", "no", "0")
_LABELS = {word.replace("-", ""): word in _TRUSTED for word in _TRUSTED + _UNTRUSTED}


@dataclass(frozen=True)
class Example:
    text: str
    trusted: bool
    event: str = ""
    """What must stay on one side of a split. Empty if unknown."""
    lang: str | None = None
    weight: float = 1.0

    @property
    def post(self) -> StoredPost:
        return StoredPost("", content=Content(self.text), lang=self.lang)

    @cached_property
    def tokens(self) -> list[str]:
        return list(map(sys.intern, text_tokens(self.text)))

    @cached_property
    def wording(self) -> str:
        """The same for copies that differ in links, mentions, hashtags, numbers, case or punctuation."""
        return " ".join(token for token in self.tokens if token.isalpha() and token != "rt")


def read_examples(path: Path) -> list[Example]:
    """Rows without a label or without words are left out."""
    examples = (
        Example(
            unescape(row.cells["text"]),
            _label(row),
            row.cells.get("event", "").casefold(),
            row.cells.get("lang") or None,
        )
        for row in read_table(path, _COLUMNS, required=("text", "label"))
        if row.cells["label"]
    )
    return [each for each in examples if each.wording]


def _label(row: Row) -> bool:
    label = row.cells["label"]
    try:
        return _LABELS[re.sub(r"(?<=[a-z])[-_ ]|[.,]0+$", "", label.lower())]
    except KeyError:
        raise CredstreamError(
            f"{row.place}: the label is {label[:40]!r}. "
            f"It must be one of {', '.join(_TRUSTED)}; or one of {', '.join(_UNTRUSTED)}."
        ) from None
