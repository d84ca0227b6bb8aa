import numpy as np

from ...contract import Counts, Ids, Singles
from .._jit import twin


@twin
def multiply_rows(
    offsets: Counts,
    columns: Ids,
    values: Singles,
    table: Singles,
    products: Singles,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        sums = products[row]
        sums[:] = 0
        for at in range(offsets[row], offsets[row + 1]):
            value = values[at] if len(values) else np.float32(1)
            column = np.uint32(columns[at])
            for k in range(len(sums)):
                sums[k] += value * table[column, k]
