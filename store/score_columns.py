"""A copy of `checkworthy` and `stance` as columns, from which stories count their denials and questions."""

from typing import NamedTuple, get_args

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.arrays import Hashes, Ints, Mask, among, keys_of, locate
from ..core.scores import Stance
from .base import Store
from .table.reader import TableReader
from .table.rows import POST_TABLE

_STANCES: dict[Stance | None, int] = {each: code for code, each in enumerate((None, *get_args(Stance)))}


class ScoreColumns(NamedTuple):
    """A row for each post that has either score."""

    keys: Ints
    """The hash of each post's id, which is also its key in the table of stories' members."""
    checkworthy: NDArray[np.float32]
    stances: NDArray[np.int8]

    def checkworthy_of(self, keys: Hashes) -> NDArray[np.float32]:
        """NaN stands for unknown."""
        return np.append(self.checkworthy, np.float32("nan"))[locate(keys, self.keys)]

    def have(self, keys: Hashes, stance: Stance) -> Mask:
        return among(keys, self.keys[self.stances == _STANCES[stance]])


def read(store: Store) -> ScoreColumns:
    has_either = pc.field("checkworthy").is_valid() | pc.field("stance").is_valid()
    with store.snapshot():
        rows = TableReader(store).read(POST_TABLE, ["id", "checkworthy", "stance"], has_either)
    return ScoreColumns(
        keys_of(rows["id"].combine_chunks()).view(np.int64),
        rows["checkworthy"].to_numpy().astype(np.float32),
        np.array([_STANCES[each] for each in rows["stance"].to_pylist()], np.int8),
    )
