"""Published fact checks, and the sentence encoder's files by which they are compared with posts."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from .values import Value

Vectors = NDArray[np.float16]

MAX_CHECKS = 200_000
"""The most that a store takes, because the matcher holds them all in memory."""
MAX_TEXT = 2000
"""The most characters in any field."""


class FactCheck(Value):
    claim: str
    title: str | None = None
    verdict: str | None = None
    """In the publisher's own words."""
    url: str | None = None
    """Always http or https."""
    publisher: str | None = None

    @property
    def identity(self) -> tuple[str, str | None]:
        """A later check with the same identity replaces this one. One page may check several claims."""
        return self.claim, self.url or self.publisher


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    graph: bytes
    """The model, in ONNX format."""
    tokenizer: bytes

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the files. Vectors can be compared only if their encoders' fingerprints are equal."""
        digest = blake2b(self.graph, digest_size=16)
        digest.update(self.tokenizer)
        return digest.hexdigest()


@dataclass(frozen=True)
class Collected:
    """All imported fact checks, with a vector for each and the encoder that made the vectors."""

    checks: list[FactCheck]
    vectors: Vectors = field(compare=False)
    encoder: EncoderFiles
    min_similarity: float | None
    """The similarity that a match needs, if the user set one."""
