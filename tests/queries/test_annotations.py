"""The user's titles, verdicts, notes, joins and removals, as posts come and go and stores are copied."""

import json

import pytest

import credstream
from credstream.consumers.purging import purge
from credstream.core.events import Deletion
from credstream.core.stories.ids import story_id
from credstream.daemon.jobs.copying import copy_store
from credstream.queries.annotations import Change, annotate, list_annotations, undo_annotations
from credstream.queries.filters import BadQuery, Filter
from credstream.queries.resolving import NotFound
from credstream.store.opening import open_store
from credstream.store.table.rows import key_of
from tests.made_up.campaigns import CREW, campaign
from tests.made_up.stories import BRIDGE, COMET, EVERYTHING, post
from tests.support.pipeline import GroupPipeline, StoryPipeline, ask


def of(post_id):
    """The id that leads to this post's story."""
    return story_id(key_of(str(post_id)))


def change(store, subject, **given):
    return annotate(store, subject, Change(**given))


def said(store):
    return [(row.action, row.text) for row in ask(store, list_annotations)]


@pytest.fixture
def pipeline(tmp_store):
    return StoryPipeline(tmp_store).analyse(*EVERYTHING)


def test_words_stay_with_a_story_whose_id_moves_and_whose_first_post_is_deleted(store):
    pipeline = StoryPipeline(store).analyse(*EVERYTHING)
    first = change(store, of(21), title="Comet", verdict="false", note="From 2013")
    second = change(store, of(20), title=" The  comet\n")
    pipeline.analyse(post(19, f"{COMET}, news", minute=165), Deletion("20")).settle()
    bridge, comet = pipeline.stories()
    assert (comet.story_id, comet.text, bridge.user_title) == (of(19), f"{COMET}, news", None)
    assert (comet.user_title, comet.user_verdict, comet.user_note) == ("The comet", "false", "From 2013")
    assert [row.is_replaced for row in ask(store, list_annotations, of(22))] == [False, False, False, True]
    undo_annotations(store, second.made)
    assert pipeline.explain(of(19)).user_title == "Comet"
    assert (first.subject_id, change(store, of(19), note="", verdict="false").removed) == (of(20), 1)
    assert said(store) == [("verdict", "false"), ("title", "Comet")]


@pytest.mark.parametrize(("given", "headline"), [({"verdict": "false"}, "20"), ({"note": "Odd"}, "23")])
def test_a_verdict_keeps_the_headline_that_it_judged(pipeline, tmp_store, given, headline):
    change(tmp_store, of(20), **given)
    pipeline.analyse(post(23, f"{COMET}, news today", minute=174, retweet_count=5000))
    assert pipeline.explain(of(20)).headline_post_id == headline


def test_a_title_stays_with_the_retweets_of_a_deleted_post(tmp_store):
    retweets = [post(n, BRIDGE, minute=n, retweet_of="1") for n in (2, 3, 4)]
    pipeline = StoryPipeline(tmp_store).analyse(post(1, BRIDGE), *retweets)
    change(tmp_store, of(1), title="Bridge")
    assert [row.user_title for row in pipeline.analyse(Deletion("1")).stories()] == ["Bridge"]


def test_joined_stories_are_one_in_every_result(pipeline, tmp_store):
    before = pipeline.stories()
    joined = change(tmp_store, of(1), join=of(21), title="Both")
    pipeline.analyse(post(23, f"{COMET}, news", minute=174))
    for options in {}, {"by": "rise"}, {"by": "posts"}, {"search": "news"}:
        assert [(row.story_id, row.posts) for row in pipeline.stories(**options)] == [(of(1), 12)]
    scores = credstream.read(tmp_store.name)
    assert scores.posts(story=of(22))["story_id"].to_pylist() == [of(1)] * 12
    assert scores.sql("SELECT user_title, posts FROM stories").to_pylist() == [
        {"user_title": "Both", "posts": 12}
    ]
    assert [row["story_id"] for row in scores.trace("green comet")["stories"]] == [of(1)]
    assert scores.annotations()["joined_text"].to_pylist() == [None, f"{COMET}, news"]
    scores.undo(*joined.made)
    assert pipeline.analyse(Deletion("23")).stories() == before


def test_a_post_leaves_with_its_retweets_and_answers_and_can_join_another_story(pipeline, tmp_store):
    pipeline.analyse(post(6, f"{BRIDGE}, news", minute=9))
    change(tmp_store, of(1), title="Bridge")
    done = change(tmp_store, of(1), take_out="11")  # a retweet of the post that names the story
    pipeline.analyse(post(13, f"{BRIDGE}, news", minute=13, retweet_of="1"))
    assert pipeline.sizes() == pipeline.sizes(search="news") == {"1": 7, "2": 3, "20": 3}
    rest = pipeline.explain(of(5))
    assert (rest.story_id, rest.user_title) == (done.subject_id, "Bridge")
    assert (pipeline.explain(of(4)).story_id, pipeline.explain(of(1)).user_title) == (of(1), None)
    assert [row.action for row in ask(tmp_store, list_annotations, rest.story_id)] == ["take out", "title"]
    moved = change(tmp_store, of(20), join=of(1))
    assert sorted(pipeline.sizes().values()) == [3, 10]
    change(tmp_store, of(2), join=of(20))
    assert [(row.posts, row.user_title) for row in pipeline.stories()] == [(13, "Bridge")]
    undo_annotations(tmp_store, [*done.made, *moved.made])
    assert [row.posts for row in pipeline.stories()] == [13]


def test_a_hidden_story_is_in_no_list_but_can_be_opened(pipeline, tmp_store):
    change(tmp_store, of(20), hidden=True)
    assert pipeline.sizes() == pipeline.sizes(search="news") == {"1": 8}
    assert pipeline.stories(by="rise") == credstream.read(tmp_store.name).trace("comet")["stories"] == []
    assert pipeline.explain(of(20)).is_hidden
    change(tmp_store, of(21), hidden=False)
    assert (pipeline.sizes(), said(tmp_store)) == ({"1": 8, "20": 3}, [])


def test_a_bad_change_is_refused_whole(pipeline, tmp_store):
    for subject, given, error, words in [
        (of(1), {}, BadQuery, "Give a title"),
        (of(1), {"verdict": "x" * 41}, BadQuery, "up to 40"),
        (of(1), {"title": "T", "join": of(2)}, BadQuery, "one story already"),
        (of(1), {"title": "T", "take_out": "20"}, BadQuery, "is not in"),
        (of(1), {"title": "T", "join": of(404)}, NotFound, "No story"),
        (of(1000), {"take_out": "1000"}, BadQuery, "nothing but this post"),
        ("@made_up_1", {"note": "N"}, BadQuery, "not the id"),
        ("group-0123456789ab", {"title": "T"}, BadQuery, "only for stories"),
    ]:
        with pytest.raises(error, match=words):
            change(tmp_store, subject, **given)
    with pytest.raises(NotFound):
        undo_annotations(tmp_store, ["0123456789"])
    assert said(tmp_store) == []


def test_a_verdict_follows_a_growing_group_and_no_other(store):
    others = ["eve", "fay", "gus"]
    pipeline = GroupPipeline(store).analyse(*campaign("text"), *campaign("link", others, name="d"))
    change(store, pipeline.groups()[0].group_id, verdict="one newsroom")
    pipeline.analyse(*campaign("text", [*CREW, "abe", "hal"]))
    crew, other = pipeline.groups()
    assert (crew.accounts, crew.user_verdict, other.user_verdict) == (6, "one newsroom", None)
    change(store, crew.group_id, hidden=True)
    assert pipeline.groups() == [other]
    assert pipeline.groups(group=crew.group_id)[0].is_hidden
    assert {row.subject_id for row in ask(store, list_annotations)} == {crew.group_id}


def test_a_story_that_needs_a_sign_in_is_neither_listed_nor_changed_without(tmp_store):
    StoryPipeline(tmp_store).analyse(*(post(n, COMET, minute=n, signed_in_only=True) for n in (1, 2, 3)))
    change(tmp_store, of(1), title="Comet")
    assert ask(tmp_store, list_annotations, public=True) == []
    with pytest.raises(NotFound):
        annotate(tmp_store, of(1), Change(note="N"), public=True)


def test_backups_and_merges_keep_annotations_and_ask_before_they_lose_one(
    pipeline, tmp_store, store_location
):
    asked = []
    title = change(tmp_store, of(1), title="Bridge")
    change(tmp_store, of(20), verdict="true")
    copy_store(tmp_store.name, store_location, asked.append)
    with open_store(store_location) as backup:
        assert said(backup) == said(tmp_store)
        change(backup, of(1), note="Only here")
    copy_store(tmp_store.name, store_location, asked.append)
    assert "only it has: 1 annotation." in asked.pop()
    with open_store(store_location) as backup:
        change(backup, of(1), note="Merged")
        undo_annotations(backup, title.made)
        purge(backup, [Deletion(str(n)) for n in (20, 21, 22)])
    copy_store(store_location, tmp_store.name, asked.append, merge=True)
    assert ("2 annotations" in asked.pop(), asked, said(tmp_store)) == (True, [], [("note", "Merged")])


def test_commands_and_routes(pipeline, tmp_store, command, rows, serve):
    store = "--store", tmp_store.name
    printed = command("annotate", of(1), "--title", "[b]Mine\x1b[0m", "--verdict", "false", *store).stdout
    for shown in command("stories", *store).stdout, command("explain", of(1), *store).stdout:
        assert "Your title: [b]Mine" in shown and "Your verdict: false" in shown and "\x1b" not in shown
    assert "Verdict: false" in command("annotations", *store).stdout
    command("annotations", "--undo", printed.split()[-1], *store)
    site, body = serve(tmp_store.name), json.dumps({"subject": of(20), "note": "N"})
    headers = {"Content-Type": "application/json"}
    assert (
        site.request("/api/annotations", "POST", body, Origin="http://other.example", **headers).status == 403
    )
    [made] = json.loads(site.request("/api/annotations", "POST", body, **headers).body)["made"]
    assert site.get("/api/annotations")["annotations"] == rows("annotations", "--json", *store) != []
    assert [site.request(f"/api/annotations/{made}", "DELETE").status for _ in "12"] == [200, 404]
    assert pipeline.explain(of(20), Filter()).user_note is None
