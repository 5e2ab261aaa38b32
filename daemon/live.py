"""Follows X or Bluesky: the work of `run` and `stream`."""

import logging
from dataclasses import replace

from msgspec import structs

from ..consumers.maintenance.retention import expired_before
from ..core.errors import CredstreamError
from ..core.fields import now
from ..core.inputs import Input
from ..core.store_info import StoreInfo
from ..core.topics import Topic, parse_rule
from ..runtime.settings import Settings
from ..sources.live.options import LiveOptions
from ..sources.live.source import LiveSource
from ..store.base import Store
from ..store.info import read_info, update_info
from ..store.inputs import add_inputs
from ..store.opening import open_store
from .consent import ask_for_consent
from .pipeline import open_pipeline
from .replaying import Replayed
from .views.replay import print_ledger

log = logging.getLogger(__name__)


def follow(settings: Settings, live: LiveOptions, *, with_consumers: bool) -> None:
    """Runs until a signal comes, --max-posts is reached, or the service refuses for good."""
    if not with_consumers and not settings.kafka:
        raise CredstreamError("`stream` needs --kafka, for its consumers to read. Without it, use `run`.")
    settings = structs.replace(settings, topics=(*settings.topics, *map(parse_rule, live.rules)))
    source = _source(settings, _with_usable_since(live, settings))
    with open_store(settings.store, create=True) as store:
        ask_for_consent(store, live)
        # X may still reject a rule that the store does not have yet.
        new_rules = {topic for topic in settings.topics if topic.rule} - set(read_info(store).topics)
    with open_pipeline(settings) as pipeline:
        add_inputs(pipeline.store, [Input(kind="live", name=live.source)])
        publisher = pipeline.new_publisher()
        pipeline.start_web(with_data=with_consumers)
        if with_consumers:
            ledger = pipeline.run(source, publisher)
        else:
            ledger = publisher.ledger if pipeline.publish(source, publisher) else None
        if new_rules and source.failure and not publisher.ledger.published:
            _remove_topics(pipeline.store, new_rules)
    if ledger and (ledger.read or not source.failure):
        print_ledger(Replayed(ledger, publisher.reject_reasons), publish_only=not with_consumers)
    if source.failure:
        raise source.failure


def _with_usable_since(live: LiveOptions, settings: Settings) -> LiveOptions:
    if live.since is not None and live.since > now():
        raise CredstreamError("--since is in the future. A time without a zone is taken as UTC.")
    oldest_kept = expired_before(settings.retention_days)
    if live.since is not None and live.since < oldest_kept:
        log.warning("--since reaches back further than --retention-days, so it starts where that does.")
        return replace(live, since=oldest_kept)
    return live


def _remove_topics(store: Store, topics: set[Topic]) -> None:
    """Frees the topics' names, so that the user can correct a rejected rule under the same name."""

    def change(info: StoreInfo) -> None:
        info.topics = tuple(topic for topic in info.topics if topic not in topics)

    update_info(store, change)


def _source(settings: Settings, live: LiveOptions) -> LiveSource:
    if live.source == "x":
        from ..sources.x.source import XSource

        return XSource(settings, live)
    from ..sources.bluesky.source import BlueskySource

    return BlueskySource(settings, live)
