from . import Bytes, Counts, Doubles, Ids, Singles

def find_slots(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    sources: Ids,
    targets: Ids,
    slots: Counts,
    start: int,
    stop: int,
    /,
) -> None:
    """Each target's slot in its source's sorted row, or -1."""

def count_shared(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    hubs: Ids,
    others: Ids,
    marks: Bytes,
    marked: Counts,
    counts: Counts,
    start: int,
    stop: int,
    /,
) -> None:
    """The number of neighbours that each pair shares."""

def list_shared(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    hubs: Ids,
    others: Ids,
    firsts: Counts,
    lasts: Counts,
    marks: Bytes,
    places: Ids,
    hub_slots: Counts,
    other_slots: Counts,
    start: int,
    stop: int,
    /,
) -> None:
    """The slots of as many of each pair's shared neighbours as fit, in the rows of both ends."""

def sum_shared(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    codes: Bytes,
    hubs: Ids,
    others: Ids,
    hub_is_target: Bytes,
    positions: Counts,
    motifs: Ids,
    node_values: Doubles,
    marks: Bytes,
    marked: Counts,
    motif_counts: Ids,
    value_sums: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """Add each shared neighbour's rows of `motifs` and `node_values` at the pair's position."""

def count_unshared_edges(
    starts: Counts,
    ends: Counts,
    neighbors: Ids,
    triangles: Counts,
    hubs: Ids,
    others: Ids,
    marks: Bytes,
    own_marks: Bytes,
    paths: Ids,
    marked: Counts,
    edges: Counts,
    start: int,
    stop: int,
    /,
) -> None:
    """The number of edges among the neighbours that each pair does not share."""

def sum_agreement(
    given_offsets: Counts,
    ratees: Ids,
    given: Singles,
    received_offsets: Counts,
    raters: Ids,
    received: Singles,
    reach: int,
    shrinkage: float,
    sources: Ids,
    targets: Ids,
    table: Singles,
    marked: Counts,
    opinions: Singles,
    start: int,
    stop: int,
    /,
) -> None:
    """Over the target's raters: residual times agreement, |agreement|, the same by closeness."""

def sum_residuals(
    ends: Ids,
    other_ends: Ids,
    trusts: Bytes,
    own: Doubles,
    other: Doubles,
    sums: Doubles,
    residuals: Singles,
    start: int,
    stop: int,
    /,
) -> None:
    """Set residuals from sigmoid(own + other), and add them and their variances up by end."""

def count_link_triangles(
    offsets: Counts, highs: Ids, marks: Bytes, tallies: Ids, counts: Ids, start: int, stop: int, /
) -> None:
    """For each triangle whose lowest corner is in the range, add 1 to the counts of its links."""
