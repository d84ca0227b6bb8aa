import numpy as np

from ...contract import Doubles, Ids, Singles
from .._jit import twin

_BATCH = 128


@twin
def forest_sum(
    roots: Ids,
    features: Ids,
    lefts: Ids,
    thresholds: Singles,
    values: Doubles,
    x: Singles,
    sums: Doubles,
    start: int,
    stop: int,
) -> None:
    nodes = np.empty(_BATCH, np.uint32)
    walking = np.empty(_BATCH, np.uint32)
    for first in range(start, stop, _BATCH):
        batch, batch_sums = x[first : min(first + _BATCH, stop)], sums[first:]
        for root in roots:
            n_walking = len(batch)
            for at in range(n_walking):
                nodes[at], walking[at] = root, at
            while n_walking:
                kept = 0
                for at in range(n_walking):
                    row = walking[at]
                    node = nodes[row]
                    goes_right = batch[row, np.uint32(features[node])] > thresholds[node]
                    node = nodes[row] = np.uint32(lefts[node] + goes_right)
                    walking[np.uint32(kept)] = row
                    kept += lefts[node] != node
                n_walking = kept
            for at in range(len(batch)):
                batch_sums[at] += values[nodes[at]]


@twin
def forest_contributions(
    roots: Ids,
    features: Ids,
    lefts: Ids,
    thresholds: Singles,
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
                child = lefts[node] + (x[row, features[node]] > thresholds[node])
                contributions[row, features[node]] += values[child] - values[node]
                node = child
