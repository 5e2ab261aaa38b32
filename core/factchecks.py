"""A published fact check, and the files of the encoder that compares it with posts."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from .post import Value


class FactCheck(Value):
    claim: str
    title: str | None = None
    verdict: str | None = None
    """In the publisher's own words."""
    url: str | None = None
    """Always http or https."""
    publisher: str | None = None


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
