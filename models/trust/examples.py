"""The type of a labelled text, and the reader of the user's CSV file of them."""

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
from ..cells import is_favourable
from .tokens import text_tokens

_COLUMNS = {
    "text": ["full_text", "post_text", "tweet_text", "tweet", "post"],
    "label": ["thread_label", "class", "trusted", "trustworthy"],
    "event": ["group", "topic"],
    "lang": ["language"],
}
_OTHER_LABELS = {
    **dict.fromkeys(("trustworthy", "nonrumour", "nonrumor", "yes", "1"), True),
    **dict.fromkeys(("untrustworthy", "rumour", "rumor", "no", "0"), False),
}
"""The words of published data sets, which are accepted besides those of `credstream label`."""


@dataclass(frozen=True)
class Example:
    text: str
    trusted: bool
    event: str = ""
    """The event or topic. A split keeps all of an event on one side. Empty if unknown."""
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
        """A key shared by copies that differ in links, mentions, hashtags, numbers, case or punctuation."""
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
    word = re.sub(r"(?<=[a-z])[-_ ]|[.,]0+$", "", label.lower())
    try:
        return _OTHER_LABELS[word] if word in _OTHER_LABELS else is_favourable(word, "post")
    except ValueError:
        raise CredstreamError(
            f"{row.place}: the label is {label[:40]!r}. It must be trusted or untrusted, or else 1 or 0."
        ) from None
