"""Lists groups. A filter chooses which groups are listed, but a row always describes the whole group."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from ...core.coordination.groups import describe, has_acted
from ...core.coordination.records import ID_PREFIX, Group, Kind
from ...core.fields import Network, to_datetime
from ...store.analyses import groups as stored
from ...store.base import Store
from ...store.reading import Author, being_removed, read_authors
from ..filters import BadQuery, Filter
from ..resolving import NotFound, encodable, require_account, require_topics

ORDERS = ("accounts", "shared_acts", "last_at", "first_at")
_BATCH = 200


class GroupRow(Struct):
    """Accounts that act together far more often than chance allows. That is no offence."""

    group_id: str
    accounts: int
    kinds: Annotated[tuple[Kind, ...], Meta(description="The commonest first.")]
    shared_acts: Annotated[int, Meta(description="Acts in the evidence that two or more members did.")]
    first_at: datetime
    last_at: datetime
    network: Network
    topics: tuple[str, ...]
    account_ids: tuple[str, ...]
    handles: Annotated[tuple[str, ...], Meta(description="In the order of the ids; empty if unknown.")]
    example_post_ids: Annotated[
        tuple[str, ...], Meta(description="Posts of the act that most members shared.")
    ]


class GroupPage(Struct):
    by: str
    total: Annotated[int, Meta(description="Groups that pass the filters, on all pages.")]
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    groups: list[GroupRow]


def is_group_id(text: str) -> bool:
    """Matches the whole id, because a handle on Bluesky may begin with the same prefix."""
    return bool(re.fullmatch(ID_PREFIX + "[0-9a-f]{12}", text.strip()))


def group_page(
    store: Store, wanted: Filter, by: str = "accounts", offset: int = 0, limit: int = 20
) -> GroupPage:
    """One page of groups, with the highest or latest value of `by` first."""
    found = _select(store, wanted, by)
    end = offset + limit
    return GroupPage(
        by, len(found), offset, end if end < len(found) else None, rows_of(store, found[offset:end])
    )


def group_batches(store: Store, wanted: Filter) -> Iterator[list[GroupRow]]:
    """Every group that passes the filter. A bad filter raises at once, not at the first batch."""
    found = _select(store, wanted, "accounts")
    return (rows_of(store, found[at : at + _BATCH]) for at in range(0, len(found), _BATCH))


def group_ids(store: Store, account_ids: Collection[str], *, public: bool = False) -> dict[str, str]:
    """The group id by account id, for those of the accounts that are in a group."""
    clusters = stored.read_clusters(store, account_ids)
    groups = visible_groups(store, set(clusters.values()), public=public) if clusters else []
    return {key: group.id for group in groups for key in group.account_ids if key in clusters}


def visible_groups(store: Store, ids: Collection[str] | None = None, *, public: bool) -> list[Group]:
    """Reads groups without the members that this reader may not see.

    A group that has such members is recomputed from the others, and left out if too few remain.
    """
    groups, hidden = stored.read_groups(store, ids), set(being_removed(store))
    if public:  # Only on Bluesky can an account ask for a signed-in reader.
        members = [key for group in groups if group.network == "bluesky" for key in group.account_ids]
        hidden |= {key for key, author in read_authors(store, members).items() if author.signed_in_only}

    def without_hidden(group: Group) -> Group | None:
        if hidden.isdisjoint(group.account_ids):
            return group
        return describe(group.id, group.network, stored.read_evidence(store, {*group.account_ids} - hidden))

    return list(filter(None, map(without_hidden, groups))) if hidden else groups


def require_group(store: Store, group_id: str, *, public: bool = False) -> Group:
    """Finds a group by its id, or by the id of a group that has merged into it."""
    key = encodable(group_id.strip())
    groups = stored.read_groups(store, [key]) or [
        group for group in stored.read_groups(store) if key in group.former_ids
    ]
    if found := visible_groups(store, [group.id for group in groups], public=public):
        return found[0]
    raise NotFound(f"The store has no group {group_id!r}.")


def rows_of(store: Store, groups: Sequence[Group]) -> list[GroupRow]:
    authors = read_authors(store, [key for group in groups for key in group.account_ids])
    return [_row(group, authors) for group in groups]


def _row(group: Group, authors: Mapping[str, Author]) -> GroupRow:
    return GroupRow(
        group.id,
        group.accounts,
        group.kinds,
        group.shared_acts,
        to_datetime(group.first_at),
        to_datetime(group.last_at),
        group.network,
        tuple(group.periods),
        tuple(group.account_ids),
        tuple(authors.get(key, Author()).handle or "" for key in group.account_ids),
        tuple(group.example_post_ids),
    )


def _select(store: Store, wanted: Filter, by: str) -> list[Group]:
    if by not in ORDERS:
        raise BadQuery(f"Cannot rank groups by {by!r}. The fields are {', '.join(ORDERS)}.")
    require_topics(store, wanted.topics)
    ids = None
    if wanted.account:
        account = require_account(store, wanted.account, public=wanted.public)
        ids = list(group_ids(store, [account.id]).values())
    found = [
        group
        for group in visible_groups(store, ids, public=wanted.public)
        if wanted.network in (None, group.network)
        and has_acted(group, wanted.topics, wanted.since, wanted.until)
    ]
    return sorted(found, key=lambda group: (-getattr(group, by), -group.shared_acts, group.id))
