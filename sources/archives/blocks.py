"""Reads JSON lines, the usual form of a large archive, in blocks that other processes can parse."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...core.errors import LimitExceeded
from ...core.items import Entry, Item, Notice, PackedItems, ParsedPost
from ...core.message import BadMessage
from ..formats.posts import Page
from ..formats.records import NotJson, Read, RecordReader, as_page
from ..formats.values import Unrecognised
from ..packing import Packer
from .stream import MAX_RECORD_BYTES, Stream

BLOCK_BYTES = 2**20
BRACE = ord("{")


def whole_lines(data: bytes, start: int, read: Read) -> Iterator[tuple[Item | Page, bytes]]:
    """Yields each line's result and bytes, and stops at a line that is neither blank nor one object."""
    while end := data.find(b"\n", start) + 1:
        raw = data[start:end]
        if raw[0] == BRACE and len(raw) <= MAX_RECORD_BYTES:
            try:
                yield read(raw), raw
            except NotJson:
                return
        elif raw.isspace():
            yield [], raw
        else:
            return
        start = end


class Block(NamedTuple):
    """Whole lines of JSON, about `BLOCK_BYTES` of them."""

    data: bytes
    format: Read
    """The format of the last post before this block."""


class PackedBlock(NamedTuple):
    """The result of packing a block. `size` and `lines` say how much was packed, which is usually all."""

    size: int
    lines: int
    entries: list[Entry]
    """Packed items, and between them the rejects and limit notices. Lines count from 0."""


def pack_block(block: Block, packer: Packer) -> PackedBlock:
    """Parses and packs a block's lines.

    It stops at a line that may change how later lines are read: one of another format, a table's row, or
    broken JSON. The parent reads the rest line by line.
    """
    records = RecordReader(block.format)
    packed = PackedItems()
    entries = [Entry(packed, "")]
    size = lines = 0
    for result, raw in whole_lines(block.data, 0, records.read):
        page = as_page(result, raw)
        is_post = type(result) is ParsedPost
        if records.format != block.format or (not is_post and _has_unrecognised(page)):
            break
        for item, part in page:
            try:
                if is_post or not _is_limit(item):
                    packer.pack(item, packed)
                    continue
            except BadMessage:
                pass  # left to the publisher, which fails on it too and knows the file and line
            packed = PackedItems()
            entries.append(Entry(item, "", lines, part))
            entries.append(Entry(packed, "", lines))
        size += len(raw)
        lines += 1
    return PackedBlock(size, lines, [each for each in entries if each.item != PackedItems()])


def _has_unrecognised(page: Page) -> bool:
    return any(isinstance(item, Unrecognised) for item, _ in page)


def _is_limit(item: Item) -> bool:
    """A limit notice holds a running total, so only the parent, which sees them all, can interpret it."""
    return type(item) is Notice and item.kind == "limit"


class Readers:
    """Packs each block in this process, when its result is asked for. `ReaderPool` uses other processes."""

    def __init__(self, packer: Packer) -> None:
        self.packer = packer
        self.blocks_at_once = 1

    def submit(self, block: Block) -> Callable[[], PackedBlock]:
        """Takes a block to pack, and returns a function that waits for the result."""
        return partial(pack_block, block, self.packer)


class BlockStream(Stream):
    """A stream whose chunks end at line ends. The next chunk can be taken as packed entries or as bytes."""

    def __init__(self, stream: Stream, records: RecordReader, readers: Readers) -> None:
        super().__init__(iter(self._next_chunk, b""))
        self._stream, self._records, self._readers = stream, records, readers
        self._submitted: deque[tuple[Block, Callable[[], PackedBlock]]] = deque()
        self._limit_error: LimitExceeded | None = None

    def next_packed(self, origin: str, line: int) -> PackedBlock | None:
        """Returns the next block as entries, or None if it must be read as bytes.

        The caller must have used all bytes so far, and be at the start of a line.
        """
        records, submitted = self._records, self._submitted
        if self._buffer or not records.reads_posts:
            return None
        while len(submitted) < self._readers.blocks_at_once and (data := self._read_lines(BLOCK_BYTES)):
            block = Block(data, records.format)
            submitted.append((block, self._readers.submit(block)))
        if not submitted or submitted[0][0].format != records.format:
            return None
        block, result = submitted.popleft()
        packed = result()
        self.unread(block.data[packed.size :])
        for entry in packed.entries:
            entry.origin, entry.line = origin, line + entry.line
            if _is_limit(entry.item):
                entry.item = as_page(records.read(entry.raw), entry.raw)[0][0]
        return packed

    def _next_chunk(self) -> bytes:
        data = self._submitted.popleft()[0].data if self._submitted else self._read_lines(0)
        if not data and self._limit_error:
            raise self._limit_error
        self.damage = self._stream.damage
        return data

    def _read_lines(self, wanted: int) -> bytes:
        """Reads at least `wanted` bytes, up to a line end.

        LimitExceeded is held back until the bytes before it have been used.
        """
        parts: list[bytes] = []
        size = 0
        try:
            while not self._limit_error and (chunk := self._stream.chunk()):
                size += len(chunk)
                if size >= wanted and (end := chunk.rfind(b"\n") + 1):
                    self._stream.unread(chunk[end:])
                    return b"".join([*parts, chunk[:end]])
                parts.append(chunk)
                if size >= MAX_RECORD_BYTES or not wanted:
                    break
        except LimitExceeded as error:
            self._limit_error = error
        return b"".join(parts)
