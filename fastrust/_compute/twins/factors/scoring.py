"""Twins of predict_pairs.hpp and top_items.hpp, which share a helper."""

import numpy as np

from ...contract import Counts, Ids, Singles
from .._jit import helper, twin

_PANEL, _GROUP, _RUNS = 128, 96, 4


@helper
def _predict_pair(user_vectors: Singles, user: int, item_vectors: Singles, item: int) -> float:
    n_factors = user_vectors.shape[1] - 1
    u, i = np.uint32(user), np.uint32(item)
    total = user_vectors[u, n_factors] + item_vectors[i, n_factors]
    for k in range(n_factors):
        total += user_vectors[u, k] * item_vectors[i, k]
    return total


@twin
def predict_pairs(
    user_vectors: Singles,
    item_vectors: Singles,
    users: Ids,
    items: Ids,
    predictions: Singles,
    start: int,
    stop: int,
) -> None:
    for at in range(start, stop):
        predictions[at] = _predict_pair(user_vectors, users[at], item_vectors, items[at])


@helper
def _sift(items: Ids, scores: Singles, query: int, size: int, item: int, score: float) -> None:
    """Replace the top of a query's heap, which is its lowest score and, of equals, the latest."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        other = min(child + 1, size - 1)
        left, right = scores[query, child], scores[query, other]
        child += (right < left) | ((right == left) & (items[query, other] > items[query, child]))
        below = scores[query, child]
        if below > score or (below == score and items[query, child] <= item):
            break
        items[query, at], scores[query, at] = items[query, child], below
        at = child
    items[query, at], scores[query, at] = item, score


@twin
def top_items(
    queries: Singles,
    panels: Singles,
    starts: Counts,
    ends: Counts,
    seen: Ids,
    gate_queries: Singles,
    gate_items: Singles,
    level: float,
    slope: float,
    items: Ids,
    scores: Singles,
    start: int,
    stop: int,
) -> None:
    depth, k = queries.shape[1], items.shape[1]
    tile = np.empty((_GROUP, _PANEL), np.float32)
    length = panels.shape[1] // _RUNS  # not a constant, which LLVM would unroll into scalars
    items[start:stop].fill(-1)
    scores[start:stop].fill(-np.inf)
    for first in range(start, stop, _GROUP):
        last = min(first + _GROUP, stop)
        cursors = starts[first:last].copy()
        for panel in range(len(panels) // depth):
            block = panels[panel * depth : (panel + 1) * depth]
            np.dot(queries[first:last], block, tile[: last - first])
            for member in range(last - first):
                query, at = first + member, cursors[member]
                while at < ends[query] and seen[at] < (panel + 1) * _PANEL:
                    tile[member, np.uint32(seen[at] - panel * _PANEL)] = -np.inf
                    at += 1
                cursors[member] = at
                worst = scores[query, 0]
                for run in range(_RUNS):
                    any_above = False
                    for step in range(length):
                        any_above |= tile[member, np.uint64(run * length + step)] > worst
                    if not any_above:
                        continue
                    for place in range(run * length, (run + 1) * length):
                        score, item = tile[member, np.uint32(place)], panel * _PANEL + place
                        if score > worst and score > 0 and len(gate_items):
                            stars = _predict_pair(gate_queries, query, gate_items, item)
                            score /= np.float32(1 + np.exp(np.float32(slope * (level - stars))))
                        if score > worst:
                            _sift(items, scores, query, k, item, score)
                            worst = scores[query, 0]
        for query in range(first, last):
            for size in range(k - 1, 0, -1):
                item, score = items[query, size], scores[query, size]
                items[query, size], scores[query, size] = items[query, 0], scores[query, 0]
                _sift(items, scores, query, size, item, score)
