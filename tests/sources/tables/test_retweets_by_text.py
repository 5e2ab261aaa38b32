"""Made-up tables in which a retweet is known only by its `RT @name:` text, from replay to answers."""

import json
import shutil
from datetime import UTC, datetime
from itertools import permutations

import pytest

import credstream
from credstream.core.events import Sighting
from credstream.core.merging import merge_posts, original_id, to_stored
from credstream.core.post import UNKNOWN_POST, Post, handle_id
from credstream.queries.accounts.amplifiers import read_amplifiers
from credstream.queries.database import open_database
from credstream.queries.filters import Filter
from credstream.queries.posts.lists import PostOrder, posts_page
from credstream.store.opening import open_store
from tests.made_up.archives import NOON, table
from tests.support import commands

from .made_up import row

pytestmark = pytest.mark.slow

FLOOD = (
    "The harbour wall gave way at dawn, and seawater now stands knee deep in the fish market, "
    "the chandlery and both ferry sheds on the northern quay"
)
FERRY = "Ferries resume tomorrow morning, says the pilot station"
ROWS = [
    row(0, username="Gazette", text=FLOOD, retweets=0),
    row(1, username="heron1", text=f"RT @Gazette: {FLOOD}", retweets=0),
    row(2, username="heron2", text=f"RT @gazette: {FLOOD}"[:139] + "…", retweets=0),
    *(row(3 + n, username=f"tern{n}", text=f"RT @Pilot: {FERRY}", retweets=0) for n in range(3)),
    row(6, username="tern0", text="RT @pilot: Fog", date="2020-10-01T12:00:00Z", retweets=0),
]


def replay(folder, rows):
    (folder / "t.csv").write_bytes(table(*rows))
    return commands.replay(folder / "t.csv", "--store", folder / "s.db")


def ask(folder, *arguments):
    return commands.run(*arguments, "--store", folder / "s.db").stdout


def listed(folder, *arguments):
    return [json.loads(line) for line in ask(folder, *arguments).splitlines()]


def drivers(folder, *options):
    rows = listed(folder, "top", "--by", "retweets_received", "--json", *options)
    fields = "handle", "posts", "retweets_received", "retweeters"
    return [tuple(each[name] for name in fields) for each in rows if each["retweets_received"]]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("retweets")
    replay(folder, ROWS)
    return folder


@pytest.fixture
def copy(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "copy")


def test_the_named_accounts_are_credited(filled):
    assert drivers(filled) == [("Pilot", 0, 4, 3), ("Gazette", 1, 2, 2)]
    assert drivers(filled, "--since", "2020-09-20") == [("Pilot", 0, 1, 1)]
    assert drivers(filled, "--min-posts", 1) == drivers(filled, "--handle", "gaz") == [("Gazette", 1, 2, 2)]
    assert "only because it was retweeted" in ask(filled, "top", "--by", "retweeters")
    with open_store(str(filled / "s.db")) as store, open_database(store) as db:
        found = read_amplifiers(db, "@gazette", Filter(), 0, 10)
    assert {each.handle for each in found.amplifiers} == {"heron1", "heron2"}


def test_no_post_or_account_is_invented(filled):
    assert len(listed(filled, "export", "posts")) == len(ROWS)
    assert len(listed(filled, "export", "accounts")) == 6


def test_a_post_and_its_retweets_fold_into_one_row(filled):
    with open_store(str(filled / "s.db")) as store, open_database(store) as db:
        page = posts_page(db, Filter(), None, 10, PostOrder(by="retweet_count", fold=True))
    assert [(post.text, page.folded[post.post_id]) for post in page.posts] == [
        (f"RT @Pilot: {FERRY}", 3),
        (FLOOD, 2),
        ("RT @pilot: Fog", 1),
    ]


def test_a_story_names_who_was_retweeted(filled):
    leaders = set()
    for story in listed(filled, "stories", "--json"):
        first = json.loads(ask(filled, "explain", story["story_id"], "--json"))["spreaders"][0]
        leaders.add((first["handle"], first["posts"], first["retweets_received"], bool(first["first_at"])))
        assert first["handle"] in ask(filled, "explain", story["story_id"])
    assert leaders == {("Pilot", 0, 3, False), ("Gazette", 1, 2, True)}


def test_order_and_repetition_change_nothing(filled, tmp_path):
    replay(tmp_path, ROWS[:2:-1])
    assert replay(tmp_path, ROWS[::-1])["stored"] == 3
    assert replay(tmp_path, ROWS)["stored"] == 0
    assert drivers(tmp_path) == drivers(filled)


def test_a_reported_count_is_not_added_to_and_a_real_id_is_credited(tmp_path):
    replay(tmp_path, ROWS[1:3])
    replay(tmp_path, [ROWS[0] | {"retweets": 40, "user_id": 77}])
    assert drivers(tmp_path) == [("Gazette", 1, 40, 2)]


def test_accounts_that_retweet_the_same_texts_form_a_group(tmp_path):
    def at(minutes, seconds=0):
        return datetime.fromtimestamp(NOON / 1000 + 60 * minutes + seconds, UTC).isoformat()

    crowd = [row(n, username=f"gull{n}", date=at(7 * n), text=f"RT @Pilot: Notice {n}") for n in range(2000)]
    ring = [
        row(
            3000 + 4 * n + member,
            username=f"tern{member}",
            date=at(600 * n, member),
            text=f"RT @Shop: Sale {n}",
        )
        for n in range(20)
        for member in range(4)
    ]
    replay(tmp_path, crowd + ring)
    [group] = listed(tmp_path, "groups", "--json")
    assert (sorted(group["handles"]), group["kinds"]) == ([f"tern{n}" for n in range(4)], ["retweet"])


@pytest.mark.parametrize(
    ("target", "words", "left"),
    [
        (("--post", "500"), "harbour", "Pilot"),
        (("--account", "@gazette"), "harbour", "Pilot"),
        (("--account", handle_id("x", "pilot")), "Ferries", "Gazette"),
        (("--account", "@pilot"), "Pilot", "Gazette"),
    ],
)
def test_a_purge_erases_the_words_from_the_retweets(copy, target, words, left):
    ask(copy, "purge", *target)
    assert replay(copy, ROWS)["stored"] == 0
    assert words not in ask(copy, "export", "posts")
    assert words.encode() not in (copy / "s.db").read_bytes()
    assert [each[0] for each in drivers(copy)] == [left]


def test_a_real_id_of_the_original_wins_in_any_order():
    ids = UNKNOWN_POST, original_id("gazette", FLOOD), "9"
    seen = [to_stored(Sighting(Post("1", "2", NOON, "Ebb", retweet_of=each), ("all",))) for each in ids]
    for first, second, third in permutations(seen):
        assert merge_posts(merge_posts(first, second), third).retweet_of == "9"
    assert merge_posts(*seen[:2]).retweet_of == ids[1]


def test_a_ranking_of_zeros_says_what_is_missing(tmp_path):
    replay(tmp_path, [row(0), row(1, username="heron2")])
    assert "It needs stored retweets" in " ".join(ask(tmp_path, "top", "--by", "retweeters").split())
    assert "follower or friend count" in " ".join(ask(tmp_path, "top", "--by", "credibility").split())


def test_explain_shows_the_label_of_an_account(copy):
    ask(copy, "label", "@gazette", "genuine", "--note", "the local paper")
    assert "Your label: genuine (the local paper)" in ask(copy, "explain", "@gazette")


def test_an_account_known_only_from_retweets_is_explained_found_and_labelled(copy, serve):
    with credstream.read(copy / "s.db") as scores:
        scores.label("@pilot", "genuine", "the pilot station")
    found = json.loads(ask(copy, "explain", "@PILOT", "--json"))
    [standing] = found["topics"]
    assert (found["handle"], found["posts"], found["followers"], found["label"]) == (
        "Pilot",
        0,
        None,
        "genuine",
    )
    assert (standing["retweets_received"], standing["retweeters"]) == (4, 3)
    assert "known only from retweets" in ask(copy, "explain", "@pilot")
    assert listed(copy, "top", "--by", "retweeters", "--json")[0]["label"] == "genuine"
    matches = serve(str(copy / "s.db")).get("/api/find?text=pilo")["accounts"]
    assert [(each["handle"], each["account_id"]) for each in matches] == [("Pilot", found["account_id"])]


def test_it_keeps_its_label_and_retweets_when_its_own_posts_come(copy):
    ask(copy, "label", "@pilot", "genuine")
    replay(copy, [row(9, username="Pilot", user_id=88, text="Calm seas", retweets=0)])
    found = json.loads(ask(copy, "explain", "@pilot", "--json"))
    assert (found["account_id"], found["posts"], found["label"]) == ("88", 1, "genuine")
    assert drivers(copy)[0] == ("Pilot", 1, 4, 3)


def test_it_goes_with_the_last_retweet_of_it(copy, command):
    command("purge", "--post", "503,504,505", "--store", copy / "s.db")
    command("explain", "@pilot", "--store", copy / "s.db")
    command("purge", "--post", "506", "--store", copy / "s.db")
    command("explain", "@pilot", "--store", copy / "s.db", status=1)
