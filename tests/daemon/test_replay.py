"""`replay`, `purge` and `rejects`, as users call them."""

import json
import math
import os
import subprocess
import time
from collections import Counter

import pytest

from credstream.core.events import rejected
from credstream.store.counters import read_ledger
from credstream.store.log import read_backlog
from credstream.store.opening import open_store
from credstream.store.schema import REJECTS
from tests.made_up.tweets import TOPIC_OPTIONS, TOPICS, as_lines, delete, stream, tweet, user, write
from tests.support.commands import export, replay, run, start
from tests.support.oracle import Oracle
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("deployed", [False, True], ids=["embedded", "kafka-mongodb"])
def test_stocknet_gives_the_expected_figures(shared_data, request, deployed):
    store, options = "credstream.db", []
    if deployed:
        store = request.getfixturevalue("mongodb_location")
        options = ["--store", store, "--kafka", request.getfixturevalue("kafka").address]
    ledger = replay(shared_data / "tweets/stocknet.jsonl.zst", *options)
    expected = json.loads((shared_data / "stocknet-expected.json").read_text())
    accounts, posts = {row["account_id"]: row for row in export("accounts", store)}, export("posts", store)

    assert ledger["read"] == ledger["stored"] == 96_826
    assert (len(posts), len(accounts)) == (expected["posts"], expected["accounts"])
    classes = Counter(str(row["credibility_class"]) for row in accounts.values() if row["credibility_class"])
    assert classes == expected["class_counts"]
    for sample in expected["sample_accounts"]:
        for name, value in sample.items():
            wanted = pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float) else value
            assert accounts[sample["account_id"]][name] == wanted
    assert all(row["predicted_class"] for row in accounts.values())
    assert all(math.isfinite(row["next_mention_verified"]) for row in posts)
    assert all((row["text_trust"] is None) == bool(row["text_trust_reason"]) for row in posts)


def test_topics_from_stdin_with_weights(store_location):
    records = stream(1)
    ledger = replay("-", "--store", store_location, *TOPIC_OPTIONS, "--beta", 2, input=as_lines(records))
    parts = [ledger[name] for name in ("stored", "duplicate", "off_topic", "notices")]
    assert all(parts)
    assert ledger["read"] == sum(parts) == len(records)
    assert Oracle(records, TOPICS).disagreements(export("accounts", store_location), beta=2) == []
    refused = run("replay", "-", "--store", store_location, "--topic", "tea=coffee", status=1)
    assert "tea=earl grey,tea" in refused.stderr


def test_several_consumers_give_the_same_result(kafka, mongodb_location, tmp_path):
    records, options = stream(4, size=600), ["--kafka", kafka.address, "--kafka-consumers", 2]
    replay(write(tmp_path / "a.jsonl", records), "--store", mongodb_location, *options, *TOPIC_OPTIONS)
    assert Oracle(records, TOPICS).disagreements(export("accounts", mongodb_location)) == []
    assert all(row["model"] for row in export("posts", mongodb_location))


def test_publish_only_then_separate_consumers(kafka, tmp_path):
    records, options = stream(2), ["--kafka", kafka.address]
    ledger = replay(write(tmp_path / "a.jsonl", records), "--publish-only", *options)
    assert ledger["read"] == ledger["published"] + ledger["notices"] == len(records)
    consumers = [start("consume", role, *options) for role in ("ingest", "score")]
    with open_store("credstream.db") as store:
        try:
            eventually(lambda: (seen := read_ledger(store)).stored + seen.duplicate == ledger["published"])
            eventually(lambda: read_ledger(store).read == len(records) and read_backlog(store) == 0)
        finally:
            for consumer in consumers:
                consumer.terminate()
    assert [consumer.wait(10) for consumer in consumers] == [0, 0]
    assert Oracle(records).disagreements(export("accounts", "credstream.db")) == []


def test_two_writers_share_one_file(tmp_path):
    records = stream(3, 6000, accounts=300)
    halves = [write(tmp_path / f"{n}.jsonl", part) for n, part in enumerate((records[:5000], records[2000:]))]
    writers = [start("replay", half, stdout=subprocess.DEVNULL) for half in halves]
    assert [writer.wait(120) for writer in writers] == [0, 0]
    assert Oracle(records).disagreements(export("accounts", "credstream.db")) == []


def test_filters_count_as_off_topic(tmp_path):
    days = [tweet(day, second=day * 86_400) for day in range(1, 6)]
    archive = write(tmp_path / "a.jsonl", [*days, tweet(9, second=3 * 86_400) | {"lang": "de"}])
    ledger = replay(archive, "--since", "2020-01-03", "--until", "2020-01-05T00:00Z", "--lang", "EN,fr")
    assert (ledger["stored"], ledger["off_topic"]) == (2, 4)
    assert [row["post_id"] for row in export("posts", "credstream.db")] == ["2", "3"]


def test_a_paced_replay_waits_for_the_posts_clock(tmp_path):
    started = time.monotonic()
    assert replay(write(tmp_path / "a.jsonl", [tweet(1), tweet(241)]), "--speed", 60)["stored"] == 2
    assert time.monotonic() - started > 4


def test_malformed_records_are_rejected_one_by_one_and_can_be_retried(tmp_path, store_location):
    good = json.dumps(tweet(1)).encode()
    poison = [
        good[:50],
        good.replace(b"tea today", rb"\ud83d"),
        good.replace(b"tea today", b"\xff\xfe"),
        good.replace(b'"retweet_count": 0', b'"retweet_count": 1' + b"0" * 40),
        good.replace(b'"retweet_count": 0', b'"retweet_count": 10000000000000000'),
        good.replace(b'"id_str": "1"', rb'"id_str": "1\u0000"'),
        b'{"a":' * 50_000,
        b'{"text": "' + b"x" * 100_000_000 + b'"}',
    ]
    archive = tmp_path / "a.jsonl"
    archive.write_bytes(b"\n".join([good, *poison, as_lines([tweet(2, text="nul \0 is text")])]))
    store = ["--store", store_location]
    for _ in range(2):
        ledger = replay(archive, *store)
        assert (ledger["read"], ledger["rejected"]) == (len(poison) + 2, len(poison))
    places = [line.split(": ")[0] for line in run("rejects", *store).stdout.splitlines()]
    assert places == [f"{archive}:{line}" for line in range(2, len(poison) + 2)]
    assert [row["text"] for row in export("posts", store_location)] == ["tea today", "nul \0 is text"]
    assert json.loads(run("rejects", "--retry", "--json", *store).stdout)["rejected"] == len(poison)
    assert [line.split(": ")[0] for line in run("rejects", *store).stdout.splitlines()] == places
    run("rejects", "--clear", *store)
    assert run("rejects", *store).stdout == "No rejects.\n"


def test_a_reject_that_now_passes_leaves_the_list(tmp_path):
    with open_store("credstream.db", create=True) as store:
        store.put(
            REJECTS, [rejected("old.jsonl", 7, "an older version could not read it", as_lines([tweet(1)]))]
        )
    assert json.loads(run("rejects", "--raw").stdout) == tweet(1)
    assert json.loads(run("rejects", "--retry", "--json").stdout)["stored"] == 1
    assert run("rejects").stdout == "No rejects.\n"


def test_purge_by_post_handle_and_date(tmp_path):
    records = [tweet(n, user(n % 5, n, 7), second=n * 86_400) for n in range(1, 21)]
    archive = write(tmp_path / "a.jsonl", records)
    replay(archive)
    (tmp_path / "ids.txt").write_text("\ufeff12\r\n\r\n13\r\n")
    assert "Nothing was deleted" in run("purge", "--post", 11, "--account", "@nobody", status=1).stderr
    assert "not a post id" in run("purge", "--post", "1.2E+18", status=1).stderr
    assert "Say what" in run("purge", status=2, env=os.environ | {"CREDSTREAM_BEFORE": "2021-01-01"}).stderr
    purged = run(
        "purge", "--post", 11, "--posts-from", "ids.txt", "--account", "@Made_Up_0", "--before", "2020-01-04"
    )
    assert purged.stdout == "Deleted 9 posts.\n"
    assert replay(archive)["stored"] == 0
    gone = map(delete, [1, 2, 5, 10, 11, 12, 13, 15, 20])
    assert Oracle([*records, *gone]).disagreements(export("accounts", "credstream.db")) == []
