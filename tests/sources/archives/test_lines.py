"""Reading in blocks gives what reading line by line gives. All posts are made up."""

import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from credstream.bus.inprocess import InProcessBus
from credstream.core.events import Reject, SourceCounts
from credstream.core.items import PackedItems
from credstream.core.message import decode
from credstream.core.topics import parse_topic
from credstream.sources.archives import Archives, blocks, containers, reader
from credstream.sources.publisher import Publisher
from tests.made_up.archives import COMPRESSORS, FIRST_ID, lines, v1_post, v1_user, v2_post, v2_user
from tests.sources.archives.test_fuzzing import SEEDS, seeded, spliced

POSTS = lines(*map(v1_post, range(4)))
PARTS = [
    b"\r\n",
    b"[\n",
    b"]\n",
    lines({"limit": {"track": 3}}, v1_post(5), {"limit": {"track": 7}}),
    lines(v1_post(6, text="elsewhere"), v1_post(7, user=v1_user(followers_count=None))),
    lines(v1_post(8, retweet_count=10**13), v1_post(9, created_at="never")) + POSTS,
    lines({"statuses": [v1_post(10), v1_post(11, retweet_count=10**13), v1_post(12)]}),
    lines(*[{"data": v2_post(13), "includes": {"users": [v2_user()]}}] * 4),
    lines(*[v1_post(14, id={"$numberLong": str(FIRST_ID + 14)})] * 4),
    json.dumps(v1_post(15), indent=2).encode(),
    *SEEDS,
]


class Elsewhere(blocks.Readers):
    """Works ahead, and on copies, as other processes do."""

    def submit(self, block):
        packed = pickle.dumps(blocks.pack_block(*pickle.loads(pickle.dumps((block, self.packer)))))
        return lambda: pickle.loads(packed)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(reader, "CHUNK_BYTES", 300)
    monkeypatch.setattr("credstream.sources.archives.content.CHUNK_BYTES", 300)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 900)


def published(path, readers=None):
    """All that a replay leaves behind, and how many items came in parcels."""
    bus, archives, packed_count = InProcessBus(), Archives([path]), 0
    publisher = Publisher(bus, [parse_topic("sea=tide")])
    if readers:
        archives.pack_with(readers := readers(publisher.packer))
        readers.blocks_at_once = 3
    for entry in archives:
        packed_count += entry.item.counts.read if isinstance(entry.item, PackedItems) else 0
        publisher.publish(entry)
    publisher.flush(0)
    events = [
        structs.replace(event, at=0) if isinstance(event, Reject) else event
        for value in bus.read(0, 0, 2**30).values
        for event in decode(value).events
        if not isinstance(event, SourceCounts)
    ]
    told = publisher.ledger, publisher.reject_reasons, publisher.missing_fields
    return (events, *told, archives.unusable, archives.finished), packed_count


@pytest.mark.slow
@settings(seeded, max_examples=100)
@given(st.lists(st.just(POSTS) | st.sampled_from(PARTS) | spliced(st.just(POSTS)), min_size=4, max_size=20))
def test_any_mixture_of_records_and_damage(tmp_path, parts):
    (path := tmp_path / "archive").write_bytes(b"".join(parts))
    assert published(path, Elsewhere)[0] == published(path)[0]


@pytest.mark.parametrize("part", [POSTS + PARTS[0], *PARTS[3:9]], ids=range(7))
def test_blank_lines_notices_rejects_and_other_formats_stay_in_blocks(tmp_path, part):
    (path := tmp_path / "archive").write_bytes(POSTS + part * 50)
    result, packed_count = published(path, Elsewhere)
    assert result == published(path)[0]
    assert packed_count > 0.8 * result[1].published


def test_what_was_read_ahead_of_a_cut_or_a_bomb_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "FREE_EXPANSION_BYTES", 0)
    packed, path = COMPRESSORS["gzip"](lines(*map(v1_post, range(300)))), tmp_path / "archive"
    for content, reason in (packed[:-200], "truncated"), (packed + COMPRESSORS["gzip"](b" " * 10**7), "bomb"):
        path.write_bytes(content)
        result, packed_count = published(path, blocks.Readers)
        assert result == published(path)[0]
        assert (packed_count > 100, reason in result[0][-1].reason) == (True, True)
