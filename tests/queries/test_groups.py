"""Groups as users get them: by query, by command and over HTTP."""

import json
from datetime import timedelta

import msgspec
import pytest

from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER, to_datetime
from credstream.daemon.views.groups import print_group
from credstream.queries.filters import BadQuery, Condition, Filter
from credstream.queries.groups.explanation import GroupSource, Pushed, explain_group
from credstream.queries.groups.members import add_group_members, read_group_totals
from credstream.queries.groups.rows import group_batches, group_page
from credstream.queries.groups.words import describe_act
from credstream.queries.resolving import NotFound
from credstream.store.table.rows import key_of
from tests.made_up.campaigns import CREW, ROUND, START, campaign, post, sentence
from tests.support.pipeline import GroupPipeline

OTHERS = ["eve", "fay", "gus"]


def detail(grouping, limit=20, **wanted):
    return grouping.ask(explain_group, grouping.groups()[0].group_id, Filter(**wanted), limit=limit)


def test_a_store_without_groups_answers_with_none(grouping):
    assert (grouping.analyse().groups(), read_group_totals(grouping.store)) == ([], [])
    for unknown in "group-0", "group-0123456789ab", "":
        with pytest.raises(NotFound):
            grouping.ask(explain_group, unknown, Filter())
    with pytest.raises(BadQuery):
        grouping.ask(group_page, Filter(), by="guilt")


def member_keys(db, public=False):
    add_group_members(db, public=public)
    return {row["author"] for row in db.rows("FROM group_members")}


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
    assert grouping.members(search="rain") == grouping.members(link="example.org/d-9") == [OTHERS]
    assert grouping.members(group=grouping.groups()[1].group_id) == [OTHERS]
    assert grouping.members(conditions=(Condition("accounts", ">", 3),)) == [CREW]
    assert [(row.posts, row.shared_acts) for row in grouping.groups(until=START + ROUND)] == [(4, 5)]
    page = grouping.ask(group_page, Filter(), by="shared_acts", limit=1)
    assert (page.total, page.next_offset, page.groups[0].shared_acts) == (2, 1, 6)
    assert grouping.ask(lambda db: list(group_batches(db, Filter()))) == [grouping.groups()]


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
    assert grouping.ask(member_keys) == set(map(key_of, CREW[1:]))
    assert "-ann" not in str(detail(grouping)) and "c-1-bob" not in str(detail(grouping).evidence)
    assert grouping.store_only(AccountRemoval("bob", FOREVER)).groups() == []


def test_the_public_sees_no_account_that_asks_for_a_signed_in_reader(grouping):
    late = post("late", "ann", START + 9 * ROUND, signed_in_only=True, network="bluesky")
    grouping.analyse(*campaign("link", network="bluesky"), late)
    assert (grouping.members(), grouping.members(public=True)) == ([CREW], [CREW[1:]])
    assert grouping.ask(member_keys, public=True) == set(map(key_of, CREW[1:]))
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
    assert "4 accounts shared the same link within 3 s" in shown and "https://example.org/c-4" in shown


def test_the_routes_page_and_filter(tmp_grouping, serve):
    (group,) = tmp_grouping.analyse(*campaign("link")).groups()
    site = serve(tmp_grouping.store.name)
    assert site.get("/api/groups")["groups"][0]["group_id"] == group.group_id
    assert site.get(f"/api/groups?since={to_datetime(START + 9 * ROUND).date()}")["total"] == 0
    found = site.get(f"/api/groups/{group.group_id}?offset=1&limit=2")
    assert (len(found["evidence"]), found["total"], found["next_offset"]) == (2, 5, 3)


def ring():
    """Each member posts in turn, and the others retweet it at once."""
    posts = []
    for turn in range(12):
        author = CREW[turn % 4]
        posts.append(post(f"c-{turn}", author, START + turn * ROUND - 1000))
        posts += campaign("retweet", [each for each in CREW if each != author], [turn])
    return posts


def linking(posts):
    for each in posts:
        each.post.links = (f"https://paper.example/{each.post.created_at // ROUND}",)
    return posts


def in_turns():
    """The same texts, minutes apart. Each member is first in turn, so that none is the others' source."""
    posts = []
    for turn in range(12):
        posts += campaign("text", CREW[turn % 4 :] + CREW[: turn % 4], [turn], gap=240_000)
    return posts


BY_OUTLET = [
    post(f"c-{n}", "outlet", START + n * ROUND - 1000, links=("https://a.example",)) for n in range(8)
]


@pytest.mark.parametrize(
    ("posts", "pattern", "summary"),
    [
        (campaign("text"), "copied_texts", "post the same texts"),
        (
            in_turns(),
            "copied_texts",
            "post the same texts, perhaps from a common source",
        ),
        (campaign("link"), "same_links", "share the same links to example.org"),
        (
            linking(campaign("text")),
            "feeds",
            "post the same items from paper.example, as one publisher's feeds do",
        ),
        (
            campaign("link") + campaign("reply", rounds=range(5, 8)),
            "same_links",
            "share the same links to example.org, and answer the same posts",
        ),
        (ring(), "retweet_each_other", "retweet one another"),
        (BY_OUTLET + campaign("retweet", rounds=range(8)), "retweet_one_account", "retweet @made_up_outlet"),
    ],
)
def test_a_row_says_what_the_group_is(tmp_grouping, posts, pattern, summary):
    (group,) = tmp_grouping.analyse(*posts).groups()
    assert (list(group.account_ids), group.pattern, group.summary) == (CREW, pattern, summary)


@pytest.mark.parametrize(("seconds", "bound"), [(3, "3 s"), (60, "1 min"), (121, "3 min"), (8900, "3 h")])
def test_an_act_lies_within_the_time_that_is_said(seconds, bound):
    assert describe_act("link", 3, timedelta(seconds=seconds)).endswith(f"within {bound}")


def test_a_retweeted_account_is_a_source_and_its_site_is_pushed(tmp_grouping):
    found = detail(tmp_grouping.analyse(*BY_OUTLET, *campaign("retweet", rounds=range(8))))
    assert found.sources == [GroupSource("outlet", "made_up_outlet", is_member=False, posts=32, accounts=4)]
    assert found.sites == [Pushed("a.example", posts=32, accounts=4)]
    assert detail(tmp_grouping, account="ann").sites == [Pushed("a.example", posts=8, accounts=1)]


def test_evidence_says_when_it_is_cut_and_when_posts_differ(tmp_grouping, serve):
    (group,) = tmp_grouping.analyse(*campaign("text", [f"m{n}" for n in range(52)], gap=100)).groups()
    (act,) = detail(tmp_grouping, limit=1).evidence
    assert (act.accounts, len(act.posts), act.more_posts, act.wordings) == (52, 50, 2, 50)
    download = serve(tmp_grouping.store.name).request(f"/api/groups/{group.group_id}?csv=evidence")
    assert len(download.body.splitlines()) == 1 + 5 * 52
