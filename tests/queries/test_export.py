import csv
import gzip
import io
import json
import subprocess
from datetime import datetime
from pathlib import Path

import pyarrow.parquet
import pytest

from credstream.core.errors import Unavailable
from credstream.queries.exports.sharing import AccountIds
from credstream.queries.exports.writing import write_rows
from credstream.queries.rows import Rows
from credstream.sources.archives import Archives
from credstream.store.opening import open_store
from tests.made_up import small_corpus
from tests.made_up.tweets import retweet, tweet, user
from tests.support import commands
from tests.support.pipeline import Pipeline


def read_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


@pytest.mark.parametrize("kind", ["accounts", "posts"])
def test_every_format_holds_the_same_rows(command, rows, kind):
    expected = rows("export", kind)
    for name in ("out.CSV", "out.parquet", "out.jsonl.gz"):
        command("export", kind, "-o", name)
    assert list(map(json.loads, gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines())) == expected
    expected = [row | {"created_at": datetime.fromisoformat(row["created_at"])} for row in expected]
    assert pyarrow.parquet.read_table("out.parquet").to_pylist() == expected
    for cells, row in zip(read_csv(Path("out.CSV").read_bytes()), expected, strict=True):
        assert list(cells) == list(row)
        for cell, value in zip(cells.values(), row.values(), strict=True):
            match value:
                case None:
                    assert cell == ""
                case str():
                    assert cell.removeprefix("'") == value
                case list():
                    assert cell == "|".join(value)
                case datetime():
                    assert datetime.fromisoformat(cell) == value
                case _:
                    assert json.loads(cell) == value


def test_a_formula_stays_text_in_a_spreadsheet(command):
    cells = read_csv(command("export", "posts", "--format", "csv", "--account", "6").stdout_bytes)
    assert sorted(each["text"] for each in cells) == sorted(f"'{text}" for text in small_corpus.FORMULAS)


@pytest.mark.parametrize("start", [" ", "\n", "\r\n ", "\xa0", "\u3000", "\u200b", "\ufeff", "\uff1d"])
def test_a_formula_behind_blanks_is_escaped_and_comes_back(command, start):
    text = f"{start}=1+1 tea"
    with open_store("own.db", create=True) as store:
        Pipeline(store).feed(tweet(1, text=text))
    command("export", "posts", "-o", "posts.csv", "--store", "own.db")
    assert read_csv(Path("posts.csv").read_bytes())[0]["text"] == f"'{text}"
    assert [entry.item.post.text for entry in Archives(["posts.csv"])] == [text]


@pytest.mark.parametrize("name", ["r.html", "r.xlsx", "r.csv.zst", "r.tsv.gz"])
def test_an_unknown_suffix_is_refused(command, name):
    assert ".jsonl, .csv, .parquet or .gexf" in command("export", "stories", "-o", name, status=1).stderr
    assert list(Path().iterdir()) == []
    assert "as csv" in command("export", "stories", "-o", name, "--format", "csv").stderr


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_a_post_export_replays(command, rows, form):
    command("export", "posts", "-o", f"posts.{form}")
    with open_store("again.db", create=True) as store:
        Pipeline(store, small_corpus.TOPICS).feed(*(entry.item for entry in Archives([f"posts.{form}"])))
    fields = ("post_id", "account_id", "created_at", "text", "topics", "retweet_of", "retweet_count", "lang")
    before, after = rows("export", "posts"), rows("export", "posts", "--store", "again.db")
    assert [[row[f] for f in fields] for row in after] == [[row[f] for f in fields] for row in before]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["posts", "--topic", "rain & #wind"], ["100", "102"]),
        (["posts", "--topic", "rain & #wind=rain"], ["100", "102"]),
        (["posts", "--where", "retweet_count >= 30"], ["100", "103"]),
        (["posts", "--where", "is_retweet=true"], ["200", "201"]),
        (["posts", "--since", "2020-01-01T00:01:41", "--until", "2020-01-01T00:01:43"], ["101", "102"]),
        (["posts", "--lang", "FR,de"], ["112"]),
        (["posts", "--account", "@MADE_UP_1"], ["102", "101", "100"]),
        (["posts", "--network", "bluesky"], []),
        (["accounts", "--verified", "--topic", "tea"], ["1"]),
        (["accounts", "--unverified", "--min-followers", "1000"], ["5"]),
        (["accounts", "--min-posts", "3"], ["6"]),
        (["accounts", "--where", "followers=0", "--where", "credibility<=1"], []),
    ],
)
def test_each_filter_selects_its_rows(rows, arguments, expected):
    assert [next(iter(row.values())) for row in rows("export", *arguments)] == expected


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["posts", "--topic", "tee"], 1, "no topic 'tee'. It has rain & #wind, tea."),
        (["posts", "--where", "followers>3"], 1, "stance, retweet_count"),
        (["posts", "--where", "text_trust<nan"], 1, "Write a condition as"),
        (["posts", "--account", "nobody"], 1, "'nobody'"),
        (["posts", "--min-posts", "2"], 2, "--min-posts does not apply to posts"),
        (["accounts", "--network", "reddit"], 1, "no post on 'reddit'. It has x."),
        (["accounts", "--since", "2021-01-01", "--until", "2020-01-01"], 1, "The window is empty"),
        (["posts", "--search", "from:someone"], 1, "Only X matches its operators"),
        (["links", "--pseudonymous"], 2, "no form for sharing"),
        (["edges", "--kind", "like"], 1, "The kinds are retweet"),
        (["posts", "--ids-only", "--pseudonymous"], 2, "Choose one"),
        (["posts", "--pseudonymous", "--pseudonym-key", "short"], 1, "at least 16"),
        (["posts", "-o", "absent/out.csv"], 1, "Cannot write absent/out.csv"),
        (["posts", "--store", "absent.db"], 1, "no credstream store"),
    ],
)
def test_a_mistake_is_named_before_any_output(command, arguments, status, message):
    done = command("export", *arguments, "--format", "csv", status=status)
    assert message in done.stderr
    assert done.stdout == ""
    assert list(Path().iterdir()) == []


def test_settings_meant_for_another_command_do_no_harm(rows):
    assert rows("export", "accounts", CREDSTREAM_SINCE="2030-01-01") == rows("export", "accounts")


def test_an_empty_export_still_has_its_columns(command):
    open_store("empty.db", create=True).close()
    assert command("export", "posts", "--store", "empty.db", "--format", "csv").stdout.startswith("post_id,")
    command("export", "accounts", "--store", "empty.db", "-o", "none.parquet")
    table = pyarrow.parquet.read_table("none.parquet")
    assert (table.num_rows, str(table.schema.field("credibility").type)) == (0, "double")


def test_the_store_is_never_the_output(command, rows, small_store):
    Path("link.csv").symlink_to(small_store)
    for name in (small_store, f"{small_store}-wal", "link.csv"):
        assert "is the store itself" in command("export", "posts", "-o", name, status=1).stderr
    assert rows("export", "posts")


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_a_failed_export_leaves_the_former_file(form):
    def failing():
        yield [AccountIds("1", "tea")]
        raise Unavailable("gone")

    Path("out").write_text("before")
    with pytest.raises(Unavailable):
        write_rows(Rows(AccountIds, failing()), form, Path("out"))
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out": "before"}


@pytest.mark.slow
@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_a_closed_pipe_ends_quietly(small_store, form):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with commands.start("export", "posts", "--store", small_store, "--format", form, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


@pytest.mark.slow
def test_rows_are_joined_across_batches(store, store_location, rows):
    originals = [tweet(10_000 + n, user(n + 1), f"tea {n}") for n in range(5200)]
    retweets = [retweet(90_000 + n, user(n + 2), originals[n]) for n in range(0, 5200, 100)]
    Pipeline(store).feed(*originals, *retweets).score()
    posts = {row["post_id"]: row for row in rows("export", "posts", "--store", store_location)}
    assert len(posts) == len(originals) + len(retweets)
    for post in posts.values():
        original = posts[post["retweet_of"] or post["post_id"]]
        assert post["handle"] == f"made_up_{post['account_id']}"
        assert post["text"] == f"tea {int(original['post_id']) - 10_000}"
        assert post["text_trust"] == original["text_trust"]
        assert post["model"]
    accounts = rows("export", "accounts", "--store", store_location)
    assert len(accounts) == 5200
    assert all(row["model"] for row in accounts)
