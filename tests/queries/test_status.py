import json
import uuid

import pytest
from kafka import KafkaAdminClient

from credstream.core.events import Gap
from credstream.core.fields import now, to_datetime
from credstream.queries.summaries.status import Status
from credstream.store.opening import open_store
from credstream.store.schema import GAPS, SOURCES, SourceState
from tests.made_up.archives import small_archive
from tests.support.commands import run


def status(store, *options):
    return json.loads(run("status", "--json", "--store", store, *options).stdout)


def failed_status(store, *options):
    return run("status", "--store", store, *options, status=1)


@pytest.mark.slow
def test_status_accounts_for_every_record_of_a_replay(store_location, tmp_path):
    run("replay", small_archive(tmp_path), "--store", store_location, "--topic", "sea=tide")
    summary = status(store_location)
    assert summary["ledger"] == {
        "read": 14,
        "stored": 12,
        "duplicate": 1,
        "rejected": 1,
        "off_topic": 0,
        "notices": 0,
        "withheld": 0,
    }
    assert summary["lag"] == {"ingest": None, "score": 0, "analyse": 0}
    assert summary["snapshot_is_current"]
    assert [(each["topic"], each["posts"], each["accounts"]) for each in summary["topics"]] == [
        ("sea", 12, 4)
    ]
    text = run("status", "--store", store_location).stdout
    assert "14 read = 12 stored + 1 duplicate" in text
    assert "sea on x: 12 posts by 4 accounts" in text


def test_an_empty_store_has_unknowns_and_not_zeros(tmp_path):
    location = str(tmp_path / "empty.db")
    open_store(location, create=True).close()
    summary = status(location)
    assert (summary["last_post_at"], summary["snapshot_at"], summary["topics"]) == (None, None, [])


def test_a_missing_store_is_not_created(tmp_path):
    assert "There is no credstream store" in failed_status(tmp_path / "missing.db").stderr
    assert not list(tmp_path.iterdir())


def test_the_reason_for_a_gap_cannot_steer_the_terminal(tmp_path):
    location = str(tmp_path / "gaps.db")
    with open_store(location, create=True) as store:
        store.put(GAPS, [Gap("a", "x", 0, 60_000, "closed: \x1b[2Jbye")])
    text = run("status", "--store", location).stdout
    assert "1970-01-01T00:00:00Z to 1970-01-01T00:01:00Z on x: closed" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(("days_ago", "spent"), [(0, 70), (1, 0)])
def test_only_todays_spending_counts(tmp_path, days_ago, spent):
    day = to_datetime(now() - days_ago * 86_400_000).date().isoformat()
    with open_store(str(tmp_path / "budget.db"), create=True) as store:
        store.put(SOURCES, [SourceState("x", budget=100, spent=70, day=day)])
        assert [source.spent for source in Status.read(store).sources] == [spent]


def test_lag_is_read_without_creating_or_rebinding_a_topic(kafka, tmp_path):
    location, topic = str(tmp_path / "lag.db"), f"lag-{uuid.uuid4().hex}"
    options = ("--kafka", kafka.address, "--kafka-topic", topic)
    admin = KafkaAdminClient(bootstrap_servers=kafka.address)
    open_store(location, create=True).close()
    assert status(location, *options)["lag"]["ingest"] is None
    assert topic not in admin.list_topics()

    run("replay", small_archive(tmp_path), "--publish-only", "--store", location, *options)
    assert status(location, *options)["lag"]["ingest"] > 0

    admin.delete_topics([topic])
    result = failed_status(location, *options)
    assert f"does not have this store's topic {topic}" in result.stderr
    assert "0 read" in result.stdout
    assert topic not in admin.list_topics()
    admin.close()
