"""What `status` and `topics` show."""

import json
import sys
from collections.abc import Iterator

from msgspec import structs

from ...core.events import Gap
from ...core.fields import to_datetime
from ...core.snapshot import TopicSnapshot
from ...queries.resolving import posts_by_topic
from ...queries.summaries.status import Status
from ...runtime.terminal import printable
from ...store.base import Store
from ...store.info import read_info

_GAPS_SHOWN = 5


def print_topics(store: Store, *, as_json: bool) -> None:
    defined = {topic.name: topic for topic in read_info(store).topics}
    posts = posts_by_topic(store)
    for name, count in posts.items():
        topic = defined.get(name)
        if as_json:
            terms, rule = (topic.terms, topic.rule) if topic else ((), None)
            print(json.dumps({"name": name, "terms": terms, "rule": rule, "posts": count}))
        else:
            print(f"{count:>11,} posts  {printable(str(topic or name))}")
    if not posts:
        print("No topics yet.", file=sys.stderr)


def print_status(name: str, status: Status, unstored: int | None, *, as_json: bool) -> None:
    """`unstored` counts the messages that wait in Kafka, and is None if Kafka was not asked or is down."""
    (_print_json if as_json else _print_text)(name, status, unstored)


def _print_json(name: str, status: Status, unstored: int | None) -> None:
    info, snapshot = status.info, status.snapshot
    summary = {
        "store": name,
        "store_id": info.store_id,
        "kafka_topic": info.kafka_topic,
        "weights": structs.asdict(info.weights),
        "purged_before": _iso(info.cutoff or None),
        "ledger": {"read": status.ledger.read, **status.outcomes, "withheld": status.ledger.withheld},
        "last_post_at": _iso(status.last_post_at),
        "lag": {"ingest": unstored, "score": status.unscored, "analyse": status.unanalysed},
        "snapshot_at": _iso(snapshot.taken_at if snapshot else None),
        "snapshot_is_current": status.snapshot_is_current,
        "topic_definitions": [structs.asdict(topic) for topic in info.topics],
        "topics": [structs.asdict(topic) for topic in (snapshot.topics if snapshot else [])],
        "gaps": [
            structs.asdict(gap) | {"start": _iso(gap.start), "end": _iso(gap.end)} for gap in status.gaps
        ],
        "sources": [
            {"source": each.id, "budget": each.budget, "spent": each.spent, "heard_at": _iso(each.heard_at)}
            for each in status.sources
        ],
        "answer_wanted": status.answer_wanted,
    }
    print(json.dumps(summary, default=structs.asdict))


def _print_text(name: str, status: Status, unstored: int | None) -> None:
    previous = None
    for heading, text in [("Store", name), *_lines(status, unstored)]:
        print(f"{heading if heading != previous else '':<11}{printable(text)}")
        previous = heading


def _lines(status: Status, unstored: int | None) -> Iterator[tuple[str, str]]:
    info, snapshot = status.info, status.snapshot
    if info.kafka_topic:
        yield "Kafka", info.kafka_topic
    outcomes = (f"{n:,} {outcome.replace('_', ' ')}" for outcome, n in status.outcomes.items())
    yield "Ledger", f"{status.ledger.read:,} read = {' + '.join(outcomes)}"
    if status.ledger.withheld:
        yield "Ledger", f"{status.ledger.withheld:,} more withheld by the stream"
    yield "Last post", f"stored at {_iso(status.last_post_at)}" if status.last_post_at else "none yet"
    if unstored is not None:
        yield "Waiting", f"{unstored:,} messages to store"
    elif info.kafka_topic:
        yield (
            "Waiting",
            "an unknown number of messages to store (counting them needs --kafka, and a broker that answers)",
        )
    yield "Waiting", f"{status.unscored:,} posts and accounts to score"
    yield "Waiting", f"{status.unanalysed:,} posts and accounts to analyse"
    for source in status.sources:
        budget = ""
        if source.budget is not None:
            budget = f"; {source.spent:,} of today's {source.budget:,} spent (a post counts 1, a user 2)"
        yield "Sources", f"{source.id}: last heard {_iso(source.heard_at) or 'never'}{budget}"
    for network in status.answer_wanted:
        yield (
            "Question",
            f"Were the earlier posts from {network} collected live? Until you say, all are kept.",
        )
        yield "Question", f"`run --source {network}` asks, or takes --earlier-posts collected or archive."
    yield from (("Gaps", line) for line in _gap_lines(status.gaps))
    if info.cutoff:
        yield "Purged", f"posts before {_iso(info.cutoff)}"
    yield "Weights", ", ".join(f"{name} {value:g}" for name, value in structs.asdict(info.weights).items())
    yield from (("Terms", str(topic)) for topic in info.topics)
    if snapshot:
        yield (
            "Snapshot",
            f"{_iso(snapshot.taken_at)}, {'current' if status.snapshot_is_current else 'behind the store'}",
        )
        yield from (("Topics", _topic_line(topic)) for topic in snapshot.topics)


def _gap_lines(gaps: list[Gap]) -> Iterator[str]:
    missed = [gap for gap in gaps if not gap.filled]
    yield f"{len(missed):,} open, {len(gaps) - len(missed):,} filled" if gaps else "none"
    if len(missed) > _GAPS_SHOWN:
        yield f"the last {_GAPS_SHOWN} (--json has all):"
    for gap in missed[-_GAPS_SHOWN:]:
        yield f"{_iso(gap.start)} to {_iso(gap.end)} on {gap.network or 'the bus'}: {gap.reason}"


def _topic_line(topic: TopicSnapshot) -> str:
    classes = " / ".join(f"{accounts:,}" for accounts in topic.classes)
    return (
        f"{topic.topic} on {topic.network}: {topic.posts:,} posts by {topic.accounts:,} accounts; "
        f"in classes 1 to 5: {classes}"
    )


def _iso(millis: int | None) -> str | None:
    return None if millis is None else f"{to_datetime(millis):%Y-%m-%dT%H:%M:%SZ}"
