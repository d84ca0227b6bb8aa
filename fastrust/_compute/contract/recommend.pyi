import numpy as np
from numpy.typing import NDArray

from . import Counts, Ids, Singles
from .groups import Catalogue, Choice, Queries, Table, Work

def list_neighbors(
    items: Ids,
    users_of: Table,
    items_of: Table,
    user_weights: Singles,
    damping: Singles,
    k: int,
    sums: Singles,
    pool: Ids,
    keys: NDArray[np.uint64],
    lengths: Counts,
    neighbors: Ids,
    values: Singles,
    /,
) -> None:
    """Up to k neighbours of each item, one row after another and in any order within it.

    A neighbour's values are sums over the shared users: of their weight^1.2, of 1 and, given four
    columns, of 1 / g where it came g <= 10 steps after the item, and before it. The best have the
    highest sum of all but the second, times their damping.
    """

def describe_candidates(
    catalogue: Catalogue,
    queries: Queries,
    choice: Choice,
    work: Work,
    candidates: Ids,
    features: Singles,
    start: int,
    stop: int,
    /,
) -> None:
    """For the queries from `start`: a row of candidates, and a row for each of their features.

    `candidates` is -1 and `features` 0 on entry, and so they stay where candidates run out.
    """

def squash_features(
    features: Singles, n_features: int, picked: Ids, scales: Singles, inputs: Singles, /
) -> None:
    """Two rows of inputs for each picked feature, with the queries side by side.

    The first is sign(x) log2(1 + |x| scale), interpolated between powers of two; the second is x
    over the query's largest |x|.
    """
