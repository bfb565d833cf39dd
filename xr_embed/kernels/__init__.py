"""Arrays in, arrays out.

A kernel takes a batch: a C-ordered float64 array with one evenly spaced series per row and NaN
in the gaps. It must not write to it, and a row's result must not depend on the other rows.

Most modules here load Numba, which is slow to import, so the layers above import them inside
the functions that need them.

Compiled loops write many indexes as `np.uint64(i)`. Numba tests every signed index for being
negative, which costs a branch and keeps a loop from being vectorised; an unsigned one it trusts.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Samples = NDArray[np.int32]  # positions in time, where there are many to hold
