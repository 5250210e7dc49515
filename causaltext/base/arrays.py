"""Names for the array shapes used throughout."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.floating]  # (rows,)
Matrix: TypeAlias = NDArray[np.floating]  # (rows, columns)
Mask: TypeAlias = NDArray[np.bool_]  # (rows,)
Codes: TypeAlias = NDArray[np.int64]  # (rows,), labels from 0
