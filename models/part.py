"""One trained model: its files, and the interface of the class that serves it.

A part stands alone. It holds ONNX graphs and plain data, never a pickle, and `part.json`: the format version,
the SHA-256 of every file, and the model card.

    part = Part(card, {"network.onnx": to_onnx(network), "settings.json": pack(settings)})
    part.write(SHIPPED / "mention")
    part = Part.read(SHIPPED / "mention")
    network, settings = part.network("network.onnx"), part.data("settings.json", Settings)
"""

import gzip
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import msgspec
import pyarrow as pa
from numpy.typing import NDArray

from ..core.errors import CredstreamError, refuse_newer_format
from ..core.model_inputs import AccountInputs, PostInputs

T = TypeVar("T")
In = TypeVar("In", PostInputs, AccountInputs)

FORMAT = 1
MANIFEST = "part.json"
ADAPTED_FILE = "adapted.msgpack.gz"
"""The optional file with what a model has learnt from the user's labels."""
SHIPPED = Path(__file__).parent / "shipped"


class Figure(msgspec.Struct, frozen=True):
    """One measurement of a model, with what simpler baselines reach on the same examples."""

    data: str
    metric: str
    value: float
    baselines: dict[str, float]
    examples: int


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """A model card: what a score means, how it was trained and measured, and its limits."""

    score: str
    """The exported field, such as `text_trust`."""
    summary: str
    data: str
    split: str
    seed: int
    figures: list[Figure]
    limits: list[str]
    credits: list[str] = []


class _Versioned(msgspec.Struct):
    format: int


class _Manifest(_Versioned):
    sha256: dict[Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")], str]
    card: Card


class Network:
    """An ONNX graph with one output, run on the calling thread: to use more cores, run more scorers."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime  # slow to import, and exports read a part only for its card

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # The arena would keep the memory of the largest batch for good.
        options.enable_cpu_mem_arena = False
        onnxruntime.disable_telemetry_events()  # for a program that imported it before credstream
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.inputs: set[str] = {each.name for each in self._session.get_inputs()}

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        """Runs the graph. The inputs have the names and dtypes of the Keras model's inputs."""
        output: NDArray[Any] = self._session.run(None, inputs)[0]
        return output


@dataclass(frozen=True)
class Part:
    card: Card
    files: Mapping[str, bytes]

    @classmethod
    def read(cls, folder: Path, read_file: Callable[[Path], bytes] = Path.read_bytes) -> "Part":
        try:
            raw = read_file(folder / MANIFEST)
            found = msgspec.json.decode(raw, type=_Versioned).format
            refuse_newer_format(f"The model in {folder}", found, FORMAT)
            manifest = msgspec.json.decode(raw, type=_Manifest)
            files = {name: read_file(folder / name) for name in manifest.sha256}
        except OSError as error:
            raise CredstreamError(f"Cannot read {error.filename}: {error.strerror}.") from error
        except (msgspec.DecodeError, UnicodeError) as error:
            raise CredstreamError(f"{folder / MANIFEST} is damaged: {error}.") from error
        part = cls(manifest.card, files)
        for name, checksum in part.checksums().items():
            if checksum != manifest.sha256[name]:
                raise CredstreamError(f"{folder / name} is damaged: its checksum differs from {MANIFEST}'s.")
        return part

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.with_manifest().items():
            (folder / name).write_bytes(content)

    def with_manifest(self) -> dict[str, bytes]:
        manifest = msgspec.json.encode(_Manifest(FORMAT, self.checksums(), self.card))
        return {**self.files, MANIFEST: msgspec.json.format(manifest) + b"\n"}

    def checksums(self) -> dict[str, str]:
        return {name: hashlib.sha256(self.files[name]).hexdigest() for name in sorted(self.files)}

    def network(self, name: str) -> Network:
        return Network(self.files[name])

    def data(self, name: str, shape: type[T], *, default: T | None = None) -> T:
        """Decodes a file made by `pack`. Its name ends in `.json` or `.msgpack`, and `.gz` if compressed.

        With a `default`, the file is optional.
        """
        if default is not None and name not in self.files:
            return default
        content = gzip.decompress(self.files[name]) if name.endswith(".gz") else self.files[name]
        decode = msgspec.msgpack.decode if ".msgpack" in name else msgspec.json.decode
        return decode(content, type=shape)


def unadapted(part: Part) -> Part:
    return Part(part.card, {name: content for name, content in part.files.items() if name != ADAPTED_FILE})


def pack(value: object, *, compress: bool = False, binary: bool = False) -> bytes:
    """Encodes plain data as JSON, or as MessagePack if `binary`. Equal values give equal bytes."""
    content = (msgspec.msgpack if binary else msgspec.json).encode(value, order="deterministic")
    # For tables of numbers, the highest level takes many times as long and gains nothing.
    return gzip.compress(content, 6 if binary else 9, mtime=0) if compress else content


class Model(ABC, Generic[In]):
    """Is constructed from a `Part`, and scores batches."""

    columns: ClassVar[tuple[str, ...]]
    """The fields of `PostScores` or `AccountScores` that the model fills."""

    @abstractmethod
    def score(self, inputs: In) -> dict[str, pa.Array]:
        """Returns `columns`, each with a value for every input. The batch may be empty.

        A value must not depend on the other inputs of its batch.
        """


class PostModel(Model[PostInputs]):
    pass


class AccountModel(Model[AccountInputs]):
    pass
