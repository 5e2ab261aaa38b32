"""The analyst's loop, through an analysis that only lists each slice's posts. All posts are made up."""

import random

import pyarrow as pa
import pytest

from credstream.consumers import analyst
from credstream.consumers.analyst import Analysis, Analyst
from credstream.core.events import Deletion
from credstream.queries.database import open_database
from credstream.store import slices
from credstream.store.opening import open_store
from credstream.store.schema import RESULTS
from credstream.store.slices import NotAnalysed, ResultTable, read_slices
from tests.made_up.tweets import tweet, user
from tests.support.pipeline import Pipeline

MEMBERS = ResultTable("members", pa.schema({"key": pa.int64(), "first": pa.int64()}))
TOTAL = ResultTable("total", pa.schema({"posts": pa.int64()}))
POSTS = [tweet(n, user(n % 7 + 1), second=n * n) for n in range(1, 81)]


class Listing(Analysis):
    version, columns, tables = 1, (), (MEMBERS, TOTAL)
    seen = []

    def analyse(self, posts):
        self.seen.extend(posts["key"].to_pylist())
        return {"members": pa.table({"key": posts["key"], "first": [posts["key"][0].as_py()] * len(posts)})}

    def join(self, results):
        return {"total": pa.table({"posts": [len(results.read(MEMBERS))]})}


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr(slices, "MAX_POSTS", 10)
    monkeypatch.setattr(analyst, "POSTS_PER_STEP", 25)
    Listing.seen.clear()


def found(store):
    with open_database(store) as database:
        database.add_results(MEMBERS, TOTAL)
        return database.rows("FROM members ORDER BY key"), database.value("FROM total")


def analysed(store):
    Analyst(store, [Listing]).catch_up()
    assert not (Analyst(store, [Listing]).step() or Analyst(store, [Listing]).join())
    return found(store)


def test_the_slices_depend_only_on_the_posts_that_are_left(store, tmp_store):
    kept, extra = POSTS[:30], POSTS[30:]
    Pipeline(tmp_store).feed(*kept)
    pipeline, shuffled = Pipeline(store), random.Random(0).sample(POSTS, len(POSTS))
    for start in range(0, len(shuffled), 17):
        pipeline.feed(*shuffled[start : start + 17])
        Analyst(store, [Listing]).step()
    assert analysed(store)[1] == 80
    pipeline.feed(*(Deletion(post["id_str"]) for post in extra))
    assert analysed(store) == analysed(tmp_store)
    assert [(s.start, s.end) for s in read_slices(store)] == [
        (s.start, s.end) for s in read_slices(tmp_store)
    ]
    assert len(store.all(RESULTS)) == len(tmp_store.all(RESULTS))


def test_a_new_post_costs_only_its_own_slice(tmp_store):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    analysed(tmp_store)
    Listing.seen.clear()
    pipeline.feed(tweet(99, second=40 * 40 + 1))
    assert analysed(tmp_store)[1] == 81
    assert 99 in Listing.seen and len(Listing.seen) <= 11


def test_two_analysts_share_the_slices(store, store_location, monkeypatch):
    Pipeline(store).feed(*POSTS)
    one = Analyst(store, [Listing])
    one.step()
    with open_store(store_location) as other:
        replace = one._replace

        def while_the_other_works(*given):
            while Analyst(other, [Listing]).step():
                pass
            replace(*given)

        monkeypatch.setattr(one, "_replace", while_the_other_works)
        monkeypatch.setattr(store, "atomically", lambda work: work())
        one.step()
    monkeypatch.delattr(store, "atomically")
    assert analysed(store)[1] == 80
    assert sorted(Listing.seen) == list(range(1, 81))


def test_a_post_that_comes_while_its_slice_is_analysed_is_not_missed(tmp_store, monkeypatch):
    pipeline, analyse = Pipeline(tmp_store).feed(*POSTS[:5]), Listing.analyse

    def interrupted(self, posts):
        monkeypatch.setattr(Listing, "analyse", analyse)
        pipeline.feed(POSTS[5])
        return analyse(self, posts)

    monkeypatch.setattr(Listing, "analyse", interrupted)
    Analyst(tmp_store, [Listing]).step()
    assert analysed(tmp_store)[1] == 6


def test_a_new_version_of_an_analysis_goes_over_everything_again(tmp_store, monkeypatch):
    Pipeline(tmp_store).feed(*POSTS)
    with pytest.raises(NotAnalysed):
        found(tmp_store)
    before = analysed(tmp_store)
    monkeypatch.setattr(Listing, "version", 2)
    assert analysed(tmp_store) == before
    assert len(Listing.seen) == 160
