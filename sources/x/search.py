"""Fetches from X's recent search what the stream did not deliver: the past for --since, and later gaps."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import msgspec
from msgspec import structs

from ...core.errors import CredstreamError
from ...core.events import Gap
from ...core.fields import DAY, now, to_datetime
from ...core.items import Notice, ParsedPost
from ...core.plurals import counted
from ...core.source_state import Period
from ...core.topics import Topic
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError, retrying
from ...store.base import Store
from ...store.positions import read_gaps
from ..formats import v2
from ..formats.values import PARSE_ERRORS, Wire
from ..live.source import PROGRESS_SECONDS, format_minute
from .client import FIELDS, BadRequest, Client
from .receiver import (
    BUDGET_SPENT,
    COUNT_REQUEST,
    POST,
    STREAM_DELAY_MS,
    USER,
    Receiver,
    cost_of,
    in_dollars,
    merge_periods,
    uncovered,
)
from .rules import topics_by_query
from .timing import Timing

log = logging.getLogger(__name__)

MAX_QUERY_LENGTH = 512
SEARCH_WINDOW_MS = 7 * DAY - 600_000
_SMALLEST_PAGE, _LARGEST_PAGE = 10, 100
# The cost of a result with its author, a quoted and an answered post and their authors. Then the same with 50
# mentioned users.
_USUAL_MAX_COST = 3 * (POST + USER)
_MAX_COST = _USUAL_MAX_COST + 50 * USER
_STREAM_RESERVE = 0.2
"""--since leaves this share of the daily budget, or the stream would have to pause until midnight."""
_ATTEMPTS = 6
_FAILURES = (CredstreamError, RetryableError, *PARSE_ERRORS)
# X's specification has renamed the fields for search, but its guides have not. Both are tried.
_RENAMED_FIELDS = {
    "post.fields": (
        "attachments,conversation_id,created_at,entities,lang,note_post,public_metrics,source,withheld"
    ),
    "expansions": "author_id,entities.mentions.username,in_reply_to_user_id,referenced_posts",
    "user.fields": FIELDS["user.fields"],
}


class _Count(Wire):
    tweet_count: int = 0
    post_count: int = 0


class _Counts(Wire):
    data: tuple[_Count, ...] = ()


@dataclass
class _Task:
    """One query over one period. X answers with the newest posts first."""

    query: str
    start: int
    end: int
    reached: int
    """All posts from this time to `end` have been fetched."""
    next_token: str | None = None

    def parameters(self) -> dict[str, str]:
        start, end = _iso_seconds(self.start), _iso_seconds(self.end + 999)
        return {"query": self.query, "start_time": start, "end_time": end}


class Search:
    """Any thread may `add` a gap that has closed. The other methods are for the search's own thread."""

    def __init__(self, client: Client, topics: Sequence[Topic], receiver: Receiver, timing: Timing) -> None:
        self._client = client
        self._queries = topics_by_query(topics, MAX_QUERY_LENGTH)
        self._receiver = receiver
        self._timing = timing
        self._heartbeat = Heartbeat(receiver.ending)
        self._fields = FIELDS
        self._closed_gaps: dict[str, Gap] = {}
        self._fetched = self._spent = 0

    def add(self, gap: Gap) -> None:
        self._closed_gaps[gap.id] = gap

    def fill_gaps(self) -> None:
        """Loops until the run ends."""
        while True:
            self._heartbeat.sleep(0.1)
            for gap in list(self._closed_gaps.values()):
                # Filling a pause for the budget would spend each day's budget on the day before.
                if gap.reason != BUDGET_SPENT and gap.end <= self._newest_searchable():
                    self._fill(self._closed_gaps.pop(gap.id))

    def fetch_since(self, since: int, store: Store) -> None:
        """Says what the posts from `since` until the stream opened will cost, and fetches them."""
        receiver = self._receiver
        while not (receiver.first_opened_at or receiver.pause_reason()):
            self._heartbeat.sleep(0.05)
        period = since, receiver.first_opened_at or now()
        gaps = self._gaps_in(period, store)
        reserve = int(_STREAM_RESERVE * (receiver.budget.limit or 0))
        problems = ["X's search reaches back only 7 days."] if since < now() - SEARCH_WINDOW_MS else []
        try:
            # X refuses a time that is only just past, so the last seconds have to wait.
            tasks = self._tasks((since, min(period[1], self._newest_searchable())))
            expected = self._log_price(tasks, reserve, since)
            problems += self._fetch(tasks, reserve, expected)
            self._heartbeat.sleep(max(period[1] - self._newest_searchable(), 0) / 1000)
            problems += self._fetch(self._tasks(period), reserve)
        except _FAILURES as error:
            problems.append(str(error))
        self._update_gaps(gaps)
        log.info("The search fetched %s, for %s.", counted(self._fetched, "post"), in_dollars(self._spent))
        missing = self._missing(period)
        if missing:
            log.warning(
                "Posts from %s to %s are still missing, and recorded as a gap. %s",
                format_minute(missing[0][0]),
                format_minute(missing[-1][1]),
                " ".join(dict.fromkeys(problems)),
            )

    def _fill(self, gap: Gap) -> None:
        try:
            problems = self._fetch(self._tasks((gap.start - STREAM_DELAY_MS, gap.end)), reserve=0)
        except _FAILURES as error:
            problems = [str(error)]
        self._update_gaps([gap])
        if problems:
            log.warning("The gap from %s stays open. %s", format_minute(gap.start), " ".join(problems))

    def _gaps_in(self, period: Period, store: Store) -> list[Gap]:
        """The open gaps in the period. What else is missing becomes a gap now, in case the run is killed."""
        stored = {gap.id: gap for gap in self._heartbeat.retry(read_gaps, store)}
        gaps = [
            gap
            for gap in (stored | self._closed_gaps).values()
            if gap.network == "x" and not gap.filled and gap.end > period[0] and gap.start < period[1]
        ]
        known = [(gap.start - STREAM_DELAY_MS, gap.end + 1000) for gap in gaps]
        for missing in self._missing(period):
            for start, end in uncovered(missing, known):
                gaps.append(Gap(f"x-since-{start}", "x", start, end, "not reached by --since"))
                self._receiver.add_gap(gaps[-1])
        return gaps

    def _update_gaps(self, gaps: Iterable[Gap]) -> None:
        """Records how much of each gap is left."""
        for gap in gaps:
            missing = self._missing((gap.start, gap.end))
            if missing:
                self._receiver.add_gap(structs.replace(gap, end=missing[-1][1]))
            else:
                self._receiver.add_gap(structs.replace(gap, filled=True))

    def _missing(self, period: Period) -> list[Period]:
        coverage = self._receiver.coverage
        return merge_periods(part for query in self._queries for part in coverage.missing(query, period))

    def _tasks(self, period: Period) -> list[_Task]:
        searchable = max(period[0], now() - SEARCH_WINDOW_MS), period[1]
        tasks = []
        for query in self._queries:
            for start, end in self._receiver.coverage.missing(query, searchable):
                tasks.append(_Task(query, start, end, reached=end))
        return tasks

    def _newest_searchable(self) -> int:
        return now() - int(1000 * self._timing.search_delay)

    def _log_price(self, tasks: Sequence[_Task], reserve: int, since: int) -> int | None:
        """Logs what the tasks will cost. Returns how many posts X counts, or None if it would not say."""
        budget, posts = self._receiver.budget, 0
        if not tasks:
            return 0
        self._require_budget(reserve + COUNT_REQUEST * len(tasks))
        try:
            for task in tasks:
                query = task.parameters() | {"granularity": "day"}
                answer = self._retrying(self._client.call, "/2/tweets/counts/recent", query)
                self._spend(COUNT_REQUEST)
                counts = msgspec.json.decode(answer, type=_Counts).data
                posts += sum(each.post_count or each.tweet_count for each in counts)
        except _FAILURES as error:
            if budget.limit is None:
                raise CredstreamError(f"X names no price, and no budget limits the cost. {error}") from error
            most = in_dollars(budget.left - reserve)
            log.warning("X would not count the posts. The search will spend at most %s. %s", most, error)
            return None
        cost, available = posts * (POST + USER), budget.left - reserve
        message = (
            f"X counts {counted(posts, 'post')} to fetch since {format_minute(since)}. With their authors "
            f"they cost about {in_dollars(cost)}; quoted posts and mentioned accounts add to that. "
            "The search leaves out retweets."
        )
        if cost > available:
            message += (
                f" Today's budget allows the search {in_dollars(available)}, so it fetches only the newest."
            )
        log.log(logging.WARNING if cost > available else logging.INFO, "%s", message)
        return posts

    def _fetch(self, tasks: list[_Task], reserve: int, expected: int | None = None) -> list[str]:
        """Takes all queries back in step, so that a short budget buys the newest posts of each topic.

        Returns X's reasons for the queries that it refused.
        """
        refusals, logged_at = [], time.monotonic()
        while tasks:
            task = max(tasks, key=lambda each: each.reached)
            try:
                is_done = self._fetch_page(task, reserve)
            except BadRequest as error:
                refusals.append(f"Topic {self._queries[task.query][0]!r} cannot be searched. {error}")
                is_done = True
            if is_done:
                tasks.remove(task)
            elif time.monotonic() > logged_at + PROGRESS_SECONDS:
                log.info(
                    "Searching: %s%s, back to %s, for %s so far.",
                    counted(self._fetched, "post"),
                    f" of about {expected:,}" if expected else "",
                    format_minute(task.reached),
                    in_dollars(self._spent),
                )
                logged_at = time.monotonic()
        return refusals

    def _fetch_page(self, task: _Task, reserve: int) -> bool:
        """Spools the task's next page of results. Returns whether that was its last."""
        receiver = self._receiver
        while not receiver.wait_for_room() or receiver.spool.is_fuller_than(0.5):
            self._heartbeat.sleep(0.1)
        self._heartbeat.sleep(0)  # raises if the run is ending
        self._require_budget(reserve)
        if task.start < now() - 7 * DAY + 60_000:  # It is about to leave the window, and X would refuse it.
            task.start, task.end, task.next_token = now() - SEARCH_WINDOW_MS, task.reached, None
            return task.start >= task.end
        size = int(max(min((receiver.budget.left - reserve) / _MAX_COST, _LARGEST_PAGE), _SMALLEST_PAGE))
        query = task.parameters() | {"max_results": str(size)}
        if task.next_token:
            query["next_token"] = task.next_token
        envelope = v2.decode(self._retrying(self._get_page, query))
        self._spend(cost_of(envelope))
        for item, raw in v2.page(envelope):
            if not isinstance(item, Notice):
                receiver.add_post(raw, self._queries[task.query])
                self._fetched += 1
            if isinstance(item, ParsedPost):
                # The next page may have more posts of the same second.
                task.reached = max(min(task.reached, item.post.created_at + 1000), task.start + 1)
        task.next_token = envelope.meta.next_token if envelope.meta else None
        # Only now that the posts are in the spool may a later run skip their period.
        receiver.coverage.searched(task.query, (task.reached if task.next_token else task.start, task.end))
        return not task.next_token

    def _require_budget(self, reserve: int) -> None:
        if self._receiver.budget.left - reserve < _SMALLEST_PAGE * _USUAL_MAX_COST:
            raise CredstreamError("Today's budget has no room for more; --x-daily-budget raises it.")

    def _spend(self, cost: int) -> None:
        self._receiver.budget.spend(cost)
        self._spent += cost

    def _retrying(self, request: Callable[..., bytes], *arguments: object) -> bytes:
        return retrying(_ATTEMPTS, self._sleep)(request, *arguments)

    def _sleep(self, seconds: float) -> None:
        if seconds >= 60:
            log.info("X's search makes us wait for %d s.", seconds)
        self._heartbeat.sleep(seconds / self._timing.speed)

    def _get_page(self, query: dict[str, str]) -> bytes:
        path = "/2/tweets/search/recent"
        try:
            return self._client.call(path, query | self._fields)
        except BadRequest:
            other = _RENAMED_FIELDS if self._fields is FIELDS else FIELDS
            page = self._client.call(path, query | other)
            self._fields = other
            return page


def _iso_seconds(millis: int) -> str:
    return f"{to_datetime(millis):%Y-%m-%dT%H:%M:%SZ}"
