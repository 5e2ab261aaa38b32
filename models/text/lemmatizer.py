"""Splits text into tokens with spaCy's tokenizer, cached by word, and looks each up in the lexicon."""

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from .lexicon import Lexicon, Token
from .words import CACHED_WORDS, LONGEST_WORD, WordCache, words

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer

LINKS_MENTIONS_HASHTAGS = re.compile(r"https?:\S*|www\.\S+|[@#]\w+")

_LATIN, _LETTER = re.compile("[a-zß-ɏ]"), re.compile(r"[^\W\d_]")
_LETTERS, _STAND_IN = re.compile("([a-z]{3,})"), "xxx"
_CONTRACTION = re.compile("['’](?:t|re|ve|ll|d)")
_LEFT_OUT = (b"http:", b"https:", b"@", b"#")


class Lemmatizer:
    """Turns text into lower-case tokens. Digits become 0; links, mentions and hashtags are dropped."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._cuts = lru_cache(CACHED_WORDS // 5)(self._ask_spacy)
        self._cache = WordCache(self.split_word)

    def read(self, text: str) -> list[Token]:
        return [token for word in words(text.lower()) for token in self._cache[word]]

    def split_word(self, encoded: bytes) -> tuple[Token, ...]:
        """Returns the tokens of one lower-case word. For example, "don't!" has three."""
        if encoded.startswith(_LEFT_OUT):
            return ()
        # A long word is one unknown token, since spaCy's time grows with the square of the length.
        word = encoded.decode() if len(encoded) <= LONGEST_WORD else "x" * LONGEST_WORD
        if word.isalpha():
            return (self.lexicon.token(word),)
        if not word.isascii() and not _LATIN.search(word) and _LETTER.search(word):
            return (Token(word, "X"),)
        word = LINKS_MENTIONS_HASHTAGS.sub(" ", word)
        # Where spaCy cuts depends on the punctuation, so one answer serves both "(cats)," and "(dogs),".
        is_special = word in self._special_cases or _CONTRACTION.search(word)
        parts = [word] if is_special else _LETTERS.split(word)
        cuts = self._cuts(tuple(parts[::2]))
        return tuple(map(self.lexicon.token, cuts.format(*parts[1::2]).split()))

    def _ask_spacy(self, between_letters: tuple[str, ...]) -> str:
        """Returns the word as a format string, with a space at each cut and {} for each run of letters."""
        # Outside a memory zone, spaCy keeps every string that it has seen.
        with self._tokenizer.vocab.memory_zone():
            cut = " ".join([piece.text for piece in self._tokenizer(_STAND_IN.join(between_letters))])
        return cut.replace("{", "{{").replace("}", "}}").replace(_STAND_IN, "{}", len(between_letters) - 1)

    @cached_property
    def _special_cases(self) -> frozenset[str]:
        return frozenset(self._tokenizer.rules)

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        """Created on first use, because importing spaCy takes a second."""
        import spacy

        tokenizer: Tokenizer = spacy.blank("en").tokenizer
        # Only the split is wanted, not the shape, prefix and other attributes of each new word.
        tokenizer.vocab.lex_attr_getters = {}
        return tokenizer
