import numpy as np

from ...contract import Floats, Ids
from .._jit import twin


@twin
def augment_rows(
    gram: Floats, seeds: Ids, neighbors: Ids, steps: Floats, out: Floats, start: int, stop: int
) -> None:
    n = len(gram)
    for row in range(start, stop):
        real, synthetic = out[row, :n], out[row, n:]
        if row < n:
            source = gram[row]
            for j in range(n):
                real[j] = source[j]
        else:
            source, to, step = gram[seeds[row - n]], gram[neighbors[row - n]], steps[row - n]
            for j in range(n):
                real[j] = source[j] + step * (to[j] - source[j])
        for j in range(len(seeds)):
            value = real[np.uint32(seeds[j])]
            synthetic[j] = value + steps[j] * (real[np.uint32(neighbors[j])] - value)
