from . import Counts, Ids, Singles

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
    /,
) -> None:
    """For each row, solve (prior + ridge I + sum w v v') x = pull + sum w (value - shift) v.

    A design row is v, the shift, then zeros up to a multiple of 16. With that matrix as L L',
    `noise` becomes L'^-1 noise. Weights, ridges, pulls and noise may each be empty.
    """

def predict_pairs(
    user_vectors: Singles,
    item_vectors: Singles,
    users: Ids,
    items: Ids,
    predictions: Singles,
    start: int,
    stop: int,
    /,
) -> None:
    """The product of each pair's factors, plus the biases that end their vectors."""

def top_items(
    queries: Singles,
    panels: Singles,
    starts: Counts,
    ends: Counts,
    seen: Ids,
    gate_queries: Singles,
    gate_items: Singles,
    level: float,
    slope: float,
    items: Ids,
    scores: Singles,
    start: int,
    stop: int,
    /,
) -> None:
    """Each query's best items by product, best and then earliest first, padded with -1.

    `panels` stacks transposed blocks of 128 items, padded with NaN. The ascending
    seen[starts[q]:ends[q]] are left out. Unless the gate's tables are empty, a positive product is
    multiplied by sigmoid(slope * (their prediction - level)).
    """

def multiply_rows(
    offsets: Counts,
    columns: Ids,
    values: Singles,
    table: Singles,
    products: Singles,
    start: int,
    stop: int,
    /,
) -> None:
    """products = sparse rows @ table. Without values, every entry is 1."""
