import numpy as np

from ...contract import Bytes, Counts, Ids
from .._jit import helper, twin

_SEARCH_COST = 32


@helper
def _spread(
    starts: Counts, ends: Counts, neighbors: Ids, node: int, step: int, marks: Bytes, paths: Ids
) -> None:
    for near in neighbors[starts[node] : ends[node]]:
        marks[near] = step > 0
        for slot in range(starts[near], ends[near]):
            paths[np.uint32(neighbors[np.uint64(slot)])] += step


@twin
def count_unshared_edges(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    triangles: Counts,
    hubs: Ids,
    others: Ids,
    marks: Bytes,
    own_marks: Bytes,
    paths: Ids,
    marked: Counts,
    edges: Counts,
    start: int,
    stop: int,
) -> None:
    for pair in range(start, stop):
        hub, other = hubs[pair], others[pair]
        if marked[0] != hub + 1:
            if marked[0]:
                _spread(starts, ends, neighbors, marked[0] - 1, -1, marks, paths)
            _spread(starts, ends, neighbors, hub, 1, marks, paths)
            marked[0] = hub + 1
        adjacent = np.int64(marks[other])
        row = neighbors[starts[other] : ends[other]]

        shared = across = from_shared = 0
        for node in row:
            if node != hub:
                into_a = paths[node] - adjacent
                shared += marks[node]
                across += -into_a if marks[node] else into_a
                own_marks[node] = not marks[node]
        for node in row:
            if not marks[node]:
                continue
            far = neighbors[starts[node] : ends[node]]
            if len(far) > _SEARCH_COST * len(row):
                for own in row:
                    if own_marks[own]:
                        from_shared += far[min(np.searchsorted(far, own), len(far) - 1)] == own
            else:
                for at in range(len(far)):
                    from_shared += own_marks[np.uint32(far[at])]
        for node in row:
            own_marks[node] = 0

        within = triangles[hub] + triangles[other] - 2 * adjacent * shared
        edges[pair] = within + across - 2 * from_shared
