import numpy as np
import pyarrow as pa
import pytest

from credstream.core.arrays import among, locate
from credstream.store.table.rows import key_of, keys_of


@pytest.mark.parametrize("sizes", [(0, 0), (0, 5), (5, 0), (30, 5000), (5000, 30), (5000, 5000)])
@pytest.mark.parametrize("step", [1, 2**22, -(2**50)])
def test_locate_finds_the_first_occurrence_of_each_key(sizes, step):
    keys, column = (step * np.random.default_rng(seed).integers(0, 4000, n) for seed, n in enumerate(sizes))
    first = {value: place for place, value in reversed(list(enumerate(column.tolist())))}
    assert locate(keys, column).tolist() == [first.get(key, -1) for key in keys.tolist()]
    assert among(keys, column).tolist() == [key in first for key in keys.tolist()]


def test_ids_get_the_same_keys_in_a_column_as_one_by_one():
    ids = ["1", "0", "07", "-", "1e3", "at://a/b", "9" * 18, "9" * 19, "1" * 20, str(2**63 - 1), str(2**63)]
    assert keys_of(pa.array([None, *ids])).to_pylist() == [None, *map(key_of, ids)]
