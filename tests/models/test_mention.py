import numpy as np
import pytest
from msgspec import structs

from credstream.core.corpus import Corpus
from credstream.core.model_inputs import PostInputs
from credstream.core.post import Mention
from credstream.core.records import Account, Badge
from credstream.core.scores import Timeline
from credstream.models.mention import CHANNELS, HISTORY_DEPTH, windows
from credstream.training.mention import Examples, last_known_mention
from tests.made_up.mention_corpus import MINUTE, conversations, post


def window(posts, badges=None):
    """The last post's, by channel."""
    (steps,) = windows(PostInputs.of([Timeline(posts, [len(posts) - 1])], badges or {}))
    return dict(zip(CHANNELS, steps.T.tolist(), strict=True))


def by_post(corpus):
    timelines = corpus.timelines()
    ids = [each.id for timeline in timelines for each in timeline.posts]
    return dict(zip(ids, windows(PostInputs.of(timelines, corpus.badges())), strict=True))


@pytest.mark.parametrize("minute", [40, 150, 700, 1300])
def test_no_feature_changes_when_later_posts_change(minute):
    """The store as it stood at some moment, against the store after all that came later."""
    later, moment = conversations(), minute * MINUTE
    then = Corpus(
        {key: each for key, each in later.accounts.items() if not each.badge or each.badge.since <= moment},
        {key: each for key, each in later.posts.items() if each.audience.as_of <= moment},
        {},
    )
    for key, each in later.posts.items():
        later.posts[key] = structs.replace(each, retweet_count=99, top_level=True, spread_at=moment + 1)
    before, after = by_post(then), by_post(later)
    assert len(before) > 30
    for key, features in before.items():
        np.testing.assert_array_equal(features, after[key])


def test_a_badge_counts_from_when_it_was_first_seen():
    posts, badges = [post(1, to="news"), post(5), post(9)], {"news": Badge(9 * MINUTE, True)}
    early, late = window(posts[:2], badges), window(posts, badges)
    assert (early["to_verified"][1], early["to_unknown"][1]) == (0, 1)
    assert (late["to_verified"][2], late["to_unknown"][2]) == (1, 0)


def test_a_status_that_came_with_the_mention_needs_no_badge():
    assert window([post(1, mentions=(Mention("news", "7", True),))])["to_verified"][0] == 1


def test_counts_from_a_later_sighting_are_not_used():
    few, many = (window([post(1), post(2, seen=50, followers=count)]) for count in (0, 10**6))
    assert few == many
    assert few["followers"][0] == few["posts_since"][1] == 0 < window([post(2, followers=0)])["followers"][0]


def test_a_post_revealed_by_a_later_retweet_is_no_predecessor_until_then():
    assert window([post(1), post(2, seen=4), post(3)]) == window([post(1), post(3)])
    assert sum(window([post(1), post(2, seen=4), post(4)])["present"]) == 3


def test_older_posts_stand_in_for_those_not_yet_known():
    posts = [post(number, followers=number, seen=50 if number in (4, 6) else None) for number in range(9)]
    assert window(posts) == window([each for each in posts if each.id not in "46"])
    assert sum(window(posts)["present"]) == 6


def test_a_retweet_reads_the_same_with_or_without_its_own_copy_of_the_text():
    assert window([post(1, retweet_of="0", text="")]) == window([post(1, retweet_of="0", hashtags=("a",))])


def test_a_post_alone_with_its_history_depth_reads_as_it_does_in_a_whole_corpus():
    corpus = conversations(600)
    whole, badges = by_post(corpus), corpus.badges()
    for timeline in corpus.timelines():
        for index, each in enumerate(timeline.posts):
            recent = timeline.posts[max(index - HISTORY_DEPTH, 0) : index + 1]
            (alone,) = windows(PostInputs.of([Timeline(recent, [len(recent) - 1])], badges))
            np.testing.assert_array_equal(alone, whole[each.id])


def test_the_label_is_the_first_mention_of_the_very_next_post_and_the_baseline_the_last_known_one():
    targets = ["news", "news", None, "friend", "stranger", "news"]
    posts = [post(number, to=to) for number, to in enumerate(targets)]
    accounts = {key: Account(key, badge=Badge(0, key == "news")) for key in ("news", "friend")}
    examples = Examples.of(Corpus(accounts, {each.id: each for each in posts}, {}))
    assert [each.id for each in examples.posts] == ["0", "2", "4"]
    assert examples.labels.tolist() == [True, False, True]
    assert last_known_mention(examples.windows).tolist() == [True, True, False]


def test_no_part_of_the_split_is_answered_after_the_next_part_begins():
    examples = Examples.of(conversations())
    train, validation, test = examples.split()
    asked_at = np.array([each.created_at for each in examples.posts])
    assert examples.answered_at[train].max() < asked_at[validation].min()
    assert examples.answered_at[validation].max() < asked_at[test].min()
    assert len(test) / len(asked_at) == pytest.approx(0.25, abs=0.005)
