"""Co-action edges, against those that the QUT toolkit counted."""

import csv

import pytest
import zstandard

from credstream.core.events import AccountRemoval
from credstream.core.fields import FOREVER
from credstream.core.items import Entry, ParsedPost
from credstream.core.post import Post
from credstream.queries.exports.edges import EdgeChoice
from credstream.queries.filters import BadQuery, Filter
from tests.made_up.campaigns import ROUND, START, campaign, post
from tests.support.pipeline import Pipeline, export_rows


def edges(store, kind, window, least_weight, **wanted):
    found = export_rows(
        store, "edges", Filter(**wanted), edges=EdgeChoice((f"co-{kind}",), window, least_weight)
    )
    return {(edge.source, edge.target): edge.weight for edge in found}


def table(path):
    with zstandard.open(path, "rt", newline="") if path.suffix == ".zst" else path.open() as file:
        yield from csv.DictReader(file)


@pytest.mark.parametrize(("name", "kind"), [("russian-2021", "retweet"), ("german-2021", "link")])
def test_edges_equal_the_toolkits(tmp_grouping, shared_data, name, kind):
    folder = shared_data / "coordination"
    for row in table(folder / f"{name}.csv.zst"):
        if row["repost_id"] or row["urls"]:
            does = {"retweet_of": row["repost_id"] or None, "links": tuple(row["urls"].split())}
            seen = Post(row["message_id"], row["user_id"], 1000 * int(row["timestamp"]), "", **does)
            tmp_grouping.publisher.publish(Entry(ParsedPost(seen), name))
    store = Pipeline.analyse(tmp_grouping.store_only()).store
    listed = table(folder / f"{name}.expected-co_{kind}-60s-2.csv.zst")
    assert edges(store, kind, 60, 2) == {(row["user_1"], row["user_2"]): int(row["weight"]) for row in listed}
    for row in table(folder / "expected.csv"):
        if row["set"] == name:
            found = edges(store, kind, int(row["time_window"]), int(row["min_edge_weight"]))
            figures = (
                len(found),
                len(set().union(*found)),
                sum(found.values()),
                max(found.values(), default=0),
            )
            assert figures == tuple(
                int(row[key]) for key in ("directed_edges", "accounts", "weight_sum", "weight_max")
            )


@pytest.mark.parametrize("kind", ["retweet", "reply", "link", "hashtag", "text"])
def test_a_window_includes_its_end(grouping, kind):
    grouping.feed(*campaign(kind, ["ann", "bob", "cat"], gap=60_000))
    neighbours = [("ann", "bob"), ("bob", "ann"), ("bob", "cat"), ("cat", "bob")]
    assert edges(grouping.store, kind, 60, 5) == dict.fromkeys(neighbours, 5)
    assert edges(grouping.store, kind, 59.999, 1) == edges(grouping.store, kind, 60, 6) == {}


def test_edges_leave_out_what_the_filter_and_the_reader_do(tmp_grouping):
    tmp_grouping.feed(*campaign("link"), post("late", "ann", START + 9 * ROUND, signed_in_only=True))
    store = tmp_grouping.store_only(AccountRemoval("bob", FOREVER)).store
    assert edges(store, "link", 60, 1, public=True, since=START + ROUND) == {
        ("cat", "dan"): 4,
        ("dan", "cat"): 4,
    }
    with pytest.raises(BadQuery):
        edges(store, "link", -1, 1)
