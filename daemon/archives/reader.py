"""Files, folders and standard input as one sequence of entries."""

import bz2
import gzip
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import zstandard

from ...core.errors import CredstreamError
from ...core.events import Deletion
from ...core.items import Damaged, Entry, Item, Notice
from ..formats import v1


class Archives:
    def __init__(self, paths: Sequence[str | Path]) -> None:
        self._files: list[Path] = []
        for path in map(Path, paths):
            if str(path) != "-" and not os.access(path, os.R_OK):
                raise CredstreamError(f"Cannot read {path}: it is missing or not readable.")
            self._files += sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]
        self.size = None if Path("-") in self._files else sum(path.stat().st_size for path in self._files)
        self.position = 0
        self.unusable: list[str] = []
        self.unusable_named = False

    def __iter__(self) -> Iterator[Entry]:
        for path in self._files:
            if str(path) == "-":
                yield from _entries(sys.stdin.buffer, "stdin")
                continue
            with path.open("rb") as file:
                start = self.position
                stream: Any = file
                if path.suffix == ".zst":
                    stream = io.BufferedReader(zstandard.open(file), 1 << 16)  # type: ignore[arg-type]
                elif path.suffix in (".gz", ".bz2"):
                    stream = gzip.open(file) if path.suffix == ".gz" else bz2.open(file)  # noqa: SIM115
                for entry in _entries(stream, str(path)):
                    if entry.line % 256 == 0:
                        self.position = start + file.tell()
                    yield entry
                self.position = start + path.stat().st_size


def read_bytes(raw: bytes, origin: str) -> Iterator[Entry]:
    return _entries(io.BytesIO(raw), origin)


def _entries(lines: Iterable[bytes], origin: str) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            yield Entry(_item(line), origin, number, line)


def _item(line: bytes) -> Item:
    try:
        if line.startswith(b'{"delete"'):
            status = msgspec.json.decode(line)["delete"]["status"]
            return Deletion(status["id_str"], status["user_id_str"])
        if line.startswith(b'{"limit"'):
            return Notice("limit")
        return v1.read(line)
    except (ValueError, KeyError, RecursionError) as error:
        return Damaged(str(error))
