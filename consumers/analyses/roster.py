"""Updates the stored members, their evidence and their groups within one transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from msgspec import structs

from ...core.arrays import Ints
from ...core.coordination.acts import ACCOUNT, POST, acts_of
from ...core.coordination.evidence import count_shared, revise, trimmed, unpack
from ...core.coordination.groups import clusters, describe
from ...core.coordination.records import Evidence, Group, Member
from ...core.coordination.ties import Tie
from ...core.post_columns import PostColumns
from ...core.records import StoredPost
from ...store.analyses.groups import BY_CLUSTER, BY_KEY, EVIDENCE, GROUP_TOTALS, GROUPS, MEMBERS, GroupTotals
from ...store.base import Store
from ...store.reading import read_live

_TIES_KEPT = 32
"""A member with this many ties takes another only if it connects two clusters."""
_FORMER_IDS_KEPT = 100


class Roster:
    """Collects changes in memory until `commit`. It reads only the clusters that they touch."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._members: dict[str, Member] = {}
        self._stored: dict[str, Member] = {}
        self._evidence: dict[str, Evidence] = {}
        self._revised: set[str] = set()  # Members whose evidence changed.
        self._weakened: set[str] = set()  # Members whose evidence changed by an edit or a deletion.
        self._retied: set[str] = set()  # Members with a new tie.

    def read_by_key(self, keys: Collection[int]) -> list[str]:
        """Reads the members among the accounts with these hashes, and returns their ids."""
        return self._hold(self._store.find(MEMBERS, BY_KEY, keys))

    def recheck(self, changed: Mapping[str, Collection[str] | None]) -> None:
        """Reads again the cited posts that may have changed or gone, given by account. None means all."""
        doubted = {}
        for key in self._hold(self._store.get(MEMBERS, changed).values()):
            cited, suspect = set(self._evidence[key].post_ids), changed[key]
            doubted[key] = cited if suspect is None else cited.intersection(suspect)
        posts = read_live(self._store, set().union(*doubted.values())).values()
        self._weakened |= self._revise(
            doubted, [post for post in posts if post.id in doubted.get(post.author_id, ())]
        )

    def uncited(self, posts: Ints) -> Ints:
        """The post keys that are not in the evidence of any member read so far."""
        cited = unpack(b"".join(each.acts for each in self._evidence.values()))[POST]
        return posts[~np.isin(posts, cited)]

    def add(self, ties: Iterable[Tie], post_ids: Collection[str]) -> None:
        """Adds ties, with these posts as their evidence. First call `read_by_key` for the ties' accounts."""
        posts = list(read_live(self._store, post_ids).values())
        self._hold(
            self._store.get(MEMBERS, {post.author_id for post in posts} - self._members.keys()).values()
        )
        self._revise({}, posts)
        by_key = {member.key: member for member in self._members.values()}
        for tie in ties:
            member, partner = by_key.get(tie.account), by_key.get(tie.partner)
            if not member or not partner or partner.id in dict(member.ties):
                continue
            if len(member.ties) < _TIES_KEPT or not member.cluster or member.cluster != partner.cluster:
                member.ties = [*member.ties, (partner.id, tie.needed)]
                self._retied |= {member.id, partner.id}

    def commit(self) -> None:
        """Recomputes the clusters of the changed members, and writes the records that differ."""
        store, changed = self._store, self._revised | self._retied
        if not changed:
            return
        names = {self._members[key].cluster for key in changed} - {""}
        self._hold(store.find(MEMBERS, BY_CLUSTER, names))
        members = {
            key: each for key, each in self._members.items() if key in changed or each.cluster in names
        }
        self._drop_broken_ties(members.values())
        before = store.get(GROUPS, names)
        found = clusters(members, before)
        for part in found.values():
            self._thin_out(part)
        after = [group for name, part in found.items() if (group := self._group(name, part, before, found))]
        formed = [group for group in after if not any(each.cluster in before for each in found[group.id])]
        kept = {each.id: structs.replace(each, cluster=name) for name, part in found.items() for each in part}

        store.put(MEMBERS, [each for key, each in kept.items() if each != self._stored.get(key)])
        store.put(EVIDENCE, [self._evidence[key] for key in self._revised & kept.keys()])
        store.put(GROUPS, [group for group in after if group != before.get(group.id)])
        store.delete(MEMBERS, members.keys() - kept.keys())
        store.delete(EVIDENCE, members.keys() - kept.keys())
        store.delete(GROUPS, before.keys() - {group.id for group in after})
        self._count(before.values(), after, formed)

    def _hold(self, members: Collection[Member]) -> list[str]:
        """Keeps working copies of these members, reads their evidence, and returns their ids."""
        unread = {each.id: each for each in members if each.id not in self._members}
        self._stored |= unread
        self._members |= {key: structs.replace(each) for key, each in unread.items()}
        self._evidence |= self._store.get(EVIDENCE, unread)
        return [each.id for each in members]

    def _revise(self, dropped: Mapping[str, Collection[str]], posts: Sequence[StoredPost]) -> set[str]:
        """Takes the `dropped` posts out of the evidence and puts `posts` in. Returns the changed accounts."""
        if not posts and not any(dropped.values()):
            return set()
        acts, places = acts_of(PostColumns.of(posts)), defaultdict(list)
        for at, post in enumerate(posts):
            places[post.author_id].append(at)
            if post.network and post.author_id not in self._members:
                self._members[post.author_id] = Member(post.author_id, int(acts[ACCOUNT, at]), post.network)
        revised = set()
        for key in dropped.keys() | places.keys():
            own, before = [posts[at] for at in places[key]], self._evidence.get(key, Evidence(key))
            replaced = {*dropped.get(key, ()), *(post.id for post in own)}
            self._evidence[key] = revise(before, replaced, own, acts[:, places[key]])
            if self._evidence[key] != before:
                revised.add(key)
        self._revised |= revised
        return revised

    def _drop_broken_ties(self, members: Iterable[Member]) -> None:
        def holds(account: str, partner: str, needed: int) -> bool:
            if account not in self._weakened and partner not in self._weakened:
                return True
            return count_shared(self._evidence[account], self._evidence[partner]) >= needed

        for member in members:
            member.ties = [tie for tie in member.ties if holds(member.id, *tie)]

    def _thin_out(self, members: Sequence[Member]) -> None:
        for member in members:
            evidence = self._evidence[member.id]
            if (fewer := trimmed(evidence, len(members))) is not evidence:
                self._evidence[member.id] = fewer
                self._revised.add(member.id)

    def _group(
        self, name: str, members: Sequence[Member], before: Mapping[str, Group], names: Collection[str]
    ) -> Group | None:
        group = describe(name, members[0].network, [self._evidence[each.id] for each in members])
        if group:
            joined = {each.cluster for each in members} & before.keys()
            heirs = sorted(old for old in joined if old == name or old not in names)
            former = [key for old in heirs for key in (*before[old].former_ids, old) if key != name]
            group.former_ids = former[-_FORMER_IDS_KEPT:]
        return group

    def _count(self, before: Collection[Group], after: Collection[Group], formed: Collection[Group]) -> None:
        networks = {group.network for group in (*before, *after)}
        stored = self._store.get(GROUP_TOTALS, networks)
        totals = {network: stored.get(network, GroupTotals(network)) for network in networks}
        for sign, groups in (-1, before), (1, after):
            for group in groups:
                totals[group.network].groups += sign
                totals[group.network].accounts += sign * group.accounts
        for group in formed:
            totals[group.network].formed += 1
        self._store.put(GROUP_TOTALS, totals.values())
