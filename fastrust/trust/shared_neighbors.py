"""The neighbours that a pair shares, and the signs of their ties."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Bytes, Counts, Ids
from .._core.checks import check_count
from ..data.ids import id_table
from ..graph.adjacency import Rows
from ..graph.counting import list_shared

_STATE_NAMES = np.array(["", "trust", "distrust", "unsigned"], object)
_ARCS = ("source_to_neighbor", "neighbor_to_source", "target_to_neighbor", "neighbor_to_target")
#: The shared neighbours looked at for each one listed.
_CANDIDATES = 10


class SharedNeighbors(NamedTuple):
    """For each: its pair's row, its number, and the states of the four arcs."""

    pairs: Counts
    nodes: Ids
    states: Bytes

    @classmethod
    def of(
        cls,
        rows: Rows,
        arc_states: Callable[[Ids, Ids], tuple[Bytes, Bytes]],
        ends: tuple[Ids, Ids],
        most: int,
    ) -> Self:
        check_count("max_neighbors", most, 0)
        pairs, shared = list_shared(rows, *ends, int(most) * _CANDIDATES)
        states = np.array([state for end in ends for state in arc_states(end[pairs], shared)]).T
        order = np.lexsort((-(_STATE_NAMES == "distrust")[states].sum(axis=1), pairs))
        order = order[np.arange(len(pairs)) - np.searchsorted(pairs, pairs) < most]
        return cls(pairs[order], shared[order], states[order])

    def to_frame(self, ids: Callable[[NDArray[np.integer]], np.ndarray]) -> pd.DataFrame:
        order = np.argsort(self.pairs, kind="stable")
        arcs = dict(zip(_ARCS, _STATE_NAMES[self.states[order].T], strict=True))
        return id_table(pair=self.pairs[order], neighbor=ids(self.nodes[order])).assign(**arcs)
