"""The terms of a topic: parses them as people type them, and writes them as a store keeps them.

A stored term is its case-folded phrases, joined as in `deal AND snp NOT labour`. Folded text has no capitals,
so AND and NOT are never part of a phrase.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from .errors import CredstreamError

_OPERATORS = ("AND", "OR", "NOT")
_QUOTED = re.compile(r'-?"[^"]+"')
_TOKEN = re.compile(rf"{_QUOTED.pattern}(?!\S)|\S+")
_EXCLUSION = re.compile(r'-(?:[^\W\d_]|["#$@].)')  # -5 and -_- are text
# Syntax of other search engines, with advice. Taken as plain text, it would silently match nothing.
_FOREIGN = (
    (
        re.compile(r"^-?(?:from|to|url|lang|is|has|filter|since|until|place|context|retweets_of):\S", re.I),
        "Only X matches its operators, in a --rule",
    ),
    (re.compile(r"\w\*$"), "There are no wildcards, so list each form of the word"),
    (re.compile(r"\||&&|^\+[^\W\d]"), "Write a comma for either, and AND for both"),
)


def fold(text: str) -> str:
    """Removes the differences that matching ignores: of case, Unicode form and white space."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    folded = text.casefold()
    if folded.isprintable() and "  " not in folded:  # most texts, and quick to tell
        return folded.strip()
    # The search library refuses lone surrogates, so they are replaced.
    return " ".join(folded.split()).encode(errors="replace").decode()


def without_accents(folded: str) -> str:
    """Also removes the accents of Latin and Greek letters, and the vowel marks of Arabic and Hebrew.

    Marks that make another letter stay, as in Cyrillic, Japanese and the scripts of India.
    """
    return folded if folded.isascii() else _ACCENTED.sub(_plain_letter, folded)


def _plain_letter(found: re.Match[str]) -> str:
    return _PLAIN_LETTERS.get(found[0], "")


def _plain_letters() -> dict[str, str]:
    letters = dict(zip("øłđıёأإآ", "oldiеااا", strict=True))
    for code in (*range(0xC0, 0x250), *range(0x386, 0x3D0), *range(0x1E00, 0x2000)):
        parts = unicodedata.normalize("NFD", chr(code))
        if len(parts) > 1 and parts[0].isalpha():
            letters[chr(code)] = letters.get(parts[0], parts[0])
    return letters


_PLAIN_LETTERS = _plain_letters()
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652\u0670"
_ACCENTED = re.compile(f"[{''.join(_PLAIN_LETTERS)}{_MARKS}]")


class Term(NamedTuple):
    """Matches a text that has every required phrase and no excluded one."""

    required: tuple[str, ...]
    excluded: tuple[str, ...] = ()

    @classmethod
    def from_stored(cls, stored: str) -> "Term":
        required, *excluded = stored.split(" NOT ")
        return cls(tuple(required.split(" AND ")), tuple(excluded))

    def stored(self) -> str:
        return " NOT ".join((" AND ".join(self.required), *self.excluded))

    def typed(self) -> str:
        """The term as a user would type it, so that `parse_terms` reads it back."""
        return Term(tuple(map(_quoted, self.required)), tuple(map(_quoted, self.excluded))).stored()


def parse_terms(listed: str) -> Iterator[Term]:
    """Commas and OR separate terms. Within one, AND joins phrases, and NOT or a minus excludes one."""
    for part in listed.split(","):
        tokens = _TOKEN.findall(part)
        _refuse_foreign_syntax(tokens)
        if tokens:
            cuts = [index for index, token in enumerate(tokens) if token == "OR"]
            for start, end in zip((-1, *cuts), (*cuts, len(tokens)), strict=True):
                if term := _term(tokens[start + 1 : end], part.strip()):
                    yield term


def _term(tokens: list[str], typed: str) -> Term | None:
    """Parses the tokens between two commas or ORs. Adjacent plain words form one phrase."""
    if not tokens or tokens[0] == "AND" or tokens[-1] in _OPERATORS:
        raise _refusal(typed, "AND, OR and NOT need a word on each side")
    required: list[list[str]] = []
    excluded: list[list[str]] = []
    side, words = required, None
    for token in tokens:
        if token in _OPERATORS:
            side, words = excluded if token == "NOT" else required, None
        elif _EXCLUSION.match(token):
            excluded.append([token[1:]])
            side, words = required, None
        elif _QUOTED.fullmatch(token):
            side.append([token])
            side, words = required, None
        elif words is None:
            side.append(words := [token])
        else:
            words.append(token)
    term = Term(_phrases(required), _phrases(excluded))
    if term.excluded and not term.required:
        raise _refusal(typed, "An exclusion belongs to the term before it, with no comma: 'snp -labour'")
    if set(term.required) & set(term.excluded):
        raise _refusal(typed, "It excludes what it requires")
    return term if term.required else None


def _phrases(listed: list[list[str]]) -> tuple[str, ...]:
    return tuple(sorted({fold(" ".join(words)).strip('"').strip() for words in listed} - {""}))


def _refuse_foreign_syntax(tokens: list[str]) -> None:
    bare = [token for token in tokens if not _QUOTED.fullmatch(token)]
    for token in bare:
        for pattern, advice in _FOREIGN:
            if pattern.search(token):
                raise _refusal(token, advice)
    has_operator = any(token in _OPERATORS or _EXCLUSION.match(token) for token in tokens)
    if has_operator and any(token.startswith(("(", "-(")) or token.endswith(")") for token in bare):
        raise _refusal(" ".join(tokens), "There are no brackets, so spell it out: 'a AND c, b AND c'")


def _refusal(typed: str, advice: str) -> CredstreamError:
    return CredstreamError(f'{typed!r} cannot be a term. {advice}. To match it as text, put it in "quotes".')


def _quoted(phrase: str) -> str:
    """Puts a phrase in quotes if `parse_terms` would otherwise take part of it for syntax."""
    looks_like_syntax = any(map(_is_syntax, phrase.split()))
    return f'"{phrase}"' if looks_like_syntax and '"' not in phrase else phrase


def _is_syntax(word: str) -> bool:
    if _EXCLUSION.match(word) or word[0] == "(" or word[-1] == ")":
        return True
    return any(pattern.search(word) for pattern, _ in _FOREIGN)
