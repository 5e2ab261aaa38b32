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
from tests.groups.made_up import CREW, ROUND, START, GroupRig, campaign, chatter, post, sentence


def holds_nothing(rig):
    return not any(records for name, records in rig.tables().items() if name != "group_totals")


def test_a_group_shows_with_the_post_that_completes_it_and_keeps_its_id(rig):
    *first, last = campaign("link", CREW[1:], range(3))
    assert rig.analyse(*first).groups() == []
    (young,) = rig.restart().analyse(last).groups()
    (grown,) = rig.restart().analyse(*campaign("link", CREW, range(3, 7))).groups()
    assert (young.accounts, grown.accounts, grown.shared_acts) == (3, 4, 7)
    assert young.group_id == grown.group_id
    assert read_group_totals(rig.store) == [GroupTotals("x", groups=1, accounts=4, formed=1)]


def test_groups_merge_under_the_larger_ones_id_and_part_again(rig):
    others, bridge = ["eve", "fay", "gus"], campaign("reply", ["ann", "eve"], name="e")
    large, small = rig.analyse(*campaign("link"), *campaign("link", others, name="d")).groups()
    (merged,) = rig.analyse(*bridge).groups()
    assert merged.group_id == large.group_id == require_group(rig.store, small.group_id).id
    assert rig.analyse(*(Deletion(each.post.id) for each in bridge)).members() == [CREW, others]
    assert rig.groups()[0] == large


def test_a_crash_in_mid_batch_leaves_nothing_and_loses_nothing(rig, monkeypatch):
    before = rig.analyse(*campaign("text", rounds=range(2))).tables()
    put = rig.store.put

    def fail_at_last(table, records):
        put(table, records)
        if table.name == "group_totals":
            raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(rig.store, "put", fail_at_last)
        rig.analyse(*campaign("text"), Deletion("c-0-ann"))
    assert rig.tables() == before
    (group,) = rig.analyse().groups()
    assert (group.accounts, group.shared_acts) == (4, 5)
    assert "c-0-ann" not in str(rig.tables())


def test_being_given_all_posts_again_changes_nothing(rig):
    before = rig.analyse(*campaign("text"), *chatter(20)).tables()
    rig.store.atomically(lambda: log.start_rebuild(rig.store, log.ANALYST))
    assert rig.restart().analyse().tables() == before


def test_membership_follows_deletions(rig):
    rig.analyse(*campaign("text"), *campaign("link", rounds=[9]))
    assert "example.org" not in str(rig.tables()) and sentence("c-0")[:6] not in str(rig.tables()).lower()
    assert rig.analyse(*(Deletion(f"c-{turn}-dan") for turn in range(4))).members() == [CREW[:3]]
    assert "c-0-dan" not in str(rig.tables())
    assert rig.analyse(AccountRemoval("cat", FOREVER)).groups() == []
    assert "-cat" not in str(rig.tables())
    assert group_ids(rig.store, CREW) == {}
    assert read_group_totals(rig.store) == [GroupTotals("x", formed=1)]


def expire(rig, cutoff):
    while expire_some(rig.store, cutoff):
        pass


def test_expired_posts_leave_nothing_behind(rig):
    expire(rig.analyse(*campaign("retweet"), *chatter(10)), START + ROUND)
    GroupRig(rig.store).analyse()  # another analyst, as a purge runs one
    assert "c-0-" not in str(rig.tables()) and "idle-" not in str(rig.tables())
    assert rig.groups()[0].shared_acts == 4
    assert rig.analyse(*campaign("retweet", rounds=[5])).groups()[0].shared_acts == 5
    assert "c-0-" not in str(rig.tables())
    expire(rig, START + 9 * ROUND)
    assert holds_nothing(rig.analyse())
    assert rig.analyse(*campaign("link", rounds=range(10, 12))).groups() == []
    assert rig.restart().analyse(*campaign("link", rounds=[12])).members() == [CREW]


def test_posts_that_are_deleted_and_return_within_a_batch_still_count(rig):
    posts = campaign("link")
    before = rig.analyse(*posts).groups()
    rig.feed(*(Deletion(each.post.id, may_return=True) for each in posts))
    assert rig.analyse(*posts).groups() == before


def test_groups_follow_a_change_of_topics(store):
    rig = GroupRig(store, topics=["tea=tea"]).analyse(*campaign("text"))
    change_topics(store, {"drinks": parse_topic("drinks=tea"), "tea": None})
    rig.maintenance.finish()
    assert rig.analyse().groups()[0].topics == ("drinks",)
    change_topics(store, {"drinks": parse_topic("drinks=coffee")})
    rig.maintenance.finish()
    assert holds_nothing(rig.analyse())


def test_an_edit_takes_an_act_back(embedded):
    embedded.analyse(*campaign("text"))
    edits = [post(f"c-{turn}-dan", "dan", START + turn * ROUND + 3000, edit=1) for turn in range(4)]
    assert embedded.analyse(*edits).members() == [CREW[:3]]


def test_a_member_known_by_handle_stays_under_its_real_id(embedded):
    by_handle, posts = handle_id("x", "made_up_dan"), campaign("link")
    for each in posts[3::4]:
        each.post.author_id = by_handle
    (before,) = embedded.analyse(*posts).groups()
    (after,) = embedded.analyse(post("own", "dan", START + 9 * ROUND)).groups()
    assert by_handle in before.account_ids
    assert (after.group_id, list(after.account_ids)) == (before.group_id, CREW)


def test_a_group_keeps_only_its_newest_evidence(embedded, monkeypatch):
    monkeypatch.setattr("credstream.core.coordination.evidence._POSTS_KEPT_PER_GROUP", 100)
    (group,) = embedded.analyse(*campaign("link", rounds=range(30))).groups()
    assert (group.shared_acts, to_millis(group.first_at)) == (25, START + 5 * ROUND)


class Forgetful(Grouping):
    remembered_posts = 1024


def test_the_ring_stays_bounded_and_a_group_outlives_it(store, monkeypatch):
    monkeypatch.setattr(segments, "FULL_ROWS", 16)
    rig = GroupRig(store, Forgetful).analyse(*campaign("link"))
    for first in range(0, 1200, 400):
        rig.analyse(*chatter(400, first))
    assert [each.rows for each in segments.list_segments(store, RECENT_ACTS)] == [400, 400, 400]
    assert (recent_acts.load(store, 1024).acts[0] != 0).sum() == 1024
    assert rig.members() == [CREW]
    assert rig.analyse(AccountRemoval("ann", FOREVER), Deletion("idle-1199")).members() == [CREW[1:]]
    assert "-ann" not in str(rig.tables()) and "idle-1199" not in str(rig.tables())
