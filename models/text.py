"""Text processing that several models share: splitting at white space, lemmas and parts of speech.

`WordBatch` and `WordCache` let a model work out each distinct word only once. `Lemmatizer` looks words up in
a `Lexicon`, without running a spaCy model.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from string import ascii_letters, punctuation
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .part import SHIPPED, Part

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer

T = TypeVar("T")
Texts: TypeAlias = "Sequence[str] | pa.Array"

LEXICON_FILE = "lexicon.json.gz"

TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
"""The Universal Dependencies parts of speech."""

CACHED_WORDS = 150_000
MAX_WORD_BYTES = 48
"""A longer word is not cached."""

_LINK_STARTS = (b"https:", b"http:/")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MARKS = bytes(set(punctuation.encode()) - set(b"@#$/_"))
_WITHOUT_MARKS = bytes.maketrans(
    _MARKS + ascii_letters.encode(), b" " * len(_MARKS) + ascii_letters.lower().encode()
)

LINKS_MENTIONS_HASHTAGS = re.compile(r"https?:\S*|www\.\S+|[@#]\w+")

_LATIN, _LETTER = re.compile("[a-zß-ɏ]"), re.compile(r"[^\W\d_]")
_LETTERS, _PLACEHOLDER = re.compile("([a-z]{3,})"), "xxx"
_CONTRACTION = re.compile("['’](?:t|re|ve|ll|d)")
_LEFT_OUT = (b"http:", b"https:", b"@", b"#")


def words(text: str) -> list[bytes]:
    """The text's words with every digit as 0, so that prices and dates repeat."""
    return text.encode("utf-8", "replace").translate(_DIGITS_TO_ZERO).split()


@dataclass(frozen=True)
class WordBatch:
    """The words of many texts, split and deduplicated by Arrow."""

    distinct: Any
    """An Arrow array of strings, with each word once. It may hold the empty string."""
    indexes: NDArray[np.int32]
    """The words of all texts in order, as indexes into `distinct`."""
    offsets: NDArray[np.int32]
    """Where each text starts in `indexes`, and where the last text ends."""

    @classmethod
    def of(cls, texts: Texts) -> Self:
        """Splits as `words` does."""
        return cls._from_lists(pc.ascii_split_whitespace(_translated(texts, _DIGITS_TO_ZERO)))

    @classmethod
    def without_punctuation(cls, texts: Texts) -> Self:
        """Lowers the case and also splits at punctuation. Links, mentions and tags keep their / @ # $."""
        texts = pc.replace_substring(as_texts(texts), "://", "/")
        return cls._from_lists(pc.ascii_split_whitespace(_translated(texts, _WITHOUT_MARKS)))

    @classmethod
    def verbatim(cls, texts: Texts) -> Self:
        """Splits as `str.split` does."""
        return cls._from_lists(pc.utf8_split_whitespace(as_texts(texts)))

    @classmethod
    def _from_lists(cls, lists: Any) -> Self:
        encoded = lists.values.dictionary_encode()
        return cls(encoded.dictionary, encoded.indices.to_numpy(), lists.offsets.to_numpy())

    def encode(self, convert: Callable[[bytes], bytes | None]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Replaces each word by the packed int32 codes that `convert` returns for it.

        Returns the codes of all texts in order, and the texts' offsets into them.
        """
        packed = pa.array(list(map(convert, self.distinct.view(pa.binary()).to_pylist())), pa.binary())
        _, ends, data = packed.take(self.indexes).buffers()
        offsets = np.frombuffer(ends, np.int32)[self.offsets] // 4
        return np.frombuffer(data, np.int32, offsets[-1]), offsets


def as_texts(texts: Texts) -> pa.Array:
    """Half a character, which Arrow refuses, becomes a question mark."""
    if isinstance(texts, pa.Array):
        return texts
    return pa.array([text.encode("utf-8", "replace") for text in texts], pa.binary()).view(pa.string())


def bytes_of(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of all texts in order, and where each text starts in them and the last one ends."""
    _, ends, data = texts.buffers()
    offsets = np.frombuffer(ends, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def _translated(texts: Texts, translation: bytes) -> pa.Array:
    data, offsets = bytes_of(as_texts(texts))
    translated = data.tobytes().translate(translation)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(translated))


class WordCache(dict[bytes, T]):
    """Caches the results of `convert`, and empties itself when full. All links must convert alike."""

    def __init__(self, convert: Callable[[bytes], T]) -> None:
        self._convert = convert
        self._link = convert(_LINK_STARTS[0])

    def __missing__(self, word: bytes) -> T:
        # Links seldom repeat, and would push out the words that do.
        if word.startswith(_LINK_STARTS) and word.isascii():
            return self._link
        converted = self._convert(word)
        if len(word) <= MAX_WORD_BYTES:
            if len(self) >= CACHED_WORDS:
                self.clear()
            self[word] = converted
        return converted


class Token(msgspec.Struct, frozen=True, gc=False):
    lemma: str
    tag: str
    is_stop: bool = False


class Lexicon(msgspec.Struct, frozen=True):
    """Each lower-case word's commonest lemma and part of speech in spaCy's large English model."""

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
            self.lemmas.get(word, word), self.tags.get(word) or _guess_tag(word), word in self.stop_words
        )


def _guess_tag(word: str) -> str:
    if word.isalpha():
        return "PROPN" if word.isascii() else "X"
    return {"N": "NUM", "P": "PUNCT", "S": "SYM"}.get(unicodedata.category(word[0])[0], "X")


class Lemmatizer:
    """Turns text into lower-case tokens. Digits become 0; links, mentions and hashtags are dropped."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._templates = lru_cache(CACHED_WORDS // 5)(self._split_template)
        self._cache = WordCache(self.split_word)

    def read(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        for word in words(text.lower()):
            tokens += self._cache[word]
        return tokens

    def split_word(self, encoded: bytes) -> tuple[Token, ...]:
        """Returns the tokens of one lower-case word. For example, "don't!" has three."""
        if encoded.startswith(_LEFT_OUT):
            return ()
        # A long word is one unknown token, since spaCy's time grows with the square of the length.
        word = encoded.decode() if len(encoded) <= MAX_WORD_BYTES else "x" * MAX_WORD_BYTES
        if word.isalpha():
            return (self.lexicon.token(word),)
        if not word.isascii() and not _LATIN.search(word) and _LETTER.search(word):
            return (Token(word, "X"),)
        word = LINKS_MENTIONS_HASHTAGS.sub(" ", word)
        # Where spaCy cuts depends on the punctuation, so one answer serves both "(cats)," and "(dogs),".
        is_special = word in self._special_cases or _CONTRACTION.search(word)
        parts = [word] if is_special else _LETTERS.split(word)
        template = self._templates(tuple(parts[::2]))
        return tuple(map(self.lexicon.token, template.format(*parts[1::2]).split()))

    def _split_template(self, between_letters: tuple[str, ...]) -> str:
        """Returns the word as a format string, with a space at each cut and {} for each run of letters."""
        # Outside a memory zone, spaCy keeps every string that it has seen.
        with self._tokenizer.vocab.memory_zone():
            cut = " ".join([piece.text for piece in self._tokenizer(_PLACEHOLDER.join(between_letters))])
        return cut.replace("{", "{{").replace("}", "}}").replace(_PLACEHOLDER, "{}", len(between_letters) - 1)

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
