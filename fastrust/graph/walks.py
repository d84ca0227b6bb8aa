"""Kinds of walk between two nodes, and the counts of those of three steps."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._compute import Scratch, Workspace, even_blocks, kernels, run_blocks
from .._compute.contract import Bytes, Counts, Doubles, Ids
from .._compute.grouping import multiplicities, run_starts
from .adjacency import Adjacency, PairPlan, marks_for

#: A step follows an arc, goes against one, or does either. Each is a mask of a slot's code.
OUT, IN, ANY = 0b0011, 0b1100, 0b1111
#: Either way, along an arc whose state is TRUST or UNSIGNED.
ANY_BUT_DISTRUST = 0b0101
REVERSED = {OUT: IN, IN: OUT, ANY: ANY, ANY_BUT_DISTRUST: ANY_BUT_DISTRUST}

#: In walked slots: a binary search, and a slot scanned against the marks.
_SEARCH_COST, _SCAN_COST = 4, 0.3
_PAIRS_PER_BLOCK = 1024

#: By kind of step, how many such steps each node can take.
Degrees = Mapping[int, NDArray[np.integer]]


def inverse(degrees: NDArray[np.integer]) -> Doubles:
    return 1 / np.maximum(degrees, 1)


def inverse_root(degrees: NDArray[np.integer]) -> Doubles:
    return np.sqrt(inverse(degrees))


def inverse_log(degrees: NDArray[np.integer]) -> Doubles:
    """0 below degree 2: such a node lies between no two others."""
    return (degrees > 1) / np.log(np.maximum(degrees, 2))


class Walk(NamedTuple):
    steps: tuple[int, ...]
    #: A middle node's weight, from the number of ways into it by the step that arrives there.
    weigh: Callable[[NDArray[np.integer]], Doubles] | None = None

    def middle_weights(self, degrees: Degrees) -> list[Doubles]:
        arriving = (degrees[REVERSED[step]] for step in self.steps[:-1])
        return [self.weigh(ways) if self.weigh else np.ones(len(ways)) for ways in arriving]


class ThreeSteps:
    """Counts up to eight kinds of three-step walk, along the ties that have `codes`."""

    def __init__(
        self, walks: Sequence[Walk], adjacency: Adjacency, codes: Bytes, degrees: Degrees
    ) -> None:
        self.n_kinds, self.adjacency, self.codes = len(walks), adjacency, codes
        width = next(width for width in (1, 4, 8) if width >= len(walks))
        #: The gates of the steps, walking from the source and from the target.
        self.gates = forward, backward = np.zeros((2, 48, width))
        self.middle_weights = near, far = np.zeros((2, adjacency.n_rows, width))
        for kind, walk in enumerate(walks):
            first, second, third = walk.steps
            for gates, steps in (
                (forward, (first, second, REVERSED[third])),
                (backward, (REVERSED[third], REVERSED[second], first)),
            ):
                gates[:, kind] = (np.array(steps)[:, None] & np.arange(16)).ravel() != 0
            near[:, kind], far[:, kind] = walk.middle_weights(degrees)
        self.workspace = Workspace(
            Scratch((adjacency.n_rows, width), np.float64),
            marks_for(adjacency.n_rows),
            Scratch(adjacency.max_degree, np.int64),
            Scratch(4, np.int64),
        )

    def totals(self, sources: Ids, targets: Ids) -> Doubles:
        """A row for each pair and a column for each kind."""
        adjacency, width = self.adjacency, self.gates.shape[2]
        from_target = self._cost(targets, sources) < self._cost(sources, targets)
        plan = PairPlan.of(sources, targets, from_target, adjacency.n_rows)
        counts = np.empty((len(sources), width))
        for is_backward, gates in enumerate(self.gates):
            chosen = np.flatnonzero(plan.hub_is_target == is_backward)
            if not len(chosen):
                continue
            hubs, others = plan.hubs[chosen], plan.others[chosen]
            sums = np.empty((len(chosen), width))
            run_blocks(
                kernels.sum_three_steps,
                even_blocks(len(chosen), _PAIRS_PER_BLOCK),
                *adjacency.rows,
                self.codes,
                hubs,
                others,
                _reach(hubs, adjacency.degrees[others]),
                is_backward,
                gates,
                *self.middle_weights[:: -1 if is_backward else 1],
                self.workspace,
                sums,
            )
            counts[plan.positions[chosen]] = sums
        return counts[:, : self.n_kinds]

    def _cost(self, starts: Ids, others: Ids) -> Doubles:
        """Of walking each pair from `starts`. Pairs that start alike share the first two steps."""
        degrees = self.adjacency.degrees
        own, other = degrees.take(starts), degrees.take(others).astype(np.float64)
        sharers = multiplicities(starts, self.adjacency.n_rows)
        walked = self.adjacency.two_step_counts.take(starts) / sharers
        return np.minimum(walked, _SEARCH_COST * other * own) + own / sharers + _SCAN_COST * other


def _reach(hubs: Ids, other_degrees: Ids) -> Counts:
    """The longest row that is cheaper to walk than to search, given all the pairs of the hub."""
    runs = run_starts(hubs).cumsum()
    return (_SEARCH_COST * np.bincount(runs, other_degrees)).astype(np.int64)[runs]
