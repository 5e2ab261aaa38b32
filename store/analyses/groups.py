"""The tables of groups, and the functions that read them."""

from collections.abc import Collection
from typing import Any

from ...core.coordination.records import Evidence, Group, Member
from ...core.fields import Network
from ...core.values import Value
from ..base import Store
from ..schema import Blob, Index, Manifest, SegmentTables, Table


class GroupTotals(Value):
    """The counts of one network's groups."""

    id: Network
    groups: int = 0
    accounts: int = 0
    formed: int = 0
    """How many groups have ever formed. The count never falls."""


class _Membership(Value):
    id: str
    cluster: str


BY_KEY: Index = ("key",)
BY_CLUSTER: Index = ("cluster",)

RECENT_ACTS = SegmentTables(
    Table("act_manifest", Manifest), Table("act_columns", Blob, page=16, is_binary=True), span_of="serial"
)
MEMBERS = Table("group_members", Member, (BY_KEY, BY_CLUSTER))
EVIDENCE = Table("group_evidence", Evidence, page=100)
GROUPS = Table("account_groups", Group, page=500)
GROUP_TOTALS = Table("group_totals", GroupTotals)
TABLES: tuple[Table[Any], ...] = (
    RECENT_ACTS.manifests,
    RECENT_ACTS.blobs,
    MEMBERS,
    EVIDENCE,
    GROUPS,
    GROUP_TOTALS,
)

_MEMBERSHIPS = Table(MEMBERS.name, _Membership, only=("cluster",))


def read_groups(store: Store, ids: Collection[str] | None = None) -> list[Group]:
    if not _has_tables(store):
        return []
    return store.all(GROUPS) if ids is None else list(store.get(GROUPS, ids).values())


def read_group_totals(store: Store) -> list[GroupTotals]:
    """For metrics: one small record for each network that has had a group."""
    return store.all(GROUP_TOTALS) if _has_tables(store) else []


def read_clusters(store: Store, account_ids: Collection[str]) -> dict[str, str]:
    found = store.get(_MEMBERSHIPS, account_ids) if _has_tables(store) else {}
    return {key: each.cluster for key, each in found.items()}


def read_evidence(store: Store, account_ids: Collection[str]) -> list[Evidence]:
    return sorted(store.get(EVIDENCE, account_ids).values(), key=lambda each: each.id)


def _has_tables(store: Store) -> bool:
    """The tables are made when an analyst first enrols."""
    return store.has_table(GROUP_TOTALS)
