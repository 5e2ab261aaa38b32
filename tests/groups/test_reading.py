"""Groups as readers get them: by query, by command and over HTTP."""

import json

import msgspec
import pytest
from click.testing import CliRunner

from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER, to_datetime
from credstream.daemon.cli.investigate import groups as groups_command
from credstream.daemon.views.groups import print_group
from credstream.queries.filters import BadQuery, Filter
from credstream.queries.groups.explanation import explain_group
from credstream.queries.groups.rows import group_batches, group_ids, group_page
from credstream.queries.resolving import NotFound
from credstream.store.analyses.groups import read_group_totals
from tests.groups.made_up import CREW, ROUND, START, GroupRig, campaign, post, sentence

OTHERS = ["eve", "fay", "gus"]


def detail(rig, limit=20, **wanted):
    return explain_group(rig.store, rig.groups()[0].group_id, Filter(**wanted), limit=limit)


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
    rig = GroupRig(store, topics=["tea=tea", "rain=rain"])
    rig.analyse(
        *campaign("text"), *campaign("link", OTHERS, range(8, 14), name="d", text="rain", network="bluesky")
    )
    assert rig.members() == [CREW, OTHERS]
    assert rig.members(topics=("rain",)) == rig.members(network="bluesky") == [OTHERS]
    assert rig.members(account="@made_up_ann") == rig.members(until=START + 1) == [CREW]
    assert rig.members(since=START + ROUND // 2, until=START + ROUND) == []
    assert rig.members(topics=("tea",), since=START + 8 * ROUND) == []
    page = group_page(store, Filter(), by="shared_acts", limit=1)
    assert (page.total, page.next_offset, page.groups[0].shared_acts) == (2, 1, 6)
    assert [row for rows in group_batches(store, Filter()) for row in rows] == rig.groups()


def test_the_evidence_names_what_was_shared(rig):
    for turn, kind in enumerate(["retweet", "reply", "link", "text"]):
        rig.analyse(*campaign(kind, rounds=[turn]))
    found = detail(rig)
    assert [(act.kind, act.subject) for act in found.evidence] == [
        ("text", f"@someone0 tea {sentence('c-3').title()}! #tag0"),
        ("link", "https://example.org/c-2"),
        ("reply", "c-1"),
        ("retweet", "c-0"),
    ]
    assert [each.post_id for each in found.evidence[1].posts] == [f"c-2-{member}" for member in CREW]
    assert [each.shared_acts for each in found.members] == [4] * 4
    assert [act.kind for act in detail(rig, since=START + ROUND, until=START + 2 * ROUND).evidence] == [
        "reply"
    ]
    assert detail(rig, limit=3).next_offset == 3


def test_what_is_removed_is_hidden_before_the_analyst_knows(rig):
    rig.analyse(*campaign("text")).store_only(AccountRemoval("ann", FOREVER), Deletion("c-1-bob"))
    assert rig.members() == [CREW[1:]]
    assert list(group_ids(rig.store, CREW).keys() - CREW[1:]) == []
    assert "-ann" not in str(detail(rig)) and "c-1-bob" not in str(detail(rig).evidence)
    assert rig.store_only(AccountRemoval("bob", FOREVER)).groups() == []


def test_the_public_sees_no_account_that_asks_for_a_signed_in_reader(rig):
    late = post("late", "ann", START + 9 * ROUND, signed_in_only=True, network="bluesky")
    rig.analyse(*campaign("link", network="bluesky"), late)
    assert (rig.members(), rig.members(public=True)) == ([CREW], [CREW[1:]])
    assert sorted(group_ids(rig.store, CREW, public=True)) == CREW[1:]
    assert "made_up_ann" not in str(detail(rig, public=True)) and "-ann" not in str(detail(rig, public=True))


def test_the_command_lists_groups(embedded, monkeypatch):
    monkeypatch.setattr("credstream.runtime.logs.configure_logs", lambda *_: None)
    (group,) = embedded.analyse(*campaign("link")).groups()

    def run(*arguments):
        return CliRunner().invoke(groups_command, ["--store", embedded.store.name, *arguments])

    assert json.loads(run("--json").stdout) == json.loads(msgspec.json.encode(group))
    assert group.group_id in run().stdout and "@made_up_ann" in run().stdout
    assert run("--since", "2021-01-01").stderr.startswith("No groups found. A group is")


def test_a_terminal_shows_a_posts_text_as_text(embedded, capsys):
    print_group(detail(embedded.analyse(*campaign("link", text="[bold]tea\x1b[2J"))))
    shown = capsys.readouterr().out
    assert "[bold]tea" in shown and "\x1b" not in shown
    assert "4 accounts linked to https://example.org/c-4  within 3 s" in shown


def test_the_routes_page_and_filter(embedded, serve):
    (group,) = embedded.analyse(*campaign("link")).groups()
    site = serve(embedded.store.name)
    assert site.get("/api/groups")["groups"][0]["group_id"] == group.group_id
    assert site.get(f"/api/groups?since={to_datetime(START + 9 * ROUND).date()}")["total"] == 0
    found = site.get(f"/api/groups/{group.group_id}?offset=1&limit=2")
    assert (len(found["evidence"]), found["total"], found["next_offset"]) == (2, 5, 3)
