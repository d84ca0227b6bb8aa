"""Kinds of walk between two nodes, and the counts of those of three steps."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._compute import Scratch, even_blocks, kernels, run_blocks
from .._compute.contract import Bytes, Counts, Doubles, Ids
from .adjacency import Adjacency

#: A step follows an arc, goes against one, or does either. Each is a mask of a slot's code.
OUT, IN, ANY = 0b0011, 0b1100, 0b1111
REVERSED = {OUT: IN, IN: OUT, ANY: ANY}

_SEARCH_COST = 4  # of a binary search, in walked slots
_PAIRS_PER_BLOCK = 256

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


class ThreeSteps(NamedTuple):
    """Up to eight kinds of three-step walk on one graph, in the form that the kernel takes."""

    n_kinds: int
    #: The gates of the steps, walking from the source and from the target.
    gates: tuple[Doubles, Doubles]
    middle_weights: tuple[Doubles, Doubles]

    @classmethod
    def of(cls, walks: Sequence[Walk], degrees: Degrees) -> Self:
        width = next(width for width in (1, 4, 8) if width >= len(walks))
        forward, backward = np.zeros((2, 48, width))
        near, far = np.zeros((2, len(degrees[ANY]), width))
        for kind, walk in enumerate(walks):
            first, second, third = walk.steps
            for gates, steps in (
                (forward, (first, second, REVERSED[third])),
                (backward, (REVERSED[third], REVERSED[second], first)),
            ):
                gates[:, kind] = (np.array(steps)[:, None] & np.arange(16)).ravel() != 0
            near[:, kind], far[:, kind] = walk.middle_weights(degrees)
        return cls(len(walks), (forward, backward), (near, far))

    def totals(self, adjacency: Adjacency, codes: Bytes, sources: Ids, targets: Ids) -> Doubles:
        """A row for each pair and a column for each kind."""
        plan = adjacency.plan(sources, targets)
        width = self.gates[0].shape[1]
        counts = np.empty((len(sources), width))
        for is_backward, gates in enumerate(self.gates):
            chosen = np.flatnonzero(plan.hub_is_target == is_backward)
            if not len(chosen):
                continue
            hubs, others = plan.hubs[chosen], plan.others[chosen]
            near, far = self.middle_weights[:: -1 if is_backward else 1]
            sums = np.empty((len(chosen), width))
            run_blocks(
                kernels.sum_three_steps,
                even_blocks(len(chosen), _PAIRS_PER_BLOCK),
                *adjacency.rows,
                codes,
                hubs,
                others,
                _reach(hubs, adjacency.degrees[others]),
                gates,
                near,
                far,
                Scratch((adjacency.n_rows, width), np.float64),
                Scratch(int(adjacency.degrees[hubs].max()), np.int64),
                Scratch(3, np.int64),
                sums,
            )
            counts[plan.positions[chosen]] = sums
        return counts[:, : self.n_kinds]


def _reach(hubs: Ids, other_degrees: Ids) -> Counts:
    """The longest row that is cheaper to walk than to search, given all the pairs of the hub."""
    firsts = np.flatnonzero(np.diff(hubs, prepend=-1))
    searches = np.add.reduceat(other_degrees, firsts, dtype=np.int64)
    return np.repeat(_SEARCH_COST * searches, np.diff(firsts, append=len(hubs)))
