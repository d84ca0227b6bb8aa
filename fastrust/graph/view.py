"""A graph with some edges hidden."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._compute.contract import Bytes, Counts, Doubles, Ids
from .._compute.grouping import offsets_from
from .._core.caching import cached_property
from .adjacency import ABSENT, DISTRUST, TRUST, UNSIGNED
from .counting import sum_shared
from .graph import Graph
from .measures import ratio
from .motifs import MotifTable

Columns = dict[str, NDArray]


class View:
    """The visible edges of a graph. It shares the graph's neighbour lists, so it is cheap.

    Arrays by node have one more entry than there are nodes, for the unseen. `signs` replace the
    graph's own.
    """

    def __init__(
        self,
        graph: Graph,
        visible: NDArray[np.bool_] | None = None,
        signs: NDArray[np.int8] | None = None,
    ) -> None:
        self.graph = graph
        self.adjacency = graph.adjacency
        self.codes = self.adjacency.codes(graph.signs if signs is None else signs, visible)
        self._marks = self.adjacency.new_marks()
        kinds = self.adjacency.owners().astype(np.int64) << 4 | self.codes
        # By node, by the state of the incoming arc, by that of the outgoing.
        ties = np.bincount(kinds, minlength=16 * self.adjacency.n_rows).reshape(-1, 16)
        code = np.arange(16)
        out_state, in_state = code & 3, code >> 2
        tallies = {
            "degree": code != 0,
            "out_degree": out_state != ABSENT,
            "in_degree": in_state != ABSENT,
            "returned": (out_state != ABSENT) & (in_state != ABSENT),
            "trust_given": out_state == TRUST,
            "distrust_given": out_state == DISTRUST,
            "trust_received": in_state == TRUST,
            "distrust_received": in_state == DISTRUST,
        }
        by_code = np.ascontiguousarray(ties.T, np.int32)
        #: Counts by node.
        self.counts = {name: by_code[which].sum(0, np.int32) for name, which in tallies.items()}

    def arc_states(self, sources: Ids, targets: Ids) -> tuple[Bytes, Bytes]:
        """The state of each pair's own arc, and of its reverse arc."""
        slots = self.adjacency.find(sources, targets)
        codes = np.zeros(len(slots), np.uint8)
        codes[slots >= 0] = self.codes[slots[slots >= 0]]
        return codes & np.uint8(3), codes >> np.uint8(2)

    def shared(self, sources: Ids, targets: Ids, motifs: MotifTable) -> Columns:
        """Each motif's count, and resource allocation."""
        counts, sums = sum_shared(
            self.adjacency, self.codes, sources, targets, motifs, self._inverse_degrees, self._marks
        )
        return dict(zip(motifs.names, counts.T, strict=True)) | {"resource_allocation": sums[:, 0]}

    def neighbor_sums(self, values: Doubles) -> tuple[Doubles, Doubles]:
        """For each node, the rows of `values` summed over its out-neighbours and in-neighbours."""
        starts, ends, neighbors = self.adjacency.rows
        layout = neighbors, np.append(starts, ends[-1]).astype(neighbors.dtype)
        outgoing, incoming = (
            sp.csr_array((states.astype(bool), *layout), (len(values),) * 2) @ values
            for states in (self.codes & 3, self.codes >> 2)
        )
        return outgoing, incoming

    def neighbor_rows(self) -> tuple[Counts, Ids]:
        """Each node's visible neighbours, as offsets and members."""
        return offsets_from(self.counts["degree"]), self.adjacency.rows.neighbors[self.codes != 0]

    @cached_property
    def _inverse_degrees(self) -> Doubles:
        degrees = self.counts["degree"]
        return ratio(np.ones(len(degrees)), degrees)[:, None]


SIGN_BY_STATE = np.zeros(4, np.int8)
SIGN_BY_STATE[[TRUST, DISTRUST, UNSIGNED]] = 1, -1, 0
