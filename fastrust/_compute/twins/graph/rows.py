import numpy as np

from ...contract import Counts, Ids
from .._jit import twin


@twin
def find_slots(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    sources: Ids,
    targets: Ids,
    slots: Counts,
    start: int,
    stop: int,
) -> None:
    for pair in range(start, stop):
        first, last = starts[sources[pair]], ends[sources[pair]]
        slot = first + np.searchsorted(neighbors[first:last], targets[pair])
        slots[pair] = slot if slot < last and neighbors[slot] == targets[pair] else -1
