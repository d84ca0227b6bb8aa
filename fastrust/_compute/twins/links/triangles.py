import numpy as np

from ...contract import Bytes, Counts, Ids
from .._jit import twin


@twin
def list_triangles(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    hubs: Ids,
    others: Ids,
    offsets: Counts,
    marks: Bytes,
    places: Ids,
    marked: Counts,
    hub_slots: Ids,
    other_slots: Ids,
    start: int,
    stop: int,
) -> None:
    for pair in range(start, stop):
        hub, old = hubs[pair], marked[0] - 1
        if old != hub:
            if old >= 0:
                marks[neighbors[starts[old] : ends[old]]] = 0
            for slot in range(starts[hub], ends[hub]):
                marks[neighbors[slot]], places[neighbors[slot]] = 1, slot
            marked[0] = hub + 1
        found = offsets[pair]
        for slot in range(starts[others[pair]], ends[others[pair]]):
            node = np.uint32(neighbors[np.uint64(slot)])
            if marks[node]:
                hub_slots[found], other_slots[found] = places[node], slot
                found += 1
