"""The Python API: `read`, `replay`, and the tables that they give."""

import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import credstream
from credstream.daemon.demo.sample import sample_lines
from tests import ROOT
from tests.made_up import small_corpus, stories
from tests.made_up.factchecks import BRIDGE_CHECK, write_encoder, write_table
from tests.made_up.labels import LABELS, POSTS
from tests.made_up.tweets import write
from tests.support.pipeline import Pipeline

MANUAL = ROOT / "docs" / "python.md"


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.slow
def test_the_manuals_examples_run_as_a_script_without_a_main_guard():
    Path("sample.jsonl").write_bytes(b"".join(sample_lines()))
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    checks = "print(type(accounts).__module__, type(posts).__module__, len(accounts) > 0, len(posts) > 0)"
    Path("script.py").write_text("\n".join([*examples, checks]))
    assert re.fullmatch(r"pandas\S* polars\S* True True", python("script.py").splitlines()[-1])


def test_importing_the_package_loads_nothing_else():
    listed = "import credstream, sys; print([name for name in sys.modules if name.startswith('credstream.')])"
    assert python("-c", listed) == "[]\n"


def test_the_version_is_the_commands(command):
    assert command("--version").output.split()[-1] == credstream.__version__


def test_a_store_gives_the_rows_of_the_commands(small_store, rows):
    scores = credstream.read(Path(small_store))
    dated = [
        row | {"created_at": datetime.fromisoformat(row["created_at"])} for row in rows("export", "accounts")
    ]
    assert scores.accounts().to_pylist() == dated
    assert scores.explain(1) == rows("explain", "1", "--json")[0]
    period = {"since": "2020-01-01T00:01:41", "until": datetime(2020, 1, 1, 0, 1, 43, tzinfo=UTC)}
    assert scores.posts(topic="tea", where="retweet_count>1", **period)["post_id"].to_pylist() == ["101"]


@pytest.mark.slow
def test_a_temporary_store_goes_with_its_result(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    archive = write(tmp_path / "small_corpus.jsonl", small_corpus.records())
    with credstream.replay(archive, topics={"wet": "rain"}) as scores:
        assert scores.ledger.stored == 2
        posts = scores.posts()
    assert posts["topics"].to_pylist() == [["wet"], ["wet"]]
    assert list(tmp_path.iterdir()) == [archive]


def test_labels_go_in_and_come_back(tmp_store):
    small_corpus.fill(tmp_store)
    scores = credstream.read(tmp_store.name)
    offered = scores.worth_labelling(2, topic="tea").to_pandas()
    assert scores.worth_labelling(0).num_rows == 0
    assert scores.import_labels(offered.assign(label=["false", None])) == (1, 0, [])
    scores.label("made_up_1", "bot", "posts all night")
    labels = scores.labels()
    assert labels.drop(["labelled_at"]).to_pylist() == [
        {"post_id": None, "account_id": "1", "label": "bot", "note": "posts all night"},
        {"post_id": offered["post_id"][0], "account_id": None, "label": "untrusted", "note": None},
    ]
    assert offered["post_id"][0] not in scores.worth_labelling()["post_id"].to_pylist()
    scores.label(1, "none")
    assert len(scores.labels()) == 1
    scores.import_labels(labels)
    assert scores.labels().equals(labels)
    with pytest.raises(credstream.CredstreamError, match="rounded"):
        scores.import_labels(pd.DataFrame({"post_id": [1633958361080922115.0], "label": "true"}))


@pytest.mark.slow
def test_after_rescoring_texts_get_the_scores_of_the_adapted_models(tmp_store):
    Pipeline(tmp_store).feed(*POSTS).score()
    scores = credstream.read(tmp_store.name)
    assert scores.score_texts(POSTS)["text_trust"].null_count == len(POSTS)
    scores.import_labels(LABELS)
    assert [gain.is_adapted for gain in scores.rescore().gains] == [True]
    stored = scores.posts()["text_trust"]
    assert stored.null_count == 0
    assert scores.score_texts(POSTS)["text_trust"].equals(stored)


def test_stories_come_in_the_order_of_the_command(tmp_store, rows):
    Pipeline(tmp_store).feed(*stories.EVERYTHING).settle()
    scores, firsts = credstream.read(tmp_store.name), {}
    for by in ("posts", "rise"):
        printed = rows("stories", "--by", by, "--json", "--store", tmp_store.name)
        firsts[by] = scores.stories(by=by)["first_post_id"].to_pylist()
        assert firsts[by] == [each["first_post_id"] for each in printed]
    assert (firsts["posts"][0], firsts["rise"][0]) == ("1", "20")
    with pytest.raises(credstream.CredstreamError, match="Choose from spread"):
        scores.stories(by="size")


def test_fact_checks_show_on_stories(tmp_store, tmp_path):
    Pipeline(tmp_store).feed(*stories.EVERYTHING).settle()
    scores, checks = credstream.read(tmp_store.name), write_table(Path("checks.csv"), BRIDGE_CHECK)
    assert scores.import_factchecks(checks, encoder=write_encoder(tmp_path, seed=0)).matched == 1
    assert scores.stories()["factcheck_verdict"].to_pylist()[:2] == ["False", None]


def test_mistakes_raise_our_error():
    for mistake in (lambda: credstream.read("absent.db"), lambda: credstream.replay("absent.jsonl")):
        with pytest.raises(credstream.CredstreamError, match="absent"):
            mistake()
