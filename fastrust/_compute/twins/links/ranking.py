import numpy as np

from ...contract import Bytes, Counts, Doubles, Ids
from .._jit import helper, twin

_LOOK_UP_COST, _CHECK_COST, _WALK_COST = 48, 4, 4


@helper
def _beats(score: float, node: int, other_score: float, other: int) -> bool:
    return score > other_score or (score == other_score and node < other)


@helper
def _sink(nodes: Ids, scores: Doubles, score: float, node: int, end: int) -> None:
    at = 0
    while 2 * at + 1 < end:
        child, right = 2 * at + 1, 2 * at + 2
        if right < end and _beats(scores[child], nodes[child], scores[right], nodes[right]):
            child = right
        if not _beats(score, node, scores[child], nodes[child]):
            break
        scores[at], nodes[at] = scores[child], nodes[child]
        at = child
    scores[at], nodes[at] = score, node


@helper
def _select(touched: Ids, sums: Doubles, bar: float, nodes: Ids, scores: Doubles) -> int:
    """Heap the best of those that reach `bar`, the worst on top, and return their number."""
    size = 0
    for node in touched:
        score = sums[np.uint32(node)]
        if score < bar:
            continue
        if size < len(nodes):
            at = size
            size += 1
            while at and not _beats(score, node, scores[(at - 1) // 2], nodes[(at - 1) // 2]):
                scores[at], nodes[at] = scores[(at - 1) // 2], nodes[(at - 1) // 2]
                at = (at - 1) // 2
            scores[at], nodes[at] = score, node
        elif _beats(score, node, scores[0], nodes[0]):
            _sink(nodes, scores, score, node, size)
        if size == len(nodes):
            bar = scores[0]
    return size


@helper
def _close(touched: Ids, sums: Doubles, running: Bytes, least_sum: float) -> int:
    kept = 0
    for node in touched:
        if sums[np.uint32(node)] < least_sum:
            sums[np.uint32(node)], running[np.uint32(node)] = 0, 0
        else:
            running[np.uint32(node)], touched[np.uint64(kept)] = 1, node
            kept += 1
    return kept


@twin
def rank_candidates(
    sources: Ids,
    middle_offsets: Counts,
    middles: Ids,
    weights: Doubles,
    offsets: Counts,
    members: Ids,
    back_offsets: Counts,
    back_members: Ids,
    barred_offsets: Counts,
    barred_members: Ids,
    sizes: Doubles,
    divisor: Doubles,
    sums: Doubles,
    running: Bytes,
    pending: Doubles,
    touched: Ids,
    best_offsets: Counts,
    best: Ids,
    best_scores: Doubles,
    start: int,
    stop: int,
) -> None:
    is_plain = divisor[0] == 1
    for query in range(start, stop):
        source = sources[query]
        nodes = best[best_offsets[query] : best_offsets[query + 1]]
        scores = best_scores[best_offsets[query] : best_offsets[query + 1]]
        room = len(nodes)
        if not room:
            continue
        barred = barred_members[barred_offsets[source] : barred_offsets[source + 1]]
        sums[source] = -np.inf
        for node in barred:
            sums[node] = -np.inf

        end = middle_offsets[query + 1]
        entries_left, since_check, n_touched, weight_left, bar, is_open = 0, 0, 0, 0.0, 0.0, True
        for at in range(middle_offsets[query], end):
            entries_left += offsets[middles[at] + 1] - offsets[middles[at]]
            weight_left += weights[at]
        half, slack = weight_left / 2, 1e-9 * weight_left

        for at in range(middle_offsets[query], end):
            first, last, weight = offsets[middles[at]], offsets[middles[at] + 1], weights[at]
            since_check += (last - first) * (_WALK_COST if is_open else 1)
            if is_plain and weight_left < half and since_check > _CHECK_COST * n_touched:
                since_check, least = 0, max(bar, weight_left + 2 * slack)
                if _select(touched[:n_touched], sums, least, nodes, scores) == room:
                    bar, is_open = scores[0], False
                    n_touched = _close(
                        touched[:n_touched], sums, running, bar - weight_left - slack
                    )
            if is_open and at + 1 == end and last - first > n_touched + room:
                wanted = n_touched + room
                for node in members[first:last]:
                    touched[n_touched] = node
                    n_touched += sums[node] == 0
                    if n_touched == wanted:
                        break
                n_touched, is_open = _close(touched[:n_touched], sums, running, 0.0), False
            if is_open:
                for slot in range(first, last):
                    node = np.uint32(members[np.uint64(slot)])
                    before = sums[node]
                    touched[np.uint64(n_touched)] = node
                    n_touched += before == 0
                    sums[node] = before + weight
            elif entries_left < _LOOK_UP_COST * n_touched:
                for slot in range(first, last):
                    node = np.uint32(members[np.uint64(slot)])
                    if running[node]:
                        sums[node] += weight
            else:
                for k in range(at, end):
                    pending[middles[k]] = weights[k]
                for k in range(n_touched):
                    node = np.uint32(touched[k])
                    head, tail = back_offsets[node], back_offsets[node + 1] - 8
                    while tail > head and back_members[np.uint64(tail)] >= middles[at]:
                        tail -= 8
                    for slot in range(max(tail, head), back_offsets[node + 1]):
                        # Added in memory, which keeps their order.
                        sums[node] += pending[np.uint32(back_members[np.uint64(slot)])]
                for k in range(at, end):
                    pending[middles[k]] = 0
                break
            entries_left -= last - first
            weight_left -= weight

        if not is_plain:
            for k in range(n_touched):
                node = np.uint32(touched[k])
                low, high = min(sizes[source], sizes[node]), max(sizes[source], sizes[node])
                by_size = divisor[1] * low + divisor[2] * high + divisor[3] * low * high
                sums[node] /= by_size + divisor[4] * sums[node]
        for size in range(_select(touched[:n_touched], sums, bar, nodes, scores) - 1, 0, -1):
            score, worst = scores[size], nodes[size]
            scores[size], nodes[size] = scores[0], nodes[0]
            _sink(nodes, scores, score, worst, size)
        for k in range(n_touched):
            sums[np.uint32(touched[k])], running[np.uint32(touched[k])] = 0, 0
        sums[source] = 0
        for node in barred:
            sums[node] = 0
