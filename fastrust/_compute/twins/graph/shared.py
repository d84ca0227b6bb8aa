import numpy as np

from ...contract import Bytes, Counts, Doubles, Ids
from .._jit import helper, twin


@helper
def _paint(
    starts: Counts, ends: Counts, neighbors: Ids, node: int, marks: Bytes, mark: int
) -> None:
    if node >= 0:
        for slot in range(starts[node], ends[node]):
            marks[np.uint32(neighbors[np.uint64(slot)])] = mark


@twin
def count_shared(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    hubs: Ids,
    others: Ids,
    marks: Bytes,
    marked: Counts,
    counts: Counts,
    start: int,
    stop: int,
) -> None:
    for pair in range(start, stop):
        hub, other = hubs[pair], others[pair]
        if marked[0] != hub + 1:
            _paint(starts, ends, neighbors, marked[0] - 1, marks, 0)
            marked[0] = hub + 1
            _paint(starts, ends, neighbors, marked[0] - 1, marks, 1)
        found = 0
        for slot in range(starts[other], ends[other]):
            found += marks[np.uint32(neighbors[np.uint64(slot)])]
        counts[pair] = found


@twin
def list_shared(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    hubs: Ids,
    others: Ids,
    firsts: Counts,
    lasts: Counts,
    marks: Bytes,
    places: Ids,
    hub_slots: Counts,
    other_slots: Counts,
    start: int,
    stop: int,
) -> None:
    hub = -1
    for pair in range(start, stop):
        if hub != hubs[pair]:
            _paint(starts, ends, neighbors, hub, marks, 0)
            hub = hubs[pair]
            for place, node in enumerate(neighbors[starts[hub] : ends[hub]]):
                marks[node], places[node] = 1, place
        found = firsts[pair]
        for slot in range(starts[others[pair]], ends[others[pair]]):
            node = np.uint32(neighbors[np.uint64(slot)])
            if marks[node]:
                if found == lasts[pair]:
                    break
                hub_slots[found], other_slots[found] = starts[hub] + places[node], slot
                found += 1
    _paint(starts, ends, neighbors, hub, marks, 0)


@twin
def sum_shared(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    codes: Bytes,
    hubs: Ids,
    others: Ids,
    hub_is_target: Bytes,
    positions: Counts,
    motifs: Ids,
    node_values: Doubles,
    marks: Bytes,
    marked: Counts,
    motif_counts: Ids,
    value_sums: Doubles,
    start: int,
    stop: int,
) -> None:
    tally = np.zeros(256, np.int32)
    kinds = np.empty(257, np.uint8)
    hits = np.empty(256, np.uint64)
    for pair in range(start, stop):
        hub, other, position = hubs[pair], others[pair], np.uint64(positions[pair])
        if marked[0] != hub + 1:
            _paint(starts, ends, neighbors, marked[0] - 1, marks, 0)
            marked[0] = hub + 1
            for slot in range(starts[hub], ends[hub]):
                marks[np.uint32(neighbors[np.uint64(slot)])] = codes[np.uint64(slot)]
        hub_shift = 0 if hub_is_target[pair] else 4
        n_kinds = 0
        for first in range(starts[other], ends[other], len(hits)):
            n_hits = 0  # collected without a branch, which would be mispredicted
            for slot in range(first, min(first + len(hits), ends[other])):
                hits[np.uint32(n_hits)] = slot
                n_hits += marks[np.uint32(neighbors[np.uint64(slot)])] != 0
            for hit in range(n_hits):
                code, node = codes[hits[hit]], np.uint32(neighbors[hits[hit]])
                if code:
                    kind = np.uint8(marks[node] << hub_shift | code << (4 - hub_shift))
                    kinds[np.uint32(n_kinds)] = kind
                    n_kinds += tally[kind] == 0
                    tally[kind] += 1
                    for column in range(node_values.shape[1]):
                        value_sums[position, column] += node_values[node, column]
        for at in range(n_kinds):
            kind, times = kinds[at], tally[kinds[at]]
            for column in range(motifs.shape[1]):
                motif_counts[position, column] += times * motifs[kind, column]
            tally[kind] = 0
