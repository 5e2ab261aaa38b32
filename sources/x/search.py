"""Fetches the posts that the stream missed during a gap, from X's recent search."""

import logging
from collections.abc import Sequence

from msgspec import structs

from ...core.errors import CredstreamError
from ...core.events import Gap
from ...core.fields import DAY, now, to_datetime
from ...core.items import Notice
from ...core.topics import Topic
from ...runtime.retry import RetryableError, retrying
from ..formats import v2
from ..formats.values import UNREADABLE
from .budget import POST, USER, cost_of
from .client import FIELDS, Client
from .errors import BadRequest
from .receiver import BUDGET_SPENT, Receiver
from .rules import expressions
from .timing import Timing

log = logging.getLogger(__name__)

MAX_QUERY_LENGTH = 512
_SMALLEST_PAGE, _LARGEST_PAGE = 10, 100
# The cost of a result with its author, a quoted and an answered post and their authors. Then the same with 50
# mentioned users.
_USUAL_MAX_COST = 3 * (POST + USER)
_MAX_COST = _USUAL_MAX_COST + 50 * USER
_SEARCH_WINDOW_MS = 7 * DAY - 600_000
_ATTEMPTS = 6
# X's specification has renamed the fields for search, but its guides have not. Both are tried.
_RENAMED_FIELDS = {
    "post.fields": (
        "attachments,conversation_id,created_at,entities,lang,note_post,public_metrics,source,withheld"
    ),
    "expansions": "author_id,entities.mentions.username,in_reply_to_user_id,referenced_posts",
    "user.fields": FIELDS["user.fields"],
}


class GapFiller:
    """Any thread may `add` a gap. A single thread keeps calling `step`, which fills those that are due."""

    def __init__(self, client: Client, topics: Sequence[Topic], receiver: Receiver, timing: Timing) -> None:
        self._client = client
        self._queries = [
            (query, each.name) for each in topics for query in expressions(each, MAX_QUERY_LENGTH)
        ]
        self._receiver = receiver
        self._timing = timing
        self._fields = FIELDS
        self._pending: dict[str, Gap] = {}

    def add(self, gap: Gap) -> None:
        if gap.reason != BUDGET_SPENT:  # filling that would spend each day's budget on the day before
            self._pending[gap.id] = gap

    def step(self) -> None:
        for gap in list(self._pending.values()):
            if now() >= gap.end + 1000 * self._timing.search_delay:
                self._fill(self._pending.pop(gap.id))

    def _fill(self, gap: Gap) -> None:
        start = max(gap.start, now() - _SEARCH_WINDOW_MS)
        # Posts reach the stream some seconds after they are made, so the search starts a little earlier.
        window = {"start_time": _to_the_second(start - 10_000), "end_time": _to_the_second(gap.end + 1000)}
        try:
            for query, topic in self._queries:
                self._search({"query": query, **window}, topic)
        except (CredstreamError, RetryableError, *UNREADABLE) as error:
            log.warning("The gap from %s stays open. %s", _to_the_second(gap.start), error)
            return
        if start == gap.start and gap.id not in self._pending:
            self._receiver.gap(structs.replace(gap, filled=True))

    def _search(self, query: dict[str, str], topic: str) -> None:
        receiver = self._receiver
        while True:
            if not receiver.wait_until_wanted() or receiver.ending.is_set():
                raise CredstreamError("The run is ending.")
            left = receiver.budget.left
            if left < _SMALLEST_PAGE * _USUAL_MAX_COST or receiver.spool.is_fuller_than(0.5):
                raise CredstreamError("The budget or the spool has no room for more.")
            size = int(max(min(left / _MAX_COST, _LARGEST_PAGE), _SMALLEST_PAGE))
            page = retrying(_ATTEMPTS, self._sleep)(self._get, query | {"max_results": str(size)})
            envelope = v2.decode(page)
            receiver.budget.spend(cost_of(envelope))
            for item, raw in v2.page(envelope):
                if not isinstance(item, Notice):
                    receiver.post(raw, (topic,))
            if not (token := envelope.meta and envelope.meta.next_token):
                return
            query = query | {"next_token": token}

    def _sleep(self, seconds: float) -> None:
        if self._receiver.ending.wait(seconds / self._timing.speed):
            raise CredstreamError("The run is ending.")

    def _get(self, query: dict[str, str]) -> bytes:
        path = "/2/tweets/search/recent"
        try:
            return self._client.call(path, query | self._fields)
        except BadRequest:
            other = _RENAMED_FIELDS if self._fields is FIELDS else FIELDS
            page = self._client.call(path, query | other)
            self._fields = other
            return page


def _to_the_second(millis: int) -> str:
    return f"{to_datetime(millis):%Y-%m-%dT%H:%M:%SZ}"
