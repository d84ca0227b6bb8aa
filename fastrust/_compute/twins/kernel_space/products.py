import numpy as np

from ...contract import Counts, Doubles, Floats, Ids
from .._jit import register, twin


@register
def gaussian_in_place(block: Floats, row_norms: Floats, column_norms: Floats, gamma: float) -> None:
    # Plain NumPy: its exp is vectorised and numba's is not.
    block -= column_norms / 2
    block -= row_norms[:, None] / 2
    block *= 2 * gamma
    np.clip(block, -60 if block.itemsize == 4 else -600, 0, out=block)
    np.exp(block, out=block)


@twin
def sparse_products(
    offsets: Counts,
    features: Ids,
    values: Doubles,
    holder_offsets: Counts,
    holders: Ids,
    held: Doubles,
    products: Doubles,
) -> None:
    for row in range(len(products)):
        sums = products[row]
        sums[:] = 0
        for at in range(offsets[row], offsets[row + 1]):
            start, stop = holder_offsets[features[at]], holder_offsets[features[at] + 1]
            value = values[at]
            for other in range(np.uint64(start), np.uint64(stop)):
                sums[np.uint32(holders[other])] += value * held[other]


@twin
def add_rows(
    matrix: Floats, rows: Ids, weights: Doubles, sums: Doubles, start: int, stop: int
) -> None:
    total = sums[start:stop]
    for at in range(len(rows)):
        row, weight = matrix[rows[at], start:stop], weights[at]
        for j in range(len(total)):
            total[j] += weight * row[j]
