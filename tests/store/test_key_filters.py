"""Look-ups that skip segments and slices, against reading everything. All posts are made up."""

import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from credstream.store import key_filters, slices
from credstream.store.key_filters import Lookup, filters_of, ranges_of
from credstream.store.schema import JOINED, RESULTS
from credstream.store.table import segments
from credstream.store.table.reader import TableReader
from credstream.store.table.rows import POST_TABLE
from tests.made_up.tweets import stream
from tests.support.pipeline import Pipeline


def test_a_filter_passes_every_key_of_its_run_and_few_others():
    rng = random.Random(1)
    held = [-(2**63), 0, 2**63 - 1, *(rng.randrange(-(2**63), 2**63) for _ in range(4000))]
    rows = pa.table({"key": [*held, None]})
    blobs = {blob.id: blob for blob in filters_of("run", rows)}
    others = range(1, 10_001)
    [(_, passed)] = Lookup("key", [*held, *others]).candidates({"run": ranges_of(rows)}, lambda _: blobs)
    assert set(held) <= set(passed.to_pylist())
    assert len(passed) - len(held) < len(others) / 100


def test_only_a_known_range_rules_a_run_out():
    columns = {"low": [1, 5], "high": [6, 9], "null": [None]}
    runs = {name: ranges_of(pa.table({"key": pa.array(keys, pa.int64())})) for name, keys in columns.items()}
    found = Lookup("key", [0, 1, 5, 10]).candidates(runs | {"unknown": {}}, lambda _: {})
    assert {name: keys.to_pylist() for name, keys in found} == {"low": [1, 5], "unknown": [0, 1, 5, 10]}


@pytest.fixture
def small_runs(monkeypatch):
    monkeypatch.setattr(segments, "FULL_ROWS", 24)
    monkeypatch.setattr(key_filters, "FILTERED_FROM", 8)
    monkeypatch.setattr(slices, "_BYTES_PER_BLOB", 400)


def test_skipping_segments_loses_no_row(store, small_runs):
    records, pipeline = stream(3, 200), Pipeline(store)
    pipeline.feed(*records[:120]).settle()
    pipeline.feed(*records[120:])
    with store.snapshot():
        reader = TableReader(store)
        everything = reader.read(POST_TABLE, POST_TABLE.schema.names)
        for column in "key", "author", "retweet_of_key":
            keys = everything[column].drop_null()[::17]
            found = reader.scan_keys(POST_TABLE, Lookup(column, keys), everything.schema.names)
            expected = everything.filter(pc.field(column).isin(keys.combine_chunks()))
            assert expected.num_rows
            assert pa.Table.from_batches(found).to_pylist() == expected.to_pylist()
        time = pc.field("created_at")
        for start, end in (each.span for each in reader.segments(POST_TABLE)):
            for where in time >= end, time <= start, (time < start) | (pc.field("reposts") > 0):
                assert reader.read(POST_TABLE, ["id"], where)["id"] == everything.filter(where)["id"]


def test_skipping_results_loses_no_row(tmp_store, small_runs):
    Pipeline(tmp_store).feed(*stream(3, 5)).settle()
    rows = pa.table({"key": range(200), "part": [number % 50 for number in range(200)]})
    joined = slices.read_joined(tmp_store)
    joined.results, blobs = slices.packed_results({"made_up": rows}, "test-")
    tmp_store.atomically(lambda: (tmp_store.put(RESULTS, blobs), tmp_store.put(JOINED, [joined])))
    reader, table = slices.ResultReader(tmp_store), slices.ResultTable("made_up", rows.schema)
    assert reader.look_up(table, Lookup("part", [7, 99]))["key"].to_pylist() == [7, 57, 107, 157]
    assert reader.look_up(table, Lookup("key", [])).num_rows == 0
