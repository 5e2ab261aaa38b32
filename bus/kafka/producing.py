"""Sends messages to Kafka, and bounds the unacknowledged bytes, which kafka-python does not."""

import time
from collections import deque
from typing import Any, NamedTuple

from kafka import KafkaProducer, errors

from ...core.errors import CredstreamError
from ...runtime.settings import KafkaSettings
from ..base import MAX_UNCONFIRMED_BYTES, MESSAGE_OVERHEAD
from .clients import ACL_ADVICE, connect, translate_errors

_ROUND_BYTES = 2**20
_AS_LONG_AS_IT_TAKES = 2**31 - 1


class _Round(NamedTuple):
    """About `_ROUND_BYTES` of consecutive sends, whose acknowledgements are awaited together."""

    futures: list[Any]
    size: int


class Producer:
    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        self._settings = settings
        self._topic = topic
        self._client = connect(
            KafkaProducer,
            settings,
            compression_type="zstd",
            linger_ms=5,  # the publisher has already gathered events into large messages
            batch_size=900_000,  # a broker takes up to 1 MiB by default
            delivery_timeout_ms=_AS_LONG_AS_IT_TAKES,
            metadata_max_age_ms=30_000,
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )
        with translate_errors(settings):  # also loads the metadata, without which a first send would block
            self.partitions = len(self._client.partitions_for(topic))
        self._futures: list[Any] = []
        self._size = 0
        self._rounds: deque[_Round] = deque()
        self.ends: dict[int, int] = {}
        """For each partition, the offset after the last acknowledged message."""

    def send(self, partition: int, value: bytes) -> None:
        try:
            self._futures.append(self._client.send(self._topic, value, partition=partition))
        except errors.KafkaError as error:
            raise self._refusal(error) from error
        self._size += len(value) + MESSAGE_OVERHEAD
        if self._size >= _ROUND_BYTES:
            self._close_round()
            while self._rounds and self._rounds[0].futures[-1].is_done and self._confirm_oldest(0):
                pass
            while sum(each.size for each in self._rounds) > MAX_UNCONFIRMED_BYTES - _ROUND_BYTES:
                self._confirm_oldest(time.monotonic() + 1)

    def flush(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        self._close_round()
        while self._rounds:
            if not self._confirm_oldest(deadline):
                return False
        return True

    def close(self) -> None:
        # The client's `close` flushes first, and stays open if that fails. No caller relies on that flush.
        self._client.flush = lambda timeout: None
        self._client.close(timeout=0)

    def _close_round(self) -> None:
        if self._futures:
            self._rounds.append(_Round(self._futures, self._size))
            self._futures, self._size = [], 0

    def _confirm_oldest(self, deadline: float) -> bool:
        """Waits for the oldest round's acknowledgements. Returns False if the deadline comes first."""
        for future in self._rounds[0].futures:
            if not future.is_done:
                try:
                    future.get(max(deadline - time.monotonic(), 0))
                except errors.KafkaError:
                    if not future.is_done:
                        return False
            if future.exception:
                raise self._refusal(future.exception)
            self.ends[future.value.partition] = future.value.offset + 1
        self._rounds.popleft()
        with translate_errors(self._settings):
            self.partitions = len(self._client.partitions_for(self._topic))
        return True

    def _refusal(self, error: Exception) -> CredstreamError:
        advice = f" {ACL_ADVICE}" if isinstance(error, errors.AuthorizationError) else ""
        return CredstreamError(f"Kafka did not take a message for {self._topic}: {error!r}.{advice}")
