"""Finding posts by their words. Every word or "quoted phrase" must match, by the rules of topic terms."""

import re

from ..core.errors import CredstreamError
from ..core.terms import Term, fold, parse_terms, without_accents
from ..core.topics import Matcher, Topic
from .filters import BadQuery

FOLDS_TO_ASCII = (
    "[\xaa\xb2\xb3\xb9\xba\xbc-\xbe\xdf\u0130\u0132\u0133\u013f\u0140\u0149\u017f\u01c4-\u01cc\u01f0-\u01f3"
    "\u02b0-\u02e3\u1d2c-\u1dbf\u1e96-\u1e9e\u2070-\u2189\u2460-\u24ea\u2c7c\u2c7d\u3250-\u33ff\ua7f1-\ua7f4"
    "\ufb00-\ufb06\uff10-\uff5a\U00010780-\U000107ba\U0001ccd6-\U0001ccf9\U0001d400-\U0001d7ff\U0001f100-\U0001f190"
    "\U0001fbf0-\U0001fbf9]"
)
"""The other characters that matching reads as ASCII letters or digits, such as bold and full-width ones."""
_ACCENTED = "\xc0-\u024f\u1e00-\u1eff"
_MARKS = "[\u0300-\u036f\u05b0-\u05c2\u064b-\u0670]*"
_PASTED_WORDS, _WORDS_BETWEEN_COMMAS = 12, 3
_MOST_CHOICES = 50
"""A longer regular expression is slower than testing every text exactly."""


class Search:
    def __init__(self, typed: str) -> None:
        self.terms = [_of_pasted(typed)] if _is_pasted(typed) else _parsed(typed)
        if not self.terms or not self.terms[0].required:
            raise BadQuery(f"{typed!r} has no word to search for.")
        self._match = Matcher([Topic("search", tuple(term.stored() for term in self.terms))])

    def matches(self, text: str | None) -> bool:
        return bool(text and self._match(text))

    @property
    def rough_pattern(self) -> str:
        """A regular expression that finds every text that `matches`, and few others, many times faster."""
        choices = []
        for term in self.terms:
            words = without_accents(" ".join(term.required))
            if runs := re.findall("[a-z0-9]{1,12}", words):
                choices.append(
                    _MARKS.join(f"[{each}{each.upper()}{_ACCENTED}]" for each in max(runs, key=len))
                )
            else:
                choices.append("" if words.isascii() else r"[^\x00-\x7f]")
        return "|".join([*choices, FOLDS_TO_ASCII]) if len(choices) <= _MOST_CHOICES else ""


def _is_pasted(typed: str) -> bool:
    """Whether it is running text, such as a whole post, whose commas and dashes are no operators."""
    words = typed.split()
    is_long = len(words) >= max(_PASTED_WORDS, _WORDS_BETWEEN_COMMAS * (typed.count(",") + 1))
    return is_long and not {"AND", "OR", "NOT"} & set(words)


def _of_pasted(typed: str) -> Term:
    words = [word.strip('"') for word in fold(typed).split()]
    return Term(tuple(dict.fromkeys(filter(None, words))))


def _parsed(typed: str) -> list[Term]:
    """Unlike in a topic's term, only quotes make a phrase of several words."""
    quoted = {fold(phrase) for phrase in re.findall(r'"([^"]+)"', typed)}
    terms = []
    try:
        for term in parse_terms(typed):
            required: list[str] = []
            for phrase in term.required:
                required += [phrase] if phrase in quoted else phrase.split()
            terms.append(Term(tuple(required), term.excluded))
    except CredstreamError as error:
        raise BadQuery(str(error)) from None
    return terms
