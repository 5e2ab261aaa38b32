"""Finding posts by their words. Every word or "quoted phrase" must match, by the rules of topic terms."""

import re

from ..core.errors import CredstreamError
from ..core.terms import Term, fold, parse_terms
from ..core.topics import Matcher, Topic
from .filters import BadQuery

FOLDS_TO_ASCII = (
    "[\xaa\xb2\xb3\xb9\xba\xbc-\xbe\xdf\u0130\u0132\u0133\u013f\u0140\u0149\u017f\u01c4-\u01cc\u01f0-\u01f3"
    "\u02b0-\u02e3\u1d2c-\u1dbf\u1e96-\u1e9e\u2070-\u2189\u2460-\u24ea\u2c7c\u2c7d\u3250-\u33ff\ua7f1-\ua7f4"
    "\ufb00-\ufb06\uff10-\uff5a\U000107a5\U0001ccd6-\U0001ccf9\U0001d400-\U0001d7ff\U0001f100-\U0001f190"
    "\U0001fbf0-\U0001fbf9]"
)
"""The other characters that matching reads as ASCII letters or digits, such as bold and full-width ones."""


class Search:
    def __init__(self, typed: str) -> None:
        quoted = {fold(phrase) for phrase in re.findall(r'"([^"]+)"', typed)}
        self.terms = []
        try:
            for term in parse_terms(typed):
                required: list[str] = []
                for phrase in term.required:
                    required += [phrase] if phrase in quoted else phrase.split()
                self.terms.append(Term(tuple(required), term.excluded))
        except CredstreamError as error:
            raise BadQuery(str(error)) from None
        if not self.terms:
            raise BadQuery(f"{typed!r} has no word to search for.")
        self._match = Matcher([Topic("search", tuple(term.stored() for term in self.terms))])

    def matches(self, text: str | None) -> bool:
        return bool(text and self._match(text))

    @property
    def rough_pattern(self) -> str:
        """A regular expression that finds every text that `matches`, and few others, many times faster."""
        choices = []
        for term in self.terms:
            words = " ".join(term.required)
            if runs := re.findall("[a-z0-9]+", words):
                choices.append(f"(?i:{max(runs, key=len)})")
            else:
                choices.append(r"[^\x00-\x7f]" if not words.isascii() else "")
        return "|".join([*choices, FOLDS_TO_ASCII])
