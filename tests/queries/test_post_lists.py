"""Sorting, folding and searching lists of posts."""

import re

import pytest

from credstream.core.errors import CredstreamError
from credstream.core.items import ParsedPost
from credstream.core.post import UNKNOWN_POST, Mention, Post
from credstream.core.terms import fold, without_accents
from credstream.queries.accounts.search import find
from credstream.queries.database import open_database
from credstream.queries.explain import identify
from credstream.queries.exports.rows import select_rows
from credstream.queries.filters import BadQuery, Filter, parse_moment
from credstream.queries.posts.lists import PostOrder, posts_page
from credstream.queries.search import Search
from credstream.store.opening import open_store
from tests.made_up.tweets import START, delete, retweet, tweet, user
from tests.support.pipeline import Pipeline

PASTED = "Well, the mill by the river - closed since May - opens again on Monday, says the council | news"
LATER = parse_moment(START) + 500_000


@pytest.fixture(scope="module")
def location(tmp_path_factory):
    """Post 1 was retweeted most in all, and post 2 lately. Post 3 and the copies have no reported count."""
    old, new = tweet(1, user(1), "old news", retweets=90), tweet(2, user(2), "new news", retweets=3)
    records = [
        *(retweet(10 + n, user(10 + n), old, second=100 + 450 * n) for n in range(2)),
        *(retweet(20 + n, user(20 + n), new, second=600 + n) for n in range(3)),
        tweet(3, user(3), "Café 𝐛𝐨𝐥𝐝 Straße https://t.co/aB1", second=700),
        tweet(4, user(4) | {"name": "Mill Gazette"}, PASTED, second=-50 * 365 * 86_400),
        tweet(5, user(5), "Well, https://t.co/aB12", second=5 * 365 * 86_400),
    ]
    for number, text in enumerate(["copied", "copied", "other"], 30):
        records.append(
            ParsedPost(Post(str(number), str(number), 1000 * number, text, retweet_of=UNKNOWN_POST))
        )
    with open_store(str(tmp_path_factory.mktemp("lists") / "lists.db"), create=True) as store:
        Pipeline(store).feed(*records).settle()
        return store.name


@pytest.fixture
def db(location):
    with open_store(location) as store, open_database(store) as database:
        yield database


def ids(page):
    return [int(each.post_id) for each in page.posts]


def test_a_post_and_its_retweets_are_one_row(db):
    order = PostOrder(by="retweet_count", fold=True)
    page = posts_page(db, Filter(), None, 3, order)
    assert (ids(page), page.folded, page.total) == ([1, 2, 30], {"1": 2, "2": 3, "30": 2}, 7)
    page = posts_page(db, Filter(since=LATER), None, 2, order)
    assert (ids(page), page.folded) == ([20, 11], {"20": 3, "11": 1})
    assert [each.post_id for each in page.originals] == ["2", "1"]


def test_pages_by_cursor_and_by_offset_hold_every_post_however_far_off_its_date(db):
    everything = ids(posts_page(db, Filter(), None, 50))
    assert (everything[0], len(everything), 4 in everything) == (5, 13, True)
    first = posts_page(db, Filter(), None, 5)
    second = posts_page(db, Filter(), first.next_cursor, 50)
    assert (ids(first) + ids(second), second.offset, second.next_cursor) == (everything, 5, None)
    assert ids(posts_page(db, Filter(), None, 50, PostOrder(ascending=True), 3)) == everything[::-1][3:]
    with pytest.raises(BadQuery, match="offset"):
        posts_page(db, Filter(), first.next_cursor, 5, PostOrder(by="text_trust"))


@pytest.mark.parametrize(
    ("given", "found"),
    [
        ({"search": "cafe BOLD strasse"}, [3]),
        ({"search": PASTED}, [4]),
        ({"search": "old, copied"}, [11, 10, 1, 31, 30]),
        ({"link": "t.co/aB1"}, [3]),
        ({"search": "news", "where": ["is_retweet=0", "retweet_count>=10"]}, [1]),
    ],
)
def test_what_a_search_finds(db, given, found):
    assert ids(posts_page(db, Filter.parse(given, "posts"), None, 50)) == found


def test_the_rough_search_misses_no_character_that_reads_as_a_letter():
    patterns = {
        each: re.compile(Search(f"q{each}q").rough_pattern) for each in "abcdefghijklmnopqrstuvwxyz0123456789"
    }
    for character in map(chr, range(128, 0x20000)):
        read_as = without_accents(fold(f"q{character}q"))[1:-1]
        if not read_as:
            assert patterns["a"].search(f"qa{character}q"), ascii(character)
        for letter in patterns.keys() & set(read_as):
            assert patterns[letter].search(f"q{character}q"), ascii(character)


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("https://m.twitter.com/made_up_1/status/1", ("post", "1")),
        ("twitter.com/#!/made_up_1/status/1", ("post", "1")),
        ("https://x.com/intent/retweet?lang=en&tweet_id=2&x=1", ("post", "2")),
        ("http://twitter.com/#!/made_up_2", ("account", "2")),
        ("https://twitter.com/intent/user?user_id=3", ("account", "3")),
        ("https://twitter.com/intent/follow?screen_name=made_up_4", ("account", "4")),
    ],
)
def test_older_forms_of_address_name_their_subject(db, typed, named):
    found = identify(db, typed, Filter())
    assert (found.kind, found.id) == named


def test_accounts_are_found_by_their_display_name(db):
    found = find(db, "mill gazé", Filter(), 0, 5)
    assert ([each.account_id for each in found.accounts], found.are_near) == (["4"], False)


def test_the_command_lists_posts(command, rows, location):
    listed = rows("posts", "--by", "retweet_count", "-n", "2", "--json", "--store", location)
    assert [(each["post_id"], each["folded"]) for each in listed] == [("1", 2), ("2", 3)]
    assert (
        "@made_up_20 retweeted @made_up_2" in command("posts", "--account", "20", "--store", location).stdout
    )


def test_an_export_is_of_the_moment_at_which_it_began(store, store_location):
    pipeline = Pipeline(store).feed(tweet(1), tweet(2)).settle()
    with open_store(store_location) as reader, open_database(reader, may_spill=True) as db:
        rows = select_rows(db, "posts", Filter())
        pipeline.feed(tweet(3), delete(1)).settle()
        assert [row.post_id for batch in rows.as_structs() for row in batch] == ["1", "2"]


def test_a_copy_shares_the_row_of_the_post_whose_words_it_has(tmp_store):
    copy = {"retweet_of": UNKNOWN_POST, "mentions": (Mention("ann", "1"),)}
    posts = [Post("1", "1", 1, "tea is up"), Post("2", "2", 2, "RT @ann: tea is up", **copy)]
    Pipeline(tmp_store).feed(*map(ParsedPost, [*posts, Post("3", "3", 3, "RT @ann: tea is down", **copy)]))
    with open_database(tmp_store) as db:
        assert posts_page(db, Filter(), None, 5, PostOrder(fold=True)).folded == {"1": 1, "3": 1}


def test_an_export_gets_more_memory_if_it_must_and_says_when_there_is_none(tmp_store, monkeypatch):
    unspillable = "SELECT len(list(range)) AS n FROM range(2000000)"
    monkeypatch.setattr("credstream.store.sql._MEMORY_LIMITS", ("10MB", "400MB"))
    with open_database(tmp_store, may_spill=True) as db:
        assert [batch.to_pylist() for batch in db.batches(unspillable, 10)] == [[{"n": 2_000_000}]]
    monkeypatch.setattr("credstream.store.sql._MEMORY_LIMITS", ("10MB",))
    with open_database(tmp_store, may_spill=True) as db, pytest.raises(CredstreamError, match="no room"):
        db.table(unspillable)
