"""Looks up the handles of very many accounts, for exports."""

from collections.abc import Callable, Collection

import numpy as np

from ...core.arrays import hashes
from ...store.base import Store
from ...store.reading import Author, read_authors
from ...store.standings import Standings

ReadAuthors = Callable[[Collection[str]], dict[str, Author]]
"""Takes account ids, and returns the `Author` of each that has a profile."""


def preloaded_authors(store: Store, accounts: Standings) -> ReadAuthors:
    """Gives what `read_authors` gives, but from the accounts' columns, which spares a query for each id."""
    order = np.argsort(accounts.numbers("key"))
    keys, is_hidden = accounts.numbers("key")[order], accounts.numbers("signed_in_only")[order] == 1
    handles = accounts.texts("handle").combine_chunks().take(order)

    def read(ids: Collection[str]) -> dict[str, Author]:
        found = {}
        if len(keys):
            wanted = hashes(ids)
            rows = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            names = np.where(keys[rows] == wanted, handles.take(rows).to_numpy(zero_copy_only=False), "")
            for account_id, handle, hidden in zip(ids, names.tolist(), is_hidden[rows].tolist(), strict=True):
                if handle:
                    found[account_id] = Author(handle, hidden)
        # An account without a post has no row in the columns, but may still have a profile.
        return found | read_authors(store, [each for each in ids if each not in found])

    return read
