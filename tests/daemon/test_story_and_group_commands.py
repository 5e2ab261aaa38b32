"""Stories, groups and co-actions through the command line and Python. All posts are made up."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest

import credstream
from credstream.store.opening import open_store
from tests.made_up.campaigns import CREW, campaign, chatter
from tests.support.pipeline import Pipeline


@pytest.fixture(scope="module")
def location(tmp_path_factory):
    location = str(tmp_path_factory.mktemp("campaign") / "campaign.db")
    with open_store(location, create=True) as store:
        Pipeline(store).feed(*chatter(200), *campaign("text")).settle()
    return location


def test_rows_name_each_others_ids(location, rows):
    [group], stories, accounts, posts = (
        rows("export", kind, "--store", location) for kind in ("groups", "stories", "accounts", "posts")
    )
    assert group["account_ids"] == [row["account_id"] for row in accounts if row["group_id"]] == CREW
    assert [(row["posts"], row["group_ids"]) for row in stories] == [(4, [group["group_id"]])] * 5
    for story in stories:
        assert [row["account_id"] for row in posts if row["story_id"] == story["story_id"]] == CREW


def test_explain_leads_from_an_account_to_its_group_and_from_a_post_to_its_story(location, command, rows):
    def explain(subject):
        [found] = rows("explain", subject, "--json", "--store", location)
        return found, command("explain", subject, "--store", location).stdout

    account, shown = explain("ann")
    assert account["group_id"] in shown
    group, shown = explain(account["group_id"])
    assert (group["total"], "4 accounts that act together" in shown) == (5, True)
    post, shown = explain("c-0-bob")
    assert post["post"]["story_id"] in shown
    story, shown = explain(post["post"]["story_id"])
    assert (story["first_post_id"], group["group_id"] in shown) == ("c-0-ann", True)
    assert "no group" in command("explain", "group-" + "0" * 12, "--store", location, status=1).stderr


def test_python_gives_what_the_exports_do(location, command):
    scores = credstream.read(location)
    for table, arguments in (
        (scores.stories(where="posts>=4"), ["stories", "--where", "posts>=4"]),
        (scores.groups(), ["groups"]),
        (scores.edges(kind="co-text", within=1), ["edges", "--kind", "co-text", "--within", 1]),
    ):
        written = command("export", *arguments, "--format", "csv", "--store", location).stdout
        names, *lines = csv.reader(io.StringIO(written))
        assert names == table.column_names
        assert [line[0] for line in lines] == table[0].to_pylist() != []
    assert not scores.groups(where="accounts>4").num_rows
    first = scores.stories().to_pylist()[0]
    assert scores.stories(search=first["text"].split()[2])["story_id"].to_pylist() == [first["story_id"]]
    assert scores.explain(first["story_id"])["posts"] == 4


def test_a_graph_of_co_actions_has_groups_on_its_nodes(location, command):
    written = command("export", "edges", "--kind", "co-text", "--format", "gexf", "--store", location).stdout
    graph = ElementTree.fromstring(written)
    assert [(edge.get("kind"), edge.get("weight")) for edge in graph.iterfind(".//{*}edge")] == [
        ("co-text", "5")
    ] * 12
    assert len(graph.findall(".//{*}node//{*}attvalue[@for='group_id']")) == 4


def test_a_pseudonymous_export_names_no_story_or_group(location, command):
    for kind in ("accounts", "posts"):
        written = command("export", kind, "--pseudonymous", "--store", location).stdout
        assert not {"story_id", "group_id"} & json.loads(written.splitlines()[0]).keys()
    for kind in ("stories", "groups"):
        assert "no form for sharing" in command("export", kind, "--ids-only", status=2).stderr
