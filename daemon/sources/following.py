"""Runs a live source in the pipeline."""

from msgspec import structs

from ...core.errors import CredstreamError
from ...core.topics import parse_rule
from ..pipeline import open_pipeline
from ..publisher import Publisher
from ..replay_display import print_ledger
from ..replaying import Replayed
from ..settings import Settings
from .base import LiveSource
from .options import LiveOptions


def follow(settings: Settings, live: LiveOptions, *, with_consumers: bool) -> None:
    """Until a signal, --max-posts, or a refusal that will not pass."""
    if not with_consumers and not settings.kafka:
        raise CredstreamError("`stream` needs --kafka, for its consumers to read. Without it, use `run`.")
    settings = structs.replace(settings, topics=(*settings.topics, *map(parse_rule, live.rules)))
    source = _source(settings, live)
    with open_pipeline(settings) as pipeline:
        publisher = Publisher(pipeline.bus, settings.topics)
        pipeline.start_web(with_data=with_consumers)
        if with_consumers:
            ledger = pipeline.run(source, publisher)
        else:
            ledger = publisher.ledger if pipeline.publish(source, publisher) else None
    if ledger and (ledger.read or not source.failure):
        print_ledger(Replayed(ledger, publisher.reject_reasons), publish_only=not with_consumers)
    if source.failure:
        raise source.failure


def _source(settings: Settings, live: LiveOptions) -> LiveSource:
    if live.source == "x":
        from .x.source import XSource

        return XSource(settings, live)
    from .bluesky.source import BlueskySource

    return BlueskySource(settings, live)
