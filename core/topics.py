"""Topics, and matching a text against them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import regex
from msgspec import Struct

from .errors import CredstreamError

_NAME = re.compile(r"\w[\w .+#&-]{0,63}")
# These scripts put no space between words, so any of their characters is also a word boundary.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_WORD_CHARACTER = rf"[\w--{_UNSPACED}--\p{{Variation_Selector}}]"


class Topic(Struct, frozen=True, omit_defaults=True):
    name: str
    terms: tuple[str, ...] = ()
    """Keywords, phrases, #hashtags and $cashtags: folded and sorted, so that equal topics compare equal."""
    rule: str | None = None
    """A rule in X's own syntax. Only X can match it."""

    def __str__(self) -> str:
        return f"{self.name}={self.rule or ','.join(self.terms)}"


ALL = Topic("all")


def parse_topic(spec: str) -> Topic:
    """From `NAME=TERM,TERM`."""
    name, listed = _split(spec, "TERM,TERM", "climate=cop26,#climate,global warming")
    terms = {" ".join(_fold(term).strip().strip('"').split()) for term in listed.split(",")} - {""}
    if not terms:
        raise CredstreamError(f"Topic {name!r} has no terms.")
    return Topic(name, tuple(sorted(terms)))


def parse_rule(spec: str) -> Topic:
    """From `NAME=RULE`."""
    name, rule = _split(spec, "RULE", "climate=#cop26 lang:en -is:reply")
    return Topic(name, rule=rule)


def _split(spec: str, form: str, example: str) -> tuple[str, str]:
    name, _, rest = (part.strip() for part in spec.partition("="))
    if not rest:
        raise CredstreamError(f"Write a topic as NAME={form}, such as {example!r}; got {spec!r}.")
    if not _NAME.fullmatch(name) or name == ALL.name:
        raise CredstreamError(
            f"{name!r} cannot name a topic. Use up to 64 letters, digits, spaces and _.+#&-, "
            f"starting with a letter or digit; {ALL.name!r} is reserved."
        )
    return name, rest


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class Matcher:
    """Finds terms without regard to case, on word boundaries. Without topics, every text is in `all`."""

    def __init__(self, topics: Sequence[Topic]) -> None:
        self._everything = (ALL.name,) if not topics or ALL in topics else ()
        self._searches = [(topic.name, _compile(topic.terms).search) for topic in topics if topic.terms]

    def __call__(self, text: str) -> tuple[str, ...]:
        if not self._searches:
            return self._everything
        folded = _fold(text)
        return (*self._everything, *(name for name, search in self._searches if search(folded)))


def _compile(terms: Iterable[str]) -> regex.Pattern[str]:
    return regex.compile("|".join(map(_term_pattern, terms)), regex.VERSION1)


def _term_pattern(term: str) -> str:
    first, rest = regex.escape(term[0]), r"\s+".join(map(regex.escape, term[1:].split(" ")))
    # Looking behind after the first character, not before it, lets the engine skip ahead to that character.
    opening = rf"(?<!{_WORD_CHARACTER}{first})" if _needs_boundary(term[0]) or term[0] in "#$@" else ""
    closing = rf"(?!{_WORD_CHARACTER})" if _needs_boundary(term[-1]) else ""
    return first + opening + rest + closing


def _needs_boundary(character: str) -> bool:
    return regex.match(_WORD_CHARACTER, character, regex.VERSION1) is not None
