import numpy as np

from ...contract import Bytes, Counts, Ids
from .._jit import twin


@twin
def count_link_triangles(
    offsets: Counts, highs: Ids, marks: Bytes, tallies: Ids, counts: Ids, start: int, stop: int
) -> None:
    for u in range(start, stop):
        own = highs[offsets[u] : offsets[u + 1]]
        if len(own) < 2:
            continue
        for w in own:
            marks[np.uint32(w)] = 1
        for v in own:
            found = 0
            for link in range(offsets[v], offsets[v + 1]):
                w = np.uint32(highs[np.uint64(link)])
                is_shared = marks[w]
                counts[np.uint64(link)] += is_shared
                tallies[w] += is_shared
                found += is_shared
            tallies[v] += found
        for at, w in enumerate(own):
            counts[offsets[u] + at] += tallies[w]
            tallies[w] = marks[w] = 0
