from . import Bytes, Counts, Doubles, Ids, Singles

def sum_three_steps(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    codes: Bytes,
    hubs: Ids,
    others: Ids,
    reach: Counts,
    gates: Doubles,
    near_values: Doubles,
    far_values: Doubles,
    tallies: Doubles,
    searched: Counts,
    marked: Counts,
    sums: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Each pair's weighted count of three-step walks, a column for each kind."""

def rank_candidates(
    sources: Ids,
    middle_offsets: Counts,
    middles: Ids,
    weights: Doubles,
    offsets: Counts,
    members: Ids,
    back_offsets: Counts,
    back_members: Ids,
    barred_offsets: Counts,
    barred_members: Ids,
    sizes: Doubles,
    divisor: Doubles,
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

def list_triangles(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    hubs: Ids,
    others: Ids,
    offsets: Counts,
    marks: Bytes,
    places: Ids,
    marked: Counts,
    hub_slots: Ids,
    other_slots: Ids,
    start: int,
    stop: int,
    /,
) -> None:
    """The slots of each pair's shared neighbours, in the hub's row and in the other end's."""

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
