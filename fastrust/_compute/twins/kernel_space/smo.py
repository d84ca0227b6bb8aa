import numpy as np

from ...contract import Bytes, Doubles, Floats, Ids
from .._jit import helper, twin

_FLATTEST = 1e-12


@helper
def _mix_row(gram: Floats, firsts: Ids, seconds: Ids, steps: Doubles, i: int, row: Doubles) -> None:
    source, to, step = gram[firsts[i]], gram[seconds[i]], steps[i]
    for j in range(len(row)):
        first, second = np.uint32(firsts[j]), np.uint32(seconds[j])
        near = source[first] + steps[j] * (np.float64(source[second]) - source[first])
        far = to[first] + steps[j] * (np.float64(to[second]) - to[first])
        row[j] = near + step * (far - near)


@helper
def _highest(merits: Doubles) -> int:
    """The first place of the largest merit, compared as integers, whose maximum vectorises."""
    bits = merits.view(np.int64)
    best = _ordered(bits[0])
    for at in range(len(bits)):
        best = max(best, _ordered(bits[at]))
    for at in range(len(bits)):
        if _ordered(bits[at]) == best:
            return at
    return 0


@helper
def _ordered(bits: int) -> int:
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)


@twin
def smo_steps(
    gram: Floats,
    firsts: Ids,
    seconds: Ids,
    steps: Doubles,
    diagonal: Doubles,
    lower: Doubles,
    upper: Doubles,
    coefs: Doubles,
    residuals: Doubles,
    rows: Doubles,
    ready: Bytes,
    tolerance: float,
    max_steps: int,
) -> int:
    size = len(coefs)
    merits = np.empty(size)
    for step in range(max_steps):
        for at in range(size):
            residual = residuals[at]
            merits[at] = residual if coefs[at] < upper[at] else -np.inf
        i = _highest(merits)
        top, own, row_i = merits[i], diagonal[i], rows[i]
        if not ready[i]:
            _mix_row(gram, firsts, seconds, steps, i, row_i)
            ready[i] = 1
        n_open = 0
        for at in range(size):
            gap = top - residuals[at]
            gain = gap * gap / max(own + diagonal[at] - 2 * row_i[at], _FLATTEST)
            can_fall = coefs[at] > lower[at]
            n_open += can_fall & (gap >= tolerance)
            merits[at] = gain if can_fall & (gap > 0) else -np.inf
        if not n_open:
            return step

        j = _highest(merits)
        row_j = rows[j]
        if not ready[j]:
            _mix_row(gram, firsts, seconds, steps, j, row_j)
            ready[j] = 1
        curvature = max(own + diagonal[j] - 2 * row_i[j], _FLATTEST)
        room_i, room_j = upper[i] - coefs[i], coefs[j] - lower[j]
        move = min((top - residuals[j]) / curvature, room_i, room_j)
        coefs[i] = upper[i] if move == room_i else coefs[i] + move
        coefs[j] = lower[j] if move == room_j else coefs[j] - move
        for at in range(size):
            residuals[at] -= move * (row_i[at] - row_j[at])
    return max_steps
