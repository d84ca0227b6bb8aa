from . import Counts, Doubles, Floats, Ids, Singles

def counting_sort(keys: Ids, offsets: Counts, order: Counts, /) -> None:
    """Fill `order` with the rows by key, stably, and `offsets` with where each key begins."""

def hidden_layer(
    x: Floats, weights: Floats, biases: Floats, scales: Floats, hidden: Floats, /
) -> None:
    """hidden = scales * (sigmoid(x @ weights + biases) - 1/2), for a multiple of 16 units."""

def forest_sum(
    roots: Ids,
    features: Ids,
    lefts: Ids,
    thresholds: Singles,
    values: Doubles,
    x: Singles,
    sums: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Add each row's leaf values to `sums`."""

def forest_contributions(
    roots: Ids,
    features: Ids,
    lefts: Ids,
    thresholds: Singles,
    values: Doubles,
    x: Singles,
    contributions: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Add, by feature, the changes in value along each row's paths."""
