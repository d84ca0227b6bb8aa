import numpy as np

from ...contract import Counts, Ids, Singles
from .._jit import twin


@twin
def dot_rows(
    offsets: Counts,
    columns: Counts,
    values: Singles,
    rows: Ids,
    others: Ids,
    dense: Singles,
    dots: Singles,
    start: int,
    stop: int,
) -> None:
    for query in range(start, stop):
        first, last = offsets[rows[query]], offsets[rows[query] + 1]
        for at in range(first, last):
            dense[columns[at]] = values[at]
        for k in range(len(others)):
            other = others[k, query]
            if first == last or other < 0 or offsets[other] == offsets[other + 1]:
                dots[k, query] = np.nan
                continue
            total = np.float32(0)
            for at in range(offsets[other], offsets[other + 1]):
                total += dense[np.uint64(columns[np.uint64(at)])] * values[np.uint64(at)]
            dots[k, query] = total
        for at in range(first, last):
            dense[columns[at]] = 0
