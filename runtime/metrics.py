"""The Prometheus metrics that roles keep in memory. Those that describe the store are in `web/`."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 15, 60, 300)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"credstream_{name}", meaning, labels, registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(f"credstream_{name}", meaning, labels, registry=REGISTRY)


def _seconds(name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(f"credstream_{name}_seconds", meaning, labels, buckets=_SECONDS, registry=REGISTRY)


SOURCE_ITEMS = _counter(
    "source_items", "Top-level items read by a source, by what became of them.", "outcome"
)
SOURCE_RECONNECTS = _counter(
    "source_reconnects", "Connections of a live source that ended or failed.", "source", "reason"
)
SOURCE_CONNECTED = _gauge("source_connected", "1 while a live source's stream is open.", "source")
SPOOL_BYTES = _gauge("spool_bytes", "Bytes read from a live source that wait on disk for the bus.", "source")
DELETIONS_CHECKED = _gauge(
    "deletions_checked_timestamp_seconds",
    "When the last finished check for posts or accounts that the network no longer has was begun.",
    "source",
    "kind",
)
INGESTED = _counter("ingested_messages", "Messages that ingest has committed.")
SCORED = _counter("scored", "Scores committed.", "kind")
FENCED = _counter("fenced_batches", "Batches dropped because another consumer had taken over.", "stage")
OUTAGES = _counter("dependency_errors", "Steps that failed because a server did not answer.", "dependency")
RESTARTS = _counter("role_restarts", "Roles started again after they died or hung.", "name")
BATCH_SECONDS = _seconds("batch", "Time to work through one batch.", "stage")
LATENCY_SECONDS = _seconds(
    "latency", "From publishing a batch's oldest message until a stage committed it.", "stage"
)
NOTICE_MESSAGES = _counter(
    "notice_messages",
    "Attempts to send a notice or a digest, by the place of --notify.",
    "receiver",
    "outcome",
)
NOTICES_WAITING = _gauge("notices_waiting", "Notices that a receiver has not taken yet.", "receiver")
MODEL = _gauge("model_info", "1 for the model bundle in use.", "version")

# These series start at 0, because Prometheus's increase() misses the first event of a new series.
for _name in ("ingest", "score", "analyse"):
    FENCED.labels(_name)
    RESTARTS.labels(_name)
for _name in ("store", "bus"):
    OUTAGES.labels(_name)
