import numpy as np
import pyarrow as pa
import pytest

from credstream.core.errors import Fenced
from credstream.store import segments
from credstream.store.schema import Blob, Manifest, SegmentTables, Table

TABLES = SegmentTables(Table("made_up_list", Manifest), Table("made_up_blobs", Blob, is_binary=True), "at")


@pytest.fixture
def writer(store, monkeypatch):
    """Over three segments, with the keys 1-4, 5-8 and 9-12. A row's time is ten times its key."""
    monkeypatch.setattr(segments, "FULL_ROWS", 4)
    store.create_tables([TABLES.manifests, TABLES.blobs])
    writer = segments.Writer(store, TABLES)
    for keys in np.arange(1, 13).reshape(3, 4):
        store.atomically(lambda keys=keys: writer.append("one", pa.table({"key": keys, "at": 10 * keys})))
    return writer


def keys_in(pieces):
    return [key for rows in pieces for key in rows["key"].to_pylist()]


def test_a_hidden_row_is_found_by_nobody_and_its_key_can_be_used_again(store, writer):
    store.atomically(lambda: writer.hide(np.array([2, 11])))
    store.atomically(lambda: writer.append("one", pa.table({"key": [2], "at": [7]})))
    for _ in "hidden", "compacted":
        assert keys_in(segments.read(store, TABLES, ["key"])) == [1, 3, 4, 5, 6, 7, 8, 9, 10, 12, 2]
        assert [rows["at"].to_pylist() for rows in writer.find(["at"], key=np.array([2, 11]))] == [[7]]
        assert keys_in(writer.tail(["key"], 3)) == [10, 12, 2]
        store.atomically(writer.compact)
    assert [each.rows for each in segments.list_segments(store, TABLES)] == [3, 4, 3, 1]


def test_a_span_skips_segments_and_follows_an_update(store, writer):
    assert keys_in(segments.read(store, TABLES, ["key"], span=(80, 85))) == [5, 6, 7, 8]
    store.atomically(lambda: writer.update(pa.table({"key": [12], "at": [85]})))
    assert keys_in(segments.read(store, TABLES, ["key"], span=(81, 85))) == [9, 10, 11, 12]


def test_a_look_up_is_fenced_if_another_writer_rewrites_its_segment(store, writer, monkeypatch):
    listed = segments.list_segments(store, TABLES)
    store.atomically(lambda: segments.Writer(store, TABLES).remove(np.array([1])))
    monkeypatch.setattr(segments, "list_segments", lambda *_: listed)
    with pytest.raises(Fenced):
        writer.find(["at"], key=np.array([2]))
