import numpy as np

from ...contract import Counts, Doubles, Ids
from .._jit import helper, twin

_MEMORIES = 3
_COUNT, _TRUST, _DISTRUST, _STRENGTH, _LAST_STRENGTH, _MOOD, _EFFECT, _CURVATURE = range(8)
_FIRST_TIME, _LAST_TIME, _FADED = range(8, 11)
_TALLIES = _FADED + 2 * _MEMORIES
_STATE, _ARC_TRUST, _ARC_DISTRUST, _ARC_STRENGTH, _ARC_TIME, _ARC_FIELDS = range(6)
_EVENTS, _LINKS, _SLOTS = range(3)


@helper
def _cell(table: Counts, u: int, v: int) -> tuple[int, int]:
    key = (np.int64(min(u, v)) << 32 | max(u, v)) + 1
    mask = len(table) - 1
    at = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
    while table[at, 0] and table[at, 0] != key:
        at = (at + 1) & mask
    return int(at), int(key)


@helper
def _find_arc(table: Counts, u: int, v: int) -> int:
    at, _ = _cell(table, u, v)
    return 2 * table[at, 1] + (u > v) if table[at, 0] else -1


@helper
def _code(arcs: Doubles, arc: int) -> int:
    return int(arcs[arc, _STATE]) | int(arcs[arc ^ 1, _STATE]) << 2


@helper
def _append(
    rows: tuple[Counts, Counts, Ids, Ids], used: Counts, node: int, other: int, arc: int
) -> None:
    starts, ends, neighbors, slot_arcs = rows
    degree = ends[node] - starts[node]
    if not degree & (degree - 1):
        for at in range(degree):
            neighbors[used[_SLOTS] + at] = neighbors[starts[node] + at]
            slot_arcs[used[_SLOTS] + at] = slot_arcs[starts[node] + at]
        starts[node], ends[node] = used[_SLOTS], used[_SLOTS] + degree
        used[_SLOTS] += max(2 * degree, 1)
    neighbors[ends[node]], slot_arcs[ends[node]] = other, arc
    ends[node] += 1


@helper
def _fade(tally: Doubles, time: float, fading: Doubles, out: Doubles) -> None:
    for k in range(_MEMORIES):
        kept = np.exp(fading[k] * (tally[_LAST_TIME] - time)) if tally[_COUNT] else 0.0
        for at in (_FADED + 2 * k, _FADED + 2 * k + 1):
            out[at] = tally[at] * kept


@helper
def _tally(tally: Doubles, strength: float, time: float, expected: float, fading: Doubles) -> None:
    _fade(tally, time, fading, tally)
    if not tally[_COUNT]:
        tally[_FIRST_TIME] = time
    tally[_COUNT] += 1
    tally[_LAST_TIME] = time
    if not strength:
        return
    for k in range(_MEMORIES):
        tally[_FADED + 2 * k + (strength < 0)] += 1
    tally[_TRUST if strength > 0 else _DISTRUST] += 1
    tally[_STRENGTH] += strength
    tally[_LAST_STRENGTH] = strength
    tally[_MOOD] += (np.sign(strength) - tally[_MOOD]) / 4
    tally[_CURVATURE] = 0.95 * tally[_CURVATURE] + expected * (1 - expected)
    tally[_EFFECT] += ((strength > 0) - expected) / (tally[_CURVATURE] + 0.7)


@twin
def replay(
    raters: Ids,
    ratees: Ids,
    strengths: Doubles,
    times: Doubles,
    both_ways: bool,
    tallies: Doubles,
    arcs: Doubles,
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    slot_arcs: Ids,
    table: Counts,
    used: Counts,
    fading: Doubles,
    motifs: Ids,
    sources: Ids,
    targets: Ids,
    at: Doubles,
    visible: Counts,
    features: Doubles,
    start: int,
    stop: int,
) -> None:
    rows = starts, ends, neighbors, slot_arcs
    for query in range(start, stop):
        for event in range(used[_EVENTS], visible[query]):
            used[_EVENTS] += 1
            u, v, strength, time = raters[event], ratees[event], strengths[event], times[event]
            cell, key = _cell(table, u, v)
            if not table[cell, 0]:
                table[cell, 0], table[cell, 1] = key, used[_LINKS]
                used[_LINKS] += 1
                _append(rows, used, u, v, 2 * table[cell, 1] + (u > v))
                _append(rows, used, v, u, 2 * table[cell, 1] + (v > u))
            for _ in range(1 + both_ways):
                arc = arcs[2 * table[cell, 1] + (u > v)]
                arc[_STATE] = 1 if strength > 0 else 2 if strength < 0 else 3
                arc[_ARC_TRUST] += strength > 0
                arc[_ARC_DISTRUST] += strength < 0
                arc[_ARC_STRENGTH], arc[_ARC_TIME] = strength, time
                given, received = tallies[2 * u], tallies[2 * v + 1]
                expected = 1 / (1 + np.exp(-2 - given[_EFFECT] - received[_EFFECT]))
                _tally(given, strength, time, expected, fading)
                _tally(received, strength, time, expected, fading)
                u, v = v, u

        u, v, time, out = sources[query], targets[query], at[query], features[query]
        for row in (2 * u, 2 * u + 1, 2 * v, 2 * v + 1):
            for field in range(_FADED):
                out[field] = tallies[row, field]
            for field in (_FIRST_TIME, _LAST_TIME):
                out[field] = time - out[field] if out[_COUNT] else np.inf
            _fade(tallies[row], time, fading, out)
            out = out[_TALLIES:]
        own = _find_arc(table, u, v)
        for reverse in range(2):
            for field in range(_ARC_FIELDS if own >= 0 else 0):
                out[field] = arcs[own ^ reverse, field]
            out[_ARC_TIME] = time - out[_ARC_TIME] if out[_STATE] else np.inf
            out = out[_ARC_FIELDS:]
        from_u = ends[u] - starts[u] <= ends[v] - starts[v]
        near, far = (u, v) if from_u else (v, u)
        for slot in range(starts[near], ends[near]):
            other = _find_arc(table, far, neighbors[slot])
            if other >= 0:
                mine, theirs = _code(arcs, slot_arcs[slot]), _code(arcs, other)
                kind = mine << 4 | theirs if from_u else theirs << 4 | mine
                for column in range(motifs.shape[1]):
                    out[column] += motifs[kind, column]
