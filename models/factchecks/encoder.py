"""A sentence encoder: an ONNX graph and its tokenizer, from a folder or the Hugging Face Hub."""

import html
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import huggingface_hub
import numpy as np
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from tokenizers import Tokenizer, Truncation

from ...core.errors import CredstreamError
from ...core.factchecks import MAX_TEXT, EncoderFiles, Vectors
from ..part import Network

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# The thresholds and the documented figures were measured with this graph of this revision.
DEFAULT_REVISION, DEFAULT_GRAPH = "751bff37182d3f1213fa05d7196b954e230abad9", "onnx/model_quantized.onnx"
MAX_GRAPH_BYTES = 500 * 2**20
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 128

_NOT_SAID = re.compile(r"(?:https?://|pic\.twitter\.com/)\S+|^RT @\w+:")
_TAG = re.compile(r"[#@](\w+)")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_QUOTES = str.maketrans(dict.fromkeys('"“”‘’', "'"))


def plain(text: str) -> str:
    """Removes links, unifies quotation marks, and splits hashtags and handles into words."""
    text = _NOT_SAID.sub(" ", html.unescape(text[:MAX_TEXT])).translate(_QUOTES)
    return " ".join(_TAG.sub(lambda tag: " " + _WORD_BREAK.sub(" ", tag[1]), text).split())


class Encoder:
    def __init__(self, files: EncoderFiles) -> None:
        try:
            tokenizer = Tokenizer.from_str(files.tokenizer.decode())
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
            self._tokenizer, self._network = tokenizer.compile(), Network(files.graph)
            self("A trial.")
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise CredstreamError(f"Cannot run {files.name} as a sentence encoder: {error}") from error

    def __call__(self, text: str) -> Vectors:
        """Returns the text's unit vector.

        Texts are not batched, because in a quantized graph the other texts of a batch would change the
        vector.
        """
        ids = np.array([self._tokenizer.encode(text).ids or [0]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._network(**{name: given[name] for name in given.keys() & self._network.inputs})
        mean = output.reshape(-1, output.shape[-1]).mean(axis=0)  # over the tokens, unless the graph did that
        vector: Vectors = (mean / (np.linalg.norm(mean) or 1)).astype(np.float16)
        return vector


def fetch_encoder(name: str) -> EncoderFiles:
    """Reads the encoder from the folder `name`, or else downloads that model from the Hugging Face Hub."""
    if (folder := Path(name)).is_dir():
        return _read(name, partial(_in_folder, folder), _GRAPHS)
    try:
        if name == DEFAULT_ENCODER:
            return _read(name, partial(_from_hub, name, DEFAULT_REVISION), [DEFAULT_GRAPH])
        return _read(name, partial(_from_hub, name, None), _GRAPHS)
    except CredstreamError:
        raise
    except Exception as error:  # The hub's client lets those of its HTTP library through.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise CredstreamError(
            f"The encoder {name} is no folder, and cannot be fetched from the Hugging Face Hub: {cause}. "
            "Without a connection, give --encoder a folder with its tokenizer.json and model.onnx."
        ) from error


def _in_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _from_hub(name: str, revision: str | None, file: str) -> Path | None:
    """None only if the hub says that there is no such file. A failure must not lead to another graph."""
    try:
        return Path(huggingface_hub.hf_hub_download(name, file, revision=revision))
    except LocalEntryNotFoundError:  # The hub did not answer.
        raise
    except EntryNotFoundError:
        return None


def _read(name: str, find: Callable[[str], Path | None], graphs: Sequence[str]) -> EncoderFiles:
    tokenizer = find("tokenizer.json")
    if tokenizer is None:
        raise CredstreamError(f"The encoder {name} has no tokenizer.json.")
    for place in graphs:
        graph = find(place)
        if graph:
            break
    else:
        raise CredstreamError(f"Cannot get a graph of the encoder {name}. It needs {' or '.join(graphs)}.")
    if graph.stat().st_size > MAX_GRAPH_BYTES:
        raise CredstreamError(f"The encoder {name} is larger than {MAX_GRAPH_BYTES // 2**20} MB.")
    return EncoderFiles(name, graph.read_bytes(), tokenizer.read_bytes())
