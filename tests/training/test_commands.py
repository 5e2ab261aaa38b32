"""`train`, `evaluate` and `study lyras`, on a made-up archive."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from credstream.daemon.cli import main
from credstream.daemon.jobs.corpus import from_store
from credstream.models import PARTS
from credstream.models.bundle import read_parts, write_bundle
from credstream.models.part import SHIPPED
from credstream.models.text import Lemmatizer, Lexicon
from credstream.training.account import Examples
from credstream.training.metrics import class_sizes
from credstream.training.studies.lyras import HIDDEN, OURS, TABLE_2, Grid, Split
from tests.made_up.account_archive import replayed

pytestmark = pytest.mark.slow


def run(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result


@pytest.fixture
def labels(tmp_path):
    chance = random.Random(0)
    words = ["road", "bridge", "school", "market", "river", "train", "storm", "city", "night", "people"]
    posts, profiles = ["text,label"], ["followers,friends,statuses,label"]
    for number in range(120):
        wording, label = ("officials confirm", "trusted") if number % 2 else ("shocking secret", "untrusted")
        posts.append(f"{wording} {' '.join(chance.sample(words, 4))},{label}")
        followers, label = (chance.randrange(300, 900), "genuine") if number % 2 else (number % 9, "bot")
        profiles.append(f"{followers},{chance.randrange(100, 500)},{chance.randrange(1, 5000)},{label}")
    for name, lines in (("trust", posts), ("authenticity", profiles)):
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    return {name: [f"--{name}-labels", f"{name}.csv"] for name in ("trust", "authenticity")}


def retrained(folder):
    parts, shipped = read_parts(folder), read_parts(SHIPPED)
    return [name for name in PARTS if parts[name] != shipped[name]]


def test_training_from_labels_adds_to_the_bundle_in_the_output(labels, tmp_path):
    run("train", *labels["trust"], "-o", "mine")
    assert retrained(tmp_path / "mine") == ["trust"]
    run("train", *labels["authenticity"], "-o", "mine")
    assert retrained(tmp_path / "mine") == ["trust", "authenticity"]
    output = run("evaluate", *labels["trust"], *labels["authenticity"], "--bundle", "mine").stdout
    assert "text_trust" in output
    assert "authenticity" in output


def test_training_names_the_bundle_that_each_kept_part_came_from(labels, tmp_path):
    write_bundle(read_parts(SHIPPED, ["mention"]), tmp_path / "mine")
    output = run("train", *labels["authenticity"], "-o", "mine").stdout
    assert "Kept from the shipped bundle: account, trust.\nKept from mine: mention." in output


def test_cards_need_no_store():
    assert "majority" in run("evaluate", "--cards", "account").stdout
    assert list(json.loads(run("evaluate", "--cards", "--json").stdout)["cards"]) == list(PARTS)


def test_a_store_too_small_for_one_model_or_for_both(tmp_path):
    store = replayed(tmp_path, accounts=20)
    refusal = run("train", "--store", store, fails=True).stderr
    assert "Cannot train account" in refusal
    assert "Cannot train mention" in refusal
    assert "there are 20" in run("study", "lyras", "--store", store, fails=True).stderr
    assert not (tmp_path / "credstream-models").exists()


def test_mistakes_are_named_before_any_training(store, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "holds notes.txt" in run("train", "--store", store, "-o", ".", fails=True).stderr
    assert "give --trust-labels" in run("train", "trust", fails=True).stderr
    assert "no model bundle in old" in run("train", "--store", store, "--bundle", "old", fails=True).stderr
    assert "topics are: all" in run("study", "lyras", "--store", store, "--topic", "x", fails=True).stderr


def test_without_the_train_extra_it_says_what_to_install(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    assert "pip install '.[train]'" in run("train", "--store", store, fails=True).stderr


def test_a_store_is_evaluated_without_the_train_extra(store):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['matplotlib', 'keras', 'tensorflow', 'onnx'])); "
        "from credstream.daemon.cli import main; main()"
    )
    output = subprocess.check_output([sys.executable, "-c", script, "evaluate", "--store", store, "--json"])
    assert list(json.loads(output)["figures"]) == ["account", "mention"]


def test_the_balanced_set_is_split_first_and_has_the_papers_shares(store):
    examples = Examples.by_topic(from_store(str(store)), 150)["all"]
    split = Split(examples, Lemmatizer(Lexicon.shipped()), 0.2)
    training, validation = split.parts(balanced=True)
    rows = [{row.tobytes() for row in part.features.counts} for part in (training, validation)]
    assert len(rows[0]) == len(training.classes)
    assert not rows[0] & rows[1]
    shares = class_sizes(training.classes) / len(training.classes)
    assert shares == pytest.approx(np.array(TABLE_2) / sum(TABLE_2), abs=0.01)
    assert split.cuts == pytest.approx(np.percentile(examples.credibility[160:], [15, 50, 80, 95]))
    hidden = [np.isnan(training.restricted(inputs, 9).features.counts[0]).sum() for inputs in HIDDEN]
    assert hidden == [8, 4, 0]


def test_study_lyras_writes_every_table(store, tmp_path, monkeypatch):
    # One direction takes half as long to compile, and Table 6 still tries both.
    base = replace(OURS, params=replace(OURS.params, epochs=1, bidirectional=False))
    monkeypatch.setattr("credstream.training.studies.lyras.OURS", base)
    grid = Grid(base, (0.2,), (200,), (1,), (3,), None, optimizers=("SGD",), balanced_epochs=2)
    monkeypatch.setattr("credstream.training.studies.lyras.QUICK", grid)
    assert "[1/" in run("study", "lyras", "--store", store).stderr
    sections = json.loads((tmp_path / "lyras.json").read_text())["sections"]
    blocks = {block["title"]: block["rows"] for section in sections for block in section["blocks"]}
    assert {title.split(".")[0] for title in blocks} >= {"Figure 3", *(f"Table {n}" for n in range(1, 8))}
    assert sum(row[1] for row in blocks["Table 1. The initial set"]) == 800
    assert [row[0] for row in blocks["Initial set: accuracy"]] == ["majority class", *HIDDEN]
    assert [row[0] for row in blocks["Table 6. Depths: training accuracy"]] == ["LSTM × 1", "BiLSTM × 1"]
    assert "Table 7" in (tmp_path / "lyras.html").read_text()
