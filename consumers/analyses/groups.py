"""The analysis that finds groups. The method is in `core/coordination`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints, among
from ...core.coordination.acts import READS, acts_of
from ...core.coordination.finder import GroupFinder, SliceInfo
from ...core.post import handle_id
from ...store.analyses.groups import ACTS, ALIASES, MEMBERS, SHARED_ACTS, TOTALS
from ...store.slices import ResultReader
from ...store.table.rows import key_of, keys_of
from ..analyst import Analysis


class Grouping(Analysis):
    version = 2
    columns = (*READS, "mentions", "written_by_key")
    tables = (ACTS, MEMBERS, SHARED_ACTS, ALIASES, TOTALS)

    def __init__(self) -> None:
        self._finder = GroupFinder()

    def analyse(self, posts: pa.Table) -> Mapping[str, pa.Table]:
        return {ACTS.name: acts_of(posts, _credited(posts))}

    def join(self, results: ResultReader) -> Mapping[str, pa.Table]:
        slices = {
            SliceInfo(each.start, each.posts, each.results.id): each
            for each in results.slices
            if each.results
        }

        def read(some: Sequence[SliceInfo]) -> pa.Table:
            return results.read(ACTS, within=[slices[each] for each in some])

        found = self._finder.find(list(slices), read)
        return {
            MEMBERS.name: found.accounts,
            SHARED_ACTS.name: found.acts,
            ALIASES.name: found.aliases,
            TOTALS.name: _totals(found.accounts, results),
        }


def _credited(posts: pa.Table) -> Ints:
    """The key of the account that each post names as its writer, or else mentions first, or 0."""
    lists = pc.list_slice(posts["mentions"].combine_chunks(), 0, 1)
    rows, mentions = np.asarray(pc.list_parent_indices(lists)), lists.flatten()
    keys = np.zeros(len(posts), np.int64)
    keys[rows] = keys_of(mentions.field("account_id")).fill_null(0)

    lacks_id = (keys[rows] == 0) & np.asarray(mentions.field("handle").is_valid())
    handles = mentions.field("handle").filter(lacks_id).to_pylist()
    names = list(zip(posts["network"].take(rows[lacks_id]).to_pylist(), handles, strict=True))
    key_by_name = {name: key_of(handle_id(*name)) for name in set(names)}
    keys[rows[lacks_id]] = [key_by_name[name] for name in names]

    # A retweet that names no original begins with the original's text, and so with its mentions.
    keys[np.asarray(pc.equal(posts["retweet_of_key"], 0).fill_null(False))] = 0
    return np.asarray(pc.coalesce(posts["written_by_key"], pa.array(keys)))


def _totals(members: pa.Table, results: ResultReader) -> pa.Table:
    """A group counts as formed if none of its members was in a group at the last join."""
    formed = {row["network"]: row["formed"] for row in results.read(TOTALS).to_pylist()}
    former_members = results.read(MEMBERS, ["author"])["author"].to_numpy()
    rows = []
    for network in sorted({*formed, *members["network"].unique().to_pylist()}):
        on_network = members.filter(pc.field("network") == network)
        groups = on_network["group_key"].to_numpy()
        count = len(np.unique(groups))
        new = count - len(np.unique(groups[among(on_network["author"].to_numpy(), former_members)]))
        rows.append(
            {
                "network": network,
                "groups": count,
                "accounts": len(groups),
                "formed": formed.get(network, 0) + new,
            }
        )
    return pa.Table.from_pylist(rows, TOTALS.schema)
