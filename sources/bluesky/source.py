"""Starts the threads of the Bluesky source. It needs no spool, as Jetstream replays from a cursor."""

from ...core.errors import CredstreamError
from ...core.source_state import SourceState
from ...runtime.settings import Settings
from ..live.options import LiveOptions, checked_url
from ..live.source import LiveSource, Sender, SourceStatus
from .appview import RequestLimit
from .jetstream import Cursor
from .lookups import Lookups
from .stream import BlueskyStream
from .timing import Timing


class BlueskySource(LiveSource):
    def __init__(self, settings: Settings, live: LiveOptions, timing: Timing | None = None) -> None:
        super().__init__(settings, live)
        self._timing = timing or Timing()
        self._url = checked_url(live.bluesky.jetstream_url, "--bluesky-jetstream-url", ("wss", "ws"))
        self._api_url = checked_url(live.bluesky.api_url, "--bluesky-api-url", ("https", "http"))
        if live.rules:
            raise CredstreamError("Only X understands --rule. For Bluesky, use --topic NAME=TERM,TERM.")

    def follow(self, store_id: str, state: SourceState, status: SourceStatus, sender: Sender) -> None:
        limit = RequestLimit(self.live.bluesky.requests_per_second, self._timing.speed)
        lookups = Lookups(self._api_url, limit, state, self._timing, self.live.check_archives)
        cursor = Cursor(self._url, state, self.settings.topics, self.live.since)
        stream = BlueskyStream(cursor, lookups, status, sender, self._timing)
        with self.saving_state(lambda: stream.durable) as saver:
            tasks = lookups.tasks().items()
            stream.threads = (
                saver,
                *(self.start_thread(name, lookups.ending, work) for name, work in tasks),
            )
            try:
                self.failure = stream.run()
                stream.checkpoint()
                if sender.has_max_posts:
                    lookups.profiles.finish()
                    stream.idle_until(lambda: lookups.profiles.is_done)
                    stream.checkpoint()
            finally:
                lookups.ending.set()
