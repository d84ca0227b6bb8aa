"""Neighbour lists in the form that the kernels take."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._compute import Scratch, Workspace, even_blocks, kernels, run_blocks
from .._compute.contract import Bytes, Counts, Ids
from .._compute.grouping import offsets_from, order_by, order_by_pair, run_positions, run_starts
from .._core.caching import cached_property

#: The state of an arc. A slot's code is that of the outgoing arc plus 4 times that of the incoming.
ABSENT, TRUST, DISTRUST, UNSIGNED = range(4)
_STATE_BY_SIGN = np.array([UNSIGNED, TRUST, DISTRUST], np.uint8)  # -1 indexes from the end

PAIRS_PER_BLOCK = 16384
#: Which node a thread's marks describe.
MARKED = Scratch(1, np.int64)


def marks_for(n_rows: int) -> Scratch:
    return Scratch(n_rows + 3, np.uint8)  # a gather reads four bytes


class Rows:
    """Each node's neighbours, from its start to its end. Unpacks to those three arrays."""

    def __init__(self, starts: Counts, ends: Counts, neighbors: Ids) -> None:
        self.starts, self.ends, self.neighbors = starts, ends, neighbors
        #: For the kernel that lists shared neighbours.
        self.listing = Workspace(marks_for(len(starts)), Scratch(len(starts), np.int32))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.starts, self.ends, self.neighbors))

    def degrees(self, nodes: Ids) -> Counts:
        return self.ends[nodes] - self.starts[nodes]


class PairPlan(NamedTuple):
    """Pairs grouped by their end of higher degree, so that each hub is marked once."""

    hubs: Ids
    others: Ids
    hub_is_target: Bytes
    #: Where each stood in the caller's list.
    positions: Counts

    @classmethod
    def of(cls, sources: Ids, targets: Ids, hub_is_target: NDArray[np.bool_], n_rows: int) -> Self:
        swap = (targets - sources) * hub_is_target
        hubs = sources + swap
        order = order_by(hubs, n_rows)
        others = (targets - swap).take(order)
        return cls(hubs.take(order), others, hub_is_target.view(np.uint8).take(order), order)

    def restore(self, values: NDArray) -> NDArray:
        restored = np.empty_like(values)
        restored[self.positions] = values
        return restored


class Links(NamedTuple):
    """Every adjacent pair once, listed at its end of lower degree."""

    offsets: Counts
    highs: Ids
    of_edge: Ids

    def lows(self) -> Ids:
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))


class Adjacency:
    """Sorted neighbour lists that ignore direction. A *slot* is a position in them.

    Arcs and signs live in a byte of code per slot, so any number of views with some edges hidden
    share these lists. Node `n_nodes` stands for every unseen node and has an empty row.
    """

    def __init__(self, sources: Ids, targets: Ids, n_nodes: int, directed: bool) -> None:
        self.n_rows = n_nodes + 1
        self.directed = directed
        owners, members = np.concatenate([sources, targets]), np.concatenate([targets, sources])
        order = order_by_pair(owners, members, n_nodes)
        owners, members = owners[order], members[order]
        is_new = run_starts(owners, members)
        slots = np.empty(len(order), np.int32)
        slots[order] = np.cumsum(is_new, dtype=np.int32) - 1
        #: Each edge's slot in its source's row, and in its target's.
        self.out_slots, self.in_slots = np.split(slots, 2)
        self.degrees = np.bincount(owners[is_new], minlength=self.n_rows).astype(np.int32)
        self.max_degree = int(self.degrees.max())
        offsets = offsets_from(self.degrees)
        self.rows = Rows(offsets[:-1], offsets[1:], members[is_new])

    def new_marks(self) -> Workspace:
        """For kernels that mark a hub's neighbours. Each set of codes needs its own."""
        return Workspace(marks_for(self.n_rows), MARKED)

    def codes(self, signs: NDArray[np.int8], visible: NDArray[np.bool_] | None = None) -> Bytes:
        """Each slot's code, given each edge's sign. An edge that is not visible is absent."""
        states = _STATE_BY_SIGN[signs]
        if visible is not None:
            states *= visible
        codes = np.zeros(len(self.rows.neighbors), np.uint8)
        if self.directed:
            codes[self.in_slots] = states << 2
            codes[self.out_slots] |= states
        else:
            codes[self.in_slots] = codes[self.out_slots] = states | states << 2
        return codes

    def find(self, sources: Ids, targets: Ids) -> Counts:
        """Each target's slot in its source's row, or -1."""
        slots = np.empty(len(sources), np.int64)
        blocks = even_blocks(len(slots), 4 * PAIRS_PER_BLOCK)
        run_blocks(kernels.find_slots, blocks, *self.rows, sources, targets, slots)
        return slots

    def find_edges(self, sources: Ids, targets: Ids) -> Ids:
        """The edge from each source to its target, or -1."""
        return self._edge_of_slot[self.find(sources, targets)]

    def plan(self, sources: Ids, targets: Ids) -> PairPlan:
        hub_is_target = self.degrees.take(targets) > self.degrees.take(sources)
        if len(sources) > 1 and sources[0] == sources[-1] and (sources == sources[0]).all():
            hub_is_target[:] = False  # scanning a row once costs less than marking it
        return PairPlan.of(sources, targets, hub_is_target, self.n_rows)

    def ties(self, nodes: Ids) -> tuple[Counts, Ids, Ids]:
        """For each slot in the rows of `nodes`: the row's position among them, and the two ends."""
        lengths = self.degrees[nodes]
        rows = np.repeat(np.arange(len(nodes)), lengths)
        return (
            rows,
            nodes[rows],
            self.rows.neighbors[run_positions(self.rows.starts[nodes], lengths)],
        )

    def owners(self) -> Ids:
        """The node whose row each slot is in."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), self.degrees)

    @cached_property
    def plain_marks(self) -> Workspace:
        return self.new_marks()

    @cached_property
    def two_step_counts(self) -> Counts:
        """The total degree of each node's neighbours."""
        totals = offsets_from(self.degrees.take(self.rows.neighbors))
        return totals[self.rows.ends] - totals[self.rows.starts]

    @cached_property
    def links(self) -> Links:
        owners, members = self.owners(), self.rows.neighbors
        lead = self.degrees.take(members) - self.degrees.take(owners)
        is_low = (lead > 0) | ((lead == 0) & (owners < members))
        before = offsets_from(is_low)
        low_slots = np.where(is_low[self.out_slots], self.out_slots, self.in_slots)
        offsets = np.append(before[self.rows.starts], before[-1])
        return Links(offsets, members[is_low], before[low_slots].astype(np.int32))

    @cached_property
    def _edge_of_slot(self) -> Ids:
        edges = np.full(len(self.rows.neighbors) + 1, -1, np.int32)  # the last answers slot -1
        edges[self.out_slots] = np.arange(len(self.out_slots))
        if not self.directed:
            edges[self.in_slots] = np.arange(len(self.in_slots))
        return edges
