"""Groups as the store changes, on both kinds of store."""

import pytest

from credstream.consumers.analyses.groups import Grouping
from credstream.consumers.maintenance.relabelling import change_topics
from credstream.consumers.maintenance.retention import expire_some
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER, to_millis
from credstream.core.post import handle_id
from credstream.core.topics import parse_topic
from credstream.queries.groups.rows import group_ids, require_group
from credstream.store import log, segments
from credstream.store.analyses import recent_acts
from credstream.store.analyses.groups import RECENT_ACTS, GroupTotals, read_group_totals
from tests.made_up.campaigns import CREW, ROUND, START, campaign, chatter, post, sentence
from tests.support.pipeline import GroupPipeline


def holds_nothing(grouping):
    return not any(records for name, records in grouping.tables().items() if name != "group_totals")


def test_a_group_shows_with_the_post_that_completes_it_and_keeps_its_id(grouping):
    *first, last = campaign("link", CREW[1:], range(3))
    assert grouping.analyse(*first).groups() == []
    (young,) = grouping.restart().analyse(last).groups()
    (grown,) = grouping.restart().analyse(*campaign("link", CREW, range(3, 7))).groups()
    assert (young.accounts, grown.accounts, grown.shared_acts) == (3, 4, 7)
    assert young.group_id == grown.group_id
    assert read_group_totals(grouping.store) == [GroupTotals("x", groups=1, accounts=4, formed=1)]


def test_groups_merge_under_the_larger_ones_id_and_part_again(grouping):
    others, bridge = ["eve", "fay", "gus"], campaign("reply", ["ann", "eve"], name="e")
    large, small = grouping.analyse(*campaign("link"), *campaign("link", others, name="d")).groups()
    (merged,) = grouping.analyse(*bridge).groups()
    assert merged.group_id == large.group_id == require_group(grouping.store, small.group_id).id
    assert grouping.analyse(*(Deletion(each.post.id) for each in bridge)).members() == [CREW, others]
    assert grouping.groups()[0] == large


def test_a_crash_in_mid_batch_leaves_nothing_and_loses_nothing(grouping, monkeypatch):
    before = grouping.analyse(*campaign("text", rounds=range(2))).tables()
    put = grouping.store.put

    def fail_at_last(table, records):
        put(table, records)
        if table.name == "group_totals":
            raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(grouping.store, "put", fail_at_last)
        grouping.analyse(*campaign("text"), Deletion("c-0-ann"))
    assert grouping.tables() == before
    (group,) = grouping.analyse().groups()
    assert (group.accounts, group.shared_acts) == (4, 5)
    assert "c-0-ann" not in str(grouping.tables())


def test_being_given_all_posts_again_changes_nothing(grouping):
    before = grouping.analyse(*campaign("text"), *chatter(20)).tables()
    grouping.store.atomically(lambda: log.start_rebuild(grouping.store, log.ANALYST))
    assert grouping.restart().analyse().tables() == before


def test_membership_follows_deletions(grouping):
    grouping.analyse(*campaign("text"), *campaign("link", rounds=[9]))
    assert (
        "example.org" not in str(grouping.tables())
        and sentence("c-0")[:6] not in str(grouping.tables()).lower()
    )
    assert grouping.analyse(*(Deletion(f"c-{turn}-dan") for turn in range(4))).members() == [CREW[:3]]
    assert "c-0-dan" not in str(grouping.tables())
    assert grouping.analyse(AccountRemoval("cat", FOREVER)).groups() == []
    assert "-cat" not in str(grouping.tables())
    assert group_ids(grouping.store, CREW) == {}
    assert read_group_totals(grouping.store) == [GroupTotals("x", formed=1)]


def expire(grouping, cutoff):
    while expire_some(grouping.store, cutoff):
        pass


def test_expired_posts_leave_nothing_behind(grouping):
    expire(grouping.analyse(*campaign("retweet"), *chatter(10)), START + ROUND)
    GroupPipeline(grouping.store).analyse()  # another analyst, as a purge runs one
    assert "c-0-" not in str(grouping.tables()) and "idle-" not in str(grouping.tables())
    assert grouping.groups()[0].shared_acts == 4
    assert grouping.analyse(*campaign("retweet", rounds=[5])).groups()[0].shared_acts == 5
    assert "c-0-" not in str(grouping.tables())
    expire(grouping, START + 9 * ROUND)
    assert holds_nothing(grouping.analyse())
    assert grouping.analyse(*campaign("link", rounds=range(10, 12))).groups() == []
    assert grouping.restart().analyse(*campaign("link", rounds=[12])).members() == [CREW]


def test_posts_that_are_deleted_and_return_within_a_batch_still_count(grouping):
    posts = campaign("link")
    before = grouping.analyse(*posts).groups()
    grouping.feed(*(Deletion(each.post.id, may_return=True) for each in posts))
    assert grouping.analyse(*posts).groups() == before


def test_groups_follow_a_change_of_topics(store):
    grouping = GroupPipeline(store, topics=["tea=tea"]).analyse(*campaign("text"))
    change_topics(store, {"drinks": parse_topic("drinks=tea"), "tea": None})
    grouping.maintenance.finish()
    assert grouping.analyse().groups()[0].topics == ("drinks",)
    change_topics(store, {"drinks": parse_topic("drinks=coffee")})
    grouping.maintenance.finish()
    assert holds_nothing(grouping.analyse())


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


def test_a_group_keeps_only_its_newest_evidence(tmp_grouping, monkeypatch):
    monkeypatch.setattr("credstream.core.coordination.evidence._POSTS_KEPT_PER_GROUP", 100)
    (group,) = tmp_grouping.analyse(*campaign("link", rounds=range(30))).groups()
    assert (group.shared_acts, to_millis(group.first_at)) == (25, START + 5 * ROUND)


class Forgetful(Grouping):
    remembered_posts = 1024


def test_recent_acts_stay_bounded_and_a_group_outlives_them(store, monkeypatch):
    monkeypatch.setattr(segments, "FULL_ROWS", 16)
    grouping = GroupPipeline(store, Forgetful).analyse(*campaign("link"))
    for first in range(0, 1200, 400):
        grouping.analyse(*chatter(400, first))
    assert [each.rows for each in segments.list_segments(store, RECENT_ACTS)] == [400, 400, 400]
    assert (recent_acts.load(store, 1024).acts[0] != 0).sum() == 1024
    assert grouping.members() == [CREW]
    assert grouping.analyse(AccountRemoval("ann", FOREVER), Deletion("idle-1199")).members() == [CREW[1:]]
    assert "-ann" not in str(grouping.tables()) and "idle-1199" not in str(grouping.tables())
