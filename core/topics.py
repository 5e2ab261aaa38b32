"""Parses topics, and finds the topics that a text is on."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex
from ahocorasick_rs import AhoCorasick
from msgspec import Struct

from .errors import CredstreamError
from .terms import Term, fold, parse_terms, without_accents

_NAME = re.compile(r"\w[\w .+#&-]{0,63}")
# These scripts put no space between words, so any of their characters is also a word boundary.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_WORD_CHARACTER = regex.compile(rf"[\w--{_UNSPACED}--\p{{Variation_Selector}}]", regex.VERSION1)


class Topic(Struct, frozen=True, omit_defaults=True):
    name: str
    terms: tuple[str, ...] = ()
    """Any one term matches. They are sorted and in their stored form, so equal topics compare equal."""
    rule: str | None = None
    """A rule in X's own syntax. Only X can match it."""

    def __str__(self) -> str:
        return f"{self.name}={self.rule or ','.join(Term.from_stored(term).typed() for term in self.terms)}"


ALL = Topic("all")


def parse_topic(spec: str) -> Topic:
    """Parses `NAME=TERM,TERM`."""
    name, listed = _split(spec, "TERM,TERM", "climate=cop26,#climate,global warming")
    terms = {term.stored() for term in parse_terms(listed)}
    if not terms:
        raise CredstreamError(f"Topic {name!r} has no terms.")
    return Topic(name, tuple(sorted(terms)))


def parse_rule(spec: str) -> Topic:
    """Parses `NAME=RULE`."""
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


def check_topics(specs: Iterable[str], stored: Sequence[Topic]) -> None:
    """Refuses a NAME=TERMS that differs from the stored topic. Reading commands cannot apply new terms."""
    by_name = {topic.name: topic for topic in stored}
    for spec in specs:
        name, has_terms, typed = (part.strip() for part in spec.partition("="))
        topic = by_name.get(name)
        if not has_terms or (topic and (topic.rule == typed or topic == parse_topic(spec))):
            continue
        has = f"the topic {str(topic)!r}" if topic else f"no terms for a topic {name!r}"
        raise CredstreamError(
            f"This store has {has}, so it cannot show {spec!r}. "
            "Here --topic only picks a stored topic by its name; `credstream topics` lists and changes them."
        )


class Matcher:
    """Returns the names of the topics that a text is on. Without topics, every text is on `all`.

    Phrases match on word boundaries, without regard to case or accents. One pass finds them all.
    """

    def __init__(self, topics: Sequence[Topic]) -> None:
        self._everything = (ALL.name,) if not topics or ALL in topics else ()
        self._names = list(dict.fromkeys(topic.name for topic in topics))
        # Each term is indexed by its longest required phrase, and is tested only if that phrase is found.
        self._terms: dict[str, list[tuple[int, Term]]] = {}
        for topic in topics:
            number = self._names.index(topic.name)
            for term in map(_unaccented_term, topic.terms):
                for phrase in (*term.required, *term.excluded):
                    self._terms.setdefault(phrase, [])
                self._terms[max(term.required, key=len)].append((number, term))
        self._phrases = [
            (phrase, _is_word(phrase[0]) or phrase[0] in "#$@", _is_word(phrase[-1]))
            for phrase in self._terms
        ]
        self._search = AhoCorasick(self._terms).find_matches_as_indexes

    def __call__(self, text: str) -> tuple[str, ...]:
        found = self._phrases_in(text) if self._terms else None
        if not found:
            return self._everything
        numbers = set()
        for phrase in found:
            for number, term in self._terms[phrase]:
                if found.issuperset(term.required) and found.isdisjoint(term.excluded):
                    numbers.add(number)
        return (*self._everything, *[self._names[number] for number in sorted(numbers)])

    def _phrases_in(self, text: str) -> set[str]:
        padded = f" {without_accents(fold(text))} "
        found = set()
        for index, start, end in self._search(padded, overlapping=True):
            phrase, starts_word, ends_word = self._phrases[index]
            is_inside_word = (starts_word and _is_word(padded[start - 1])) or (
                ends_word and _is_word(padded[end])
            )
            if not is_inside_word:
                found.add(phrase)
        return found


def _unaccented_term(stored: str) -> Term:
    """A term is stored with its accents, because X's stream tells them apart in the rule that it becomes."""
    term = Term.from_stored(stored)
    required = [without_accents(phrase) or phrase for phrase in term.required]
    excluded = [without_accents(phrase) or phrase for phrase in term.excluded]
    return Term(tuple(required), tuple(excluded))


@lru_cache(maxsize=2**14)
def _is_word(character: str) -> bool:
    return _WORD_CHARACTER.match(character) is not None
