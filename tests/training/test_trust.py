"""All texts here are made up."""

import csv
from random import Random

import pytest

from credstream.core.errors import CredstreamError
from credstream.models.part import SHIPPED, Part
from credstream.models.trust import TrustModel
from credstream.training.label_files import Example, read_examples
from credstream.training.trust import evaluate, train
from credstream.training.trust_validation import make_folds
from tests.made_up.texts import (
    OPINION,
    RUMOUR,
    UNFAMILIAR,
    made_up,
    score,
    trust,
)


@pytest.fixture(scope="module")
def part():
    return Part.read(SHIPPED / "trust")


def saved(path, examples, lang=""):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ([each.text, int(each.trusted), each.event, lang] for each in examples)
        csv.writer(file).writerows([["text", "label", "event", "lang"], *rows])
    return path


@pytest.mark.slow
def test_training_on_a_csv_is_seeded_and_reaches_words_it_never_saw(tmp_path, part):
    labels = saved(tmp_path / "labels.csv", made_up())
    trained = train(labels, seed=1)
    assert trained == train(labels, seed=1)
    assert "whole events" in trained.card.split
    assert trained.card.figures[0].value > 0.95
    assert trained.card.figures[0].baselines["base rate"] == 0.5
    model = TrustModel(trained)
    assert trust(model, "purportedly at the bridge") < trust(model, "approved at the bridge")
    assert score(model, RUMOUR)[2:] == score(TrustModel(part), RUMOUR)[2:]
    assert score(model, "official", "fr").text_trust_reason == UNFAMILIAR
    assert evaluate(trained, labels)[0].value > 0.95


@pytest.mark.slow
def test_random_labels_earn_no_credit(tmp_path):
    random = Random(0)
    noise = [Example(each.text, random.random() < 0.5) for each in made_up() * 3]
    card = train(saved(tmp_path / "labels.csv", noise), seed=0).card
    assert "random posts" in card.split
    assert card.figures[0].value < 0.62


@pytest.mark.slow
@pytest.mark.parametrize("lang", ["ru", ""])
def test_a_model_speaks_the_language_of_its_labels(tmp_path, lang):
    examples = made_up("официально точно", "якобы вроде", "мост река рынок утро улица сад школа башня музей")
    model = TrustModel(train(saved(tmp_path / "labels.csv", examples, lang), seed=0))
    assert trust(model, "якобы мост", "ru") < 0.5 < trust(model, "точно мост", "ru")
    if lang:
        assert score(model, OPINION).text_trust_reason == UNFAMILIAR


def test_folds_share_neither_an_event_nor_a_copy():
    examples = [*made_up(), Example("Same words!", True, "e0"), Example("RT @a: same words", True, "e1")]
    folds = make_folds(examples, seed=0)
    assert sum(len(fold.held_out) for fold in folds) == len(examples)
    for fold in folds:
        for key in (lambda each: each.event, lambda each: each.key):
            assert set(map(key, fold.training)).isdisjoint(map(key, fold.held_out))


def test_training_accepts_the_words_of_the_label_command(tmp_path):
    (tmp_path / "labels.csv").write_text("text,label\nhello,Misinformation\nthere,real\n")
    assert read_examples(tmp_path / "labels.csv") == [Example("hello", False), Example("there", True)]


def test_a_spreadsheets_csv_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text(
        'My labels\n\nLabel;Text\nNon-Rumour;"a; b"\n;\nFAKE;"c &amp; d"\n;unlabelled\n', "utf-8-sig"
    )
    assert read_examples(path) == [Example("a; b", True), Example("c & d", False)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nhello,-1\n", "line 2: the label is '-1'"),
        ("text,score\nhello,1\n", "no column label"),
        ("text,label\nhello,1\nthere,0\n", "at least 10 trusted"),
    ],
)
def test_unusable_labels_are_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(CredstreamError, match=message):
        train(tmp_path / "labels.csv", seed=0)
