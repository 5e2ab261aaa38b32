"""Reads files, folders and standard input as one sequence of entries."""

import logging
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from io import FileIO
from pathlib import Path

from msgspec import structs
from xxhash import xxh3_128

from ...core.errors import LimitExceeded
from ...core.inputs import Input, InputKind
from ...core.items import Damaged, Entry
from ..tables.report import Report
from ..tables.settings import TableSettings
from . import companions, inputs, workbooks
from .containers import Damage, Leaf, Unpacker
from .content import Contents
from .lines import Readers
from .stream import CHUNK_BYTES, DamagedContainer, Stream
from .triage import Triage, as_reject

log = logging.getLogger(__name__)


class Archives:
    """Yields one entry per top-level item: each post of a page or array, each notice, each damaged record."""

    def __init__(
        self,
        paths: Sequence[str | Path | inputs.InputFile],
        tables: TableSettings | None = None,
        show: Callable[[str], None] = log.info,
    ) -> None:
        """`-` is standard input. Raises CredstreamError at once for a path that cannot be read.

        `show` is told how the columns of each table are read.
        """
        found = [(path, inputs.find(path)) for path in paths]
        self._inputs = [each for _, files in found for each in files]
        self.report = Report(show)
        self._settings = tables or TableSettings()
        self._options = self._settings.for_retry()
        self._contents = Contents(self._settings, self.report)
        sizes = [each.size for each in self._inputs]
        self.size = None if None in sizes else sum(filter(None, sizes))
        """Bytes on disk. None with a pipe."""
        self.position = 0
        """Bytes on disk that have been read."""
        self.unusable = [f"{path}: no posts: the folder has no files" for path, files in found if not files]
        """After iteration, a message for each file or member of an archive that held nothing usable."""
        self.unusable_named = False
        """Whether a whole file that was named, and not just found in a folder, held nothing usable."""
        self.finished: list[Input] = []
        """The inputs that were usable and were read to their end."""

    def planned(self) -> list[Input]:
        """Describes the inputs before they are read, marked as unfinished."""
        return [structs.replace(self._described(source), is_unfinished=True) for source in self._inputs]

    def losses(self) -> list[str]:
        """After iteration, a sentence for each kind of cell or column that could not be read."""
        absent = [name for name in self._settings.keep if name not in self.report.kept and not name.isdigit()]
        return [*self.report.losses(), *(f"No input has `{name}`, so it was not kept." for name in absent)]

    def pack_with(self, readers: Readers) -> None:
        """Has `readers` pack JSON lines, after which one entry may be a parcel of many items."""
        self._contents.readers = readers

    def __iter__(self) -> Iterator[Entry]:
        for source in self._inputs:
            start, checksum = self.position, xxh3_128()
            chunks = self._chunks(source, checksum.update)
            usable = yield from self._entries(source, chunks)
            if usable and source.size is not None:
                # Completes the checksum of a Parquet file or a workbook, which is not read through `chunks`.
                deque(Stream(chunks), maxlen=0)
            if usable:
                whole = {"size": self.position - start, "xxh128": checksum.hexdigest()}
                self.finished.append(structs.replace(self._described(source), **whole))
            self.unusable_named |= source.named and not usable
            if source.size is not None:
                self.position = start + source.size

    def _described(self, source: inputs.InputFile) -> Input:
        kind: InputKind = "python" if source.held_as else "pipe" if source.size is None else "file"
        return Input(kind=kind, name=source.name, size=source.size, options=self._settings.given())

    def _entries(self, source: inputs.InputFile, chunks: Iterator[bytes]) -> Generator[Entry, None, bool]:
        """Yields the entries of one input, and returns whether anything in it was usable."""
        usable = False
        messages = []
        damage = triage = None
        unpacker = Unpacker(chunks, source.origin)
        try:
            for part in self._sheets(source) or unpacker:
                if isinstance(part, Damage):
                    damage = part.reason
                    yield _cut_short(*part)
                    continue
                entries = self._entries_of(part, source) if isinstance(part, Leaf) else part.entries
                if entries is None:
                    usable |= isinstance(part, Leaf) and part.is_whole_file
                    continue
                triage = Triage(entries, unpacker.spend, "row" if source.held_as else "line")
                yield from self._with_options(triage) if self._options else triage
                usable |= triage.problem is None
                if triage.problem:
                    cause = part.stream.damage if isinstance(part, Leaf) else None
                    messages.append(f"{part.origin}: no posts: {cause or triage.problem}")
        except LimitExceeded as error:
            damage = str(error)
            usable |= triage is not None and triage.problem is None
            yield _cut_short(source.origin, damage)
        if not usable and not messages:
            messages.append(f"{source.origin}: no posts: {damage or 'the archive has no files'}")
        self.unusable += messages
        return usable

    def _with_options(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            entry.options = self._options
            yield entry

    def _sheets(self, source: inputs.InputFile) -> Iterator[workbooks.Sheet] | None:
        if source.path and source.size and workbooks.is_workbook(source.path):
            return workbooks.sheets(source.path, source.origin, self._settings, self.report)
        return None

    def _entries_of(self, part: Leaf, source: inputs.InputFile) -> Iterator[Entry] | None:
        """Returns the entries of an unpacked file, or None if the file only completes another."""
        if source.held_as:
            return self._contents.saved_entries(part.stream, part.origin, is_table=source.held_as == "table")
        is_alone = part.is_whole_file and len(self._inputs) == 1
        if not is_alone and companions.is_accessory(part.stream, part.origin):
            return None
        is_pipe = source.size is None
        path = source.path if part.is_whole_file and not is_pipe else None
        completed = companions.entries_of(part.stream, part.origin)
        return completed or self._contents.entries(part.stream, part.origin, path, is_pipe)

    def _chunks(self, source: inputs.InputFile, note: Callable[[bytes], None]) -> Iterator[bytes]:
        try:
            # Unbuffered: a pipe gives what it has, and no lock of sys.stdin is held when the program ends.
            with FileIO(source.path or sys.stdin.fileno(), closefd=bool(source.path)) as file:
                while chunk := file.read(CHUNK_BYTES):
                    self.position += len(chunk)
                    note(chunk)
                    yield chunk
        except OSError as error:
            raise DamagedContainer(f"reading failed ({error.strerror})") from None


def _cut_short(origin: str, reason: str) -> Entry:
    return Entry(Damaged(f"{reason}; everything before that was read"), origin)


def read_bytes(raw: bytes, origin: str, options: str = "") -> Iterator[Entry]:
    """Reads an `Entry.raw` again, with its `options`. What is still unusable comes back as Damaged."""
    return map(
        as_reject, Contents(TableSettings.of_retry(options)).entries(Stream(iter([raw])), origin, None)
    )
