"""Groups as the store changes, on both kinds of store."""

import random

from msgspec.structs import replace

from credstream.consumers.maintenance.relabelling import change_topics
from credstream.consumers.maintenance.retention import expire_some
from credstream.core.coordination import finder
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER
from credstream.core.post import handle_id
from credstream.core.topics import parse_topic
from credstream.queries.groups.members import GroupTotals, read_group_totals, resolve_group
from credstream.store import slices
from credstream.store.opening import open_store
from tests.made_up.campaigns import CREW, ROUND, START, campaign, chatter, post
from tests.support.pipeline import GroupPipeline


def test_a_group_shows_with_the_post_that_completes_it_and_keeps_its_id(grouping):
    *first, last = campaign("link", CREW[1:], range(3))
    assert grouping.analyse(*first).groups() == []
    (young,) = grouping.restart().analyse(last).groups()
    (grown,) = grouping.restart().analyse(*campaign("link", CREW, range(3, 7))).groups()
    assert (young.accounts, grown.accounts, grown.shared_acts) == (3, 4, 7)
    assert young.group_id == grown.group_id
    assert read_group_totals(grouping.store) == [GroupTotals("x", groups=1, accounts=4, formed=1)]


def test_either_id_leads_to_a_merged_group_and_groups_part_again(tmp_grouping):
    others, bridge = ["eve", "fay", "gus"], campaign("reply", ["ann", "eve"], range(9), name="e")
    before = tmp_grouping.analyse(*campaign("link"), *campaign("link", others, name="d")).groups()
    (merged,) = tmp_grouping.analyse(*bridge).groups()
    assert [tmp_grouping.ask(resolve_group, each.group_id) for each in before] == [merged.group_id] * 2
    assert tmp_grouping.analyse(*(Deletion(each.post.id) for each in bridge)).groups() == before


def test_order_batches_and_borders_change_nothing(tmp_grouping, tmp_path, monkeypatch):
    posts = [*campaign("text", gap=20_000), *campaign("link", ["eve", "fay", "gus"], name="d"), *chatter(20)]
    for turn in range(5):  # so many posts during each act that it spans slices and periods
        posts += [post(f"o{turn}-{n}", f"o{n}", START + turn * ROUND + n * 8000) for n in range(8)]
    expected = tmp_grouping.analyse(*posts).groups()
    assert [row.shared_acts for row in expected] == [5, 5]

    monkeypatch.setattr(slices, "MAX_POSTS", 6)
    monkeypatch.setattr(finder, "PERIOD_POSTS", 14)
    monkeypatch.setattr(finder, "MARGIN_POSTS", 14)
    random.Random(1).shuffle(posts)
    with open_store(str(tmp_path / "other.db"), create=True) as store:
        other = GroupPipeline(store)
        for start in range(0, len(posts), 24):
            other.analyse(*posts[start : start + 24])
        found = other.groups()
        # Strength allows for how busy an account is in its slice, so it depends on the size of slices.
        assert [replace(row, strength=0, named=()) for row in found] == [
            replace(row, strength=0, named=()) for row in expected
        ]
        assert other.restart().analyse(post("late", "zed", START + 99 * ROUND)).groups() == found


def test_membership_follows_deletions(grouping):
    grouping.analyse(*campaign("text"), *campaign("link", rounds=[9]))
    assert grouping.analyse(*(Deletion(f"c-{turn}-dan") for turn in range(4))).members() == [CREW[:3]]
    assert grouping.analyse(AccountRemoval("cat", FOREVER)).groups() == []
    assert read_group_totals(grouping.store) == [GroupTotals("x", 0, 0, formed=1)]


def test_expired_posts_are_no_evidence(tmp_grouping):
    tmp_grouping.analyse(*campaign("link"))
    for cutoff, acts in (START + ROUND, [4]), (START + 9 * ROUND, []):
        while expire_some(tmp_grouping.store, cutoff):
            pass
        assert [row.shared_acts for row in tmp_grouping.analyse().groups()] == acts


def test_groups_follow_a_change_of_topics(tmp_store):
    grouping = GroupPipeline(tmp_store, topics=["tea=tea"]).analyse(*campaign("text"))
    change_topics(tmp_store, {"drinks": parse_topic("drinks=tea"), "tea": None})
    grouping.maintenance.finish()
    assert grouping.analyse().groups()[0].topics == ("drinks",)
    change_topics(tmp_store, {"drinks": parse_topic("drinks=coffee")})
    grouping.maintenance.finish()
    assert grouping.analyse().groups() == []


def test_an_edit_takes_an_act_back(tmp_grouping):
    tmp_grouping.analyse(*campaign("text"))
    edits = [post(f"c-{turn}-dan", "dan", START + turn * ROUND + 3000, edit=1) for turn in range(4)]
    assert tmp_grouping.analyse(*edits).members() == [CREW[:3]]


def test_a_member_known_by_handle_stays_under_its_real_id(tmp_grouping):
    by_handle, posts = handle_id("x", "made_up_dan"), campaign("link")
    for each in posts[3::4]:
        each.post.author_id = by_handle
    (before,) = tmp_grouping.analyse(*posts).groups()
    (after,) = tmp_grouping.analyse(post("own", "dan", START + 9 * ROUND)).groups()
    assert by_handle in before.account_ids
    assert (after.group_id, list(after.account_ids)) == (before.group_id, CREW)
