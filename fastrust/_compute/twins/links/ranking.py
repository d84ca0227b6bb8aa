import numpy as np

from ...contract import Bytes, Counts, Doubles, Ids
from ...contract.groups import Lists, Ranking
from .._jit import helper, in_order, inlined, twin

_LOOK_UP_COST, _CHECK_COST, _WALK_COST = 48, 4, 4
_FAN_OUT, _MOST_BOXES = 8, 96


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


@inlined
def _offer(nodes: Ids, scores: Doubles, size: int, score: float, node: int) -> int:
    if size == len(nodes):
        if _beats(score, node, scores[0], nodes[0]):
            _sink(nodes, scores, score, node, size)
        return size
    at = size
    while at and not _beats(score, node, scores[(at - 1) // 2], nodes[(at - 1) // 2]):
        scores[at], nodes[at] = scores[(at - 1) // 2], nodes[(at - 1) // 2]
        at = (at - 1) // 2
    scores[at], nodes[at] = score, node
    return size + 1


@helper
def _select(touched: Ids, sums: Doubles, bar: float, nodes: Ids, scores: Doubles) -> int:
    """Heap the best of those that reach `bar`, the worst on top, and return their number."""
    size = 0
    for node in touched:
        score = sums[np.uint32(node)]
        if score < bar:
            continue
        size = _offer(nodes, scores, size, score, node)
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


@in_order
def _added(ranking: Ranking, shares: Doubles, total: float, box: int) -> float:
    for row in range(len(shares)):
        share, value = shares[row], ranking.hubs.bounds[box, row]
        total += min(share, value) if ranking.by_minimum else share * value
    return total


@in_order
def _score(divisor: Doubles, total: float, own: float, size: float) -> float:
    low, high = min(own, size), max(own, size)
    by_size = divisor[0] + divisor[1] * low + divisor[2] * high + divisor[3] * low * high
    return total / max(by_size + divisor[4] * total, 0.0)


@inlined
def _search(
    ranking: Ranking,
    shares: Doubles,
    source: int,
    sums: Doubles,
    nodes: Ids,
    scores: Doubles,
    size: int,
    stack: Ids,
    bars: Doubles,
) -> int:
    hubs, lowest, top, opened = ranking.hubs, ranking.hubs.lowest, 0, 0
    own = ranking.sizes[source]
    while opened >= 0:
        bottom = top
        for box in range(_FAN_OUT * opened + 1, _FAN_OUT * (opened + 1) + 1):
            total = _added(ranking, shares, 0.0, box)
            if total == 0:
                continue
            score = _score(ranking.divisor, total, own, hubs.sizes[box])
            if size == len(nodes) and not _beats(score, lowest[box], scores[0], nodes[0]):
                continue
            if box >= hubs.first_leaf:
                if sums[lowest[box]] == 0:
                    size = _offer(nodes, scores, size, score, lowest[box])
                continue
            at = top
            top += 1
            while at > bottom and _beats(bars[at - 1], lowest[stack[at - 1]], score, lowest[box]):
                stack[at], bars[at] = stack[at - 1], bars[at - 1]
                at -= 1
            stack[at], bars[at] = box, score
        opened = -1
        while top and opened < 0:
            top -= 1
            if size < len(nodes) or _beats(bars[top], lowest[stack[top]], scores[0], nodes[0]):
                opened = stack[top]
    return size


@twin
def rank_candidates(
    ranking: Ranking,
    sources: Ids,
    near: Lists,
    hub_weights: Doubles,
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
    (offsets, members, values), back, barred_rows, hubs, sizes, divisor, by_minimum = ranking
    (back_offsets, back_members, _), (barred_offsets, barred_members, _) = back, barred_rows
    (middle_offsets, middles, weights), is_plain = near, divisor[0] == 1
    stack, bars = np.empty(_MOST_BOXES, np.int32), np.empty(_MOST_BOXES)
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
        entries_left, since_check, n_touched, bar, is_open = 0, 0, 0, 0.0, True
        shares = hub_weights[query]
        weight_left = hub_bound = _added(ranking, shares, 0.0, 0)
        for at in range(middle_offsets[query], end):
            entries_left += offsets[middles[at] + 1] - offsets[middles[at]]
            weight_left += weights[at]
        half, slack = weight_left / 2, 1e-9 * weight_left

        for at in range(middle_offsets[query], end):
            first, last, weight = offsets[middles[at]], offsets[middles[at] + 1], weights[at]
            if len(values):
                for slot in range(first, last):
                    node = np.uint32(members[np.uint64(slot)])
                    touched[np.uint64(n_touched)] = node
                    n_touched += sums[node] == 0
                    value = values[np.uint64(slot)]
                    sums[node] += min(weight, value) if by_minimum else weight * value
                continue
            since_check += (last - first) * (_WALK_COST if is_open else 1)
            if is_plain and weight_left < half and since_check > _CHECK_COST * n_touched:
                since_check, least = 0, max(bar, weight_left + 2 * slack)
                if _select(touched[:n_touched], sums, least, nodes, scores) == room:
                    bar, is_open = scores[0], False
                    n_touched = _close(
                        touched[:n_touched], sums, running, bar - weight_left - slack
                    )
            if is_open and at + 1 == end and not hub_bound and last - first > n_touched + room:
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

        for k in range(n_touched if hub_bound else 0):
            sums[touched[k]] = _added(ranking, shares, sums[touched[k]], hubs.places[touched[k]])
        for k in range(0 if is_plain else n_touched):
            node = np.uint32(touched[k])
            sums[node] = _score(divisor, sums[node], sizes[source], sizes[node])
        n_best = _select(touched[:n_touched], sums, bar, nodes, scores)
        if hub_bound and is_open:
            n_best = _search(ranking, shares, source, sums, nodes, scores, n_best, stack, bars)
        for size in range(n_best - 1, 0, -1):
            score, worst = scores[size], nodes[size]
            scores[size], nodes[size] = scores[0], nodes[0]
            _sink(nodes, scores, score, worst, size)
        for k in range(n_touched):
            sums[np.uint32(touched[k])], running[np.uint32(touched[k])] = 0, 0
        sums[source] = 0
        for node in barred:
            sums[node] = 0
