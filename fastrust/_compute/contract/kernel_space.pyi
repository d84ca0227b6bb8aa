from . import Bytes, Counts, Doubles, Floats, Ids, Singles

def gaussian_in_place(
    block: Floats, row_norms: Floats, column_norms: Floats, gamma: float, /
) -> None:
    """Turn inner products into Gaussian kernel values, given the squared norms."""

def sparse_products(
    offsets: Counts,
    features: Ids,
    values: Doubles,
    holder_offsets: Counts,
    holders: Ids,
    held: Doubles,
    products: Doubles,
    /,
) -> None:
    """products = A B', from the CSR arrays of A and of B'."""

def add_rows(
    matrix: Floats, rows: Ids, weights: Doubles, sums: Doubles, start: int, stop: int, /
) -> None:
    """sums += weights @ matrix[rows], over a range of columns."""

def augment_rows(
    gram: Floats, seeds: Ids, neighbors: Ids, steps: Floats, out: Floats, start: int, stop: int, /
) -> None:
    """Fill rows of the Gram matrix of the real points followed by the synthetic ones."""

def nearest_in_block(
    queries: Floats,
    query_ids: Ids,
    rows: Ids,
    row_scales: Singles,
    row_halves: Singles,
    row_floors: Singles,
    points: Floats,
    point_ids: Ids,
    panels: Ids,
    column_scales: Singles,
    column_halves: Singles,
    column_floors: Singles,
    floor_scale: float,
    mirrored: bool,
    distances: Doubles,
    indices: Ids,
    row_start: int,
    row_stop: int,
    column_start: int,
    column_stop: int,
    /,
) -> None:
    """Merge a block of pairs into sorted lists of squared Euclidean distances."""

def nearest_in_gram(
    block: Doubles,
    row_diagonal: Doubles,
    column_diagonal: Doubles,
    first_point: int,
    first_own: int,
    distances: Doubles,
    indices: Ids,
    /,
) -> None:
    """Merge a block of a Gram matrix into sorted lists of squared feature-space distances."""

def smo_steps(
    gram: Floats,
    firsts: Ids,
    seconds: Ids,
    steps: Doubles,
    diagonal: Doubles,
    lower: Doubles,
    upper: Doubles,
    coefs: Doubles,
    residuals: Doubles,
    rows: Doubles,
    ready: Bytes,
    tolerance: float,
    max_steps: int,
    /,
) -> int:
    """Improve the SVM's dual on a working set, and return the number of steps taken."""

def pa_steps(
    gram: Floats, targets: Doubles, cap: float, scores: Doubles, coefs: Doubles, /
) -> None:
    """Learn a block in order, adding to each row's score the updates of the rows before it."""

def linear_pa_steps(
    offsets: Counts,
    features: Ids,
    values: Doubles,
    targets: Doubles,
    cap: float,
    weights: Doubles,
    scores: Doubles,
    /,
) -> None:
    """Learn CSR rows in order, writing each one's score before its update."""
