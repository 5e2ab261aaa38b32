"""Reads BSON and Parquet by turning each record into JSON. A record's number stands for its line."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import msgspec

from ...core.items import Damaged, Entry
from ..formats import mongo
from ..formats.records import NotJson, RecordReader, as_page
from ..formats.values import UNREADABLE, damaged
from .limits import MAX_RECORD_BYTES, TOO_LARGE
from .stream import Stream

PARQUET = b"PAR1"
DUMP_ARCHIVE = b"\x6d\xe2\x99\x81"
_END_OF_BLOCK = b"\xff\xff\xff\xff"
BSON = re.compile(rb"...\x00[\x01-\x12][!-~]+\x00|" + DUMP_ARCHIVE, re.DOTALL)
"""How BSON begins: with a length, a type and a field name, or with the mark of `mongodump --archive`."""


def bson_entries(stream: Stream, origin: str, records: RecordReader) -> Iterator[Entry]:
    for number in count(1):
        while (start := stream.peek(4)) in (DUMP_ARCHIVE, _END_OF_BLOCK):
            stream.read(4)
        if not start:
            return
        size = int.from_bytes(start, "little")
        if not 5 <= size <= MAX_RECORD_BYTES:
            reason = "a BSON document has an impossible length, so the rest of the file cannot be read"
            yield Entry(Damaged(reason), origin, number, stream.chunk())
            return
        raw = stream.read(size)
        if len(raw) < size:
            yield Entry(Damaged("the BSON document is truncated"), origin, number, raw)
            return
        try:
            document = mongo.from_bson(raw)
        except UNREADABLE as error:
            yield Entry(damaged(error), origin, number, raw)
            continue
        if document:
            yield from _entries(document, origin, number, records)


def parquet_entries(path: Path, origin: str, records: RecordReader) -> Iterator[Entry]:
    import pyarrow
    import pyarrow.parquet

    number = 0
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                for row in batch.to_pylist():
                    number += 1
                    yield from _entries(msgspec.json.encode(row, enc_hook=str), origin, number, records)
    except (pyarrow.ArrowException, OSError, OverflowError, TypeError, *UNREADABLE) as error:
        yield Entry(Damaged(f"the Parquet file is damaged or truncated ({str(error)[:200]})"), origin, number)


def _entries(record: bytes, origin: str, number: int, records: RecordReader) -> list[Entry]:
    try:
        result = records.read(record) if len(record) <= MAX_RECORD_BYTES else Damaged(TOO_LARGE)
    except NotJson:
        result = Damaged("the record is nested too deeply")
    return [Entry(item, origin, number, raw) for item, raw in as_page(result, record)]
