"""Credits a retweet whose original is not stored to the account that it names, as in `RT @name:`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import among, hashes, numbered
from ...core.post import DERIVED
from ...store import standings
from ...store.analyses import post_table
from ...store.base import Store
from ...store.reading import being_removed
from ...store.standings import Standings
from ..arrays import FILTERED_BY, admitted, as_mask, is_in
from ..filters import Filter

_NEEDED = ("id", "author", "retweet_of", "written_by", "handles", *FILTERED_BY)


def read_credits(store: Store) -> pa.Table | None:
    """A row for each such retweet on X, or None if there are none.

    `id` and `author` are the retweet's. `account_id`, `handle` and `key` are the retweeted account's.
    """
    if not post_table.read(store, ["written_by"], pa.Table.drop_null).num_rows:
        return None  # This spares most stores reading the other columns.
    removing = list(being_removed(store))

    def naming_an_account(posts: pa.Table) -> pa.Table:
        is_named = as_mask(posts["written_by"].is_valid()) & ~is_in(posts["written_by"], removing)
        posts = posts.filter(is_named & admitted(posts, Filter(network="x")))
        return posts.append_column("handle", pc.list_element(posts["handles"], 0)).drop_columns("handles")

    retweets = post_table.read(store, _NEEDED, naming_an_account)
    stored = post_table.read(store, ["key"])["key"].to_numpy()
    retweets = retweets.filter(~among(retweets["retweet_of"].to_numpy(), stored))
    if not retweets.num_rows:
        return None
    ids = _stored_ids(retweets["written_by"], retweets["handle"], standings.read(store))
    numbers, distinct = numbered(ids)
    retweets = retweets.drop_columns(["retweet_of", "written_by"]).append_column("account_id", ids)
    return retweets.append_column("key", [hashes(distinct.to_pylist())[numbers]])


def _stored_ids(ids: pa.ChunkedArray, handles: pa.ChunkedArray, accounts: Standings) -> pa.ChunkedArray:
    """Takes the id of the stored account with the same handle, unless both ids are real."""
    on_x = accounts.where(accounts.has("network", "x"))
    rows = pc.index_in(pc.utf8_lower(handles), pc.utf8_lower(on_x.texts("handle")), skip_nulls=True)
    stored = on_x.texts("account_id").take(rows)
    is_derived = pc.or_(pc.starts_with(ids, DERIVED), pc.starts_with(stored, DERIVED))
    return pc.if_else(is_derived.fill_null(False), stored, ids)


def credited_accounts(credits: pa.Table) -> pa.Table:
    """The `key`, `account_id` and `handle` of each retweeted account, in order of id."""
    # Retweets may spell one handle in several ways. The choice must not depend on their order.
    named = credits.group_by(["key", "account_id"]).aggregate([("handle", "min")])
    return named.rename_columns({"handle_min": "handle"}).sort_by("account_id")


def with_credited(accounts: Standings, credits: pa.Table) -> Standings:
    """One topic's accounts, followed by the retweeted accounts that have no post on it.

    Of those, only the id and the handle are known.
    """
    added = credited_accounts(credits.filter(~among(credits["key"].to_numpy(), accounts.numbers("key"))))
    known = {"key": added["key"].to_numpy(), "posts": 0, "signed_in_only": 0}
    return Standings(
        lambda name: np.append(accounts.numbers(name), np.full(added.num_rows, known.get(name, np.nan))),
        lambda name: pa.chunked_array([*accounts.texts(name).chunks, *added[name].chunks], pa.string()),
    )
