"""The standings: a row for each account on each of its topics, with the inputs of Eq. 1-8 and its scores."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.arrays import Mask, hashes
from ..core.scores import ACCOUNT_COLUMNS
from .base import Store
from .table.reader import TableReader
from .table.rows import ACCOUNT_TABLE

_OF_PROFILE = (
    "handle",
    "signed_in_only",
    "followers",
    "friends",
    "verified",
    "statuses",
    "favourites",
    "listed",
)
NUMBERS = (*_OF_PROFILE[1:], "posts", "retweet_rate", "all_posts", "all_retweet_rate", *ACCOUNT_COLUMNS)


class Standings:
    """Rows in order of account id. Each column is unpacked when it is first asked for."""

    def __init__(
        self, numbers: Callable[[str], NDArray[Any]], texts: Callable[[str], pa.ChunkedArray]
    ) -> None:
        self.numbers, self.texts = cache(numbers), cache(texts)
        """Both give a column by its name.

        NaN is an unknown number, and `key` is the hash of the account's id.
        """

    @cached_property
    def signed_in_only(self) -> "Standings":
        """The accounts that ask not to be shown to readers who have not signed in."""
        return self.where(self.numbers("signed_in_only") == 1)

    def on(self, network: str, topic: str) -> "Standings":
        wanted = self.has("network", network) & self.has("topic", topic)
        return self if wanted.all() else self.where(wanted)

    def has(self, name: str, text: str) -> Mask:
        return np.asarray(pc.equal(self.texts(name), text).to_numpy(), np.bool_)

    def where(self, wanted: Mask) -> "Standings":
        numbers, texts, rows = self.numbers, self.texts, np.flatnonzero(wanted)
        return Standings(lambda name: numbers(name).take(rows), lambda name: texts(name).filter(wanted))

    def with_numbers(self, given: Mapping[str, NDArray[Any]]) -> "Standings":
        return Standings(lambda name: given[name] if name in given else self.numbers(name), self.texts)


def read(store: Store) -> Standings:
    names = "id", "network", "topics", "posts", "originals", "retweets", *_OF_PROFILE, *ACCOUNT_COLUMNS
    with store.snapshot():
        accounts = TableReader(store).read(ACCOUNT_TABLE, names, ~pc.field("is_hidden")).sort_by("id")
    listed = accounts["topics"].combine_chunks()
    topics = pa.Table.from_struct_array(listed.flatten())
    rows = accounts.drop_columns("topics").take(listed.value_parent_indices())
    numbers: dict[str, NDArray[Any]] = {"key": hashes(rows["id"].to_pylist())}
    for name in (*_OF_PROFILE[1:], *ACCOUNT_COLUMNS):
        numbers[name] = rows[name].cast(pa.float64()).to_numpy()
    for prefix, totals in ("", topics), ("all_", rows):
        numbers[prefix + "posts"] = totals["posts"].cast(pa.float64()).to_numpy()
        originals = np.maximum(totals["originals"].to_numpy(), 1)
        numbers[prefix + "retweet_rate"] = totals["retweets"].to_numpy() / originals
    texts = {"account_id": rows["id"], "network": rows["network"], "handle": rows["handle"]}
    return Standings(numbers.__getitem__, (texts | {"topic": topics["topic"]}).__getitem__)
