import numpy as np

from ...contract import Bytes, Counts, Doubles, Ids
from .._jit import twin


@twin
def sum_three_steps(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    codes: Bytes,
    hubs: Ids,
    others: Ids,
    reach: Counts,
    variant: int,
    gates: Doubles,
    near_values: Doubles,
    far_values: Doubles,
    tallies: Doubles,
    marks: Bytes,
    searched: Counts,
    marked: Counts,
    sums: Doubles,
    start: int,
    stop: int,
) -> None:
    width = sums.shape[1]
    weight = np.empty(width)
    for pair in range(start, stop):
        hub, old = hubs[pair], marked[0] - 1
        if old != hub or marked[1] != reach[pair] or marked[3] != variant:
            for slot in range(starts[old], ends[old] if old >= 0 else 0):
                near = neighbors[slot]
                if codes[slot] and ends[near] - starts[near] <= marked[1]:
                    for step in range(starts[near], ends[near]):
                        marks[np.uint32(neighbors[np.uint64(step)])] = 0
            marked[0], marked[1], marked[2], marked[3] = hub + 1, reach[pair], 0, variant
            for slot in range(starts[hub], ends[hub]):
                near = neighbors[slot]
                if not codes[slot]:
                    continue
                if ends[near] - starts[near] > reach[pair]:
                    searched[marked[2]] = slot
                    marked[2] += 1
                    continue
                for kind in range(width):
                    weight[kind] = gates[codes[slot], kind] * near_values[near, kind]
                for step in range(starts[near], ends[near]):
                    far = np.uint32(neighbors[np.uint64(step)])
                    gate = np.uint32(16 + codes[np.uint64(step)])
                    is_valid, marks[far] = np.float64(marks[far]), 1
                    for kind in range(width):
                        before = tallies[far, kind] * is_valid
                        tallies[far, kind] = before + weight[kind] * gates[gate, kind]
        sums[pair] = 0
        for slot in range(starts[others[pair]], ends[others[pair]]):
            far = np.uint32(neighbors[np.uint64(slot)])
            if not (marks[far] or marked[2]):
                continue
            for kind in range(width):
                weight[kind] = tallies[far, kind] * marks[far]
            back, last = starts[far], ends[far]
            for at in range(marked[2]):
                first = searched[at]
                near, high = neighbors[first], last
                while back < high:
                    middle = (back + high) >> 1
                    if neighbors[np.uint64(middle)] < near:
                        back = middle + 1
                    else:
                        high = middle
                if back < last and neighbors[back] == near:
                    gate = np.uint32(16 + ((codes[back] >> 2 | codes[back] << 2) & 15))
                    for kind in range(width):
                        step_weight = gates[codes[first], kind] * near_values[near, kind]
                        weight[kind] += step_weight * gates[gate, kind]
            gate = np.uint32(32 + codes[np.uint64(slot)])
            for kind in range(width):
                sums[pair, kind] += weight[kind] * far_values[far, kind] * gates[gate, kind]
