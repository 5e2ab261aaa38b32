"""/metrics: this process, its children and, where asked for, the store, as one exposition."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING

from fastapi import FastAPI, Response
from prometheus_client import Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from ...queries.summaries.status import IngestLag, Status
from ...runtime.heartbeat import RoleStatus
from ...runtime.metrics import REGISTRY
from ...runtime.settings import Settings
from ...store.base import Store
from .families import gauge
from .probe import Answer, Probe
from .store_metrics import analysis_metrics, lag_metrics, store_metrics

if TYPE_CHECKING:
    from ...queries.summaries.analysis_status import AnalysisStatus

_Reading = tuple[Status, "AnalysisStatus | None"]

OWN_ROLE = "main"
"""The `role` label of the process that has the port. A child's is its name."""


def add_metrics_route(
    app: FastAPI, settings: Settings, reports: Callable[[], list[RoleStatus]], *, with_store: bool
) -> None:
    build = gauge("build_info", "1 for the version that runs.", ["version"], {(version("credstream"),): 1})
    store = Probe(settings.store, _read_store)
    kafka = Probe(settings.store, IngestLag(settings.kafka).read) if settings.kafka else None

    async def read_servers() -> Iterator[Metric]:
        reading, unstored = await asyncio.gather(store.ask(), kafka.ask() if kafka else asyncio.sleep(0))
        return _server_metrics(reading, unstored, kafka is not None)

    @app.get("/metrics", tags=["operations"], response_class=Response)
    async def metrics() -> Response:
        """In Prometheus's text format."""
        of_servers = await read_servers() if with_store else ()
        roles = reports()
        families = [build, *_role_metrics(roles), *_process_metrics(roles), *of_servers]
        return Response(generate_latest(_Collected(families)), media_type="text/plain; version=0.0.4")


@dataclass
class _Collected:
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _read_store(store: Store) -> _Reading:
    from ...queries.summaries.analysis_status import AnalysisStatus  # Other roles need not load numpy.

    return Status.read(store), AnalysisStatus.read(store)


def _server_metrics(
    reading: Answer[_Reading] | None, unstored: Answer[int | None] | None, has_kafka: bool
) -> Iterator[Metric]:
    yield gauge("store_up", "1 if the store answered this scrape.", [], {(): reading is not None})
    if reading is None:
        return  # Kafka's topic is named in the store, so its state is unknown too.
    if has_kafka:
        yield gauge(
            "bus_up",
            "1 if Kafka answered this scrape and still has the store's topic.",
            [],
            {(): unstored is not None},
        )
    status, analyses = reading.value
    yield from lag_metrics(status, unstored.value if unstored else None)
    yield from store_metrics(status)
    yield from analysis_metrics(analyses)


def _role_metrics(reports: list[RoleStatus]) -> Iterator[Metric]:
    yield gauge(
        "role_up",
        "1 while the role's loop runs, 0 when it is stuck.",
        ["role"],
        {(each.name,): not each.is_stuck for each in reports},
    )
    yield gauge(
        "role_waiting",
        "1 while the role waits for a server that does not answer.",
        ["role"],
        {(each.name,): each.waiting_for is not None for each in reports},
    )


def _process_metrics(reports: list[RoleStatus]) -> Iterable[Metric]:
    """Every process has the same families, and an exposition may name each only once."""
    processes = {OWN_ROLE: REGISTRY.collect()}
    processes.update({each.name: text_string_to_metric_families(each.metrics) for each in reports})
    merged: dict[str, Metric] = {}
    for role, families in processes.items():
        for family in families:
            whole = merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
            for sample in family.samples:
                whole.add_sample(sample.name, sample.labels | {"role": role}, sample.value)
    return merged.values()
