"""Reads a store with the database's own client, so that the product cannot hide anything in it."""

import base64
import re
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pymongo
import zstandard

_BASE64 = re.compile(rb'"([A-Za-z0-9+/]{8,}={0,2})"')
_ZSTD_FRAME = re.compile(re.escape(zstandard.FRAME_HEADER))


def everything_at(location):
    """Every byte of the store, including what is compressed or base64-encoded inside its records."""
    pieces = list(_of_mongodb(location) if "://" in location else _of_sqlite(location))
    for piece in pieces[:]:
        for frame in _ZSTD_FRAME.finditer(piece):
            with suppress(zstandard.ZstdError):
                pieces.append(zstandard.ZstdDecompressor().decompressobj().decompress(piece[frame.start() :]))
    return b"\n".join(pieces)


def count_records(location):
    """The number of records in each table."""
    if "://" in location:
        with pymongo.MongoClient(location) as client:
            database = client.get_default_database()
            return {name: database[name].count_documents({}) for name in database.list_collection_names()}
    with closing(sqlite3.connect(location)) as db:
        return {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in _tables(db)}


def _of_mongodb(location):
    with pymongo.MongoClient(location) as client:
        database = client.get_default_database()
        for name in database.list_collection_names():
            yield from database[name].find_raw_batches()


def _of_sqlite(location):
    with closing(sqlite3.connect(location)) as db:
        db.text_factory = bytes
        cells = [cell for name in _tables(db) for row in db.execute(f"SELECT * FROM {name}") for cell in row]
    for cell in filter(lambda cell: isinstance(cell, bytes), cells):
        yield cell  # In the file, a large one is cut into pages.
        for packed in _BASE64.findall(cell):
            with suppress(ValueError):
                yield base64.b64decode(packed)
    # In another process, because closing a file drops every lock that this one holds on it.
    files = sorted(filter(Path.is_file, Path(location).parent.glob(f"{Path(location).name}*")))
    yield subprocess.run(["cat", *files], capture_output=True, check=True).stdout


def _tables(db):
    names = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    return [name.decode() if isinstance(name, bytes) else name for (name,) in names]
