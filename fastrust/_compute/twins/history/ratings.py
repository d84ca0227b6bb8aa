import numpy as np

from ...contract import Doubles
from ...contract.groups import Links, Log, Questions, Ratings
from .._jit import inlined, twin
from .replay import EVENTS, find_arc, next_event, time_of

_MEMORIES = 3
_COUNT, _TRUST, _DISTRUST, _STRENGTH, _LAST_STRENGTH, _MOOD, _EFFECT, _CURVATURE = range(8)
_FIRST_TIME, _LAST_TIME, _FADED = range(8, 11)
_TALLIES = _FADED + 2 * _MEMORIES
_STATE, _ARC_TRUST, _ARC_DISTRUST, _ARC_STRENGTH, _ARC_TIME, _ARC_FIELDS = range(6)


@inlined
def _code(arcs: Doubles, arc: int) -> int:
    return int(arcs[arc, _STATE]) | int(arcs[arc ^ 1, _STATE]) << 2


@inlined
def _append(ratings: Ratings, node: int, other: int, arc: int) -> None:
    starts, ends, neighbors, slot_arcs, n_slots = ratings[2:7]
    degree = ends[node] - starts[node]
    if not degree & (degree - 1):
        for at in range(degree):
            neighbors[n_slots[0] + at] = neighbors[starts[node] + at]
            slot_arcs[n_slots[0] + at] = slot_arcs[starts[node] + at]
        starts[node], ends[node] = n_slots[0], n_slots[0] + degree
        n_slots[0] += max(2 * degree, 1)
    neighbors[ends[node]], slot_arcs[ends[node]] = other, arc
    ends[node] += 1


@inlined
def _fade(tally: Doubles, time: float, fading: Doubles, out: Doubles) -> None:
    for k in range(_MEMORIES):
        kept = np.exp(fading[k] * (tally[_LAST_TIME] - time)) if tally[_COUNT] else 0.0
        for at in (_FADED + 2 * k, _FADED + 2 * k + 1):
            out[at] = tally[at] * kept


@inlined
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


@inlined
def _apply(log: Log, ratings: Ratings, event: int, arc: int, is_new: bool) -> None:
    u, v, time = log.sources[event], log.targets[event], time_of(log, event)
    if is_new:
        _append(ratings, u, v, arc)
        _append(ratings, v, u, arc ^ 1)
    strength = 0.0 if np.isnan(log.weights[event]) else log.weights[event] - ratings.threshold
    for way in range(1 + log.both_ways):
        fields = ratings.arcs[arc ^ way]
        fields[_STATE] = 1 if strength > 0 else 2 if strength < 0 else 3
        fields[_ARC_TRUST] += strength > 0
        fields[_ARC_DISTRUST] += strength < 0
        fields[_ARC_STRENGTH], fields[_ARC_TIME] = strength, time
        given, received = ratings.tallies[2 * u], ratings.tallies[2 * v + 1]
        expected = 1 / (1 + np.exp(-2 - given[_EFFECT] - received[_EFFECT]))
        _tally(given, strength, time, expected, ratings.fading)
        _tally(received, strength, time, expected, ratings.fading)
        u, v = v, u


@twin
def replay_ratings(
    log: Log,
    links: Links,
    ratings: Ratings,
    asked: Questions,
    features: Doubles,
    start: int,
    stop: int,
) -> None:
    tallies, arcs, starts, ends, neighbors, slot_arcs, _, fading, motifs, _ = ratings
    table = links.table
    for query in range(start, stop):
        while links.used[EVENTS] < asked.visible[query]:
            event, arc, is_new = next_event(log, links)
            _apply(log, ratings, event, arc, is_new)

        u, v = asked.sources[query], asked.targets[query]
        time, out = asked.times[query], features[query]
        for row in (2 * u, 2 * u + 1, 2 * v, 2 * v + 1):
            for field in range(_FADED):
                out[field] = tallies[row, field]
            for field in (_FIRST_TIME, _LAST_TIME):
                out[field] = time - out[field] if out[_COUNT] else np.inf
            _fade(tallies[row], time, fading, out)
            out = out[_TALLIES:]
        own = find_arc(table, u, v)
        for reverse in range(2):
            for field in range(_ARC_FIELDS if own >= 0 else 0):
                out[field] = arcs[own ^ reverse, field]
            out[_ARC_TIME] = time - out[_ARC_TIME] if out[_STATE] else np.inf
            out = out[_ARC_FIELDS:]
        from_u = ends[u] - starts[u] <= ends[v] - starts[v]
        near, far = (u, v) if from_u else (v, u)
        for slot in range(starts[near], ends[near]):
            other = find_arc(table, far, neighbors[slot])
            if other >= 0:
                mine, theirs = _code(arcs, slot_arcs[slot]), _code(arcs, other)
                kind = mine << 4 | theirs if from_u else theirs << 4 | mine
                for column in range(motifs.shape[1]):
                    out[column] += motifs[kind, column]
