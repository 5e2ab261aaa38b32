"""Groups as users get them: by query, by command and over HTTP."""

import json

import msgspec
import pytest

from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER, to_datetime
from credstream.daemon.views.groups import print_group
from credstream.queries.filters import BadQuery, Filter
from credstream.queries.groups.explanation import explain_group
from credstream.queries.groups.rows import group_batches, group_ids, group_page
from credstream.queries.resolving import NotFound
from credstream.store.analyses.groups import read_group_totals
from tests.made_up.campaigns import CREW, ROUND, START, campaign, post, sentence
from tests.support.pipeline import GroupPipeline

OTHERS = ["eve", "fay", "gus"]


def detail(grouping, limit=20, **wanted):
    return explain_group(grouping.store, grouping.groups()[0].group_id, Filter(**wanted), limit=limit)


def test_a_store_without_groups_answers_with_none(store):
    assert (group_page(store, Filter()).total, group_ids(store, CREW), read_group_totals(store)) == (
        0,
        {},
        [],
    )
    with pytest.raises(NotFound):
        explain_group(store, "group-0", Filter())
    with pytest.raises(BadQuery):
        group_page(store, Filter(), by="guilt")


def test_filters_choose_groups(store):
    grouping = GroupPipeline(store, topics=["tea=tea", "rain=rain"])
    grouping.analyse(
        *campaign("text"), *campaign("link", OTHERS, range(8, 14), name="d", text="rain", network="bluesky")
    )
    assert grouping.members() == [CREW, OTHERS]
    assert grouping.members(topics=("rain",)) == grouping.members(network="bluesky") == [OTHERS]
    assert grouping.members(account="@made_up_ann") == grouping.members(until=START + 1) == [CREW]
    assert grouping.members(since=START + ROUND // 2, until=START + ROUND) == []
    assert grouping.members(topics=("tea",), since=START + 8 * ROUND) == []
    page = group_page(store, Filter(), by="shared_acts", limit=1)
    assert (page.total, page.next_offset, page.groups[0].shared_acts) == (2, 1, 6)
    assert [row for rows in group_batches(store, Filter()) for row in rows] == grouping.groups()


def test_the_evidence_names_what_was_shared(grouping):
    for turn, kind in enumerate(["retweet", "reply", "link", "text"]):
        grouping.analyse(*campaign(kind, rounds=[turn]))
    found = detail(grouping)
    assert [(act.kind, act.subject) for act in found.evidence] == [
        ("text", f"@someone0 tea {sentence('c-3').title()}! #tag0"),
        ("link", "https://example.org/c-2"),
        ("reply", "c-1"),
        ("retweet", "c-0"),
    ]
    assert [each.post_id for each in found.evidence[1].posts] == [f"c-2-{member}" for member in CREW]
    assert [each.shared_acts for each in found.members] == [4] * 4
    assert [act.kind for act in detail(grouping, since=START + ROUND, until=START + 2 * ROUND).evidence] == [
        "reply"
    ]
    assert detail(grouping, limit=3).next_offset == 3


def test_what_is_removed_is_hidden_before_the_analyst_knows(grouping):
    grouping.analyse(*campaign("text")).store_only(AccountRemoval("ann", FOREVER), Deletion("c-1-bob"))
    assert grouping.members() == [CREW[1:]]
    assert list(group_ids(grouping.store, CREW).keys() - CREW[1:]) == []
    assert "-ann" not in str(detail(grouping)) and "c-1-bob" not in str(detail(grouping).evidence)
    assert grouping.store_only(AccountRemoval("bob", FOREVER)).groups() == []


def test_the_public_sees_no_account_that_asks_for_a_signed_in_reader(grouping):
    late = post("late", "ann", START + 9 * ROUND, signed_in_only=True, network="bluesky")
    grouping.analyse(*campaign("link", network="bluesky"), late)
    assert (grouping.members(), grouping.members(public=True)) == ([CREW], [CREW[1:]])
    assert sorted(group_ids(grouping.store, CREW, public=True)) == CREW[1:]
    assert "made_up_ann" not in str(detail(grouping, public=True)) and "-ann" not in str(
        detail(grouping, public=True)
    )


def test_the_command_lists_groups(tmp_grouping, command):
    (group,) = tmp_grouping.analyse(*campaign("link")).groups()

    def run(*arguments):
        return command("groups", "--store", tmp_grouping.store.name, *arguments)

    assert json.loads(run("--json").stdout) == json.loads(msgspec.json.encode(group))
    assert group.group_id in run().stdout and "@made_up_ann" in run().stdout
    assert run("--since", "2021-01-01").stderr.startswith("No groups found. A group is")


def test_a_terminal_shows_a_posts_text_as_text(tmp_grouping, capsys):
    print_group(detail(tmp_grouping.analyse(*campaign("link", text="[bold]tea\x1b[2J"))))
    shown = capsys.readouterr().out
    assert "[bold]tea" in shown and "\x1b" not in shown
    assert "4 accounts linked to https://example.org/c-4  within 3 s" in shown


def test_the_routes_page_and_filter(tmp_grouping, serve):
    (group,) = tmp_grouping.analyse(*campaign("link")).groups()
    site = serve(tmp_grouping.store.name)
    assert site.get("/api/groups")["groups"][0]["group_id"] == group.group_id
    assert site.get(f"/api/groups?since={to_datetime(START + 9 * ROUND).date()}")["total"] == 0
    found = site.get(f"/api/groups/{group.group_id}?offset=1&limit=2")
    assert (len(found["evidence"]), found["total"], found["next_offset"]) == (2, 5, 3)
