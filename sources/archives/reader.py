"""Reads files, folders and standard input as one sequence of entries, and paces it for --speed."""

import logging
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from io import FileIO
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import structs
from xxhash import xxh3_128

from ...core.errors import CredstreamError, LimitExceeded
from ...core.events import MAX_REJECT_BYTES
from ...core.fields import now
from ...core.inputs import Input, InputKind
from ...core.items import Damaged, Entry, PackedItems, ParsedPost
from ...core.routing import Selection
from ..formats.values import Unrecognised
from ..tables.report import TableReport
from ..tables.settings import TableSettings
from . import companions
from .blocks import Readers
from .containers import DamagedRest, UnpackedFile, Unpacker, is_hidden
from .content import FileReader
from .stream import (
    CHUNK_BYTES,
    MAX_LEADING_BYTES,
    MAX_LEADING_RECORDS,
    OTHER_RECORD_BYTES,
    DamagedContainer,
    Stream,
)
from .tables import Sheet, is_workbook, read_sheets

log = logging.getLogger(__name__)

_LONGEST_WAIT = 10.0
"""Archives have holes of weeks, and stray dates. No pause between two posts is longer than this."""


class InputFile(NamedTuple):
    path: Path | None
    """None for standard input."""
    size: int | None
    """None for a pipe."""
    name: str
    """The file's name, relative to the parent of the path that the user gave."""
    named: bool = True
    """Whether the user named the file, as opposed to a folder that holds it."""
    from_python: Literal["table", "records"] | None = None
    """Set if the file is a temporary copy of Python objects, made by `objects.save`."""

    @property
    def origin(self) -> str:
        return _printable(self.path) if self.path and not self.from_python else self.name


def _find_files(name: str | Path | InputFile) -> list[InputFile]:
    """Expands a path from the command line into the files to read. Raises CredstreamError."""
    if isinstance(name, InputFile):
        return [name]
    if name == "-" or name == Path("-"):
        return [InputFile(None, None, "stdin")]
    path = Path(name)
    try:
        if path.is_dir():
            top = path.resolve().name
            return [_input_file(file, top / file.relative_to(path), named=False) for file in _walk(path, ())]
        return [_input_file(path, Path(path.name), named=True)]
    except OSError as error:
        raise CredstreamError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link back up
        return
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name):
            continue
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif path.is_file() or not path.exists():  # a dangling link is a missing file
            yield path


def _input_file(path: Path, name: Path, named: bool) -> InputFile:
    size = path.stat().st_size
    if not path.is_file():
        return InputFile(path, None, _printable(name), named)
    path.open("rb").close()
    return InputFile(path, size, _printable(name), named)


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


class Archives:
    """The input of a replay. Iterating yields an entry for each post, notice and damaged record.

    Damage raises nothing: it becomes a reject, or a message in `unusable` if a whole file gave nothing.
    """

    def __init__(
        self,
        paths: Sequence[str | Path | InputFile],
        tables: TableSettings | None = None,
        show: Callable[[str], None] = log.info,
    ) -> None:
        """`-` is standard input. Raises CredstreamError at once for a path that cannot be read.

        `show` is told how the columns of each table are read.
        """
        self._inputs: list[InputFile] = []
        self.unusable: list[str] = []
        """After iteration, a message for each file or member of an archive that held nothing usable."""
        for path in paths:
            files = _find_files(path)
            self._inputs += files
            if not files:
                self.unusable.append(f"{path}: no posts: the folder has no files")
        self.report = TableReport(show)
        self._settings = tables or TableSettings()
        self._options = self._settings.for_retry()
        self._file_reader = FileReader(self._settings, self.report)
        sizes = [each.size for each in self._inputs]
        self.size = None if None in sizes else sum(filter(None, sizes))
        """Bytes on disk. None with a pipe."""
        self.position = 0
        """Bytes on disk that have been read."""
        self.unusable_named = False
        """Whether a whole file that was named, and not just found in a folder, held nothing usable."""
        self.finished: list[Input] = []
        """The inputs that were usable and were read to their end."""

    def planned(self) -> list[Input]:
        """Describes the inputs before they are read, marked as unfinished."""
        return [structs.replace(self._describe(source), is_unfinished=True) for source in self._inputs]

    def losses(self) -> list[str]:
        """After iteration, a sentence for each kind of cell or column that could not be read."""
        absent = [name for name in self._settings.keep if name not in self.report.kept and not name.isdigit()]
        return [*self.report.losses(), *(f"No input has `{name}`, so it was not kept." for name in absent)]

    def pack_with(self, readers: Readers) -> None:
        """Has `readers` pack JSON lines, after which one entry may hold many items."""
        self._file_reader.readers = readers

    def __iter__(self) -> Iterator[Entry]:
        for source in self._inputs:
            start, checksum = self.position, xxh3_128()
            chunks = self._chunks(source, checksum.update)
            usable = yield from self._read_input(source, chunks)
            if usable and source.size is not None:
                # Completes the checksum of a Parquet file or a workbook, which is not read through `chunks`.
                deque(Stream(chunks), maxlen=0)
            if usable:
                size, digest = self.position - start, checksum.hexdigest()
                self.finished.append(structs.replace(self._describe(source), size=size, xxh128=digest))
            self.unusable_named |= source.named and not usable
            if source.size is not None:
                self.position = start + source.size

    def _describe(self, source: InputFile) -> Input:
        kind: InputKind = "pipe" if source.size is None else "file"
        if source.from_python:
            kind = "python"
        return Input(kind=kind, name=source.name, size=source.size, options=self._settings.given())

    def _read_input(self, source: InputFile, chunks: Iterator[bytes]) -> Generator[Entry, None, bool]:
        """Yields the entries of one input, and returns whether anything in it was usable."""
        usable = False
        messages = []
        damage = filtered = None
        unpacker = Unpacker(chunks, source.origin)
        try:
            for part in self._sheets(source) or unpacker:
                if isinstance(part, DamagedRest):
                    damage = part.reason
                    yield _cut_short(*part)
                    continue
                entries = self._read_file(part, source) if isinstance(part, UnpackedFile) else part.entries
                if entries is None:
                    usable |= isinstance(part, UnpackedFile) and part.is_whole_file
                    continue
                filtered = _NonPostFilter(
                    entries, unpacker.count_unpacked, "row" if source.from_python else "line"
                )
                yield from self._with_options(filtered) if self._options else filtered
                usable |= filtered.problem is None
                if filtered.problem:
                    cause = part.stream.damage if isinstance(part, UnpackedFile) else None
                    messages.append(f"{part.origin}: no posts: {cause or filtered.problem}")
        except LimitExceeded as error:
            damage = str(error)
            usable |= filtered is not None and filtered.problem is None
            yield _cut_short(source.origin, damage)
        if not usable and not messages:
            messages.append(f"{source.origin}: no posts: {damage or 'the archive has no files'}")
        self.unusable += messages
        return usable

    def _with_options(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            entry.options = self._options
            yield entry

    def _sheets(self, source: InputFile) -> Iterator[Sheet] | None:
        if source.path and source.size and is_workbook(source.path):
            return read_sheets(source.path, source.origin, self._settings, self.report)
        return None

    def _read_file(self, part: UnpackedFile, source: InputFile) -> Iterator[Entry] | None:
        """Returns the entries of an unpacked file, or None if the file only completes another."""
        if source.from_python:
            return self._file_reader.saved_entries(
                part.stream, part.origin, is_table=source.from_python == "table"
            )
        is_alone = part.is_whole_file and len(self._inputs) == 1
        if not is_alone and companions.is_companion(part.stream, part.origin):
            return None
        is_pipe = source.size is None
        path = source.path if part.is_whole_file and not is_pipe else None
        completed = companions.read_with_companions(part.stream, part.origin)
        return completed or self._file_reader.entries(part.stream, part.origin, path, is_pipe)

    def _chunks(self, source: InputFile, on_chunk: Callable[[bytes], None]) -> Iterator[bytes]:
        try:
            # Unbuffered: a pipe gives what it has, and no lock of sys.stdin is held when the program ends.
            with FileIO(source.path or sys.stdin.fileno(), closefd=bool(source.path)) as file:
                while chunk := file.read(CHUNK_BYTES):
                    self.position += len(chunk)
                    on_chunk(chunk)
                    yield chunk
        except OSError as error:
            raise DamagedContainer(f"reading failed ({error.strerror})") from None


def _cut_short(origin: str, reason: str) -> Entry:
    return Entry(Damaged(f"{reason}; everything before that was read"), origin)


def read_bytes(raw: bytes, origin: str, options: str = "") -> Iterator[Entry]:
    """Reads an `Entry.raw` again, with its `options`. What is still unusable comes back as Damaged."""
    reader = FileReader(TableSettings.of_retry(options))
    return map(_as_reject, reader.entries(Stream(iter([raw])), origin, None))


class _NonPostFilter:
    """Tells a file of posts with some damage from a file of something else.

    It holds back a file's first unrecognised records until a usable record follows. So a file of something
    else gives one message, and not a reject for each line.
    """

    def __init__(self, entries: Iterator[Entry], count_unpacked: Callable[[int], None], unit: str) -> None:
        """`count_unpacked` is the `Unpacker`'s. `unit` is "line" or "row", for messages."""
        self.problem: str | None = "it is empty, or holds only a header or an empty list"
        """After iteration: why nothing was usable, or None if something was."""
        self._entries, self._count_unpacked, self._unit = entries, count_unpacked, unit

    def __iter__(self) -> Iterator[Entry]:
        yield from map(_as_reject, self._until_usable())
        for entry in self._entries:
            if type(entry.item) is PackedItems:
                if notices := entry.item.counts.notices:
                    self._count_unpacked(OTHER_RECORD_BYTES * notices)
            elif type(entry.item) is not ParsedPost:
                self._count_unpacked(OTHER_RECORD_BYTES)
                _as_reject(entry)
            yield entry

    def _until_usable(self) -> Iterator[Entry]:
        """Yields the entries up to the first usable one. Nothing is held back after a damaged first post."""
        held: list[Entry] = []
        first: Damaged | None = None
        size = 0
        for entry in self._entries:
            if not isinstance(entry.item, Damaged):
                self.problem = None
                yield from (*held, entry)
                return
            if first is None:
                first = entry.item
                if isinstance(first, Unrecognised):
                    self.problem = f"it appears to be {first.reason}"
                else:
                    self.problem = f"{self._unit} {entry.line}: {first.reason}"
            if not isinstance(first, Unrecognised):
                self._count_unpacked(OTHER_RECORD_BYTES)
                yield entry
                continue
            entry.raw = entry.raw[: MAX_REJECT_BYTES + 1]
            held.append(entry)
            size += len(entry.raw)
            if len(held) >= MAX_LEADING_RECORDS or size >= MAX_LEADING_BYTES:
                self.problem = f"{self.problem} (judged by its first {len(held):,} records)"
                self._entries = iter(())
                return


def _as_reject(entry: Entry) -> Entry:
    """Words the reason of an unrecognised record for its reject. Any other entry is unchanged."""
    if isinstance(entry.item, Unrecognised):
        entry.item = Damaged(f"not a post: it appears to be {entry.item.reason}")
    return entry


def paced(
    entries: Iterable[Entry], speed: float, selection: Selection, stopping: threading.Event
) -> Iterator[Entry]:
    """Slows a replay to `speed` times the rate at which its posts were written.

    A post that is out of order, not selected or dated in the future is not delayed.
    """
    newest: int | None = None
    due = 0.0
    for entry in entries:
        post = entry.item.post if isinstance(entry.item, ParsedPost) else None
        if post and selection.admits(post) and post.created_at <= now():
            if newest is None:
                newest, due = post.created_at, time.monotonic()
            elif post.created_at > newest:
                due += min((post.created_at - newest) / 1000 / speed, _LONGEST_WAIT)
                newest = post.created_at
                early = due - time.monotonic()
                if early > 0:
                    stopping.wait(early)
        yield entry
