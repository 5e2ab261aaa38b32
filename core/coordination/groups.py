"""Joins tied accounts into clusters. A cluster is a group if three or more of its accounts act together."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from ..arrays import Ints, components, hashes
from ..fields import Network
from .evidence import SharedActs
from .records import ID_PREFIX, Evidence, Group, Member

_LEAST_ACCOUNTS = 3
_LEAST_JOINT_ACTS = 2
"""Acts shared by three or more accounts. People who argue in a thread also share acts, but only in pairs."""
_PERIODS_KEPT = 256
_EXAMPLES = 10


def has_acted(group: Group, topics: Collection[str], since: int, until: int) -> bool:
    """Whether the group acted within those times on one of the topics, or on any topic if none is named."""
    if not topics and since <= group.first_at < until:
        return True
    chosen = (data for topic, data in group.periods.items() if not topics or topic in topics)
    periods = (np.frombuffer(data, "<i8").reshape(2, -1) for data in chosen)
    return any(((first < until) & (last >= since)).any() for first, last in periods)


def describe(group_id: str, network: Network, evidence: Sequence[Evidence]) -> Group | None:
    """The group that these accounts make, or None if they make none."""
    if len(evidence) < _LEAST_ACCOUNTS:
        return None
    shared = SharedActs(sorted(evidence, key=lambda each: each.id))
    if np.count_nonzero(shared.accounts >= _LEAST_ACCOUNTS) < _LEAST_JOINT_ACTS:
        return None
    widest = np.flatnonzero(shared.act == shared.accounts.argmax())
    return Group(
        group_id,
        network,
        sorted(each.id for each in evidence),
        shared.kinds,
        len(shared.accounts),
        int(shared.time[0]),
        int(shared.time[-1]),
        [each.post_id for each in shared.cited(widest[:_EXAMPLES])],
        {topic: _periods(shared.time[rows]) for topic, rows in shared.rows_by_topic().items()},
    )


def clusters(members: Mapping[str, Member], groups: Collection[str]) -> dict[str, list[Member]]:
    """The connected clusters of these members, by id.

    An old id stays with the largest part of its old cluster. Where clusters merge, an id in `groups` wins.
    """
    parts = _connected(members)
    claims = Counter((each.cluster, at) for at, part in enumerate(parts) for each in part if each.cluster)
    named: dict[str, list[Member]] = {}
    unnamed = dict(enumerate(parts))
    for name, at in sorted(claims, key=lambda claim: (claim[0] not in groups, -claims[claim], claim)):
        if name not in named and at in unnamed:
            named[name] = unnamed.pop(at)
    return named | {_new_id(part): part for part in unnamed.values()}


def _connected(members: Mapping[str, Member]) -> list[list[Member]]:
    """The connected components, without the accounts that have no tie left."""
    places = {key: at for at, key in enumerate(sorted(members))}
    edges = [(places[each.id], places[partner]) for each in members.values() for partner, _ in each.ties]
    left, right = np.array(edges, np.int64).reshape(-1, 2).T
    parts: dict[int, list[Member]] = {}
    for key, root in zip(places, components(len(places), left, right).tolist(), strict=True):
        parts.setdefault(root, []).append(members[key])
    return [part for part in parts.values() if len(part) > 1]


def _new_id(members: Iterable[Member]) -> str:
    """The members' old cluster ids are hashed too, or founders who split off would get their old id again."""
    founders = " ".join(f"{each.id} {each.cluster}" for each in members)
    return f"{ID_PREFIX}{int(hashes([founders])[0]) % 16**12:012x}"


def _periods(times: Ints) -> bytes:
    """Cuts the times into periods at their longest gaps, and packs each period's first and last time."""
    times = np.unique(times)
    cuts = np.sort(np.argsort(-np.diff(times))[: _PERIODS_KEPT - 1])
    return np.array([times[np.append(0, cuts + 1)], times[np.append(cuts, -1)]], "<i8").tobytes()
