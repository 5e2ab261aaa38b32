"""Repeating `credstream copy` into an earlier backup. All posts are made up."""

import sqlite3
from contextlib import closing

import pytest

from credstream.consumers.purging import purge
from credstream.core.errors import CredstreamError
from credstream.core.events import Deletion
from credstream.daemon.connecting import prepare_to_write
from credstream.daemon.jobs.copying import copy_store
from credstream.queries.labels import set_label
from credstream.runtime.settings import Settings
from credstream.store.backends.mongodb import MongoStore
from credstream.store.bundles import read_bundle, save_bundle
from credstream.store.counters import read_ledger
from credstream.store.info import read_info
from credstream.store.opening import open_store
from credstream.store.ratings import add_ratings, read_ratings
from tests.made_up.tweets import tweet, user
from tests.support.pipeline import Pipeline, exported_accounts, exported_posts
from tests.support.raw_store import count_records, everything_at

POSTS = [tweet(n, user(n), f"tea and rain secret{n}") for n in (11, 12, 13)]


@pytest.fixture
def source(tmp_store):
    Pipeline(tmp_store, ["drink=tea"]).feed(*POSTS).settle()
    set_label(tmp_store, "11", "trusted", "first note")
    set_label(tmp_store, "12", "trusted")
    add_ratings(tmp_store, {"old.example": 0.1})
    return tmp_store


def contents(location):
    with open_store(location) as store:
        info = read_info(store)
        settings = info.topics, info.weights, info.bundle, read_ratings(store), read_ledger(store)
        return exported_posts(store), exported_accounts(store), settings


def test_a_repeated_backup_is_a_true_copy(source, store_location, command):
    command("copy", source.name, store_location)
    Pipeline(source, ["drink=tea"]).feed(tweet(14, text="tea and rain")).settle()
    set_label(source, "11", "none")
    add_ratings(source, {"new.example": 0.9}, replace=True)
    prepare_to_write(source, Settings(alpha=0.9))
    command("topics", "set", "drink=rain", "--store", source.name)
    purge(source, [Deletion("13")])
    save_bundle(source, "own", {"made-up": b"model"})
    assert command("copy", source.name, store_location).stdout.startswith("Copied 3 posts")
    assert contents(store_location) == contents(source.name)
    with open_store(store_location) as backup:
        assert read_bundle(backup, "own") == {"made-up": b"model"}
    held = everything_at(store_location)
    assert b"secret13" not in held
    assert b"first note" not in held


@pytest.mark.parametrize(
    ("work", "named"),
    [
        (lambda backup: set_label(backup, "11", "trusted", "another note"), "1 label"),
        (lambda backup: Pipeline(backup, ["drink=tea"]).feed(tweet(20)), "1 record read into it"),
        (lambda backup: add_ratings(backup, {"own.example": 1}), "its ratings"),
        (lambda backup: prepare_to_write(backup, Settings(beta=0.1)), "its weights"),
        (lambda backup: purge(backup, [Deletion("13")]), "the deletion of 1 post"),
    ],
)
def test_work_in_a_backup_is_overwritten_only_when_confirmed(source, command, work, named):
    command("copy", source.name, "backup.db")
    with open_store("backup.db") as backup:
        work(backup)
    before = contents("backup.db")
    assert f"only it has: {named}." in command("copy", source.name, "backup.db", status=1).stderr
    assert contents("backup.db") == before
    command("copy", source.name, "backup.db", "--yes")
    assert contents("backup.db") == contents(source.name)


def test_a_purge_that_was_repeated_in_the_backup_needs_no_question(source, command):
    command("copy", source.name, "backup.db")
    for location in source.name, "backup.db":
        command("purge", "--post", 11, "--store", location)
    assert command("copy", source.name, "backup.db").stdout.startswith("Copied 2 posts")


def test_a_store_that_was_merged_into_is_no_longer_a_backup(source, command):
    command("copy", source.name, "all.db")
    with open_store("all.db") as merged:
        Pipeline(merged, ["drink=tea"]).feed(tweet(20))
    assert "now has 4" in command("copy", source.name, "all.db", "--merge").stdout
    assert "now has 4" in command("copy", source.name, "all.db", "--yes").stdout


def test_a_backup_by_an_earlier_release_is_recognised(source, command):
    command("copy", source.name, "backup.db")
    with closing(sqlite3.connect("backup.db")) as db:
        db.execute("DROP TABLE copy_mark")
    set_label(source, "11", "none")
    # It cannot tell a label that was removed in the source from one that was made in the backup.
    assert "1 label" in command("copy", source.name, "backup.db", status=1).stderr
    command("copy", source.name, "backup.db", "--yes")
    assert contents("backup.db") == contents(source.name)


def test_a_backup_that_fails_leaves_the_old_one_whole(source, store_location, monkeypatch):
    copy_store(source.name, store_location, pytest.fail)
    before, tables = contents(store_location), count_records(store_location).keys()
    purge(source, [Deletion("13")])
    dump = type(source).dump

    def fail_at_the_end(store, wanted):
        yield from dump(store, wanted)
        raise CredstreamError("The disk is gone.")

    monkeypatch.setattr(type(source), "dump", fail_at_the_end)
    with pytest.raises(CredstreamError, match="disk is gone"):
        copy_store(source.name, store_location, pytest.fail)
    assert contents(store_location) == before
    assert count_records(store_location).keys() == tables


def test_mongodb_has_the_new_backup_after_a_kill_between_renames(source, mongodb_location, monkeypatch):
    copy_store(source.name, mongodb_location, pytest.fail)
    purge(source, [Deletion("13")])
    rename = MongoStore._rename

    def die_at_posts(store, old, new):
        if new == "posts":
            raise KeyboardInterrupt
        rename(store, old, new)

    with monkeypatch.context() as patch:
        patch.setattr(MongoStore, "_rename", die_at_posts)
        with pytest.raises(KeyboardInterrupt):
            copy_store(source.name, mongodb_location, pytest.fail)
    assert contents(mongodb_location) == contents(source.name)


def test_a_label_made_in_mongodb_during_the_copy_is_kept(source, mongodb_location, monkeypatch):
    copy_store(source.name, mongodb_location, pytest.fail)
    dump = type(source).dump

    def label_meanwhile(store, wanted):
        with open_store(mongodb_location) as backup:
            set_label(backup, "13", "untrusted")
        return dump(store, wanted)

    monkeypatch.setattr(type(source), "dump", label_meanwhile)
    with pytest.raises(CredstreamError, match="changed during the copy"):
        copy_store(source.name, mongodb_location, pytest.fail)
    assert contents(mongodb_location)[0]["13"]["label"] == "untrusted"


def test_an_export_does_not_overwrite_a_backup(source, command):
    command("copy", source.name, "backup.db")
    assert "is a database" in command("export", "posts", "--format=csv", "-o", "backup.db", status=1).stderr
    assert contents("backup.db") == contents(source.name)


def test_a_source_that_was_set_back_does_not_overwrite_its_newer_backup(source, tmp_path, command):
    earlier, backup = str(tmp_path / "earlier.db"), str(tmp_path / "backup.db")
    with closing(sqlite3.connect(source.name)) as whole, closing(sqlite3.connect(earlier)) as restored:
        whole.backup(restored)
    set_label(source, "13", "trusted", "only the backup keeps this")
    command("copy", source.name, backup)
    before = contents(backup)
    assert "older than its backup" in command("copy", earlier, backup, status=1).stderr
    assert contents(backup) == before
    command("copy", source.name, backup)
