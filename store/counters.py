"""Counters that commit with a batch: the running sums, the ledger and the posts per hour.

Each writer adds to a record of its own, called its share, so that writers do not conflict. A reader adds up
the shares. A share's id is `group/writer`.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import structs

from ..core.fields import HOUR, Network, now
from ..core.ledger import OUTCOMES, Ledger
from ..core.sums import RunningSums
from .base import LAST_ID, Store
from .schema import COUNTERS, CounterShare

_HOURS_PER_SHARE = 24 * 30
_SUMS, _VOLUME, _LEDGER, _RUN = "sums", "volume", "ledger", "run"
_REJECTS, _REMOVED = "rejects", "removed"
_RUNS_KEPT = 50


class CounterUpdates:
    """What one transaction adds to the counters."""

    def __init__(self) -> None:
        self._groups: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add_ledger(self, run: str, counts: Mapping[str, int]) -> None:
        for group in (_LEDGER, f"{_RUN}/{run}"):
            self._groups[group].update(counts)

    def add_sums(self, change: RunningSums) -> None:
        for (network, topic), sums in change.items():
            self._groups[_SUMS].update(
                {f"{network}/{topic}/{name}": n for name, n in structs.asdict(sums).items()}
            )

    def add_volume(self, change: Mapping[tuple[Network | None, str, int], int]) -> None:
        for (network, topic, hour), posts in change.items():
            self._groups[f"{_VOLUME}/{network}/{topic}/{hour // _HOURS_PER_SHARE}"][str(hour)] += posts

    def add_rejects(self, records: int, size: int) -> None:
        self._groups[_REJECTS].update(records=records, size=size)

    def add_removed(self, posts: int) -> None:
        self._groups[_REMOVED].update(posts=posts)

    def save(self, store: Store, share: str) -> None:
        """Adds to the writer's `share` of each group. Call it inside a transaction."""
        additions = {
            f"{group}/{share}": counts for group, counts in self._groups.items() if any(counts.values())
        }
        stored = store.get(COUNTERS, additions)
        for share_id, counts in additions.items():
            if share_id in stored:
                counts.update(_numbers(stored[share_id]))
        store.put(COUNTERS, [_share(share_id, counts) for share_id, counts in additions.items()])


def read_ledger(store: Store, run: str | None = None) -> Ledger:
    """The ledger of one run, or of all runs.

    An item counts as read only once its outcome is stored, so the ledger adds up after any crash.
    """
    counts = _total(store, f"{_RUN}/{run}" if run else _LEDGER)
    outcomes = {name: counts[name] for name in OUTCOMES}
    return Ledger(read=sum(outcomes.values()), withheld=counts["withheld"], **outcomes)


def read_too_old(store: Store, run: str) -> int:
    """How many of a run's `off_topic` posts were refused because of retention."""
    return _total(store, f"{_RUN}/{run}")["too_old"]


def read_sums(store: Store) -> RunningSums:
    sums = RunningSums()
    for key, value in _total(store, _SUMS).items():
        network, topic, name = key.split("/")
        setattr(sums[network, topic], name, value)
    return sums


def read_volume(store: Store, network: Network, topic: str) -> list[tuple[int, int]]:
    """The start of each hour that has posts, and how many."""
    hours = _total(store, f"{_VOLUME}/{network}/{topic}")
    return sorted((int(hour) * HOUR, n) for hour, n in hours.items() if n)


def read_kept_rejects(store: Store) -> tuple[int, int]:
    """How many rejects are stored, and their size in bytes."""
    counts = _total(store, _REJECTS)
    return counts["records"], counts["size"]


def read_removed_posts(store: Store) -> int:
    """How many posts purges and maintenance have ever removed."""
    return _total(store, _REMOVED)["posts"]


def read_last_post_time(store: Store) -> int | None:
    """When a post was last stored or deleted, by the wall clock."""
    return max((share.changed_at for share in store.all(COUNTERS, f"{_VOLUME}/")), default=None)


def forget_run(store: Store, run: str) -> None:
    store.delete_between(COUNTERS, f"{_RUN}/{run}/", f"{_RUN}/{run}/{LAST_ID}")


def forget_old_runs(store: Store) -> None:
    """Deletes the ledgers of old runs, which are left when a run is killed or only publishes."""
    shares = sorted(store.all(COUNTERS, f"{_RUN}/"), key=lambda share: -share.changed_at)
    newest_first = list(dict.fromkeys(share.id.split("/")[1] for share in shares))
    for run in newest_first[_RUNS_KEPT:]:
        forget_run(store, run)


def forget_empty_hours(store: Store) -> None:
    """Deletes hourly counts whose shares add up to zero. Call it inside a transaction."""
    groups = defaultdict(list)
    for share in store.all(COUNTERS, f"{_VOLUME}/"):
        groups[share.id.rpartition("/")[0]].append(share)
    for group, shares in groups.items():
        if not any(_total(store, group).values()):
            store.delete(COUNTERS, [share.id for share in shares])


def forget_totals(store: Store) -> None:
    """Deletes the sums and the hourly counts, so that a migration can count them again."""
    for group in _SUMS, _VOLUME:
        store.delete_between(COUNTERS, f"{group}/", f"{group}/{LAST_ID}")


def import_ledger(store: Store, store_id: str, shares: list[CounterShare], of_store: str) -> None:
    """Adds another store's ledger. Each share keeps the id of its store, so a second merge adds nothing."""
    stored = {share.id: _numbers(share) for share in store.all(COUNTERS, f"{_LEDGER}/")}
    for share in shares:
        share_id = with_origin(share, of_store)
        if is_ledger(share) and not share_id.startswith(f"{_LEDGER}/{store_id}/"):
            store.put(COUNTERS, [_share(share_id, _numbers(share) | stored.get(share_id, Counter()))])


def read_ledger_by_store(store: Store) -> Counter[str]:
    """How many items each store has read, of those in this ledger. The store itself is the empty id."""
    read: Counter[str] = Counter()
    for share in store.all(COUNTERS, f"{_LEDGER}/"):
        counts = _numbers(share)
        store_id = share.id.removeprefix(f"{_LEDGER}/").rpartition("/")[0]
        read[store_id] += sum(counts[name] for name in OUTCOMES)
    return read


def is_ledger(share: CounterShare) -> bool:
    return share.id.startswith(f"{_LEDGER}/")


def with_origin(share: CounterShare, store_id: str) -> str:
    """The id that a share gets in a copy of its store. A ledger's share then names that store."""
    is_own_ledger = is_ledger(share) and share.id.count("/") == 1
    return share.id.replace("/", f"/{store_id}/") if is_own_ledger else share.id


def _share(share_id: str, counts: Mapping[str, int]) -> CounterShare:
    return CounterShare(share_id, now(), {key: str(n) for key, n in counts.items() if n})


def _numbers(share: CounterShare) -> Counter[str]:
    return Counter({key: int(value) for key, value in share.counts.items()})


def _total(store: Store, group: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for share in store.all(COUNTERS, f"{group}/"):
        total.update(_numbers(share))
    return total
