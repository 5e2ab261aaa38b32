"""No input crashes a reader, or vanishes without an entry or a message."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from credstream.core.items import Item
from credstream.sources.archives import read_bytes
from tests.made_up.archives import CONTAINERS, ISO_NOON, lines, table
from tests.sources.archives.test_json_framing import SAVED
from tests.sources.formats import test_bluesky as bluesky
from tests.sources.formats.test_x import THE_SAME_RETWEET

pytestmark = pytest.mark.slow

FLAT = [
    {
        "post_id": "5",
        "account_id": "1",
        "created_at": ISO_NOON,
        "text": "#a @b",
        "topics": "a",
        "retweet_of": "",
    },
    {
        "id": "5",
        "user_id": "1",
        "user_screen_name": "a",
        "timestamp_utc": 2e9,
        "text": "@b",
        "mentioned_names": "b|c",
    },
    {
        "uri": bluesky.URI,
        "user_did": bluesky.DID,
        "timestamp_utc": 2e9,
        "original_text": "",
        "user_langs": "en",
    },
    {
        "id": "5",
        "author_id": "1",
        "created_at": ISO_NOON,
        "text": "",
        "entities.mentions": "[]",
        "entities.hashtags": "[]",
    },
]
SEEDS = [
    *THE_SAME_RETWEET.values(),
    *SAVED.values(),
    *map(lines, FLAT),
    *map(table, FLAT),
    bluesky.v1_frame("commit", bluesky.commit()),
    bluesky.v2_frame("commit", bluesky.commit()),
    lines(
        {
            "uri": bluesky.URI,
            "author": {"did": bluesky.DID},
            "record": bluesky.RECORD,
            "embed": {"record": {"value": {}}},
        }
    ),
    lines({"limit": {"track": 1, "timestamp_ms": "1"}}),
    lines({"delete": {"status": {"id": 1}}}),
]
OBJECTS = [json.loads(seed) for seed in SEEDS if seed.startswith(b'{"') and seed.find(b"\n") == len(seed) - 1]
PIECES = st.binary(max_size=8) | st.sampled_from(
    [b'"', b"{", b"}", b"[", b"]", b"\n", b",", b"\\", b"\\ud83c", b"9" * 30]
)
EXTREMES = [
    10**400,
    1e300,
    "nan",
    "1e999",
    "9" * 5000,
    "0001-01-01T00:00+23:00",
    "1 Jan 2020 1:00 +99",
    "1e9 h",
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(EXTREMES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "text"]), inner),
    max_leaves=3,
)
seeded = settings(
    max_examples=600, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@st.composite
def spliced(draw, contents):
    content = draw(contents)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(content)))
        content = content[:at] + draw(PIECES) + content[at + draw(st.sampled_from([0, 1, 8, 10_000])) :]
    return content


@st.composite
def with_another_value(draw, node):
    if not (node and isinstance(node, dict | list)) or draw(st.integers(0, 9)) == 9:
        return draw(VALUES)
    key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    changed = node.copy()
    changed[key] = draw(with_another_value(node[key]))
    return changed


def check(archives):
    entries = list(archives)
    assert entries or archives.unusable
    for entry in entries:
        assert isinstance(entry.item, Item)
        assert all(isinstance(again.item, Item) for again in read_bytes(entry.raw, "again"))


@seeded
@given(st.binary() | spliced(st.sampled_from(SEEDS)))
def test_damaged_records(archive, content):
    check(archive(content))


@seeded
@given(spliced(st.sampled_from([wrap(SEEDS[0]) for wrap in CONTAINERS.values()] + [b"PAR1" * 4])))
def test_damaged_containers(archive, content):
    check(archive(content))


@seeded
@given(st.sampled_from(OBJECTS).flatmap(with_another_value))
def test_values_of_the_wrong_kind(archive, record):
    check(archive(lines(record)))
