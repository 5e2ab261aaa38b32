"""Replays entries through the pipeline, and accounts for each of them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from msgspec import structs

from ..core.errors import CredstreamError
from ..core.inputs import Input
from ..core.items import Entry
from ..core.ledger import Ledger, MissingFields
from ..core.routing import Selection
from ..runtime.heartbeat import Heartbeat
from ..runtime.process import usable_cores
from ..runtime.settings import Settings
from ..sources.archives import Archives, paced
from ..sources.publisher import Publisher
from ..store.inputs import add_inputs
from ..web.open_pages import OpenPages
from .pipeline import open_pipeline
from .supervision.readers import ReaderPool
from .supervision.supervisor import Supervisor

log = logging.getLogger(__name__)

_LARGE_BYTES = 32 * 2**20
"""A smaller input would be finished before extra consumers have started and shared out the partitions."""
_CORES_PER_CONSUMER = 4
"""Of these, one core ingests and one scores. The others serve the readers, the analyst and the servers."""


class Interrupted(CredstreamError):
    def __init__(self, signal: int) -> None:
        super().__init__(
            "Stopped before the end. Run the same command again to finish: nothing counts twice."
        )
        self.exit_code = 128 + signal


@dataclass(frozen=True)
class Replayed:
    ledger: Ledger
    reject_reasons: Counter[str]
    missing_fields: MissingFields = field(default_factory=MissingFields)
    unread: dict[str, str] = field(default_factory=dict)
    """For a field that some posts lack, a sentence that names an unused column which may hold it."""


@dataclass(frozen=True)
class Replay:
    settings: Settings
    selection: Selection = Selection()  # noqa: RUF009 - it is frozen
    speed: float | None = None
    publish_only: bool = False

    def run(
        self,
        entries: Iterable[Entry],
        on_start: Callable[[Publisher], None] = lambda _: None,
        then: Iterable[Entry] = (),
    ) -> Replayed:
        """Replays `entries` and `then`.

        If `entries` are archives, they are recorded among the store's inputs.
        """
        if self.publish_only and not self.settings.kafka:
            raise CredstreamError("--publish-only needs --kafka: the in-process bus ends with this command.")

        archives = entries if isinstance(entries, Archives) else Archives([])
        entries = chain(entries, then)

        with open_pipeline(self.settings) as pipeline:
            planned = self._with_selection(archives.planned())
            add_inputs(pipeline.store, planned)
            publisher = pipeline.new_publisher(self.selection)
            on_start(publisher)
            source = partial(self._publish_all, archives, entries, pipeline.supervisor)
            open_pages = OpenPages()
            pipeline.start_web(with_data=not self.publish_only, open_pages=open_pages)
            if self.publish_only:
                pipeline.publish(source, publisher, may_wait=True)
                ledger: Ledger | None = publisher.ledger
            else:
                ledger = pipeline.run(source, publisher, may_wait=True, consumers=self._consumers(archives))
            if pipeline.supervisor.signal or ledger is None:
                raise Interrupted(pipeline.supervisor.signal or 0)
            add_inputs(pipeline.store, self._with_selection(archives.finished), instead_of=planned)
            open_pages.announce_end()
            pipeline.supervisor.watch(open_pages.has_seen_the_end)
        missing = publisher.missing_fields
        unread = {name: hint for name, hint in archives.report.unread.items() if missing.lacking.get(name)}
        return Replayed(ledger, publisher.reject_reasons, missing, unread)

    def _publish_all(
        self,
        archives: Archives,
        entries: Iterable[Entry],
        supervisor: Supervisor,
        publisher: Publisher,
        heartbeat: Heartbeat,
    ) -> None:
        """The replay's source: reads each entry and publishes it, until the end or a stop."""
        stopping = heartbeat.stopping
        is_embedded = self.settings.kafka is None
        readers = ReaderPool(publisher.packer, self.settings.readers, supervisor, is_embedded=is_embedded)
        with closing(readers):
            if self.speed:
                entries = paced(entries, self.speed, self.selection, stopping)
            else:
                archives.pack_with(readers)
            for entry in entries:
                if stopping.is_set():
                    return
                publisher.publish(entry)

    def _consumers(self, archives: Archives) -> int:
        kafka = self.settings.kafka
        if kafka is None:
            return 1
        if kafka.consumers:
            return kafka.consumers
        if self.speed or (archives.size or 0) <= _LARGE_BYTES:
            return 1
        return max(usable_cores() // _CORES_PER_CONSUMER, 1)

    def _with_selection(self, inputs: list[Input]) -> list[Input]:
        return [structs.replace(each, options=each.options | self.selection.given()) for each in inputs]


def check_usable(archives: Archives, ledger: Ledger) -> None:
    """A stray README in a folder gets a warning. A named file without posts, or none at all, is an error."""
    if archives.unusable_named or ledger.read == ledger.rejected:
        raise CredstreamError("\n".join(archives.unusable) or "Nothing usable was read.")
    for problem in archives.unusable:
        log.warning("Skipped: %s", problem)
    for loss in archives.losses():
        log.warning("%s", loss)
