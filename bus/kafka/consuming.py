"""Membership of a Kafka consumer group."""

import time
from contextlib import suppress
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition, errors

from ...runtime.settings import KafkaSettings
from ..base import MESSAGE_OVERHEAD, Offsets, Slice, Subscription
from .clients import connect, translate_errors

SESSION_TIMEOUT_MS = 6000
"""The shortest that a broker allows by default. A dead consumer holds its partitions for this long."""
_JOIN_TIMEOUT_MS = 15_000
_LONGEST_OVERRUN = 1.0
"""Seconds that a poll may pass its deadline while messages keep coming. Larger batches cost less per post."""


class KafkaSubscription(Subscription):
    def __init__(self, settings: KafkaSettings, topic: str, group: str) -> None:
        self._settings = settings
        self._topic = topic
        self._client = connect(
            KafkaConsumer,
            settings,
            topic,
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            allow_auto_create_topics=False,
            session_timeout_ms=SESSION_TIMEOUT_MS,
            heartbeat_interval_ms=1500,
            metadata_max_age_ms=5000,
            fetch_max_bytes=2**20,
            max_partition_fetch_bytes=2**19,
            max_poll_records=8,  # bounds how far a poll overshoots `max_bytes`
            metrics_enabled=False,
        )

    def poll(self, seconds: float, max_bytes: int) -> list[Slice]:
        slices: dict[int, Slice] = {}
        deadline = time.monotonic() + seconds
        while max_bytes > 0:
            fetched = self._fetch(max(deadline - time.monotonic(), 0))
            if not fetched:
                break
            for (_, partition), records in fetched.items():
                values = [record.value or b"" for record in records]
                max_bytes -= sum(map(len, values)) + MESSAGE_OVERHEAD * len(values)
                start, end = records[0].offset, records[-1].offset + 1
                earlier = slices.get(partition) or Slice(partition, start, start, [])
                # Records after a gap in the offsets are left out. The caller notices that, and seeks back.
                if earlier.end == start:
                    slices[partition] = Slice(partition, earlier.start, end, earlier.values + values)
            if time.monotonic() > deadline + _LONGEST_OVERRUN:
                break
        return list(slices.values())

    def stand_by(self) -> None:
        self._client.pause(*self._client.assignment())
        self._fetch(0)

    def assigned(self) -> set[int]:
        return {each.partition for each in self._client.assignment()}

    def partition_count(self) -> int:
        with translate_errors(self._settings):
            return len(self._client.partitions_for_topic(self._topic))

    def seek(self, partition: int, offset: int) -> None:
        # A rebalance may have taken the partition away since the caller last asked.
        with suppress(errors.IllegalStateError, ValueError):
            self._client.seek(TopicPartition(self._topic, partition), offset)

    def commit(self, offsets: Offsets) -> None:
        """Only lag monitors read Kafka's copy of the offsets, so a failure is ignored."""
        if offsets:
            with suppress(errors.KafkaError):
                self._client.commit_async(
                    {
                        TopicPartition(self._topic, p): OffsetAndMetadata(at, "", -1)
                        for p, at in offsets.items()
                    }
                )

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._client.close(autocommit=False, timeout_ms=1500)

    def _fetch(self, seconds: float) -> dict[TopicPartition, list[Any]]:
        with translate_errors(self._settings):
            fetched: dict[TopicPartition, list[Any]] = self._client.poll(timeout_ms=seconds * 1000)
            # kafka-python 3.0 loses a join that completes between two polls. It then joins again or, if new
            # partitions were the cause, stalls for good. So a join that has begun is completed here.
            coordinator = self._client._coordinator
            if not fetched and (coordinator.rejoining or coordinator.need_rejoin()):
                coordinator.request_rejoin()
                if not coordinator.ensure_active_group(timeout_ms=_JOIN_TIMEOUT_MS):
                    raise errors.KafkaTimeoutError
        return fetched
