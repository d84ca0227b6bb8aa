from . import Bytes, Counts, Doubles, Ids, Singles
from .groups import Lists, Ranking

def sum_three_steps(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    codes: Bytes,
    hubs: Ids,
    others: Ids,
    reach: Counts,
    variant: int,
    gates: Doubles,
    near_values: Doubles,
    far_values: Doubles,
    tallies: Doubles,
    marks: Bytes,
    searched: Counts,
    marked: Counts,
    sums: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Each pair's weighted count of three-step walks, a column for each kind."""

def rank_candidates(
    ranking: Ranking,
    sources: Ids,
    near: Lists,
    hub_weights: Doubles,
    sums: Doubles,
    running: Bytes,
    pending: Doubles,
    touched: Ids,
    best_offsets: Counts,
    best: Ids,
    best_scores: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Each source's best candidates and their scores, best first."""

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
    /,
) -> None:
    """Each of `rows` times its column of `others`; NaN for a row that is -1 or empty."""

def train_nets(
    x: Singles,
    targets: Singles,
    weights: Singles,
    live: Singles,
    n_starts: int,
    rates: Singles,
    tolerance: float,
    first_iteration: int,
    last_iteration: int,
    work: Singles,
    parameters: Singles,
    means: Singles,
    squares: Singles,
    errors: Doubles,
    stopped_at: Counts,
    start: int,
    stop: int,
    /,
) -> None:
    """Run a range of iterations of each net. Iteration `len(rates)` only takes the last error."""
