"""Creates the Kafka topic and reads its metadata, even while one of several brokers is frozen."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import OffsetSpec

from ...core.errors import BusUnavailable, CredstreamError
from ...core.fields import DAY
from ...runtime.settings import KafkaSettings
from .clients import ACL_ADVICE, connect, translate_errors

T = TypeVar("T")

RETENTION_DAYS = 7
"""How long a topic that credstream creates keeps its messages."""
_FAILOVER_SECONDS = 30
"""Long enough for a cluster to reassign a silent broker's partitions, which takes 9 s by default."""
_OTHER_LAYOUT = "Set --kafka-replicas and --kafka-partitions, or name an existing topic with --kafka-topic."


class TopicAdmin:
    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        self._settings = settings
        self._topic = topic
        self._lock = threading.Lock()
        self._client = connect(KafkaAdminClient, settings)

    def describe(self) -> dict[str, Any]:
        """Returns the topic's metadata. `partitions` is empty if the topic does not exist."""
        return self._retry_during_failover(self._describe)

    def create(self) -> None:
        """Creates the topic. It is not an error if another process creates it first."""
        self._retry_during_failover(self._create)

    def extents(self) -> dict[int, range]:
        return self._retry_during_failover(self._extents)

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._client.close()

    def _retry_during_failover(self, request: Callable[[], T]) -> T:
        deadline = time.monotonic() + _FAILOVER_SECONDS
        with self._lock:
            while True:
                try:
                    with translate_errors(self._settings):
                        return request()
                except BusUnavailable:
                    if len(self._client._manager.cluster.brokers()) < 2 or time.monotonic() > deadline:
                        raise
                time.sleep(0.5)
                # The old client would keep asking the frozen controller. This fails if no broker answers.
                fresh = connect(KafkaAdminClient, self._settings)
                self.close()
                self._client = fresh

    def _describe(self) -> dict[str, Any]:
        topic: dict[str, Any] = self._client.describe_topics([self._topic])[0]
        if topic["error_code"] not in (0, errors.UnknownTopicOrPartitionError.errno):
            raise errors.for_code(topic["error_code"])(self._topic)
        return topic

    def _create(self) -> None:
        # Try 3 replicas, then fewer. Counting the brokers would miss any that is briefly down.
        for replicas in [self._settings.replicas] if self._settings.replicas else [3, 2, 1]:
            answer = self._client.create_topics({self._topic: self._layout(replicas)}, raise_errors=False)
            (outcome,) = answer["topics"]
            error = errors.for_code(outcome["error_code"])
            if error is not errors.InvalidReplicationFactorError:
                break
        if error in (errors.NoError, errors.TopicAlreadyExistsError):
            self._client.wait_for_topics([self._topic])
        elif error.retriable:
            raise error(self._topic)
        else:
            reason = (outcome["error_message"] or error.__name__).rstrip(".")
            advice = ACL_ADVICE if issubclass(error, errors.AuthorizationError) else _OTHER_LAYOUT
            raise CredstreamError(
                f"Kafka at {self._settings.hosts} refused to create the topic {self._topic}: "
                f"{reason}. {advice}"
            )

    def _layout(self, replicas: int) -> dict[str, Any]:
        # Retention deletes only segments that have been closed.
        configs = {"retention.ms": str(RETENTION_DAYS * DAY), "segment.ms": str(DAY)}
        if replicas >= 3:
            configs["min.insync.replicas"] = "2"  # so that no confirmed message is on one broker only
        return {
            "num_partitions": self._settings.partitions,
            "replication_factor": replicas,
            "configs": configs,
        }

    def _extents(self) -> dict[int, range]:
        partitions = [
            TopicPartition(self._topic, each["partition_index"]) for each in self._describe()["partitions"]
        ]
        first, end = (
            self._client.list_partition_offsets(dict.fromkeys(partitions, spec), timeout_ms=4000)
            for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
        return {each.partition: range(first[each].offset, end[each].offset) for each in partitions}
