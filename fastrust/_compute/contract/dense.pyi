from . import Counts, Doubles, Floats, Ids, Singles

def counting_sort(keys: Ids, offsets: Counts, order: Counts, /) -> None:
    """Fill `order` with the rows by key, stably, and `offsets` with where each key begins."""

def hidden_layer(
    x: Floats, weights: Floats, biases: Floats, scales: Floats, hidden: Floats, /
) -> None:
    """hidden = scales * (sigmoid(x @ weights + biases) - 1/2), for a multiple of 16 units."""

def forest_sum(
    cut_offsets: Counts,
    cuts: Singles,
    split_offsets: Counts,
    splits: Ids,
    roots: Ids,
    level_offsets: Counts,
    levels: Ids,
    values: Doubles,
    columns: Singles,
    sums: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Set `sums` to the total of each row's leaf values. `columns` has a row for each feature."""

def forest_contributions(
    roots: Ids,
    features: Ids,
    lefts: Ids,
    thresholds: Singles,
    level_offsets: Counts,
    levels: Ids,
    values: Doubles,
    x: Singles,
    contributions: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Add, by feature, the changes in value along each row's paths."""
