"""Reads CSV files as tables of posts, a batch of rows at a time."""

from collections.abc import Iterable, Iterator, Sequence

from ...core.errors import LimitExceeded
from ...core.items import Damaged, Entry
from ...runtime.table_reader import CsvReader, CsvRow, Header
from ..formats.values import Foreign
from ..tables.mapping import NoPosts
from ..tables.report import Report
from ..tables.rows import BATCH_BYTES, BATCH_ROWS, Rows, distinct
from ..tables.settings import TableSettings
from ..tables.table import Table


def csv_batches(
    chunks: Iterator[bytes], origin: str, header: Header, line: int, report: Report, *, is_pipe: bool = False
) -> Iterator[Rows]:
    """`line` is the number of the first line of `chunks`. Rows from a pipe are yielded as they arrive."""
    reader = CsvReader(chunks, header, line)
    batch: list[CsvRow] = []
    size = 0

    def take_batch() -> Rows:
        for garbled in reader.garbled:
            report.garbled(origin, garbled)
        rows = _by_column(batch, origin, header)
        reader.garbled.clear()
        batch.clear()
        return rows

    try:
        for row in reader:
            batch.append(row)
            size += len(row[2])
            if len(batch) == BATCH_ROWS or size > BATCH_BYTES or (is_pipe and reader.must_wait):
                yield take_batch()
                size = 0
    except LimitExceeded:
        yield take_batch()
        raise
    yield take_batch()


def _by_column(batch: Sequence[CsvRow], origin: str, header: Header) -> Rows:
    bad = [
        Entry(Damaged(f"the row is damaged: {why}"), origin, line, raw)
        for why, line, raw in batch
        if type(why) is str
    ]
    good = [each for each in batch if type(each[0]) is list]
    rows, lines, raws = zip(*good, strict=True) if good else ((), (), ())
    columns = zip(distinct(header.cells), zip(*rows, strict=False), strict=False)
    return Rows(dict(columns), lines, raws, bad)


def read_table(
    batches: Iterable[Rows], origin: str, settings: TableSettings, report: Report
) -> Iterator[Entry]:
    table = Table(origin, settings, report)
    try:
        for rows in batches:
            yield from table.read(rows)
    except NoPosts as error:
        yield Entry(Foreign(str(error)), origin)
    except LimitExceeded:
        yield from table.finish()
        raise
    yield from table.finish()
