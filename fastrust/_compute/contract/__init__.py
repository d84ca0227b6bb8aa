"""The kernel contract: a stub per family declares what both back ends implement.

A kernel is serial and free of the GIL. It takes contiguous arrays and scalars by position, writes
to outputs that the caller owns, draws no random numbers and checks nothing. One that ends in
`start, stop` works on that range of rows, so that `run_blocks` can drive it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ids = NDArray[np.int32]
Counts = NDArray[np.int64]
Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Floats = NDArray[np.floating[Any]]  # float32 or float64, the same throughout one call
