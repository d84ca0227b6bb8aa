from . import Counts, Doubles, Ids

def replay(
    raters: Ids,
    ratees: Ids,
    strengths: Doubles,
    times: Doubles,
    both_ways: bool,
    tallies: Doubles,
    arcs: Doubles,
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    slot_arcs: Ids,
    table: Counts,
    used: Counts,
    fading: Doubles,
    motifs: Ids,
    sources: Ids,
    targets: Ids,
    at: Doubles,
    visible: Counts,
    features: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """For each query, apply events until `visible` are in, then fill its zeroed row of features."""
