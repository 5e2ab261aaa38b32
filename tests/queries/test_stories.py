import json
from collections import Counter

import msgspec
import pytest

import credstream
from credstream.core.items import ParsedPost
from credstream.core.post import Mention
from credstream.daemon.views.stories import print_story
from credstream.queries.filters import BadQuery, Filter
from credstream.queries.resolving import NotFound
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ranking import rank_stories
from credstream.queries.stories.rise import read_surge
from credstream.queries.stories.trace import trace
from credstream.store.opening import open_store
from tests.made_up.stories import BRIDGE, COMET, EVERYTHING, MINUTE, NOISE, START, post
from tests.support.markers import sqlite_only
from tests.support.pipeline import Pipeline, StoryPipeline, ask, export_rows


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
    assert (bridge.sharers, comet.sharers) == (5, 3)
    assert (bridge.last_at - bridge.first_at).seconds == 12 * 60
    assert (comet.topics, comet.recent_posts, comet.rise, comet.recent_hours) == (("sky", "town"), 3, 3, 1)
    assert export_rows(pipeline.store, "stories") == [bridge, comet]
    assert pipeline.stories(offset=1) == pipeline.stories(by="rise") == [comet]


@pytest.mark.parametrize(
    ("wanted", "sizes"),
    [
        (Filter(topics=("sky",)), {"20": 3}),
        (Filter(network="bluesky"), {}),
        (Filter(since=START + 5 * MINUTE, until=START + 11 * MINUTE), {"1": 5}),
        (Filter(since=START + 171 * MINUTE), {"20": 2}),
        (Filter(account="made_up_1"), {"1": 2}),
        (Filter(search="says"), {"1": 1}),
    ],
)
def test_only_the_posts_that_pass_the_filter_count(pipeline, wanted, sizes):
    assert pipeline.sizes(wanted) == sizes


def test_a_window_changes_the_figures_but_not_who_said_what_first(pipeline):
    window = Filter(since=START + 10 * MINUTE, until=START + 20 * MINUTE)
    [row] = pipeline.stories(window)
    assert (row.first_post_id, row.first_handle, row.text) == ("1", "made_up_1", f"{BRIDGE}, news")
    assert (row.posts, row.recent_posts, row.rise, row.recent_hours) == (3, 3, -2, 0.1667)
    best = pipeline.explain(row.story_id, window).spreaders[0]
    assert (best.handle, best.posts, best.retweets_received) == ("made_up_1", 0, 3)


def test_the_period_of_a_rise_is_the_users(pipeline):
    rises = {each: [row.rise for row in pipeline.stories(period=each)] for each in ("8m", "2h", "1d")}
    assert rises == {"8m": [0, -1], "2h": [-8, 3], "1d": [8, 3]}
    with pytest.raises(BadQuery, match="90m"):
        pipeline.stories(period="soon")


@sqlite_only
def test_spread_counts_accounts_and_reported_retweets_and_stuffing_comes_last(store):
    counted = post(1, BRIDGE, retweet_count=40)
    feed = [post(n, COMET, by=10) for n in range(10, 70)]
    tags = " ".join(f"#trend{letter}" for letter in "abcdef")
    stuffed = [post(n, f"Cheap followers delivered overnight {tags}") for n in range(100, 200)]
    liked = [post(2, "Otters escape from aquarium"), *(post(n, retweet_of="2") for n in (3, 4))]
    quoting = post(5, "look", quote_of="6")
    inside = ParsedPost(quoting.post, (post(6, "Famous long ago elsewhere", retweet_count=9000).post,))
    pipeline = StoryPipeline(store).analyse(counted, *feed, *stuffed, *liked, inside)
    rows = [(row.first_post_id, row.spread, row.is_stuffed) for row in pipeline.stories()]
    assert rows == [("1", 41, False), ("2", 3, False), ("10", 1, False), ("100", 100, True)]
    assert list(pipeline.sizes(limit=1, offset=1)) == ["2"]
    assert list(pipeline.sizes(by="posts")) == ["10", "2", "1", "100"]


@sqlite_only
def test_the_headline_is_the_most_shared_and_a_copy_is_credited_to_its_author(store):
    source = (Mention("harbour_news"),)
    copies = [post(n, f"{BRIDGE} today", minute=n, retweet_of="1", mentions=source) for n in (2, 3)]
    shared = [post(4, BRIDGE, minute=5), *(post(n, minute=n, retweet_of="4") for n in range(10, 20))]
    pipeline = StoryPipeline(store).analyse(*copies, *shared)
    story = pipeline.explain(pipeline.stories()[0].story_id)
    assert (story.text, story.first_post_id, story.first_is_copy) == (BRIDGE, "2", True)
    assert (story.first_handle, story.spreaders[1].handle) == ("harbour_news", "harbour_news")


@sqlite_only
def test_a_story_lists_its_corrections_most_shared_first_and_no_insult(store):
    withdrawal = "CORRECTION: we were too quick, bicycles may use the bridge"
    corrections = [
        post(2, "This is false", minute=1, reply_to_post="1"),
        post(3, withdrawal, minute=30, by=1, retweet_count=50),
        post(4, f"Fact check: {BRIDGE} is a hoax", minute=40, retweet_count=9),
        post(5, "Mayor Quill did not ban bicycles from Harbour Bridge", minute=41, retweet_count=2),
        post(8, "Not the Harbour Bridge, the other one", minute=42, reply_to_post="1"),
    ]
    others = [post(6, "fake, you idiot", minute=2, reply_to_post="1"), post(7, f"{COMET} is fake", minute=3)]
    pipeline = StoryPipeline(store).analyse(post(1, BRIDGE, retweet_count=99), *corrections, *others, *NOISE)
    story = pipeline.explain(pipeline.stories()[0].story_id)
    assert [each.post_id for each in story.corrections] == ["3", "4", "5", "2", "8"]
    assert (story.related[0].text, story.related[0].is_correction) == (corrections[2].post.text, True)


@pytest.mark.parametrize(
    ("typed", "found_by", "earliest", "posts"),
    [
        ("mayor, says", "words", ["2"], 2),
        ("Apparently Quill has banned bicycles on the Harbour Bridge", "most words", ["1", "2"], 7),
        ("example.org/ban", "link", ["1", "2"], 7),
        ('BREAKING - mayor "bans" bicycles on Harbour Bridge | Daily Star*', "most words", ["1", "2"], 7),
        ("Quill bans bicycles from the bridge, news", "most words", ["1", "2"], 7),
        ("mayor Quill bicycles Harbour Bridge -says", "words", ["1"], 5),
        ("https://x.com/i/status/3", "story", ["1", "2"], 8),
    ],
)
def test_a_trace_starts_from_words_a_claim_or_a_link(pipeline, typed, found_by, earliest, posts):
    found = ask(pipeline.store, trace, typed, Filter())
    assert (found.found_by, [each.post_id for each in found.earliest_posts]) == (found_by, earliest)
    assert (found.posts, found.first_post_id, found.stories) == (posts, earliest[0], pipeline.stories()[:1])


@sqlite_only
def test_a_post_that_is_only_near_the_claim_is_not_credited_with_it(store):
    long_id = 10**12
    claim = f"{BRIDGE} after Sunday's fatal crash"
    near = post(1, "Bicycles on Harbour Bridge, lovely sunset")
    copies = [post(long_id + n, claim, minute=5 + n) for n in range(3)]
    naming = post(9, "@Mayor_fan @Quill_news my laptop will crash", minute=2)
    pipeline = StoryPipeline(store).analyse(near, naming, *copies, *NOISE[:40])
    [row] = pipeline.stories()
    assert (row.posts, row.first_post_id) == (4, str(long_id))
    found = ask(store, trace, str(long_id + 2), Filter())
    assert (found.posts, found.first_post_id, found.earliest_posts[0].post_id) == (4, *[str(long_id)] * 2)
    assert ask(store, trace, "the mayor Quill and the crash", Filter()).found_posts == 3


def test_a_trace_says_what_it_did_not_find(pipeline):
    for typed, cause in ("x.com/i/status/77", "is not stored"), ("example.org/other", "links to"):
        with pytest.raises(NotFound, match=cause):
            ask(pipeline.store, trace, typed, Filter())


def test_a_bad_search_or_id_is_refused(pipeline):
    with pytest.raises(BadQuery, match="wildcards"):
        pipeline.stories(search="comet*")
    for wrong in "story-0123456789abcdef", "1":
        with pytest.raises(NotFound):
            ask(pipeline.store, explain_story, wrong, Filter())


def test_the_detail_says_who_spread_it_and_where_it_points(pipeline):
    story = ask(pipeline.store, explain_story, pipeline.stories()[0].story_id, Filter())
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


def test_every_post_names_a_story_that_can_be_explained(pipeline):
    sizes = Counter(row.story_id for row in export_rows(pipeline.store, "posts"))
    assert sorted(sizes.values())[-3:] == [1, 3, 8]
    assert pipeline.explain(min(sizes, key=sizes.get)).posts == 1


def test_the_surge_is_the_story_that_rises_fastest(pipeline):
    surge = ask(pipeline.store, read_surge)
    assert (surge.story_id, surge.recent_posts, surge.earlier_posts) == (pipeline.stories()[1].story_id, 3, 0)
    assert (surge.all_recent_posts, surge.period_seconds) == (123, 3600)


def test_a_store_without_stories(store):
    Pipeline(store).analyse()
    assert (ask(store, rank_stories, Filter(search="tea"), by="rise").total, ask(store, read_surge)) == (
        0,
        None,
    )


@sqlite_only
def test_the_public_sees_no_account_that_asks_for_a_signed_in_reader(store):
    posts = [post(n, f"{COMET} {n}", minute=n, network="bluesky", signed_in_only=n == 1) for n in range(1, 5)]
    pipeline = StoryPipeline(store).analyse(*NOISE, *posts)
    assert (pipeline.sizes(), pipeline.sizes(Filter(public=True))) == ({"1": 4}, {"2": 3})
    story = ask(store, explain_story, pipeline.stories()[0].story_id, Filter(public=True))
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
    story = ask(store, explain_story, pipeline.stories()[0].story_id, Filter())
    assert (story.curve.earlier, story.curve.step_seconds, sum(story.curve.posts)) == (1, 30, 38)
    print_story(story)
    shown = capsys.readouterr().out
    assert "[bold]old" in shown and "\x1b" not in shown and "1 earlier post" in shown


def test_the_command_lists_and_filters_stories(pipeline, location, command):

    def run(*arguments):
        return command("stories", "--store", location, *arguments)

    assert BRIDGE in run().stdout
    assert "in the 12.2 minutes up to" in run("--period", "733s").stdout
    assert json.loads(run("--json", "--where", "rise>0", "--where", "denials=0").stdout)["posts"] == 3
    assert "Earliest posts" in command("trace", "harbour", "bridge", "--store", location).stdout
    traced = json.loads(command("trace", "comet", "--json", "--store", location).stdout)
    assert traced == credstream.read(location).trace("comet", limit=5)
    assert "No stored post" in command("trace", "zebra", "--store", location, status=1).stderr
    row = json.loads(run("--json", "--since", "2020-01-01T01:00", "--search", "comet").stdout)
    assert (row["rank"], row["story_id"]) == (1, pipeline.stories()[1].story_id)


def test_the_routes_list_filter_and_explain_stories(pipeline, location, serve):
    site = serve(location)
    [row] = site.get("/api/stories?search=quill")["stories"]
    assert site.get(f"/api/stories/{row['story_id']}")["first_post"]["post_id"] == "1"
    assert site.get("/api/stories?search=quill&where=denials>999")["stories"] == []
    assert site.get("/api/trace?text=comet")["found_posts"] == 3
    assert [site.request(f"/api/trace?text={each}").status for each in ("", "zebra")] == [400, 404]
    wrong = ["?topic=absent", "/story-0", "?search=a*", "?by=text"]
    assert [site.request(f"/api/stories{each}").status for each in wrong] == [404, 404, 400, 422]
