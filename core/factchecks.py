"""Published fact checks, and what it takes to compare them with posts."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from .post import Value

Vectors = NDArray[np.float16]

MAX_CHECKS = 200_000
"""In a store. Whoever matches holds them all in memory."""
MAX_TEXT = 2000
"""Characters of any field."""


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
        """A later one with the same is an update. One page may check several claims."""
        return self.claim, self.url or self.publisher


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    graph: bytes
    """ONNX."""
    tokenizer: bytes

    @cached_property
    def fingerprint(self) -> str:
        """Only vectors that were made under the same one can be compared."""
        digest = blake2b(self.graph, digest_size=16)
        digest.update(self.tokenizer)
        return digest.hexdigest()


@dataclass(frozen=True)
class Collected:
    checks: list[FactCheck]
    vectors: Vectors = field(compare=False)
    encoder: EncoderFiles
    min_similarity: float | None
    """The user's own cut."""
