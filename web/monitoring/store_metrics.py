"""Metrics that describe the store. They are the same whichever process is asked, and outlive restarts."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec import structs
from prometheus_client import Metric

from ...core.fields import LIVE_NETWORKS
from ...core.snapshot import HISTOGRAM_BINS, TopicSnapshot
from ...queries.summaries.status import Status
from .families import Values, counter, gauge

if TYPE_CHECKING:
    from ...queries.summaries.analysis_status import AnalysisStatus


def lag_metrics(status: Status, unstored: int | None) -> Iterator[Metric]:
    yield gauge(
        "lag",
        "Work that waits. For ingest, Kafka messages of up to a few hundred events, and only with --kafka. "
        "For score and analyse, posts and accounts.",
        ["group"],
        {("ingest",): unstored, ("score",): status.unscored, ("analyse",): status.unanalysed},
    )


def store_metrics(status: Status) -> Iterator[Metric]:
    yield from _ledger(status)
    yield from _gaps(status)
    yield from _budgets(status)
    yield gauge(
        "answer_wanted",
        "1 until the user says whether an earlier release collected this network's posts live.",
        ["source"],
        {(network,): network in status.answer_wanted for network in LIVE_NETWORKS},
    )
    snapshot = status.snapshot
    yield _moment("last_post", "When a post was last stored or deleted.", status.last_post_at)
    yield _moment(
        "snapshot", "When the topic metrics' snapshot was taken.", snapshot.taken_at if snapshot else None
    )
    yield gauge(
        "snapshot_current",
        "1 if the store has not changed since the snapshot.",
        [],
        {(): status.snapshot_is_current},
    )
    yield from _topics(snapshot.topics if snapshot else [])


def analysis_metrics(status: "AnalysisStatus | None") -> Iterator[Metric]:
    yield gauge(
        "analysed",
        "0 while the analyses are dropped or being rebuilt. The group and surge metrics are then absent.",
        [],
        {(): bool(status)},
    )
    if status:
        yield from _groups(status)
        yield from _surge(status)


def _moment(name: str, meaning: str, millis: int | None) -> Metric:
    return gauge(f"{name}_timestamp_seconds", meaning, [], {(): None if millis is None else millis / 1000})


def _ledger(status: Status) -> Iterator[Metric]:
    ledger = status.ledger
    yield counter("read_items", "Top-level items that sources have read.", [], {(): ledger.read})
    yield counter(
        "ledger_items",
        "What became of the items that were read.",
        ["outcome"],
        {(outcome,): n for outcome, n in status.outcomes.items()},
    )
    yield counter("withheld_posts", "Posts that the stream says it left out.", [], {(): ledger.withheld})


def _gaps(status: Status) -> Iterator[Metric]:
    # Each series starts at 0, or the first gap would not show as a rise.
    keys = [(where, state) for where in ("x", "bluesky", "bus") for state in ("open", "filled")]
    gaps: Counter[tuple[str, ...]] = Counter(dict.fromkeys(keys, 0))
    millis = gaps.copy()
    for gap in status.gaps:
        key = (gap.network or "bus", "filled" if gap.filled else "open")
        gaps[key] += 1
        millis[key] += gap.end - gap.start
    labels = ["origin", "state"]
    yield gauge("gaps", "Periods in which posts were missed.", labels, gaps)
    yield gauge(
        "gap_seconds",
        "The total length of the periods in which posts were missed.",
        labels,
        {k: ms / 1000 for k, ms in millis.items()},
    )


def _budgets(status: Status) -> Iterator[Metric]:
    budgets: Values = {(source.id,): source.budget for source in status.sources}
    spent: Values = {(source.id,): source.spent for source in status.sources}
    unit = "A post counts 1, and a user 2."
    yield gauge("budget_posts", f"What the source may spend in a UTC day. {unit}", ["source"], budgets)
    yield gauge("budget_spent_posts", f"What the source has spent today. {unit}", ["source"], spent)


def _groups(status: "AnalysisStatus") -> Iterator[Metric]:
    def per_network(field: str) -> Values:
        # Each series starts at 0, or the first group would not show as a rise.
        zeros = {(network,): 0 for network in LIVE_NETWORKS}
        return zeros | {(each.network,): getattr(each, field) for each in status.groups}

    labels = ["network"]
    yield gauge("groups", "Groups of accounts that act together.", labels, per_network("groups"))
    yield gauge("group_accounts", "Accounts that are in a group.", labels, per_network("accounts"))
    yield counter(
        "groups_formed",
        "Groups that were new when found. Growing or merging does not count, and a rebuild counts afresh.",
        labels,
        per_network("formed"),
    )


def _surge(status: "AnalysisStatus") -> Iterator[Metric]:
    surge = status.surge
    yield gauge(
        "surge_story_posts",
        "Posts of the fastest-rising story, in the last period and the one before. 0 if none rises.",
        ["period"],
        {("recent",): surge.recent_posts if surge else 0, ("earlier",): surge.earlier_posts if surge else 0},
    )
    yield gauge(
        "surge_all_posts",
        "All posts, in any story or none, in the two periods of surge_story_posts.",
        ["period"],
        {
            ("recent",): surge.all_recent_posts if surge else None,
            ("earlier",): surge.all_earlier_posts if surge else None,
        },
    )
    yield gauge(
        "surge_period_seconds",
        "The length of a surge period: an hour, or less if the newest 16,000 posts span under two hours.",
        [],
        {(): surge.period_seconds if surge else None},
    )
    yield _moment(
        "surge",
        "The end of the recent surge period: the time of the newest post.",
        surge.as_of if surge else None,
    )


def _topics(topics: list[TopicSnapshot]) -> Iterator[Metric]:
    def per_topic(
        name: str, meaning: str, labels: list[str], read: Callable[[TopicSnapshot], Values]
    ) -> Metric:
        values = {(t.network, t.topic, *key): value for t in topics for key, value in read(t).items()}
        return gauge(f"topic_{name}", meaning, ["network", "topic", *labels], values)

    yield per_topic("posts", "Posts on the topic.", [], lambda t: {(): t.posts})
    yield per_topic("accounts", "Accounts with a post on the topic.", [], lambda t: {(): t.accounts})
    yield per_topic(
        "scorable_accounts", "Accounts on the topic that have a credibility.", [], lambda t: {(): t.scorable}
    )
    yield per_topic(
        "mean", "The reference value that each of Eq. 1-5 compares accounts with.", ["term"], _means
    )
    yield per_topic("class_accounts", "Accounts in each class, 1 to 5.", ["score", "class"], _classes)
    yield per_topic(
        "score_accounts",
        "Accounts by score. `from` is the lower end of a step of 0.05.",
        ["score", "from"],
        _bins,
    )


def _means(topic: TopicSnapshot) -> Values:
    return {(term,): mean for term, mean in structs.asdict(topic.means).items()} if topic.means else {}


def _classes(topic: TopicSnapshot) -> Values:
    scores = {"credibility": topic.classes, "predicted": topic.predicted_classes}
    return {(score, str(k)): n for score, counts in scores.items() for k, n in enumerate(counts, start=1)}


def _bins(topic: TopicSnapshot) -> Values:
    scores = {"credibility": topic.credibility_histogram, "authenticity": topic.authenticity_histogram}
    return {
        (score, f"{step / HISTOGRAM_BINS:.2f}"): n
        for score, counts in scores.items()
        for step, n in enumerate(counts)
    }
