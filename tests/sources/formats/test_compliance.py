"""Made-up results of X's batch compliance jobs, and twarc's real ones."""

import pytest

from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import now
from credstream.core.items import Damaged, Notice
from credstream.sources.archives import Archives
from credstream.sources.formats import compliance
from tests.made_up.archives import ISO_NOON, NOON, lines

SNOWFLAKE = str((NOON + 123 - 1_288_834_974_657) << 22)


def result(id_, reason="deleted", created_at=ISO_NOON, **fields):
    return lines({"id": id_, "action": "delete", "created_at": created_at, "reason": reason} | fields)


@pytest.mark.parametrize(
    ("kind", "reason", "expected"),
    [
        ("tweets", "deleted", Deletion("7")),
        ("tweets", "bounced", Deletion("7")),
        ("tweets", "protected", Deletion("7", may_return=True)),
        ("tweets", "suspended", Deletion("7", may_return=True)),
        ("tweets", "deactivated", Deletion("7", may_return=True)),
        ("tweets", "scrub_geo", Notice("scrub_geo")),
        ("users", "deleted", AccountRemoval("7")),
        ("users", "protected", AccountRemoval("7", NOON)),
        ("users", "suspended", AccountRemoval("7", NOON)),
        ("users", "deactivated", AccountRemoval("7", NOON)),
    ],
)
def test_each_reason_gives_its_kind_of_deletion(kind, reason, expected):
    assert compliance.item(result("7", reason, redacted_at=ISO_NOON), kind) == expected


def test_a_suspension_without_a_time_reaches_until_now():
    assert now() <= compliance.item(result("7", "suspended"), "users").until <= now()


@pytest.mark.parametrize("raw", [b"junk", b"{}", result("7", "misplaced"), result(1.3e18)])
def test_what_is_not_understood_deletes_nothing(raw):
    assert isinstance(compliance.item(raw, "tweets"), Damaged)


@pytest.mark.parametrize(
    ("id_", "created_at", "expected"),
    [
        (SNOWFLAKE, "2020-09-13T12:26:40.123Z", [Deletion]),
        (SNOWFLAKE, "2020-09-13T12:26:40+00:00", [Deletion, AccountRemoval]),
        ("400000000000000000", None, [Deletion]),
        ("1500000000", "2009-04-12T00:00:00Z", [Deletion]),
        ("1500000000", "2013-06-10T00:00:00Z", [AccountRemoval]),
        ("30000000", "2009-04-09T00:00:00Z", [AccountRemoval]),
        ("800000", "2006-12-08T00:00:00Z", [Damaged]),
        ("1500000000", None, [Damaged]),
    ],
)
def test_a_replay_tells_posts_from_accounts(read, id_, created_at, expected):
    assert [type(item) for item in read(result(id_, created_at=created_at))] == expected


def test_real_results(shared_data):
    posts, users = (
        [entry.item for entry in Archives([shared_data / f"formats/twarc2/{kind}_compliance.jsonl"])]
        for kind in ("tweets", "users")
    )
    assert [(type(each), each.may_return) for each in posts] == [(Deletion, True)] * 2
    assert [(each.account_id, each.until <= now()) for each in users] == [("1482680858", True)] * 2
