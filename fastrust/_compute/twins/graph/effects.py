import numpy as np

from ...contract import Bytes, Doubles, Ids, Singles
from .._jit import twin

_BATCH = 256


@twin
def sum_residuals(
    ends: Ids,
    other_ends: Ids,
    trusts: Bytes,
    own: Doubles,
    other: Doubles,
    sums: Doubles,
    residuals: Singles,
    start: int,
    stop: int,
) -> None:
    chances = np.empty(_BATCH)
    for first in range(start, stop, _BATCH):
        batch = ends[first : min(first + _BATCH, stop)]
        for at in range(len(batch)):
            chances[at] = own[np.uint32(batch[at])] + other[np.uint32(other_ends[first + at])]
        for at in range(len(batch)):
            chances[at] = 1 / (1 + np.exp(-chances[at]))
        for at in range(len(batch)):
            residual = residuals[first + at] = trusts[first + at] - chances[at]
            sums[np.uint32(batch[at]), 0] += residual
            sums[np.uint32(batch[at]), 1] += chances[at] * (1 - chances[at])
