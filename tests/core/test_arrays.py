import numpy as np
import pytest

from credstream.core.arrays import among, locate


@pytest.mark.parametrize("sizes", [(0, 0), (0, 5), (5, 0), (30, 5000), (5000, 30), (5000, 5000)])
@pytest.mark.parametrize("step", [1, 2**22, -(2**50)])
def test_locate_finds_the_first_occurrence_of_each_key(sizes, step):
    keys, column = (step * np.random.default_rng(seed).integers(0, 4000, n) for seed, n in enumerate(sizes))
    first = {value: place for place, value in reversed(list(enumerate(column.tolist())))}
    assert locate(keys, column).tolist() == [first.get(key, -1) for key in keys.tolist()]
    assert among(keys, column).tolist() == [key in first for key in keys.tolist()]
