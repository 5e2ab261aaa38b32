import json
from collections import Counter

import msgspec
import pytest
from fastapi.testclient import TestClient

from credstream.daemon.views.stories import print_story
from credstream.queries.filters import BadQuery, Filter
from credstream.queries.resolving import NotFound
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ids import all_story_ids, story_ids
from credstream.queries.stories.ranking import all_stories, rank_stories
from credstream.queries.stories.surge import read_surge
from credstream.runtime.settings import Settings
from credstream.store.opening import open_store
from credstream.store.reading import scan_posts
from credstream.web.server import create_app
from tests.made_up.stories import BRIDGE, COMET, EVERYTHING, MINUTE, NOISE, START, post
from tests.support.markers import sqlite_only
from tests.support.pipeline import Pipeline, StoryPipeline


@pytest.fixture(scope="module", params=["sqlite", "mongodb"])
def location(request, tmp_path_factory):
    if request.param == "sqlite":
        return str(tmp_path_factory.mktemp("stories") / "db")
    return request.getfixturevalue("mongodb").url("test_story_queries")


@pytest.fixture(scope="module")
def pipeline(location):
    """For reading only."""
    with open_store(location, create=True) as store:
        yield StoryPipeline(store, ["town=news", "sky=comet"]).analyse(*EVERYTHING)


def test_a_row_counts_the_whole_story(pipeline):
    bridge, comet = pipeline.stories()
    assert (bridge.text, bridge.first_handle, bridge.topics) == (f"{BRIDGE}, news", "made_up_1", ("town",))
    assert (bridge.posts, bridge.accounts, bridge.retweets, bridge.rise) == (8, 7, 3, 0)
    assert (bridge.last_at - bridge.first_at).seconds == 12 * 60
    assert (comet.topics, comet.recent_posts, comet.rise, comet.recent_hours) == (("sky", "town"), 3, 3, 1)
    assert list(all_stories(pipeline.store, Filter())) == [[bridge, comet]]
    assert pipeline.stories(offset=1) == pipeline.stories(by="rise") == [comet]


@pytest.mark.parametrize(
    ("wanted", "sizes"),
    [
        (Filter(topics=("sky",)), {"20": 3}),
        (Filter(network="bluesky"), {}),
        (Filter(since=START + 5 * MINUTE, until=START + 11 * MINUTE), {"2": 5}),
        (Filter(since=START + 171 * MINUTE), {}),
    ],
)
def test_only_the_posts_that_pass_the_filter_count(pipeline, wanted, sizes):
    assert pipeline.sizes(wanted) == sizes


def test_retweets_show_the_text_of_an_original_from_before_the_window(pipeline):
    [row] = pipeline.stories(Filter(since=START + 10 * MINUTE, until=START + 20 * MINUTE))
    assert (row.first_post_id, row.text) == ("10", f"{BRIDGE}, news")


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("BRIDGE quill", ["1"]),
        ('"bridge quill"', []),
        ('"says mayor"', ["1"]),
        ("bicycle", []),
        ("comet, quill", ["1", "20"]),
        ("news -mayor", ["20"]),
        ("indeed", []),
    ],
)
def test_a_search_follows_the_rules_of_topic_terms(pipeline, search, found):
    assert list(pipeline.sizes(search=search)) == found


def test_a_bad_search_or_id_is_refused(pipeline):
    with pytest.raises(BadQuery, match="wildcards"):
        pipeline.stories(search="comet*")
    for wrong in "story-0123456789abcdef", "1":
        with pytest.raises(NotFound):
            explain_story(pipeline.store, wrong, Filter())


def test_the_detail_says_who_spread_it_and_where_it_points(pipeline):
    story = explain_story(pipeline.store, pipeline.stories()[0].story_id, Filter())
    first = story.spreaders[0]
    assert (first.handle, first.posts, first.retweets_received, first.replies_received) == (
        "made_up_1",
        2,
        3,
        1,
    )
    assert story.first_post == story.top_posts[0]
    assert [(link.url, link.posts) for link in story.links] == [("https://example.org/ban", 5)]
    assert (story.curve.step_seconds, story.curve.posts[::6]) == (10, [1, 0, 0, 0, 0, 1, 1, 1, 1, 0, 1, 1, 1])


@pytest.mark.slow
def test_every_post_names_a_story_that_can_be_explained(pipeline):
    bridge, comet = pipeline.stories()
    [page] = scan_posts(pipeline.store)
    found = story_ids(pipeline.store, page.posts)
    assert found == all_story_ids(pipeline.store)(page.posts)
    assert len(found) == len(page.posts)
    assert {key for key in found if found[key] == comet.story_id} == {"20", "21", "22"}
    assert {key for key in found if found[key] == bridge.story_id} == {
        "1",
        "2",
        "3",
        "4",
        "5",
        "10",
        "11",
        "12",
    }
    for story, size in Counter(found.values()).items():
        assert explain_story(pipeline.store, story, Filter()).posts == size


def test_the_surge_is_the_story_that_rises_fastest(pipeline):
    surge = read_surge(pipeline.store)
    assert (surge.story_id, surge.recent_posts, surge.earlier_posts) == (pipeline.stories()[1].story_id, 3, 0)
    assert (surge.all_recent_posts, surge.period_seconds) == (123, 3600)


def test_a_store_without_stories(store):
    Pipeline(store)
    assert (rank_stories(store, Filter(search="tea"), by="rise").total, read_surge(store)) == (0, None)


@sqlite_only
def test_the_public_sees_no_account_that_asks_for_a_signed_in_reader(store):
    posts = [post(n, f"{COMET} {n}", minute=n, network="bluesky", signed_in_only=n == 1) for n in range(1, 5)]
    pipeline = StoryPipeline(store).analyse(*NOISE, *posts)
    assert (pipeline.sizes(), pipeline.sizes(Filter(public=True))) == ({"1": 4}, {"2": 3})
    story = explain_story(store, pipeline.stories()[0].story_id, Filter(public=True))
    assert b"made_up_1" not in msgspec.json.encode(story)


@sqlite_only
def test_the_public_is_not_shown_such_an_accounts_words_through_retweets(store):
    retweets = [post(n, minute=n, network="bluesky", retweet_of="1") for n in (2, 3, 4)]
    pipeline = StoryPipeline(store).analyse(post(1, COMET, network="bluesky", signed_in_only=True), *retweets)
    assert [row.text for row in pipeline.stories(Filter(public=True))] == [None]


@sqlite_only
def test_an_old_original_does_not_flatten_the_curve_and_its_text_stays_text(store, capsys):
    retweets = [post(n, minute=n, retweet_of="1") for n in range(2, 40)]
    pipeline = StoryPipeline(store).analyse(post(1, "[bold]old\x1b[2J", minute=-(10**6)), *retweets)
    story = explain_story(store, pipeline.stories()[0].story_id, Filter())
    assert (story.curve.earlier, story.curve.step_seconds, sum(story.curve.posts)) == (1, 30, 38)
    print_story(story)
    shown = capsys.readouterr().out
    assert "[bold]old" in shown and "\x1b" not in shown and "1 earlier post" in shown


def test_the_command_lists_and_filters_stories(pipeline, location, command):

    def run(*arguments):
        return command("stories", "--store", location, *arguments)

    assert BRIDGE in run().stdout
    assert json.loads(run("--json", "--where", "rise>0", "--where", "denials=0").stdout)["posts"] == 3
    row = json.loads(run("--json", "--since", "2020-01-01T01:00", "--search", "comet").stdout)
    assert (row["rank"], row["story_id"]) == (1, pipeline.stories()[1].story_id)


def test_the_routes_list_filter_and_explain_stories(pipeline, location):
    with TestClient(
        create_app(Settings(store=location, api_token="made-up"), list, with_data=True)
    ) as client:
        client.headers["Authorization"] = "Bearer made-up"
        [row] = client.get("/api/stories?search=quill").json()["stories"]
        assert client.get(f"/api/stories/{row['story_id']}").json()["first_post"]["post_id"] == "1"
        assert client.get("/api/stories?search=quill&where=denials>999").json()["stories"] == []
        wrong = ["?topic=absent", "/story-0", "?search=a*", "?by=text"]
        assert [client.get(f"/api/stories{each}").status_code for each in wrong] == [404, 404, 400, 422]
