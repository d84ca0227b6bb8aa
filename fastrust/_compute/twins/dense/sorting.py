from ...contract import Counts, Ids
from .._jit import twin


@twin
def counting_sort(keys: Ids, offsets: Counts, order: Counts) -> None:
    for key in keys:
        offsets[key] += 1
    for key in range(1, len(offsets)):
        offsets[key] += offsets[key - 1]
    for row in range(len(keys) - 1, -1, -1):
        offsets[keys[row]] -= 1
        order[offsets[keys[row]]] = row
