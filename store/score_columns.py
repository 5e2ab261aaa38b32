"""A copy of `checkworthy` and `stance` as columns, from which stories count their denials and questions."""

from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..core.arrays import Hashes, Ints, Mask, among, keys_of, locate
from ..core.scores import PostScore, Stance
from . import segments
from .base import Store
from .schema import SCORE_COLUMNS

_STANCES: dict[Stance | None, int] = {each: code for code, each in enumerate((None, *get_args(Stance)))}
_SCHEMA = pa.schema([("key", pa.int64()), ("checkworthy", pa.float32()), ("stance", pa.int8())])
_values = attrgetter("checkworthy", "stance")
_NONE = None, None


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


class Writer:
    """Call its methods inside a transaction."""

    def __init__(self, store: Store) -> None:
        self._segments = segments.Writer(store, SCORE_COLUMNS)

    def put(self, lane: str, scores: Sequence[PostScore], former: Mapping[str, PostScore]) -> None:
        """Stores scores in place of their `former` ones.

        Each lane has a manifest, so scorers seldom conflict.
        """
        before = {key: _values(score) for key, score in former.items()}
        changed = [score for score in scores if _values(score) != before.get(score.id, _NONE)]
        self.remove([score.id for score in changed if before.get(score.id, _NONE) != _NONE])
        kept = [score for score in changed if _values(score) != _NONE]
        columns = (
            _keys([score.id for score in kept]),
            [score.checkworthy for score in kept],
            [_STANCES[score.stance] for score in kept],
        )
        self._segments.append(lane, pa.table(list(columns), schema=_SCHEMA))

    def remove(self, post_ids: Collection[str]) -> None:
        self._segments.remove(_keys(list(post_ids)))


def read(store: Store) -> ScoreColumns:
    table = pa.concat_tables([_SCHEMA.empty_table(), *segments.read(store, SCORE_COLUMNS, _SCHEMA.names)])
    return ScoreColumns(*(column.to_numpy() for column in table.columns))


def _keys(post_ids: Sequence[str]) -> Ints:
    return keys_of(post_ids).view(np.int64)
