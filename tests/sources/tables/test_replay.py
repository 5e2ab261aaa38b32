"""What `credstream replay` says about tables."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from credstream.daemon.cli.replay import replay
from tests.made_up.archives import lines, table, v1_post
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
