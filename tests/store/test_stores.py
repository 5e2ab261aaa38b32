"""The behaviour that SQLite and MongoDB stores must share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pymongo
import pytest

from credstream.core.errors import CredstreamError
from credstream.core.post import Content, Mention, Profile
from credstream.core.records import Account, ProfileCounts, StoredPost, Totals
from credstream.store.base import Conflict
from credstream.store.info import read_info, update_info
from credstream.store.opening import open_store
from credstream.store.schema import (
    ACCOUNTS,
    BUNDLES,
    BY_HANDLE,
    BY_ID,
    BY_ORIGINAL,
    BY_TIME,
    BY_TIMELINE,
    COLUMNS,
    POSITIONS,
    POSTS,
    TABLES,
    Blob,
    Position,
)


def ids(records):
    return [record.id for record in records]


def test_records_come_back_as_they_went_in(store):
    post = StoredPost("1", "7", 5, Content("nul \0 ' \" $where 🙂", mentions=(Mention("x"),)), ("a.b",))
    post.audience = ProfileCounts(1, 10**12, None, 0, False)
    account = Account("did:web:a.example", profile=Profile(1, "\0"), topics={"a.b": Totals(1, 1, 2**53 + 1)})
    chunk = Blob("c", bytes(range(256)))
    for table, record in (POSTS, post), (ACCOUNTS, account), (BUNDLES, chunk), (COLUMNS, chunk):
        store.insert(table, [record])
        assert store.get(table, [record.id, "absent"]) == {record.id: record}


def test_put_replaces_whole_records_and_their_index_entries(store):
    store.put(ACCOUNTS, [Account("1", handle_key="old", revision=4)])
    store.put(ACCOUNTS, [Account("1", handle_key="new"), Account("2")])
    assert store.find(ACCOUNTS, BY_HANDLE, ["old"]) == []
    assert store.find(ACCOUNTS, BY_HANDLE, ["new"]) == [Account("1", handle_key="new")]
    assert ids(store.all(ACCOUNTS)) == ["1", "2"]


def test_inserting_an_id_again_is_a_conflict(store):
    store.insert(POSITIONS, [Position("a", 1)])
    with pytest.raises(Conflict):
        store.insert(POSITIONS, [Position("a", 2)])
    assert store.all(POSITIONS) == [Position("a", 1)]


def test_every_operation_accepts_an_empty_list(store):
    store.insert(POSTS, [])
    store.put(POSTS, [])
    assert (store.get(POSTS, []), store.find(POSTS, BY_TIMELINE, []), store.delete(POSTS, [])) == ({}, [], 0)


def test_scan_pages_through_a_prefix_in_order(store):
    names = [f"{group}/{n}" for group in ("a", "é", "é2") for n in range(2500)]
    store.insert(POSITIONS, [Position(name, 0) for name in names])
    pages = list(store.scan(replace(POSITIONS, page=1000), "é/"))
    assert [len(page) for page in pages] == [1000, 1000, 500]
    assert [key for page in pages for key in ids(page)] == sorted(names[2500:5000])


def test_last_follows_an_index_up_to_an_inclusive_bound(store):
    places = [("a", "7", 1), ("b", "7", 2), ("c", "7", 2), ("d", "7", 2), ("e", "6", 2), ("f", "8", 0)]
    store.insert(
        POSTS, [StoredPost(*place, copy_of=str(9 - place[2]) if place[0] < "c" else None) for place in places]
    )
    assert ids(store.last(POSTS, BY_TIMELINE, 9, ("7", 2, "c"))) == ["a", "b", "c"]
    assert ids(store.last(POSTS, BY_TIMELINE, 2, ("7", 99, ""))) == ["c", "d"]
    assert ids(store.last(POSTS, BY_ORIGINAL, 9)) == ["b", "a"]
    assert ids(store.last(POSTS, BY_ID, 1)) == ["f"]


def test_first_follows_an_index_between_bounds_that_may_be_short(store):
    places = [("a", "7", 1), ("b", "7", 2), ("c", "7", 2), ("d", "7", 3), ("e", "6", 2), ("f", "8", 0)]
    store.insert(POSTS, [StoredPost("tombstone"), *(StoredPost(*place) for place in places)])
    assert ids(store.first(POSTS, BY_TIMELINE, 9, ["7"], ["7", 3])) == ["a", "b", "c"]
    assert ids(store.first(POSTS, BY_TIMELINE, 3, ["7", 2, "b\x01"], ["9"])) == ["c", "d", "f"]
    assert ids(store.first(POSTS, BY_TIME, 9, [0], [2])) == ["f", "a"]
    assert store.first(POSTS, BY_TIME, 9, [0], [0]) == []


def test_find_stops_at_its_limit(store):
    store.insert(ACCOUNTS, [Account(str(n), handle_key=str(n % 3)) for n in range(9)])
    found = store.find(ACCOUNTS, BY_HANDLE, ["0", "2"], limit=4)
    assert (len(set(ids(found))), "1" in {each.handle_key for each in found}) == (4, False)


def test_a_dump_is_of_one_moment_although_the_store_is_written(store, store_location):
    def move_one(writer, number):
        """Every transaction leaves as many posts as accounts."""
        writer.insert(POSTS, [StoredPost(f"new {number}")])
        writer.insert(ACCOUNTS, [Account(f"new {number}")])
        writer.delete(POSTS, [str(number)])
        writer.delete(ACCOUNTS, [str(number)])

    store.insert(POSTS, [StoredPost(str(n)) for n in range(9)])
    store.insert(ACCOUNTS, [Account(str(n)) for n in range(9)])
    copied = {table.name: set() for table in TABLES}
    with open_store(store_location) as writer:
        for number, page in enumerate(store.dump(TABLES)):
            copied[page.table.name] |= set(ids(page.records))
            copied[page.table.name] -= set(page.deleted)
            if page.is_first_pass:
                writer.atomically(lambda number=number: move_one(writer, number))
    assert copied["posts"] == copied["accounts"]
    assert len(copied["posts"]) == 9


def test_deletes_count_and_keep_to_their_range(store):
    store.insert(POSITIONS, [Position(name, 0) for name in "abcd"])
    assert store.delete(POSITIONS, ["a", "z"]) == 1
    store.delete_between(POSITIONS, "", "d")
    assert ids(store.all(POSITIONS)) == ["d"]


def test_a_failed_transaction_leaves_nothing_and_is_never_visible(store, store_location):
    def work():
        store.insert(POSTS, [StoredPost("1")])
        assert store.one(POSTS, "1")
        with open_store(store_location) as other:
            assert other.one(POSTS, "1") is None
        raise KeyError

    with pytest.raises(KeyError):
        store.atomically(work)
    assert store.all(POSTS) == []


def test_a_snapshot_has_all_that_an_earlier_read_saw(store, store_location):
    def write():
        with open_store(store_location) as writer:
            for number in range(60):
                writer.atomically(partial(writer.put, POSITIONS, [Position("n", number)]))

    store.put(POSITIONS, [Position("n", -1)])
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            seen = store.one(POSITIONS, "n").offset
            with store.snapshot():
                assert store.one(POSITIONS, "n").offset >= seen
        writing.result()


def test_concurrent_writers_lose_no_update(store_location):
    def count_up():
        with open_store(store_location, create=True) as store:

            def work():
                position = store.one(POSITIONS, "n") or Position("n", 0)
                store.put(POSITIONS, [Position("n", position.offset + 1)])

            for _ in range(20):
                store.atomically(work)

    threads = [threading.Thread(target=count_up) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with open_store(store_location) as store:
        assert store.one(POSITIONS, "n").offset == 60


def test_two_commands_create_one_file_at_the_same_moment(tmp_path):
    together = threading.Barrier(2, timeout=30)

    def create(location):
        together.wait()
        with open_store(location, create=True) as store:
            return read_info(store).store_id

    with ThreadPoolExecutor(2) as pool:
        for number in range(30):
            assert len(set(pool.map(create, [str(tmp_path / f"{number}.db")] * 2))) == 1


def test_a_store_keeps_its_id_and_refuses_a_newer_format(store, store_location):
    with open_store(store_location, create=True) as again:
        assert read_info(again).store_id == read_info(store).store_id
    update_info(store, lambda info: setattr(info, "format", 99))
    with pytest.raises(CredstreamError, match=r"format 99.*Upgrade"):
        open_store(store_location, create=True)


def test_reading_a_missing_store_does_not_create_it(store_location, tmp_path):
    with pytest.raises(CredstreamError, match="no credstream store"):
        open_store(store_location)
    assert list(tmp_path.iterdir()) == []


def test_another_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text("{}\n" * 1000)
    with pytest.raises(CredstreamError, match="not a database"):
        open_store(str(path), create=True)
    assert path.read_text() == "{}\n" * 1000


def test_another_programs_database_is_refused_and_left_alone(mongodb_location):
    with pymongo.MongoClient(mongodb_location) as client:
        client.get_default_database().posts.insert_one({"theirs": 1})
        with pytest.raises(CredstreamError, match="another program's posts"):
            open_store(mongodb_location, create=True)
        assert client.get_default_database().list_collection_names() == ["posts"]


def test_a_dead_clients_transaction_is_ended_before_the_server_would(mongodb_location):
    with (
        open_store(mongodb_location, create=True) as store,
        pymongo.MongoClient(mongodb_location, appname=store._connection._app_name) as dead,
    ):
        session = dead.start_session()
        session.start_transaction()
        dead.get_default_database().positions.insert_one({"_id": "n", "offset": 1}, session=session)
        killed_before = dead.admin.command("serverStatus")["metrics"]["commands"]["killSessions"]["total"]
        store.atomically(lambda: store.put(POSITIONS, [Position("n", 2)]))
        assert store.one(POSITIONS, "n").offset == 2
        assert (
            dead.admin.command("serverStatus")["metrics"]["commands"]["killSessions"]["total"] > killed_before
        )


@pytest.mark.parametrize(
    ("record", "stored_order"),
    [
        (Totals, "posts originals retweets"),
        (Content, "text links hashtags mentions has_media reply_to reply_to_post quote_of"),
        (
            Profile,
            "as_of handle name followers friends verified statuses favourites listed created_at bio_length "
            "has_url has_location default_image description link signed_in_only",
        ),
        (
            StoredPost,
            "id author_id created_at content topics network lang client retweet_of retweet_count like_count "
            "reply_count quote_count reposts audience last_audience edit top_level spread_at copy_of "
            "written_by erased edit_of deleted origins",
        ),
        (
            Account,
            "id revision profile network handle_key badge totals topics removed_until awaits_id same_as "
            "chore idle_since origins withdrawn_until profile_parts former_handles copies row",
        ),
    ],
)
def test_stored_fields_keep_their_positions_so_new_ones_go_last(record, stored_order):
    names = tuple(stored_order.split())
    assert record.__struct_fields__[: len(names)] == names


def test_mongodb_documents_name_their_fields(mongodb_location):
    account = Account("1", profile=Profile(5, "made_up"), topics={"tea": Totals(posts=2)})
    with open_store(mongodb_location, create=True) as store, pymongo.MongoClient(mongodb_location) as client:
        store.insert(ACCOUNTS, [account])
        assert client.get_default_database().accounts.find_one() == {
            "_id": "1",
            "profile": {"as_of": 5, "handle": "made_up"},
            "totals": {},
            "topics": {"tea": {"posts": 2}},
        }
