import math

import pytest

from credstream.queries.accounts.ranking import Order, ranking_of
from credstream.queries.database import open_database
from credstream.queries.filters import ACCOUNT_NUMBERS, Filter
from credstream.store.opening import open_store
from credstream.store.schema import TABLES
from tests.made_up import small_corpus
from tests.made_up.tweets import tweet, user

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
    shown = command("top", "--handle", "@UP_1", "-n", 2).stdout
    assert "rain & #wind on X  1 of 1 accounts" in shown
    assert "tea on X  2 of 11 accounts" in shown
    assert "@made_up_1 ✓" in shown


def test_top_names_the_fields_it_can_rank_by(command):
    assert "The fields are credibility," in command("top", "--by", "truth", status=1).stderr


@pytest.mark.parametrize(
    ("part", "found"), [("E_UP_3", 11), ("@made_up_39", 1), (".*", 0), ("<I>", 1), ("\ud800", 0)]
)
def test_search_finds_any_part_of_a_handle(small_store, part, found):
    with open_store(small_store) as store, open_database(store) as db:
        assert ranking_of(db, TEA, Order(handle=part)).total == found


def test_a_reader_sees_changes_that_no_snapshot_has_and_writes_nothing(store):
    small_corpus.fill(store).store_only(tweet(900, user(900, 10**9, 1), retweets=10**6))
    before = [store.all(table) for table in TABLES]
    with open_database(store) as db:
        first = ranking_of(db, TEA, Order()).accounts[0]
    assert (first.account_id, first.credibility) == ("900", 1)
    assert [store.all(table) for table in TABLES] == before
