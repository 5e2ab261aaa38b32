"""Work that is too large for one transaction, and what keeps a store from growing. All posts are made up."""

from itertools import count, permutations

import pytest
from msgspec import structs

from credstream.consumers.maintenance import chores
from credstream.consumers.maintenance.steps import Maintenance
from credstream.consumers.purging import purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import DAY, now, to_millis
from credstream.core.items import Damaged, Entry, ParsedPost
from credstream.core.post import UNKNOWN_POST, Mention, Post, Profile, handle_id
from credstream.store import rejects
from credstream.store.counters import read_too_old
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, POSTS, REJECT_KEYS, REJECTS
from tests.made_up.tweets import START, retweet, stream, tweet, user
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline
from tests.support.raw_store import count_records, everything_at

COPY = Post("3", "3", 9, "RT zanzibar", retweet_of="1", mentions=(Mention("made_up_1", "1"),))


def test_a_prolific_account_is_hidden_at_once_and_removed_in_steps(store, monkeypatch):
    monkeypatch.setattr(chores, "STEP", 10)
    others = [tweet(500 + n, user(2 + n, 10 * n + 1)) for n in range(3)]
    pipeline = Pipeline(store).feed(
        *(tweet(n) for n in range(1, 36)), retweet(400, user(9), tweet(1)), *others
    )
    pipeline.store_only(AccountRemoval("1"))
    oracle = Oracle([*others, tweet(400, user(9), retweets=0)])
    left = []
    while True:
        assert oracle.disagreements(pipeline.accounts()) == []
        assert {key: row["text"] for key, row in pipeline.posts().items() if key < "5"} == {"400": None}
        left.append(store.one(ACCOUNTS, "1").totals.posts)
        if not Pipeline(store).maintenance.step():  # a new one each time, as after a crash
            break
    assert left[:5] == [35, 25, 15, 5, 0]


@pytest.mark.parametrize("deletion", [Deletion("1"), AccountRemoval("1")])
def test_a_copy_that_is_stored_while_its_original_is_deleted_goes_too(mongodb_location, deletion):
    with open_store(mongodb_location, create=True) as store, open_store(mongodb_location) as other:
        pipeline, insert = Pipeline(store), store.insert

        def delete_meanwhile(table, records):
            store.insert = insert
            purge(other, [deletion])
            insert(table, records)

        store.insert = delete_meanwhile
        pipeline.store_only(ParsedPost(COPY))
        # Purging an account makes a batch that is under way start again, so its copy is never stored.
        assert store.one(POSTS, "3").content.text == (COPY.text if type(deletion) is Deletion else "")
        pipeline.settle()
    assert b"zanzibar" not in everything_at(mongodb_location)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_edit_that_leaves_the_topic_still_applies(tmp_store, order):
    first = Post("100", "1", 5, "tea at 5 Elm Street")
    edited = Post("100", "1", 6, "coffee", later_ids=("101",), edit=1)
    items = [[ParsedPost(first), ParsedPost(edited), Deletion("101")][place] for place in order]
    pipeline = Pipeline(tmp_store, ["tea=tea"]).feed(*items[:2])
    if order[2] == 2:
        assert [(row["text"], row["topics"]) for row in pipeline.posts().values()] == [("coffee", ["tea"])]
    assert pipeline.feed(items[2]).settle().posts() == {}
    assert b"Elm Street" not in everything_at(tmp_store.name)


def test_retention_says_what_it_kept_out_and_ends_with_its_setting(tmp_store):
    pipeline = Pipeline(tmp_store, retention_days=30).feed(tweet(1), tweet(2))
    assert (
        pipeline.ledger.duplicate,
        pipeline.ledger.off_topic,
        read_too_old(tmp_store, pipeline.publisher.run),
    ) == (
        0,
        2,
        2,
    )
    assert Pipeline(tmp_store).feed(tweet(1), tweet(2)).ledger.stored == 2


def test_nothing_is_left_of_what_has_expired(store, store_location, monkeypatch):
    Pipeline(store).feed(*stream(1), AccountRemoval("2", until=now())).settle()
    later = now() + 40 * DAY
    monkeypatch.setattr("credstream.consumers.maintenance.retention.now", lambda: later)
    Pipeline(store, retention_days=30).feed().settle()
    counts = count_records(store_location)
    assert [counts[name] for name in ("posts", "accounts", "segments", "columns", "changes")] == [0] * 5
    assert b"made_up" not in everything_at(store_location)


def test_retention_comes_to_an_end_although_more_expires_while_it_works(tmp_store, monkeypatch):
    pipeline = Pipeline(tmp_store).feed(*(tweet(n, user(n), second=n) for n in range(1, 201)))
    clock = count(to_millis(START) + 30 * DAY + 10_500, 1000)
    monkeypatch.setattr("credstream.consumers.maintenance.retention.now", lambda: next(clock))
    Maintenance(tmp_store, retention_days=30).clean_up()
    assert len(pipeline.posts()) == len(tmp_store.all(ACCOUNTS)) == 190


def test_an_account_that_expired_is_scored_again_when_it_comes_back(tmp_store):
    Pipeline(tmp_store).feed(*(tweet(n) for n in range(1, 9)), batch_bytes=1).score()
    Pipeline(tmp_store, retention_days=30).maintenance.clean_up()
    [row] = Pipeline(tmp_store).feed(tweet(9)).settle().accounts()
    assert row["predicted_class"]


def test_killed_runs_leave_a_bounded_number_of_records(tmp_store):
    def after(runs):
        for _ in range(runs):
            pipeline = Pipeline(tmp_store).store_only(tweet(1))
        pipeline.settle()
        return count_records(tmp_store.name)

    assert after(55) == after(10)


def test_all_rejects_are_counted_and_a_bounded_number_kept(store, monkeypatch):
    def reject(lines):
        for line in lines:
            pipeline.publisher.publish(Entry(Damaged("made up"), "made-up", line, b'{"id": %d' % line))
        pipeline.feed()

    monkeypatch.setattr(rejects, "MAX_KEPT", 5)
    pipeline = Pipeline(store)
    reject(range(30))
    assert (pipeline.ledger.rejected, len(store.all(REJECTS))) == (30, 5)
    assert rejects.discard(store, [each.id for each in store.all(REJECTS)]) == 5
    assert store.all(REJECT_KEYS) == []
    reject(range(30, 33))
    assert sorted(each.line for each in store.all(REJECTS)) == [30, 31, 32]


BY_HANDLE = Post("7", handle_id("x", "Made_Up_1"), 8, "tea", Profile(8, "Made_Up_1"))


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_account_known_by_handle_is_one_with_its_real_id(tmp_store, order):
    items, pipeline = (
        [ParsedPost(BY_HANDLE), tweet(1), ParsedPost(structs.replace(BY_HANDLE, id="1"))],
        Pipeline(tmp_store),
    )
    for place in order:
        pipeline.feed(items[place])
    pipeline.feed(ParsedPost(structs.replace(BY_HANDLE, id="8"))).settle()
    assert [(row["account_id"], row["posts"], row["followers"]) for row in pipeline.accounts()] == [
        ("1", 3, 100)
    ]
    assert {(row["account_id"], bool(row["model"])) for row in pipeline.posts().values()} == {("1", True)}


@pytest.mark.parametrize(("first", "purged"), [(ParsedPost(BY_HANDLE), BY_HANDLE.author_id), (tweet(1), "1")])
def test_a_purged_account_stays_away_under_either_name(tmp_store, first, purged):
    pipeline = Pipeline(tmp_store).feed(first)
    purge(tmp_store, [AccountRemoval(purged)])
    assert pipeline.feed(ParsedPost(BY_HANDLE), tweet(1), tweet(2)).settle().posts() == {}
    assert b"made_up_1" not in everything_at(tmp_store.name).lower()


def test_a_retweet_of_an_unknown_post_learns_its_original(tmp_store):
    pipeline = Pipeline(tmp_store).feed(
        ParsedPost(structs.replace(COPY, retweet_of=UNKNOWN_POST, retweet_count=5))
    )
    shown = lambda: [pipeline.posts()["3"][name] for name in ("is_retweet", "retweet_of", "retweet_count")]  # noqa: E731
    assert shown() == [True, None, None]
    pipeline.feed(ParsedPost(COPY))
    assert shown() == [True, "1", None]


def test_of_blueskys_edits_only_those_of_stored_posts_are_kept(tmp_store):
    def version(key, text, edit):
        return ParsedPost(
            Post(
                f"at://did:plc:a/app.bsky.feed.post/{key}", "did:plc:a", 5, text, edit=edit, network="bluesky"
            )
        )

    pipeline = Pipeline(tmp_store, ["tea=tea"]).feed(
        version(1, "tea", 0), version(1, "coffee", 9), version(2, "zanzibar", 9)
    )
    assert [row["text"] for row in pipeline.posts().values()] == ["coffee"]
    assert b"zanzibar" not in everything_at(tmp_store.name)
