"""What holds for every part in the registry, and what a part that raises may cost."""

import math
import os
import subprocess
import sys
from functools import cache

import msgspec
import pytest

from credstream.core.model_inputs import MAX_HISTORY, AccountInputs, PostInputs
from credstream.core.post import Content, Mention, Profile
from credstream.core.records import Account, ProfileCounts, StoredPost, Totals
from credstream.core.scores import AccountView, PostScores, StoredAccountScores, Timeline
from credstream.models import PARTS
from credstream.models.part import SHIPPED, AccountModel, Part, PostModel
from credstream.models.serving import FAILED, load_bundle, load_model
from credstream.training import training_of
from tests.made_up.mention_corpus import conversations
from tests.support.models import score_rows

CORPUS = conversations(600)
BADGES = CORPUS.badges()
HUGE = 2**53
ODD_TEXTS = [
    "",
    " ",
    "\x00\ud800",
    "駅の近くで",
    "(" * 10_000,
    "{0} {",
    "@a #b https://example.org",
    "no, don't!",
]
ODD_POSTS = [
    StoredPost("bare", "odd"),
    StoredPost("retweet", "odd", 1, retweet_of="0"),
    StoredPost(
        "huge", "odd", 2, Content(mentions=(Mention(None),)), audience=ProfileCounts(0, HUGE, 0, HUGE, True)
    ),
    *(StoredPost(f"text{n}", "odd", 3 + n, Content(text), lang="en") for n, text in enumerate(ODD_TEXTS)),
]
TIMELINES = [*CORPUS.timelines(), Timeline(ODD_POSTS, range(len(ODD_POSTS)))]
VIEWS = [
    *(
        AccountView(
            Account(f"a{n}", n, Profile(0, None, None, n**3, 200, statuses=n), totals=Totals(9, 9)), posts
        )
        for n, posts in enumerate(timeline.posts[-8:] for timeline in CORPUS.timelines())
    ),
    AccountView(Account("bare"), []),
    AccountView(Account("zero", profile=Profile(0, followers=0, friends=0, statuses=0)), ODD_POSTS[-8:]),
    AccountView(Account("huge", profile=Profile(0, followers=HUGE, friends=1, statuses=HUGE)), ODD_POSTS[:8]),
]

every_part = pytest.mark.parametrize("name", PARTS)


@cache
def model_of(name):
    return load_model(name, Part.read(SHIPPED / name))


def inputs_of(model):
    return TIMELINES if isinstance(model, PostModel) else VIEWS


def rows(model, inputs):
    return score_rows(model, inputs, BADGES)


def nearly(expected):
    return [pytest.approx(tuple(row), abs=1e-6) for row in expected]


@pytest.mark.parametrize(("kind", "scores"), [(PostModel, PostScores), (AccountModel, StoredAccountScores)])
def test_each_declared_column_is_filled_by_exactly_one_part(kind, scores):
    filled = [column for model in map(model_of, PARTS) if isinstance(model, kind) for column in model.columns]
    assert sorted([*filled, "model"]) == sorted(scores.__struct_fields__)


@every_part
def test_a_part_can_be_trained_and_its_card_names_one_of_its_columns(name):
    training = training_of(name)
    assert all(map(callable, (training.train, training.evaluate, training.train_shipped)))
    assert Part.read(SHIPPED / name).card.score in model_of(name).columns


@every_part
def test_an_empty_batch_has_no_rows(name):
    assert rows(model_of(name), []) == []


@every_part
def test_rows_hold_plain_finite_values_of_the_declared_types_and_a_reason_only_without_a_score(name):
    model = model_of(name)
    for row in rows(model, inputs_of(model)):
        values = dict(zip(model.columns, row, strict=True))
        msgspec.convert(values, PostScores if isinstance(model, PostModel) else StoredAccountScores)
        for column, value in values.items():
            assert (
                value is None
                or type(value) is str
                or (type(value) in (bool, int, float) and math.isfinite(value))
            )
            assert value is None or values.get(f"{column}_reason") is None


@every_part
def test_probabilities_have_four_decimals(name):
    values = [value for row in rows(model_of(name), inputs_of(model_of(name))) for value in row]
    assert all(value == round(value, 4) for value in values if type(value) is float)


def test_onnx_runtime_is_told_to_send_no_telemetry_before_it_is_imported():
    code = "import os, sys, credstream.models; print(os.environ[sys.argv[1]], 'onnxruntime' in sys.modules)"
    name = "ORT_DISABLE_TELEMETRY"
    unset = {key: value for key, value in os.environ.items() if key != name}
    assert subprocess.check_output([sys.executable, "-c", code, name], env=unset).split() == [b"1", b"False"]


@every_part
def test_a_row_depends_neither_on_its_batch_nor_on_earlier_calls(name):
    model = model_of(name)
    inputs = inputs_of(model)
    alone = [rows(model, [each]) for each in reversed(inputs)]
    fresh = load_model(name, Part.read(SHIPPED / name))
    assert rows(fresh, inputs) == nearly(row for each in reversed(alone) for row in each)


@every_part
def test_a_part_reads_only_the_posts_of_its_own_input(name):
    model, depth = model_of(name), MAX_HISTORY
    if isinstance(model, PostModel):
        cut = [
            Timeline(timeline.posts[max(index - depth, 0) : index + 1], [min(index, depth)])
            for timeline in TIMELINES
            for index in timeline.wanted
        ]
    else:
        cut = [
            AccountView(
                view.account, [*ODD_POSTS, *view.recent] if len(view.recent) == depth else view.recent
            )
            for view in VIEWS
        ]
    assert rows(model, cut) == nearly(rows(model, inputs_of(model)))


@pytest.mark.slow
@every_part
def test_an_input_on_which_a_part_raises_costs_only_its_score_from_that_part(name, monkeypatch, caplog):
    bundle, model = load_bundle(), model_of(name)
    of_posts = isinstance(model, PostModel)
    # The post has predecessors and successors, whose inputs hold it too.
    bad = max(TIMELINES, key=lambda each: len(each.posts)).posts[3] if of_posts else VIEWS[20].account
    sound_score, calls = type(model).score, []

    def score(self, inputs):
        calls.append(len(inputs))
        if bad.id in (inputs.posts if of_posts else inputs.subjects)["id"].to_pylist():
            raise ValueError("a quote of the text")
        return sound_score(self, inputs)

    def scored():
        inputs = PostInputs.of(TIMELINES, BADGES) if of_posts else AccountInputs.of(VIEWS)
        scores = bundle.score_posts(inputs) if of_posts else bundle.score_accounts(inputs)
        return dict(zip(inputs.subjects["id"].to_pylist(), scores.to_pylist(), strict=True))

    expected = scored()
    expected[bad.id] |= {column: FAILED if column.endswith("_reason") else None for column in model.columns}
    (timeline,) = [each for each in TIMELINES if bad in each.posts] or [Timeline([], [])]
    for successor in timeline.posts[4 : 4 + MAX_HISTORY]:
        (row,) = rows(model, [Timeline([successor], [0])])
        expected[successor.id] |= dict(zip(model.columns, row, strict=True))
    monkeypatch.setattr(type(model), "score", score)
    got = scored()
    assert len(calls) <= 2 * math.ceil(math.log2(len(got))) + 3 * MAX_HISTORY + 3
    assert got == {key: pytest.approx(values, abs=1e-6) for key, values in expected.items()}

    scored()
    (message,) = caplog.messages
    assert f"{name} model" in message and f" {bad.id} " in message and "ValueError" in message
    assert "quote" not in caplog.text
