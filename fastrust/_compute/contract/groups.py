"""Named groups of arrays, for kernels that read many. Each is a struct in C++, in this order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import Bytes, Counts, Doubles, Ids, Singles


class Table(NamedTuple):
    """Sparse rows. Row r is row places[r] of a pool; the last place, and any beyond, is empty."""

    places: Counts
    offsets: Counts
    columns: Ids
    #: A row for each entry.
    values: Singles


class Catalogue(NamedTuple):
    """As in `recommend.tables.Tables`."""

    neighbors: Table
    users_of: Table
    items_of: Table
    terms_of: Table
    items_with: Table
    user_weights: Singles
    damping: Singles
    statistics: Singles
    vectors: Singles
    filters: Singles
    ease: Singles
    is_ordered: bool
    high: float


class Queries(NamedTuple):
    #: Each query's row of `clicks` and of `friends`.
    rows: Ids
    clicks: Table
    friends: Table
    #: By a query's position, the items that it may not get.
    banned: Table


class Choice(NamedTuple):
    #: By item; empty allows all.
    is_allowed: Bytes
    #: The items that fill a list, in this order.
    hot: Ids
    popular: Ids
    #: How many candidates to take from outside the history, and from within it.
    n_new: int
    n_own: int


class Work(NamedTuple):
    """Scratch arrays by item, by user and by term. All but the pool and keys stay zero."""

    sums: Singles
    pool: Ids
    keys: NDArray[np.uint64]
    states: Bytes
    slots: Ids
    overlaps: Singles
    profile: Singles


class Log(NamedTuple):
    """Events in order of time."""

    sources: Ids
    targets: Ids
    weights: Doubles
    times: Doubles
    #: A later event counts as having happened then.
    present: float
    both_ways: bool


class Questions(NamedTuple):
    sources: Ids
    targets: Ids
    times: Doubles
    #: How many events each may see.
    visible: Counts


class Links(NamedTuple):
    """The pairs that have met."""

    #: A hash table of their keys and numbers.
    table: Counts
    #: How many events, and how many links, are in.
    used: Counts


class Ratings(NamedTuple):
    """As in `trust.history.RatingHistory`."""

    tallies: Doubles
    arcs: Doubles
    starts: Counts
    ends: Counts
    neighbors: Ids
    slot_arcs: Ids
    n_slots: Counts
    fading: Doubles
    motifs: Ids
    threshold: float


class Contacts(NamedTuple):
    """As in `links.history.ContactHistory`."""

    node_counts: Ids
    node_rates: Singles
    link_counts: Ids
    link_rates: Singles
    latest: Ids
    clock: Counts
    fading: Singles


class Lists(NamedTuple):
    """Sorted rows of nodes."""

    offsets: Counts
    nodes: Ids
    #: Empty if all are 1.
    values: Doubles


class Hubs(NamedTuple):
    """A tree of boxes around the nodes of a few very long rows: see `graph.hubs`."""

    bounds: Doubles
    lowest: Ids
    sizes: Doubles
    #: By node, its leaf.
    places: Ids
    first_leaf: int


class Ranking(NamedTuple):
    """The last step of some walks, and how their sums become scores."""

    rows: Lists
    back: Lists
    barred: Lists
    hubs: Hubs
    sizes: Doubles
    divisor: Doubles
    #: A term is the lesser of a weight and a value, and not their product.
    by_minimum: bool
