"""The analyst's loop, and the post table that it keeps."""

import threading

import pyarrow as pa
import pytest

from credstream.consumers.analyses.analyst import Analyst, StallDetector, compact_analyses
from credstream.consumers.followers import dismiss_analyst, trim_log
from credstream.consumers.following import Loop
from credstream.consumers.purging import purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.items import Delivery
from credstream.core.post import Mention, Post, Profile, handle_id
from credstream.core.post_columns import PostColumns
from credstream.core.records import StoredPost
from credstream.daemon.jobs.analysing import analyse_once
from credstream.daemon.roles import analyse
from credstream.runtime.heartbeat import Heartbeat, Stopped
from credstream.runtime.settings import Settings
from credstream.runtime.threads import in_background
from credstream.store import segments
from credstream.store.analyses import post_table
from credstream.store.analyses.post_segments import BLOBS, MANIFEST, NotAnalysed
from credstream.store.log import ANALYST, read_backlog
from credstream.store.opening import open_store
from credstream.store.schema import LOG
from tests.made_up.tweets import delete, retweet, tweet, user
from tests.support.pipeline import Pipeline
from tests.support.waiting import eventually

SECRET = Post("1", "7", 1000, "a secret", links=("https://secret.example/page",))
COPY = Post("2", "8", 2000, "a secret", retweet_of="1", mentions=(Mention("seven", "7"),), links=SECRET.links)
OTHER = Post("3", "8", 3000, "harmless")


def held(store):
    """All that the segments hold, decompressed."""
    return str([pa.ipc.open_stream(blob.data).read_all().to_pydict() for blob in store.all(BLOBS)])


def column(store, name):
    return dict(zip(*post_table.read(store, ["id", name]).to_pydict().values(), strict=True))


@pytest.mark.parametrize("request_", [Deletion("1"), AccountRemoval("7")], ids=["post", "account"])
def test_a_purge_leaves_no_word_or_link_of_a_post_or_its_copy(store, request_):
    Pipeline(store).feed(*map(Delivery, (COPY, SECRET, OTHER))).settle()
    assert "secret" in held(store)
    purge(store, [request_])
    assert "secret" not in held(store)
    assert column(store, "text") == {"2": "", "3": "harmless"}


def test_with_a_backlog_deleted_rows_are_hidden_at_once_and_erased_by_a_purge_or_the_last_batch(store):
    pipeline = Pipeline(store).feed(*map(Delivery, (SECRET, OTHER)), tweet(4), tweet(5)).settle()
    analyst = Analyst(store)
    analyst.batch_size, analyst._compaction_due = 1, float("inf")
    pipeline.store_only(Deletion("1")).store_only(Deletion("3")).store_only(tweet(6))
    loop = Loop(analyst)
    loop.step()
    assert "secret" in held(store) and "1" not in column(store, "text")
    compact_analyses(store)
    assert "secret" not in held(store)
    loop.catch_up()
    assert "harmless" not in held(store)
    assert column(store, "text").keys() == {"4", "5", "6"}


def test_a_removal_under_way_hides_posts_and_copies_at_once(store):
    Pipeline(store).feed(*map(Delivery, (COPY, SECRET, OTHER))).settle().store_only(AccountRemoval("7"))
    assert column(store, "text") == {"2": "", "3": "harmless"}
    assert column(store, "links") == {"2": [], "3": []}


def test_edits_and_moved_authors_are_followed(store):
    by_handle = Post("4", handle_id("x", "nine"), 4000, "from a table", Profile(4000, "nine"))
    pipeline = Pipeline(store).feed(Delivery(OTHER), Delivery(by_handle)).settle()
    pipeline.feed(
        Delivery(Post("3", "8", 3000, "Mended", edit=1)),
        Delivery(Post("5", "9", 5000, "new", Profile(5000, "Nine"))),
    )
    pipeline.settle()
    assert column(store, "author_id") == {"3": "8", "4": "9", "5": "9"}
    assert column(store, "text")["3"] == "mended"
    assert "harmless" not in held(store)


def test_ids_get_the_same_keys_in_a_column_as_one_by_one():
    ids = ["1", "0", "07", "-", "1e3", "at://a/b", "9" * 18, "9" * 19, "1" * 20, str(2**63 - 1), str(2**63)]
    posts = PostColumns.of([StoredPost("5", "7", retweet_of=each) for each in (None, *ids)])
    keys = post_table.to_rows(posts, ["retweet_of"])["retweet_of"].to_pylist()
    assert keys == [None, *map(post_table.key_of, ids)]


@pytest.mark.slow
def test_the_work_for_a_viral_post_grows_only_with_its_new_retweets(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "FULL_ROWS", 32)
    packed, pack = [], segments.packed
    monkeypatch.setattr(segments, "packed", lambda rows: packed.append(len(rows)) or pack(rows))
    with open_store(str(tmp_path / "viral.db"), create=True) as store:
        pipeline, cells = Pipeline(store), []
        for start in range(10, 650, 8):
            pipeline.feed(
                *(retweet(n, user(n), tweet(1, retweets=n)) for n in range(start, start + 8))
            ).analyse()
            cells.append(sum(packed))
        assert cells[-1] - cells[39] < 1.2 * cells[39]
        assert len(store.all(MANIFEST)[0].segments) <= 641 / 32 + 2
        assert column(store, "retweets")["1"] == 649


def test_a_reader_survives_the_rewriting_of_segments_under_it(store, monkeypatch):
    monkeypatch.setattr(segments, "FULL_ROWS", 1)
    monkeypatch.setattr(segments, "_SEGMENTS_PER_QUERY", 1)
    pipeline = Pipeline(store).feed(tweet(1), tweet(2)).analyse().feed(tweet(3)).analyse()
    deletions, get = [delete(1)], store.get

    def get_and_delete(table, ids):
        found = get(table, ids)
        if table is BLOBS and deletions:
            pipeline.feed(deletions.pop()).analyse()
        return found

    monkeypatch.setattr(store, "get", get_and_delete)
    assert sorted(post_table.read(store, ["id"])["id"].to_pylist()) == ["2", "3"]


def test_a_batch_that_was_read_before_a_dismissal_does_not_commit(store, monkeypatch):
    Pipeline(store).feed(Delivery(SECRET))
    analyst = Analyst(store)
    apply = analyst.apply
    monkeypatch.setattr(analyst, "apply", lambda *given: (apply(*given), dismiss_analyst(store))[0])
    Loop(analyst).step()
    assert store.all(BLOBS) == []
    assert analyst.is_overtaken


def test_a_dismissed_analyst_lets_the_log_be_trimmed_and_rebuilds_when_it_returns(store):
    pipeline = Pipeline(store).feed(Delivery(SECRET)).settle().feed(Deletion("1"), Delivery(OTHER)).score()
    pipeline.maintenance.finish()
    assert store.all(LOG)
    dismiss_analyst(store)
    trim_log(store)
    assert store.all(LOG) == store.all(BLOBS) == []
    with pytest.raises(NotAnalysed):
        post_table.read(store, ["id"])
    analyse_once(store)
    assert column(store, "text") == {"3": "harmless"}


def test_only_work_that_waits_counts_as_a_stall(store, monkeypatch):
    clock = [0]
    monkeypatch.setattr(
        "credstream.consumers.analyses.analyst.time", type("Time", (), {"monotonic": lambda: clock[0]})
    )
    pipeline, watch = Pipeline(store), StallDetector(store)

    def stalled_at(second):
        clock[0] = second
        return watch.stalled_for()

    assert stalled_at(100) == 0
    pipeline.feed(tweet(1))
    assert stalled_at(130) == 30
    pipeline.analyse().feed(tweet(2))
    assert stalled_at(160) == 0


@pytest.mark.slow
def test_an_analyst_that_is_overtaken_stands_by_and_later_takes_over(tmp_path, monkeypatch):
    standing_by, stand_by = threading.Event(), analyse._stand_by
    monkeypatch.setattr(analyse, "_stand_by", lambda *given: standing_by.set() or stand_by(*given))
    monkeypatch.setattr(analyse, "TAKE_OVER_AFTER", 0.1)
    with open_store(str(tmp_path / "two.db"), create=True) as store:
        pipeline, heartbeat = Pipeline(store).feed(tweet(1)), Heartbeat()
        role = in_background("analyse", lambda: analyse.run(Settings(store=store.name), heartbeat))
        try:
            eventually(lambda: not read_backlog(store, ANALYST))
            numbers = iter(range(2, 1000))
            eventually(lambda: pipeline.feed(tweet(next(numbers))).analyse() and standing_by.is_set())
            pipeline.feed(tweet(1000))
            assert eventually(lambda: not read_backlog(store, ANALYST))
        finally:
            heartbeat.stopping.set()
        assert isinstance(role.exception(10), Stopped)
