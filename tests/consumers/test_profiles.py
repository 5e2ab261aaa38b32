"""A source that gives only a part of a profile erases nothing of it."""

from itertools import permutations

import pytest

from credstream.core.events import AccountRemoval
from credstream.core.fields import DAY, now
from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile, handle_id
from tests.support.pipeline import Pipeline

START = now() - 30 * DAY
SHOWN = "handle", "followers", "friends", "verified", "description"


def post(day, author, **fields):
    at = START + day * DAY
    return ParsedPost(Post(f"1{day}", author, at, "A made-up post", Profile(at, "heron", **fields)))


def full():
    return post(1, "500", followers=600, friends=237, verified=True, statuses=9, description="Reporter")


def shown(pipeline):
    [row] = pipeline.settle().accounts()
    return row, tuple(row[name] for name in SHOWN)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_each_field_is_the_newest_that_was_known(tmp_store, order):
    posts = [full(), post(2, handle_id("x", "heron"), friends=240), post(3, "500", followers=700)]
    pipeline = Pipeline(tmp_store)
    for number in order:
        pipeline.feed(posts[number])
    row, fields = shown(pipeline)
    assert fields == ("heron", 700, 240, True, "Reporter")
    assert row["credibility"] is not None and row["authenticity"] is not None


@pytest.mark.parametrize("notice_first", [True, False])
def test_a_removal_takes_the_fields_from_before_it(store, notice_first):
    posts, notice = [full(), post(3, "500", followers=700)], AccountRemoval("500", START + 2 * DAY)
    pipeline = Pipeline(store)
    for item in [notice, *posts] if notice_first else [*posts, notice]:
        pipeline.feed(item)
    assert shown(pipeline)[1] == ("heron", 700, None, None, None)
