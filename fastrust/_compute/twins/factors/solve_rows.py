import numpy as np

from ...contract import Counts, Ids, Singles
from .._jit import helper, twin

# Systems are factored side by side, so that every innermost loop runs over lanes. Those
# loops take their length from an array: LLVM unrolls a constant one instead of vectorising it.
_LANES = 32
_CHUNK = 256
_LOST_PIVOT = np.float32(1e-6)
_ZERO, _ONE = np.float32(0), np.float32(1)


@helper
def _gather(
    columns: Ids, values: Singles, weights: Singles, design: Singles, n: int, chunk: Singles
) -> None:
    for at in range(len(columns)):
        column = np.uint32(columns[at])
        root = np.sqrt(weights[at]) if len(weights) else _ONE
        for k in range(design.shape[1]):
            chunk[at, k] = design[column, k] * root
        chunk[at, n] = (values[at] - design[column, n]) * root


@helper
def _factor(cells: Singles, inverse_pivots: Singles) -> None:
    """Cholesky in place. The last row is the right-hand side, and becomes L^-1 b."""
    n, lanes = inverse_pivots.shape
    sums = np.empty(lanes, np.float32)
    for j in range(n):
        right, inverse = cells[j], inverse_pivots[j]
        for i in range(j, n + 1):
            left = cells[i]
            for lane in range(lanes):
                sums[lane] = left[j, lane]
            for quad in range(j // 4):
                a, b = np.uint32(4 * quad), np.uint32(4 * quad + 1)
                c, d = np.uint32(4 * quad + 2), np.uint32(4 * quad + 3)
                for lane in range(lanes):
                    sums[lane] -= (
                        left[a, lane] * right[a, lane]
                        + left[b, lane] * right[b, lane]
                        + left[c, lane] * right[c, lane]
                        + left[d, lane] * right[d, lane]
                    )
            for k in range(j - j % 4, j):
                for lane in range(lanes):
                    sums[lane] -= left[np.uint32(k), lane] * right[np.uint32(k), lane]
            if i == j:
                for lane in range(lanes):
                    is_sound = sums[lane] > _LOST_PIVOT * left[j, lane]
                    inverse[lane] = _ONE / np.sqrt(sums[lane]) if is_sound else _ZERO
            else:
                for lane in range(lanes):
                    left[j, lane] = sums[lane] * inverse[lane]


@helper
def _substitute_back(cells: Singles, inverse_pivots: Singles, out: Singles) -> None:
    n, lanes = inverse_pivots.shape
    x, known = cells[n], np.empty(lanes, np.float32)
    for j in range(n - 1, -1, -1):
        row = cells[j]
        for lane in range(lanes):
            known[lane] = x[j, lane] * inverse_pivots[j, lane]
        for k in range(j):
            for lane in range(lanes):
                x[k, lane] -= row[k, lane] * known[lane]
        for lane in range(len(out)):
            out[lane, j] = known[lane]


@twin
def solve_rows(
    offsets: Counts,
    columns: Ids,
    values: Singles,
    weights: Singles,
    design: Singles,
    prior: Singles,
    ridges: Singles,
    pulls: Singles,
    noise: Singles,
    solutions: Singles,
    start: int,
    stop: int,
) -> None:
    n, width = len(prior), design.shape[1]
    chunk = np.empty((_CHUNK, width), np.float32)
    product, sums = np.empty((width, width), np.float32), np.empty((n + 1, width), np.float32)
    cells = np.zeros((n + 1, n + 1, _LANES), np.float32)
    inverse_pivots = np.empty((n, _LANES), np.float32)
    flat_product, flat_sums = product.reshape(-1), sums.reshape(-1)
    for first in range(start, stop, _LANES):
        last = min(first + _LANES, stop)
        cells.fill(0)
        for lane in range(last - first):
            row = first + lane
            sums.fill(0)
            for begin in range(offsets[row], offsets[row + 1], _CHUNK):
                end = min(begin + _CHUNK, offsets[row + 1])
                _gather(columns[begin:end], values[begin:end], weights[begin:end], design, n, chunk)
                np.dot(chunk[: end - begin].T, chunk[: end - begin], product)
                for k in range(len(flat_sums)):
                    flat_sums[k] += flat_product[k]
            for i in range(n):
                for j in range(i + 1):
                    cells[i, j, lane] = sums[i, j] + prior[i, j]
                cells[i, i, lane] += ridges[row] if len(ridges) else _ZERO
                cells[n, i, lane] = sums[n, i] + (pulls[row, i] if len(pulls) else _ZERO)
        _factor(cells, inverse_pivots)
        _substitute_back(cells, inverse_pivots, solutions[first:last])
        if len(noise):
            for lane in range(last - first):
                for j in range(n):
                    cells[n, j, lane] = noise[first + lane, j]
            _substitute_back(cells, inverse_pivots, noise[first:last])
