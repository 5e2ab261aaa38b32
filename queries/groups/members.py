"""Who is in which group, for every query that needs to know."""

import re
from collections import Counter
from typing import NamedTuple

import msgspec

from ...core.annotations import Said
from ...core.coordination.records import ID_DIGITS, ID_PREFIX, LEAST_ACCOUNTS
from ...store.analyses.groups import ALIASES, MEMBERS, TOTALS
from ...store.annotations import current_accounts, read_annotations
from ...store.base import Store
from ...store.reading import being_removed
from ...store.slices import ResultReader
from ...store.table.rows import key_of
from ..resolving import NotFound
from ..tables import Tables

_ID = re.compile(f"{ID_PREFIX}([0-9a-f]{{{ID_DIGITS}}})")


class GroupTotals(msgspec.Struct):
    network: str
    groups: int
    accounts: int
    formed: int
    """How many groups were new when they were found. The count never falls."""


def read_group_totals(store: Store) -> list[GroupTotals]:
    """For metrics: a record for each network that has had a group."""
    with store.snapshot():
        return msgspec.convert(ResultReader(store).read(TOTALS).to_pylist(), list[GroupTotals])


def is_group_id(text: str) -> bool:
    """Matches the whole id, because a handle on Bluesky may begin with the same prefix."""
    return bool(_ID.fullmatch(text.strip()))


def add_group_members(db: Tables, *, public: bool = False) -> None:
    """Adds the view `group_members(author, group_id, group_key, network, strength)`.

    It lacks the accounts that this reader may not see, and the groups that are too small without them. It
    is empty until the store is analysed.
    """
    db.add_table(MEMBERS.name, db.results.read(MEMBERS))
    removing = db.bind(list(map(key_of, being_removed(db.store))))
    members = db.table(f"""
        SELECT *, printf('{ID_PREFIX}%0{ID_DIGITS}x', group_key) AS group_id FROM group_accounts
        WHERE {db.shown_to(public)} AND NOT list_contains({removing}::BIGINT[], author)
        QUALIFY count(*) OVER (PARTITION BY group_key) >= {LEAST_ACCOUNTS}
    """)
    db.add_table("group_members", members)


class AnnotatedGroups(NamedTuple):
    holders: dict[str, str]
    """The group of each annotation that has one, by the annotation's id."""
    said: dict[str, Said]


def annotated_groups(db: Tables, *, public: bool = False) -> AnnotatedGroups:
    """What the user has said about each group. It holds for one that has over half of the accounts it names.

    With any fewer, a verdict could pass to people whom the user never saw.
    """
    found = AnnotatedGroups({}, {})
    annotations = [each for each in read_annotations(db.store) if each.accounts]
    if not annotations:
        return found
    add_group_members(db, public=public)
    groups = {row["author"]: row["group_id"] for row in db.rows("SELECT author, group_id FROM group_members")}
    accounts = current_accounts(db.store, {account for each in annotations for account in each.accounts})
    for each in annotations:
        votes = Counter(groups.get(key_of(accounts[account].id)) for account in each.accounts)
        [(group_id, count)] = votes.most_common(1)
        if each.action and group_id and 2 * count > len(each.accounts):
            found.holders[each.id] = group_id
            found.said.setdefault(group_id, {})[each.action] = each
    return found


def resolve_group(db: Tables, typed: str, *, public: bool = False) -> str:
    """The present id of the group that this id leads to, or `NotFound`. It also adds `group_members`."""
    add_group_members(db, public=public)
    db.add_results(ALIASES)
    found = None
    if parts := _ID.fullmatch(typed.strip()):
        found = db.value(f"""
            SELECT group_id FROM group_members
            WHERE group_key IN (SELECT group_key FROM group_aliases WHERE alias = {int(parts[1], 16)})
        """)
    if found is None:
        raise NotFound(f"The store has no group {typed!r}. `credstream groups` lists them.")
    return str(found)
