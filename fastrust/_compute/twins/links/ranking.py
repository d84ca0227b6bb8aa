import numpy as np

from ...contract import Counts, Doubles, Ids
from .._jit import helper, twin

_LOOK_UP_COST, _CHECK_COST = 24, 4


@helper
def _beats(score: float, node: int, other_score: float, other: int) -> bool:
    return score > other_score or (score == other_score and node < other)


@helper
def _sink(nodes: Ids, scores: Doubles, score: float, node: int, end: int) -> None:
    at = 0
    while (child := 2 * at + 1) < end:
        right = child + 1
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
    marks: Doubles,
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

        at, end = middle_offsets[query], middle_offsets[query + 1]
        entries_left, n_touched, next_check, weight_left, least_sum = 0, 0, room, 0.0, 0.0
        for k in range(at, end):
            entries_left += offsets[middles[k] + 1] - offsets[middles[k]]
            weight_left += weights[k]
        slack = 1e-9 * weight_left

        while at < end:
            first, last = offsets[middles[at]], offsets[middles[at] + 1]
            if is_plain and n_touched >= next_check and entries_left > _CHECK_COST * n_touched:
                next_check = n_touched + n_touched // 2
                if _select(touched[:n_touched], sums, weight_left + slack, nodes, scores) == room:
                    needed, n_running = scores[0] - weight_left - slack, 0
                    for k in range(n_touched):
                        n_running += sums[np.uint32(touched[k])] >= needed
                    if _LOOK_UP_COST * n_running < entries_left:
                        least_sum = needed
                        break
            if at + 1 == end and last - first > _LOOK_UP_COST * (n_touched + room):
                wanted = n_touched + room
                while first < last and n_touched < wanted:
                    touched[n_touched] = members[first]
                    n_touched += sums[members[first]] == 0
                    first += 1
                break
            weight = weights[at]
            for slot in range(first, last):
                node = np.uint32(members[np.uint64(slot)])
                before = sums[node]
                touched[np.uint64(n_touched)] = node
                n_touched += before == 0
                sums[node] = before + weight
            entries_left -= last - first
            weight_left -= weight
            at += 1

        if at < end:
            for k in range(at, end):
                marks[middles[k]] = weights[k]
            for k in range(n_touched):
                node = np.uint32(touched[k])
                if sums[node] >= least_sum:
                    first = last = back_offsets[node + 1]
                    while first > back_offsets[node] and back_members[first - 1] >= middles[at]:
                        first -= 1
                    for slot in range(first, last):  # added in memory, which keeps their order
                        sums[node] += marks[np.uint32(back_members[np.uint64(slot)])]
            for k in range(at, end):
                marks[middles[k]] = 0

        if not is_plain:
            for k in range(n_touched):
                node = np.uint32(touched[k])
                low, high = min(sizes[source], sizes[node]), max(sizes[source], sizes[node])
                by_size = divisor[1] * low + divisor[2] * high + divisor[3] * low * high
                sums[node] /= by_size + divisor[4] * sums[node]
        for size in range(_select(touched[:n_touched], sums, 0.0, nodes, scores) - 1, 0, -1):
            score, worst = scores[size], nodes[size]
            scores[size], nodes[size] = scores[0], nodes[0]
            _sink(nodes, scores, score, worst, size)
        for k in range(n_touched):
            sums[np.uint32(touched[k])] = 0
        sums[source] = 0
        for node in barred:
            sums[node] = 0
