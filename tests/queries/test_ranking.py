import gc
import math
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credstream.queries.accounts.ranking import Order, ranking_of
from credstream.queries.arrays import sorted_slice
from credstream.queries.columns import Columns
from credstream.queries.filters import ACCOUNT_NUMBERS, Filter
from credstream.store.opening import open_store
from credstream.store.schema import TABLES
from tests.made_up import small_corpus
from tests.made_up.tweets import delete, tweet, user

TEA = Filter(topics=("tea",))


@pytest.mark.slow
@pytest.mark.parametrize("by", ACCOUNT_NUMBERS)
def test_top_is_the_export_sorted_with_unknown_last(rows, by):
    exported = rows("export", "accounts", "--topic", "tea")
    for sign, flags in ((-1, []), (1, ["--ascending"])):
        expected = sorted(exported, key=lambda row: math.inf if row[by] is None else sign * row[by])
        ranked = rows("top", "--topic", "tea", "--by", by, "-n", 1000, "--json", *flags)
        assert ranked == [{"rank": rank, **row} for rank, row in enumerate(expected, 1)]


@pytest.mark.parametrize(
    "filters",
    [["--verified"], ["--min-followers", 500, "--where", "credibility_class<3"], ["--min-posts", 2]],
)
def test_top_and_export_filter_alike(rows, filters):
    ranked, exported = rows("top", "--json", *filters), rows("export", "accounts", *filters)
    assert ranked
    assert {(r["account_id"], r["topic"]) for r in ranked} == {
        (r["account_id"], r["topic"]) for r in exported
    }


def test_top_shows_a_table_for_each_topic(command):
    shown = command("top", "--search", "@UP_1", "-n", 2).stdout
    assert "rain & #wind on X  1 of 1 accounts" in shown
    assert "tea on X  2 of 11 accounts" in shown
    assert "@made_up_1 ✓" in shown


def test_top_names_the_fields_it_can_rank_by(command):
    assert "The fields are credibility," in command("top", "--by", "truth", status=1).stderr


@pytest.mark.slow
@given(st.lists(st.sampled_from([0.0, 1.0, 2.5, -3.0, math.nan])), st.integers(0, 12), st.integers(1, 12))
def test_a_page_is_a_slice_of_the_whole_order(values, start, size):
    expected = np.argsort(values, stable=True)[start : start + size]
    assert list(sorted_slice(np.array(values), start, start + size)) == list(expected)


@pytest.mark.parametrize(
    ("part", "found"), [("E_UP_3", 11), ("@made_up_39", 1), (".*", 0), ("<I>", 1), ("\ud800", 0)]
)
def test_search_finds_any_part_of_a_handle(small_store, part, found):
    with open_store(small_store) as store:
        assert ranking_of(Columns(store), TEA, Order(search=part)).total == found


def test_a_reader_sees_changes_that_no_snapshot_has_and_writes_nothing(store):
    columns = Columns(store)
    small_corpus.fill(store).store_only(tweet(900, user(900, 10**9, 1), retweets=10**6))
    before = [store.all(table) for table in TABLES]
    first = ranking_of(Columns(store), TEA, Order()).accounts[0]
    assert (first.account_id, first.credibility) == ("900", 1)
    assert columns.snapshot.topics == []
    assert [store.all(table) for table in TABLES] == before


def test_an_account_deleted_since_the_columns_were_read_is_left_out(store):
    pipeline = small_corpus.fill(store)
    ranking_of(columns := Columns(store), TEA, Order())
    pipeline.feed(delete(103, 5))
    ids = [row.account_id for row in ranking_of(columns, TEA, Order(limit=100)).accounts]
    assert "1" in ids
    assert "5" not in ids


def test_outdated_columns_are_freed_without_the_garbage_collector(tmp_store):
    small_corpus.fill(tmp_store)
    columns = Columns(tmp_store)
    window = TEA.during(int(np.median(columns.posts["created_at"])), None)
    gc.disable()
    try:
        for wanted in TEA, window:
            assert ranking_of(columns, wanted, Order()).accounts
        held = [weakref.ref(columns), weakref.ref(columns.within(window))]
        assert held[0]() is not held[1]()
        del columns
        assert [each() for each in held] == [None, None]
    finally:
        gc.enable()
