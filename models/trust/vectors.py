"""English word vectors, through which a weight learnt for "reportedly" also reaches "allegedly"."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import islice
from math import inf
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..part import SHIPPED, Part, pack
from .files import VECTORS_FILE

VECTORS_CREDIT = "Word vectors: Explosion, CC0, from spaCy's en_core_web_lg"

WORDS = 60_000
PACKED_WORDS = 30_000
_PACKING_STEP = 1.25
"""The quantisation step in standard deviations. It leaves about two bits for each coordinate."""

# The English vectors include these languages' commonest words, which would make their posts look English.
_OTHER_LANGUAGES = ("ca", "da", "de", "es", "fi", "fr", "id", "it", "nl", "pl", "pt", "sv", "tl", "tr")
_SURELY_ENGLISH = 2_000


class _Packed(msgspec.Struct):
    words: list[str]
    coordinates: bytes


@dataclass(frozen=True)
class Vectors:
    words: list[str]
    """The words in lower case, commonest first."""
    table: NDArray[np.float32]
    """A unit vector for each word. Names have zeros, because who is in the news changes between events."""

    @classmethod
    def of_pipeline(cls, pipeline: Path) -> Self:
        from spacy.vocab import Vocab

        vocab = Vocab().from_disk(pipeline / "vocab")
        ranks = {vocab.strings[key]: rank for rank, key in enumerate(vocab.vectors.key2row, 1)}
        commonest: dict[str, str] = {}
        for spelling in ranks:
            if spelling.isascii() and spelling.isalpha():
                commonest.setdefault(spelling.lower(), spelling)
        foreign = {
            word for code in _OTHER_LANGUAGES for word in import_module(f"spacy.lang.{code}").STOP_WORDS
        }.difference(islice(commonest, _SURELY_ENGLISH))
        words = [word for word in commonest if word not in foreign][:WORDS]
        table = np.array([vocab.get_vector(word if word in ranks else commonest[word]) for word in words])
        table -= table[:10_000].mean(axis=0)
        # A name is far commoner with a capital than without. So is "I".
        table[[word != "i" and ranks.get(word, inf) > 2 * ranks[commonest[word]] for word in words]] = 0
        return cls(words, _unit(table))

    @classmethod
    def shipped(cls) -> Self:
        """Loads the quantised copy in the shipped part, so that training needs no download."""
        return cls.of_part(Part.read(SHIPPED / "trust"))

    @classmethod
    def of_part(cls, part: Part) -> Self:
        packed = part.data(VECTORS_FILE, _Packed)
        table = np.frombuffer(packed.coordinates, np.int8).reshape(len(packed.words), -1)
        return cls(packed.words, _unit(table.astype(np.float32)))

    def packed(self) -> bytes:
        steps = self.table[:PACKED_WORDS] * self.table.shape[1] ** 0.5 / _PACKING_STEP
        packed = _Packed(self.words[:PACKED_WORDS], steps.round().astype(np.int8).tobytes())
        return pack(packed, compress=True, binary=True)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def _unit(table: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    return np.asarray(table / np.where(lengths, lengths, 1), np.float32)
