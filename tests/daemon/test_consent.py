"""The questions that come before a live source may delete posts that it did not collect."""

import io
import json

import pytest

from credstream.core.errors import CredstreamError
from credstream.core.inputs import Input
from credstream.core.origins import ARCHIVED, COLLECTED, EARLIER
from credstream.core.source_state import Check, SourceState
from credstream.daemon.consent import ask_for_consent
from credstream.daemon.views.status import print_status
from credstream.queries.summaries.status import Status
from credstream.sources.live.options import LiveOptions
from credstream.store.info import update_info
from credstream.store.inputs import add_inputs, read_earlier_origins
from credstream.store.live_sources import read_state, save_state
from tests.daemon.test_confirming import Terminal
from tests.made_up.streams import x_lines
from tests.support.pipeline import Pipeline

FILE = Input(kind="file", name="posts.jsonl")
X, BLUESKY = Input(kind="live", name="x"), Input(kind="live", name="bluesky")
FORMAT_1 = Input(kind="unrecorded", name="what the store held before its upgrade")


def fill(store, origin, numbers):
    pipeline = Pipeline(store)
    pipeline.publisher.origin = origin
    pipeline.feed(*x_lines(numbers))


def as_left_by_an_earlier_release(store, *inputs):
    add_inputs(store, inputs)
    fill(store, EARLIER, range(3))
    update_info(store, lambda info: setattr(info, "earlier_origins", None))
    save_state(store, lambda: SourceState("x", checks={"posts": Check(covered=5)}))


def answer_wanted(store, capsys):
    capsys.readouterr()
    print_status("made-up", Status.read(store), None, as_json=True)
    wanted = json.loads(capsys.readouterr().out)["answer_wanted"]
    print_status("made-up", Status.read(store), None, as_json=False)
    assert ("--earlier-posts" in capsys.readouterr().out) == bool(wanted)
    return wanted


@pytest.mark.parametrize(
    ("inputs", "origin"),
    [
        ([FILE], ARCHIVED),
        ([FILE, BLUESKY], ARCHIVED),
        ([X, BLUESKY], COLLECTED),
        ([FILE, X], EARLIER),
        ([FORMAT_1], EARLIER),
        ([FORMAT_1, X], EARLIER),
    ],
)
def test_the_inputs_settle_what_they_can_and_later_inputs_change_nothing(tmp_store, capsys, inputs, origin):
    as_left_by_an_earlier_release(tmp_store, *inputs)
    for later in [], [X], [FILE]:
        assert read_earlier_origins(tmp_store) == {"x": origin}
        assert answer_wanted(tmp_store, capsys) == (["x"] if origin == EARLIER else [])
        add_inputs(tmp_store, later)


def test_a_new_store_has_no_question(tmp_store, capsys):
    add_inputs(tmp_store, [FILE])
    fill(tmp_store, ARCHIVED, range(3))
    add_inputs(tmp_store, [X])
    assert answer_wanted(tmp_store, capsys) == []


@pytest.mark.parametrize(
    ("typed", "origin"), [("collected", COLLECTED), ("archive", ARCHIVED), ("", EARLIER)]
)
def test_a_terminal_is_asked_and_the_store_keeps_the_answer(tmp_store, monkeypatch, capsys, typed, origin):
    as_left_by_an_earlier_release(tmp_store, FILE, X)
    fill(tmp_store, COLLECTED, [5])
    monkeypatch.setattr("sys.stdin", Terminal(typed + "\n"))
    ask_for_consent(tmp_store, LiveOptions("x"))
    assert "stored 3 posts from x" in capsys.readouterr().err
    assert read_earlier_origins(tmp_store) == {"x": origin}
    assert (read_state(tmp_store, "x").checks == {}) == (origin == COLLECTED)


def test_without_a_terminal_only_the_option_answers_and_only_once(tmp_store, monkeypatch, capsys, caplog):
    as_left_by_an_earlier_release(tmp_store, FORMAT_1)
    monkeypatch.setattr("sys.stdin", io.StringIO("collected\n"))
    ask_for_consent(tmp_store, LiveOptions("x", yes=True))
    assert answer_wanted(tmp_store, capsys) == ["x"]
    assert "None of them is deleted" in caplog.text
    for answer in "archive", "collected":
        ask_for_consent(tmp_store, LiveOptions("x", earlier_posts=answer))
        assert read_earlier_origins(tmp_store) == {"x": ARCHIVED}


def test_a_check_of_the_archives_says_how_much_could_go_and_is_then_due(tmp_store, monkeypatch):
    as_left_by_an_earlier_release(tmp_store, X)
    add_inputs(tmp_store, [FILE])
    fill(tmp_store, ARCHIVED, [2, 3])
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    with pytest.raises(CredstreamError, match=r"Up to 2 posts of archives would be deleted.*--yes"):
        ask_for_consent(tmp_store, LiveOptions("x", check_archives=True))
    assert read_state(tmp_store, "x").checks
    ask_for_consent(tmp_store, LiveOptions("x", check_archives=True, yes=True))
    assert read_state(tmp_store, "x").checks == {}
