"""A network withdraws only what was collected from it, whatever the order of events."""

from itertools import permutations

import pytest

from credstream.consumers.maintenance import chores
from credstream.consumers.merging import merge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.items import ParsedPost
from credstream.core.origins import ARCHIVED, COLLECTED, EARLIER
from credstream.core.post import Mention, Post, Profile
from credstream.store.inputs import read_earlier_origins, record_earlier_origins
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, POSTS
from tests.support.pipeline import Pipeline

POST_GONE = Deletion("1", only_if_collected=True)
POST_HIDDEN = Deletion("1", may_return=True, only_if_collected=True)
ACCOUNT_GONE = AccountRemoval("7", only_if_collected=True)


def post(number, at=100):
    return ParsedPost(Post(str(number), "7", at, f"tide {number}", profile=Profile(at, "heron", followers=3)))


def retweet(number):
    """Of post 1, with a copy of its text."""
    return ParsedPost(
        Post(str(number), "8", 200, "tide 1", retweet_of="1", mentions=(Mention("heron", "7"),))
    )


def feed(store, origin, *items):
    pipeline = Pipeline(store)
    pipeline.publisher.origin = origin
    pipeline.feed(*items)


def texts(store):
    """What a reader sees of each post."""
    posts = {each.id: each for each in store.all(POSTS)}
    return {key: each.joined(posts).content.text for key, each in posts.items() if each.is_live}


@pytest.fixture
def other(tmp_path):
    with open_store(str(tmp_path / "other.db"), create=True) as store:
        yield store


@pytest.mark.parametrize("removal", [POST_GONE, POST_HIDDEN, ACCOUNT_GONE])
@pytest.mark.parametrize(("archived", "kept"), [(post(1), "1"), (retweet(2), "2")], ids=["post", "retweet"])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_archive_keeps_the_words_of_a_post_that_was_also_collected(
    tmp_store, order, archived, kept, removal
):
    steps = [(ARCHIVED, archived), (COLLECTED, post(1)), (COLLECTED, removal)]
    for step in order:
        feed(tmp_store, *steps[step])
    assert texts(tmp_store)[kept] == "tide 1"


@pytest.mark.parametrize("removal", [POST_GONE, ACCOUNT_GONE])
def test_a_withdrawn_post_leaves_its_collected_retweets_and_is_not_collected_again(tmp_store, removal):
    feed(tmp_store, COLLECTED, retweet(2), post(1), removal, post(1), retweet(3))
    assert texts(tmp_store) == {"2": "", "3": ""}
    assert "tide" not in repr(tmp_store.all(POSTS))
    assert (tmp_store.one(ACCOUNTS, "7").profile is None) == (removal is ACCOUNT_GONE)


def test_a_withdrawn_account_loses_only_its_collected_posts_however_many_steps_that_takes(store, monkeypatch):
    monkeypatch.setattr(chores, "STEP", 2)
    feed(store, ARCHIVED, *map(post, range(1, 6)), post(6, at=101))
    feed(store, COLLECTED, *map(post, range(5, 12)), post(12, at=150), ACCOUNT_GONE)
    assert set(texts(store)) == set("123456")
    account = store.one(ACCOUNTS, "7")
    assert (account.is_shown, account.totals.posts, account.profile.handle) == (True, 6, "heron")


@pytest.mark.parametrize("named", [Deletion("1"), AccountRemoval("7")])
@pytest.mark.parametrize("withdrawal", [POST_GONE, ACCOUNT_GONE])
def test_a_notice_in_a_file_is_the_users_word_and_outranks_a_withdrawal(tmp_store, named, withdrawal):
    feed(tmp_store, COLLECTED, post(1), withdrawal)
    feed(tmp_store, ARCHIVED, named, post(1))
    assert texts(tmp_store) == {}


@pytest.mark.parametrize("removal", [POST_GONE, ACCOUNT_GONE])
@pytest.mark.parametrize(("answer", "kept"), [(EARLIER, {"1"}), (ARCHIVED, {"1"}), (COLLECTED, set())])
def test_a_post_of_an_earlier_release_goes_only_if_it_was_collected(tmp_store, removal, answer, kept):
    feed(tmp_store, EARLIER, post(1))
    record_earlier_origins(tmp_store, {"x": answer})
    feed(tmp_store, COLLECTED, post(1), removal)
    assert set(texts(tmp_store)) == kept


@pytest.mark.parametrize("removal", [POST_GONE, ACCOUNT_GONE])
@pytest.mark.parametrize(("origin", "kept"), [(ARCHIVED, {"1"}), (COLLECTED, set())])
def test_a_merge_carries_a_withdrawal_to_collected_posts_only(tmp_store, other, removal, origin, kept):
    feed(other, COLLECTED, post(1), removal)
    feed(tmp_store, origin, post(1))
    merge(other, tmp_store, lambda _: None)
    Pipeline(tmp_store).feed()
    assert set(texts(tmp_store)) == kept


@pytest.mark.parametrize(
    ("theirs", "kept", "afterwards"),
    [(COLLECTED, {"3"}, COLLECTED), (ARCHIVED, {"1", "3"}, COLLECTED), (EARLIER, {"1", "3"}, EARLIER)],
)
def test_a_merge_keeps_origins_and_one_stores_answer_does_not_cover_the_others_posts(
    tmp_store, other, theirs, kept, afterwards
):
    for origin, number in (EARLIER, 1), (COLLECTED, 2), (ARCHIVED, 3):
        feed(other, origin, post(number))
    record_earlier_origins(other, {"x": theirs})
    record_earlier_origins(tmp_store, {"x": COLLECTED})
    merge(other, tmp_store, lambda _: None)
    feed(tmp_store, COLLECTED, ACCOUNT_GONE)
    assert (set(texts(tmp_store)), read_earlier_origins(tmp_store)) == (kept, {"x": afterwards})
