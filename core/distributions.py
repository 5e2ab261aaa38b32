"""The type of a column of numbers."""

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float64]
"""One value for each row, and NaN for unknown."""
