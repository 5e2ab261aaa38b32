"""All answers here are made up."""

import json
from random import Random
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
import pytest
from click.testing import CliRunner

from credstream.core.errors import CredstreamError
from credstream.daemon.cli import main
from credstream.training.studies.alqundus import QUICK, Grid, run
from credstream.training.studies.answers import (
    INDEXES,
    Answer,
    grouped_split,
    random_split,
    read_answers,
    syllables,
    text_statistics,
    trust_classes,
)
from credstream.training.trust_validation import stemmed_terms

WORDS = "wheel chain brake saddle road hill light frame pedal spoke tube pump ride gear lock bell"


def write_table(path, rows):
    root = Element("table")
    for row in rows:
        SubElement(root, "row", {name: str(value) for name, value in row.items()})
    ElementTree(root).write(path, "utf-8")


@pytest.fixture
def dump(tmp_path):
    """Answer n has n votes and an author of reputation n. The upper half says "evidence"."""
    folder, random = tmp_path / "site", Random(0)
    folder.mkdir()
    posts = [{"Id": "q99", "PostTypeId": 1, "AcceptedAnswerId": 99}]
    for n in range(100):
        words = " ".join([*random.sample(WORDS.split(), 10), "evidence" if n >= 50 else "guessing"])
        body = f"<p>{words} &amp; more.</p>"
        posts.append(
            {"Id": n, "PostTypeId": 2, "ParentId": f"q{n}", "Score": n, "OwnerUserId": n, "Body": body}
        )
    posts.append({"Id": 100, "PostTypeId": 2, "ParentId": "q0", "Score": 0, "Body": "By a deleted user."})
    write_table(folder / "Posts.xml", posts)
    write_table(folder / "Users.xml", ({"Id": n, "Reputation": n} for n in range(100)))
    write_table(folder / "PostHistory.xml", ({"PostId": 99, "PostHistoryTypeId": kind} for kind in (2, 5, 5)))
    return folder


@pytest.mark.slow
def test_the_study_finds_what_was_planted(dump, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "credstream.training.studies.alqundus.FULL", Grid(rounds=1, bayes_folds=500, forest_settings=True)
    )
    result = CliRunner().invoke(
        main, ["study", "alqundus", str(dump), "--full", "-o", str(tmp_path / "r.html")]
    )
    assert result.exit_code == 0, result.output
    assert result.stderr.splitlines()[-1].startswith("[22/22]")
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["facts"]["Answers read"], report["facts"]["Texts studied"]) == (101, 100)
    first = {section["title"]: section["blocks"][0] for section in report["sections"]}
    assert [row[1] for row in first["The trust model"]["rows"]] == [25] * 4
    assert first["Accepted answers"]["rows"][0][1:] == [0.04, 0, 0, 0]
    forest = first["The bag-of-words forest"]
    accuracy = {row[0]: row[forest["columns"].index("Accuracy")] for row in forest["rows"]}
    assert len(accuracy) == 7
    assert accuracy["very trusted against very untrusted"] == 1 > accuracy["very trusted against trusted"]


def test_a_dump_is_read_from_its_folder_or_the_one_above(dump):
    *_, best, orphan = answers = read_answers(dump)
    assert (best.edits, best.votes, best.reputation, best.accepted) == (2, 99, 99, True)
    assert best.text.endswith("evidence & more.")
    assert orphan.reputation is None
    assert read_answers(dump.parent) == answers


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("Users.xml", None, "has no Users.xml"),
        ("Posts.xml", None, "Stack Exchange dump"),
        ("Posts.xml", "<posts><row", "Posts.xml: unclosed token: line 1"),
        ("Users.xml", '<users><row Id="1" Reputation="many"/></users>', "'many'"),
        ("Posts.xml", "<posts/>", "has 0 answers"),
    ],
)
def test_a_broken_dump_is_refused_with_the_cause(dump, name, content, message):
    (dump / name).unlink()
    if content:
        (dump / name).write_text(content)
    with pytest.raises(CredstreamError, match=message):
        run(dump, QUICK, seed=0)


def test_a_report_that_could_not_be_written_is_refused_before_the_study(dump):
    result = CliRunner().invoke(main, ["study", "alqundus", str(dump), "-o", str(dump / "Posts.xml/r.html")])
    assert result.exit_code == 2
    assert "not a folder" in result.stderr


def test_a_missing_extra_is_named(dump, monkeypatch):
    monkeypatch.setattr("credstream.daemon.cli.train.find_spec", lambda name: name != "matplotlib")
    result = CliRunner().invoke(main, ["study", "alqundus", str(dump)])
    assert "pip install '.[train]'" in result.stderr


def test_genius_annotations_are_read(tmp_path):
    path = tmp_path / "genius.csv"
    path.write_text('Text;Votes;Contributors;Author IQ;Author ID;Song ID\n"a <b>\nc";-3;;12,345;7;8\n')
    (annotation,) = read_answers(path)
    assert annotation == Answer("Genius", "8", "7", "a &lt;b&gt;\nc", None, -3, 12345)
    assert annotation.text == "a <b>\nc"


def test_real_classes_follow_acceptance_as_in_the_paper(shared_data):
    answers = [each for each in read_answers(shared_data / "answers") if each.reputation is not None]
    classes, accepted = trust_classes(answers), np.array([each.accepted for each in answers])
    shares = [accepted[classes == number].mean() for number in range(4)]
    assert shares == pytest.approx([0.48, 0.28, 0.17, 0.06], abs=0.01)


def test_each_site_is_ranked_by_itself():
    answers = [
        Answer(site, "", "", "", 0, n * scale, n) for site, scale in (("a", 1), ("b", 99)) for n in range(4)
    ]
    assert trust_classes(answers).tolist() == [3, 2, 1, 0] * 2


@pytest.mark.parametrize("split", [random_split, grouped_split])
def test_splits_are_even_and_disjoint(split):
    random = np.random.default_rng(0)
    answers = [Answer("", str(n // 2), str(random.integers(60)), "", 0, 0, 0) for n in range(400)]
    labels = random.random(400) < 0.3
    train, test = split(answers, labels, random)
    assert labels[train].mean() == labels[test].mean() == 0.5
    assert len({*train, *test}) == len(train) + len(test)
    for field in ("author", "question"):
        shared = {getattr(answers[n], field) for n in train} & {getattr(answers[n], field) for n in test}
        assert bool(shared) == (split is random_split)


def test_cleaning_follows_the_paper():
    assert stemmed_terms("The 2 Cyclists were RIDING, in 1999; to go-karts!") == ["cyclist", "ride", "kart"]


@pytest.mark.parametrize(
    ("word", "count"), [("the", 1), ("make", 1), ("table", 2), ("walked", 1), ("wanted", 2), ("boxes", 2)]
)
def test_syllables(word, count):
    assert syllables(word) == count


def test_readability_of_a_text_counted_by_hand():
    measured = text_statistics("The cat sat. It was a beautiful cat!")
    assert list(measured.values())[:6] == [2, 8, 27, 10, 1, 7]
    expected = [0.72, 6.6, 7.17, 97.025, -3.355, -3.534]
    assert [measured[name] for name in INDEXES] == pytest.approx(expected, abs=0.01)
