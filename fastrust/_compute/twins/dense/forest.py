import numpy as np

from ...contract import Counts, Doubles, Ids, Singles
from .._jit import twin

_BATCH = 512


@twin
def forest_sum(
    cut_offsets: Counts,
    cuts: Singles,
    split_offsets: Counts,
    splits: Ids,
    roots: Ids,
    level_offsets: Counts,
    levels: Ids,
    values: Doubles,
    columns: Singles,
    sums: Doubles,
    start: int,
    stop: int,
) -> None:
    width = min(_BATCH, (stop - start + 127) // 128 * 128)  # whole vectors, of unknown number
    bins, nodes = np.zeros((len(columns), width), np.int8), np.empty(width, np.uint8)
    counts = np.empty(width, np.int32)
    for first in range(start, stop, _BATCH):
        totals = sums[first : min(first + _BATCH, stop)]
        for feature in range(len(columns)):
            batch = columns[feature, first : first + len(totals)]
            counts[:] = 0
            for at in range(cut_offsets[feature], cut_offsets[feature + 1]):
                cut = cuts[at]
                for row in range(len(batch)):
                    counts[row] += batch[row] > cut
            for row in range(len(batch)):
                bins[feature, row] = counts[row]
        totals[:] = 0
        for tree in range(len(roots)):
            nodes[:] = 0
            for at in range(split_offsets[tree], split_offsets[tree + 1]):
                feature, rank, node = splits[at, 0], np.int8(splits[at, 1]), np.uint8(splits[at, 2])
                left = np.uint8(node + splits[at, 3])
                if rank >= 0:
                    for row in range(width):
                        child = np.uint8(left + (bins[feature, row] > rank))
                        nodes[row] = child if nodes[row] == node else nodes[row]
                    continue
                listed = roots[tree] + np.int64(node)
                for level in levels[level_offsets[listed] : level_offsets[listed + 1]]:
                    wanted = np.int8(level + 1)
                    for row in range(width):
                        is_listed = (nodes[row] == node) & (bins[feature, row] == wanted)
                        nodes[row] = left if is_listed else nodes[row]
                for row in range(width):
                    nodes[row] = np.uint8(left + 1) if nodes[row] == node else nodes[row]
            leaf_values = values[roots[tree] :]
            for row in range(len(totals)):
                totals[row] += leaf_values[nodes[row]]


@twin
def forest_contributions(
    roots: Ids,
    features: Ids,
    lefts: Ids,
    thresholds: Singles,
    level_offsets: Counts,
    levels: Ids,
    values: Doubles,
    x: Singles,
    contributions: Doubles,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        for root in roots:
            node = np.int64(root)
            while lefts[node] != node:
                value = x[row, features[node]]
                goes_right = value > thresholds[node]
                if level_offsets[node] < level_offsets[node + 1]:
                    goes_right = True
                    for at in range(level_offsets[node], level_offsets[node + 1]):
                        goes_right &= levels[at] != value
                child = lefts[node] + goes_right
                contributions[row, features[node]] += values[child] - values[node]
                node = child
