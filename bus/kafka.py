"""The bus as a Kafka topic, through kafka-python.

`KafkaBus` delegates to `Producer`, `KafkaSubscription` and `TopicAdmin`. All three get their clients from
`connect`, at the end.
"""

import ssl
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition, errors
from kafka.admin import OffsetSpec

from ..core.errors import BusUnavailable, CredstreamError
from ..core.fields import DAY
from ..runtime.settings import KafkaSettings
from .base import MAX_UNACKED_BYTES, MESSAGE_OVERHEAD, Bus, Group, Offsets, PartitionBatch, Subscription

T = TypeVar("T")

RETENTION_DAYS = 7
"""How long a topic that credstream creates keeps its messages."""
_FAILOVER_SECONDS = 30
"""Long enough for a cluster to reassign a silent broker's partitions, which takes 9 s by default."""
_LAYOUT_ADVICE = "Set --kafka-replicas and --kafka-partitions, or name an existing topic with --kafka-topic."

_CHUNK_BYTES = 2**20
_NO_TIMEOUT = 2**31 - 1

SESSION_TIMEOUT_MS = 6000
"""The shortest that a broker allows by default. A dead consumer holds its partitions for this long."""
_JOIN_TIMEOUT_MS = 15_000
_LONGEST_OVERRUN = 1.0
"""Seconds that a poll may pass its deadline while messages keep coming. Larger batches cost less per post."""

_PERMANENT_ERRORS = (
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.InvalidSessionTimeoutError,
    errors.InvalidTopicError,
    errors.KafkaConfigurationError,
    errors.MessageSizeTooLargeError,
    errors.UnsupportedCodecError,
)
ACL_ADVICE = (
    "credstream needs ACLs for Read and Write on its topic, Create to make it, "
    "and Read on the groups that start with credstream-."
)


class KafkaBus(Bus):
    """One Kafka topic, and the consumer groups whose names start with `group_prefix`."""

    def __init__(self, settings: KafkaSettings, topic: str, group_prefix: str) -> None:
        self._settings = settings
        self._topic = topic
        self._group_prefix = group_prefix
        self._producer: Producer | None = None
        self._admin = TopicAdmin(settings, topic)

    def create_topic_if_missing(self) -> None:
        if not self._admin.describe()["partitions"]:
            self._admin.create()

    def identity(self) -> str:
        """Kafka gives a topic a new id when it is deleted and made again."""
        topic = self._admin.describe()
        if not topic["partitions"]:
            return "missing"
        return str(topic.get("topic_id") or self._topic)

    def start_publishing(self) -> None:
        if self._producer is None:
            self._producer = Producer(self._settings, self._topic)

    def partition_count(self) -> int:
        assert self._producer, "start_publishing comes first"
        return self._producer.partitions

    def publish(self, partition: int, value: bytes) -> None:
        assert self._producer, "start_publishing comes first"
        self._producer.send(partition, value)

    def flush(self, seconds: float) -> bool:
        return self._producer is None or self._producer.flush(seconds)

    def published(self) -> Offsets:
        return dict(self._producer.ends) if self._producer else {}

    def offset_ranges(self) -> dict[int, range]:
        return self._admin.offset_ranges()

    def subscribe(self, group: Group) -> Subscription:
        return KafkaSubscription(self._settings, self._topic, f"{self._group_prefix}-{group}")

    def close(self) -> None:
        with suppress(errors.KafkaError):
            if self._producer:
                self._producer.close()
        self._admin.close()


class _Chunk(NamedTuple):
    """About `_CHUNK_BYTES` of consecutive sends, whose acknowledgements are awaited together."""

    futures: list[Any]
    size: int


class Producer:
    """Sends messages, and bounds the unacknowledged bytes, which kafka-python does not."""

    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        self._settings = settings
        self._topic = topic
        self._client = connect(
            KafkaProducer,
            settings,
            compression_type="zstd",
            linger_ms=5,  # the publisher has already gathered events into large messages
            batch_size=900_000,  # a broker takes up to 1 MiB by default
            delivery_timeout_ms=_NO_TIMEOUT,
            metadata_max_age_ms=30_000,
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )
        with translate_errors(settings):  # also loads the metadata, without which a first send would block
            self.partitions = len(self._client.partitions_for(topic))
        self._futures: list[Any] = []
        self._size = 0
        self._chunks: deque[_Chunk] = deque()
        self.ends: dict[int, int] = {}
        """For each partition, the offset after the last acknowledged message."""

    def send(self, partition: int, value: bytes) -> None:
        try:
            self._futures.append(self._client.send(self._topic, value, partition=partition))
        except errors.KafkaError as error:
            raise self._refusal(error) from error
        self._size += len(value) + MESSAGE_OVERHEAD
        if self._size >= _CHUNK_BYTES:
            self._close_chunk()
            while self._chunks and self._chunks[0].futures[-1].is_done:
                if not self._await_oldest(0):
                    break
            while sum(each.size for each in self._chunks) > MAX_UNACKED_BYTES - _CHUNK_BYTES:
                self._await_oldest(time.monotonic() + 1)

    def flush(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        self._close_chunk()
        while self._chunks:
            if not self._await_oldest(deadline):
                return False
        return True

    def close(self) -> None:
        # The client's `close` flushes first, and stays open if that fails. No caller relies on that flush.
        self._client.flush = lambda timeout: None
        self._client.close(timeout=0)

    def _close_chunk(self) -> None:
        if self._futures:
            self._chunks.append(_Chunk(self._futures, self._size))
            self._futures, self._size = [], 0

    def _await_oldest(self, deadline: float) -> bool:
        """Waits for the oldest chunk's acknowledgements. Returns False if the deadline comes first."""
        for future in self._chunks[0].futures:
            if not future.is_done:
                try:
                    future.get(max(deadline - time.monotonic(), 0))
                except errors.KafkaError:
                    if not future.is_done:
                        return False
            if future.exception:
                raise self._refusal(future.exception)
            self.ends[future.value.partition] = future.value.offset + 1
        self._chunks.popleft()
        with translate_errors(self._settings):
            self.partitions = len(self._client.partitions_for(self._topic))
        return True

    def _refusal(self, error: Exception) -> CredstreamError:
        advice = f" {ACL_ADVICE}" if isinstance(error, errors.AuthorizationError) else ""
        return CredstreamError(f"Kafka did not take a message for {self._topic}: {error!r}.{advice}")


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

    def poll(self, seconds: float, max_bytes: int) -> list[PartitionBatch]:
        batches: dict[int, PartitionBatch] = {}
        deadline = time.monotonic() + seconds
        while max_bytes > 0:
            fetched = self._fetch(max(deadline - time.monotonic(), 0))
            if not fetched:
                break
            for (_, partition), records in fetched.items():
                values = [record.value or b"" for record in records]
                max_bytes -= sum(map(len, values)) + MESSAGE_OVERHEAD * len(values)
                start, end = records[0].offset, records[-1].offset + 1
                earlier = batches.get(partition) or PartitionBatch(partition, start, start, [])
                # Records after a gap in the offsets are left out. The caller notices that, and seeks back.
                if earlier.end == start:
                    batches[partition] = PartitionBatch(
                        partition, earlier.start, end, earlier.values + values
                    )
            if time.monotonic() > deadline + _LONGEST_OVERRUN:
                break
        return list(batches.values())

    def keep_alive(self) -> None:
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
        if not offsets:
            return
        positions = {}
        for partition, offset in offsets.items():
            positions[TopicPartition(self._topic, partition)] = OffsetAndMetadata(offset, "", -1)
        with suppress(errors.KafkaError):
            self._client.commit_async(positions)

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


class TopicAdmin:
    """Creates the topic and reads its metadata, even while one of several brokers is frozen."""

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

    def offset_ranges(self) -> dict[int, range]:
        return self._retry_during_failover(self._offset_ranges)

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
        attempts = [self._settings.replicas] if self._settings.replicas else [3, 2, 1]
        for replicas in attempts:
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
            advice = ACL_ADVICE if issubclass(error, errors.AuthorizationError) else _LAYOUT_ADVICE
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

    def _offset_ranges(self) -> dict[int, range]:
        partitions = [
            TopicPartition(self._topic, each["partition_index"]) for each in self._describe()["partitions"]
        ]
        list_offsets = self._client.list_partition_offsets
        first = list_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST), timeout_ms=4000)
        end = list_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST), timeout_ms=4000)
        return {each.partition: range(first[each].offset, end[each].offset) for each in partitions}


@contextmanager
def translate_errors(settings: KafkaSettings) -> Iterator[None]:
    """Raises BusUnavailable for errors that may pass, and CredstreamError for those the user must fix."""
    try:
        yield
    except errors.AuthorizationError as error:
        raise CredstreamError(f"Kafka at {settings.hosts} refused: {error}. {ACL_ADVICE}") from error
    except _PERMANENT_ERRORS as error:
        raise CredstreamError(f"Kafka at {settings.hosts} refused: {error}") from error
    except errors.BrokerResponseError as error:
        raise BusUnavailable(f"Kafka at {settings.hosts} answered with {type(error).__name__}.") from error
    except (errors.KafkaError, OSError) as error:
        raise BusUnavailable(
            f"Cannot reach Kafka at {settings.hosts} ({type(error).__name__}). "
            "Check that it runs there, and that --kafka-security and the login match its listener."
        ) from error


def connect(client_class: Any, settings: KafkaSettings, *topics: str, **options: Any) -> Any:
    _check_tls_files(settings)
    hosts = settings.hosts.replace(",", " ").split()
    if not hosts:
        raise CredstreamError("Write --kafka as HOST:PORT,HOST:PORT.")
    with translate_errors(settings):
        host = hosts[0] if len(hosts) == 1 else _first_to_answer(hosts, settings)
        return _start(client_class, *topics, bootstrap_servers=host, **_options(settings), **options)


def _first_to_answer(hosts: list[str], settings: KafkaSettings) -> str:
    """Returns the first host that answers.

    Given several hosts, kafka-python picks one at random, and times out if that broker is frozen.
    """
    outcomes: SimpleQueue[str | Exception] = SimpleQueue()

    def try_host(host: str) -> None:
        try:
            _start(KafkaAdminClient, bootstrap_servers=host, **_options(settings)).close()
            outcomes.put(host)
        except Exception as error:
            outcomes.put(error)

    for host in hosts:
        threading.Thread(target=try_host, args=[host], name="kafka", daemon=True).start()
    failures = []
    for _ in hosts:
        outcome = outcomes.get()
        if isinstance(outcome, str):
            return outcome
        failures.append(outcome)
    for failure in failures:
        if isinstance(failure, _PERMANENT_ERRORS):  # A broker's refusal explains more than a time-out does.
            raise failure
    raise failures[0]


def _start(client_class: Any, *topics: str, **options: Any) -> Any:
    """Creates a client. If that fails, closes the network thread that kafka-python would leave running."""
    with ExitStack() as on_failure:

        def network(**config: Any) -> Any:
            # A frozen broker accepts connections, and never answers. This limit doubles with each failure.
            config["socket_connection_setup_timeout_ms"] = 3000
            made = client_class.DEFAULT_CONFIG["kafka_client"](**config)
            on_failure.callback(made.close)
            return made

        client = client_class(*topics, **options, kafka_client=network)
        on_failure.pop_all()
    return client


def _check_tls_files(settings: KafkaSettings) -> None:
    """Reports unusable TLS files now. kafka-python would report them as an unreachable broker."""
    if not settings.security.endswith("SSL"):
        return
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if settings.ca_file:
            context.load_verify_locations(settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
    except OSError as error:
        raise CredstreamError(
            f"--kafka-ca-file, --kafka-cert-file or --kafka-key-file is unusable: {error.strerror}"
        ) from error


def _options(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "client_id": "credstream",
        "security_protocol": settings.security,
        "ssl_cafile": settings.ca_file,
        "ssl_certfile": settings.cert_file,
        "ssl_keyfile": settings.key_file,
        "sasl_mechanism": settings.sasl_mechanism if settings.security.startswith("SASL") else None,
        "sasl_plain_username": settings.username,
        "sasl_plain_password": settings.password,
        "bootstrap_timeout_ms": 4000,
        "request_timeout_ms": 10_000,
        "reconnect_backoff_max_ms": 1000,
    }
