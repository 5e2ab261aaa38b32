"""What is behind an export, and what of that a form for sharing withholds."""

import gzip
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from xxhash import xxh3_128_hexdigest

import credstream
from credstream.core.inputs import Input
from credstream.core.routing import Selection
from credstream.core.topics import parse_topic
from credstream.daemon.jobs.copying import copy_store
from credstream.daemon.replaying import Replay
from credstream.runtime.settings import Settings
from credstream.sources.archives import Archives
from credstream.store.inputs import add_inputs, read_inputs
from credstream.store.opening import open_store
from tests.made_up import tweets
from tests.support.pipeline import Pipeline

KEY = "a made-up key of some length"


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    """The folder of a store, and of the files that went into it."""
    folder = tmp_path_factory.mktemp("replayed")
    (folder / "secret").mkdir()
    (folder / "secret/a.jsonl.gz").write_bytes(gzip.compress(tweets.as_lines([tweets.tweet(1)])))
    (folder / "secret/README").write_text("Not posts.")
    pa.parquet.write_table(pa.Table.from_pylist([tweets.tweet(2)] * 3), folder / "b.parquet")
    settings = Settings(store=str(folder / "store.db"), topics=(parse_topic("tea=tea,@whom"),), alpha=0.4)
    Replay(settings, Selection.of(None, None, ["en"])).run(
        Archives([folder / "secret", folder / "b.parquet"])
    )
    return folder


def export(command, replayed, *options):
    store = replayed / "store.db"
    command("export", "posts", "--store", store, "-o", "p.parquet", "--provenance", "p.json", *options)
    written = json.loads(Path("p.json").read_text())
    assert json.loads(pa.parquet.read_schema("p.parquet").metadata[b"credstream"]) == written
    return written


def test_an_export_names_what_is_behind_it(command, replayed):
    written = export(command, replayed, "--where", "text_trust>=0", "--since", "2020-01-01")
    assert (written["credstream"], written["store_format"]) == (credstream.__version__, 3)
    assert written["weights"] == {"alpha": 0.4, "beta": 0.3, "gamma": 0.5}
    assert written["topics"] == {"tea": "@whom,tea"}
    assert written["filter"] == {"conditions": ["text_trust>=0.0"], "since": "2020-01-01T00:00:00Z"}
    files = {name: (replayed / name).read_bytes() for name in ("b.parquet", "secret/a.jsonl.gz")}
    assert [(each["name"], each["size"], each["xxh128"], each["options"]) for each in written["inputs"]] == [
        (name, len(content), xxh3_128_hexdigest(content), {"lang": "en"}) for name, content in files.items()
    ]

    scores = credstream.read(replayed / "store.db")
    table = scores.posts(where="text_trust>=0", since="2020-01-01")
    assert json.loads(table.schema.metadata[b"credstream"]) | {"time": written["time"]} == written
    assert (scores.provenance() | {"time": written["time"]}).items() <= written.items()
    assert set(scores.posts()["model"].to_pylist()) == {written["models"]["version"]}


@pytest.mark.parametrize("form", ["--pseudonymous", "--ids-only"])
def test_a_form_for_sharing_gives_nobody_away(command, replayed, form):
    narrowing = ("--account", "made_up_1", "--search", "today", "--where", "retweet_count<4321")
    written = export(command, replayed, form, "--pseudonym-key", KEY, *narrowing)
    assert (written["topics"], written["inputs"]) == ({"tea": "withheld"}, [{"kind": "file"}])
    assert not [word for word in (KEY, "made_up", "today", "4321", "secret", "whom") if word in str(written)]


def test_neither_file_appears_without_the_other(command):
    assert (
        "Cannot write absent/p.json"
        in command("export", "posts", "-o", "p.csv", "--provenance", "absent/p.json", status=1).output
    )
    command("export", "posts", "-o", "absent/p.csv", "--provenance", "p.json", status=1)
    command("export", "posts", "-o", "p.csv", "--provenance", "p.csv", status=2)
    assert list(Path().iterdir()) == []


def test_a_replay_that_stops_is_listed_as_unfinished_until_it_is_repeated():
    archive, replay = tweets.write(Path("a.jsonl"), [tweets.tweet(1)]), Replay(Settings())
    with pytest.raises(ZeroDivisionError):
        replay.run(Archives([archive]), lambda _: 1 / 0)
    assert [each.get("is_unfinished") for each in credstream.read().provenance()["inputs"]] == [True]
    replay.run(Archives([archive, archive]))
    assert [each.get("is_unfinished") for each in credstream.read().provenance()["inputs"]] == [None]


def test_inputs_survive_a_copy_and_a_merge(replayed, store_location):
    with open_store("other.db", create=True) as other:
        Pipeline(other).feed(tweets.tweet(3))
        add_inputs(other, [Input(kind="live", name="bluesky")])
    for source in (str(replayed / "store.db"), "other.db", "other.db"):
        copy_store(source, store_location, pytest.fail)
    with open_store(store_location) as copy, open_store(str(replayed / "store.db")) as first:
        *files, live = read_inputs(copy)
        assert (files, live.name) == (read_inputs(first), "bluesky")
