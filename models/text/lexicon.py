"""Each word's commonest lemma and part of speech in spaCy's large English model, as a look-up table."""

import unicodedata

import msgspec

from ..part import SHIPPED, Part

LEXICON_FILE = "lexicon.json.gz"

TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
"""The Universal Dependencies parts of speech."""


class Token(msgspec.Struct, frozen=True, gc=False):
    lemma: str
    tag: str
    is_stop: bool = False


class Lexicon(msgspec.Struct, frozen=True):
    """The keys of its tables are words in lower case."""

    tags: dict[str, str]
    lemmas: dict[str, str]
    """Holds only the lemmas that differ from their word."""
    stop_words: frozenset[str]

    @classmethod
    def of(cls, part: Part) -> "Lexicon":
        return part.data(LEXICON_FILE, cls)

    @classmethod
    def shipped(cls) -> "Lexicon":
        return cls.of(Part.read(SHIPPED / "account"))

    def token(self, word: str) -> Token:
        return Token(
            self.lemmas.get(word, word), self.tags.get(word) or _guess(word), word in self.stop_words
        )


def _guess(word: str) -> str:
    if word.isalpha():
        return "PROPN" if word.isascii() else "X"
    return {"N": "NUM", "P": "PUNCT", "S": "SYM"}.get(unicodedata.category(word[0])[0], "X")
