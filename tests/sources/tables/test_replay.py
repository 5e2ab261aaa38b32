"""What `credstream replay` says about tables."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from credstream.daemon.cli.replay import replay
from tests.made_up.archives import ISO_NOON, lines, table, v1_post
from tests.support import commands

from .made_up import row

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_dry_run_shows_the_first_posts_and_stores_nothing(tmp_path):
    (tmp_path / "t.csv").write_bytes(table(*(row(n, date="1/9/2020", said="Ebb\x1b[2J") for n in range(9))))
    options = ["t.csv", "--dry-run", "--date-order", "dmy", "--column", "text=said"]
    shown = CliRunner().invoke(replay, options, catch_exceptions=False)
    assert shown.stdout.count("2020-09-01T00:00:00Z") == 5
    assert "\x1b" not in shown.stdout
    assert "text=said" in shown.stderr
    first = json.loads(CliRunner().invoke(replay, [*options, "--json"]).stdout.splitlines()[0])
    assert (first["line"], first["id"], first["handle"]) == (2, "500", "heron1")
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_the_summary_says_what_the_posts_lack(tmp_path):
    rows = [
        row(0, text="Tide https://t.co/a", retweets=1),
        row(1, text="RT @a: Tide"),
        row(2),
        row(3, date="?"),
    ]
    (tmp_path / "t.csv").write_bytes(table(*rows))
    summary = commands.run("replay", "t.csv").stdout
    assert "3 of 3 posts came with no follower count: credibility" in summary
    assert "1  `date`: the date cannot be read" in summary
    again = commands.replay("t.csv")
    assert (again["stored"], again["lacking"]) == (0, {"followers": 3, "retweet_count": 1, "links": 1})


def test_a_sqlite_database_is_refused(read, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database, database:
        database.execute("create table rejects (raw)")
        database.execute("insert into rejects values (?)", [b"\n" + lines(v1_post())])
    assert read(tmp_path / "other.db").items == []
    assert "`credstream copy FROM TO`" in commands.run("replay", "other.db", status=1).stderr


def exported(*arguments):
    return [json.loads(line) for line in commands.run(*arguments).stdout.splitlines()]


def test_networks_and_own_columns_from_the_file_to_the_exports(tmp_path):
    def coded(network, coding, **cells):
        return row(user_id=7, platform=network, Label=coding, fans_then=12, **cells)

    (tmp_path / "t.csv").write_bytes(table(coded("x", "calm"), coded("reddit", "")))
    # An id with a space counts as damage among numbers, and is read only from a named column.
    (tmp_path / "u.csv").write_bytes(table(coded("weibo", "a+b", id="帖 1+")))
    summary = commands.run("replay", "t.csv", "u.csv", "--keep", "Label", "--column", "id=id").stdout
    assert "`fans_then` in t.csv is unused. To read it, add --column followers=fans_then" in summary
    query = "SELECT network, post_id, account_id, own_Label FROM posts ORDER BY network"
    expected = [("reddit", "500", "7", None), ("weibo", "帖 1+", "7", "a+b"), ("x", "500", "7", "calm")]
    assert [tuple(each.values()) for each in exported("sql", query, "--format", "jsonl")] == expected
    names = "network", "post_id", "account_id", "own_Label"
    assert sorted(tuple(map(each.get, names)) for each in exported("export", "posts")) == expected
    assert "calm" not in commands.run("export", "posts", "--pseudonymous").stdout

    assert "reddit:7 on reddit" in commands.run("purge", "--account", "@heron1", status=1).stderr
    commands.run("purge", "--post", "帖", status=1)
    commands.run("purge", "--post", "reddit:500")
    (tmp_path / "t.csv").write_bytes(table(coded("x", "angry")))
    commands.replay("t.csv", "--keep", "Label")
    assert [each["own_Label"] for each in exported("export", "posts")] == ["angry", "a+b"]


def test_a_reject_is_retried_with_the_options_that_first_read_it(tmp_path):
    (tmp_path / "t.csv").write_bytes(table(row(0, when=ISO_NOON), row(1, when="?")))
    commands.replay("t.csv", "--column", "created_at=when")
    assert "0 stored" in commands.run("rejects", "--retry").stdout
