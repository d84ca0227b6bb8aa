"""Drawing pairs that are not links."""

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Ids
from .._core.checks import check_memory
from ..graph import Graph
from ..graph.view import View


class NonLinks:
    """The pairs that could be an edge and are not, among the nodes that have any edge.

    In an undirected graph a pair counts once. In a bipartite one it has an end on each side. With
    `either_way`, an edge's reverse is left out too.
    """

    def __init__(self, graph: Graph, either_way: bool = False) -> None:
        self.graph = graph
        self.find = graph.adjacency.find if either_way else graph.adjacency.find_edges
        linked = np.flatnonzero(graph.adjacency.degrees).astype(np.int32)
        self.sources = self.targets = linked
        self.is_unordered = not graph.directed and not graph.bipartite
        n_pairs = len(linked) * (len(linked) - 1) // (1 + self.is_unordered)
        if graph.bipartite:
            self.sources, self.targets = np.split(
                linked, [linked.searchsorted(len(graph.index.first))]
            )
            n_pairs = len(self.sources) * len(self.targets)
        self.size = n_pairs - (len(graph.adjacency.rows.neighbors) if either_way else graph.n_edges)
        if not graph.n_edges:
            raise ValueError("the graph has no edges")
        if not self.size:
            raise ValueError("the graph is complete: no pair is left that could be a missing link")

    def draw(self, n_wanted: int, rng: np.random.Generator) -> tuple[Ids, Ids]:
        """Distinct pairs, uniformly: `n_wanted` of them, or all if there are fewer."""
        n_wanted = min(n_wanted, self.size)
        n_cells = len(self.sources) * len(self.targets)
        n_drawn = int(1.1 * n_wanted * n_cells / self.size) + 100
        check_memory(
            f"drawing {n_wanted:,} non-links", 48 * min(n_drawn, n_cells), "lower non_links"
        )
        while True:  # at the latest, a draw of every cell ends it
            cells = rng.choice(n_cells, min(n_drawn, n_cells), replace=False)
            rows, columns = np.divmod(cells, len(self.targets))
            sources, targets = self.sources[rows], self.targets[columns]
            is_valid = self._is_absent(sources, targets)
            if self.is_unordered:
                is_valid &= sources < targets
            if len(valid := np.flatnonzero(is_valid)) >= n_wanted:
                return sources[valid[:n_wanted]], targets[valid[:n_wanted]]
            n_drawn *= 2

    def draw_near(
        self, view: View, n_walks: int, rng: np.random.Generator
    ) -> tuple[Ids, Ids, float]:
        """The ends of random walks on the visible edges, where they are not linked.

        Walks start on a uniform edge and take two steps, or three in a bipartite graph. A pair is
        expected as often as the third result times its sum, over such walks, of the inverse
        product of the middle nodes' degrees.
        """
        degrees, (offsets, members) = view.counts["degree"], view.neighbor_rows()
        ends = offsets[1:]
        n_first_steps = len(members) // (1 + self.graph.bipartite)  # sources are numbered first
        slots = rng.integers(n_first_steps, size=n_walks)
        sources, targets = ends.searchsorted(slots, "right").astype(np.int32), members[slots]
        for _ in range(1 + self.graph.bipartite):
            targets = members[ends[targets] - 1 - rng.integers(degrees[targets])]
        is_absent = self._is_absent(sources, targets)
        return (
            sources[is_absent],
            targets[is_absent],
            (1 + self.is_unordered) * n_walks / n_first_steps,
        )

    def draw_alike(
        self, alike: Ids, n_draws: int, rng: np.random.Generator
    ) -> tuple[Ids, Ids, float]:
        """Nodes with one of their `alike`, unless linked; and how often such a pair is drawn."""
        sources = rng.choice(self.sources, n_draws)
        targets = alike[sources, rng.integers(alike.shape[1], size=n_draws)]
        rows = np.flatnonzero(self.graph.adjacency.degrees[targets])  # -1 is the unseen node's row
        rows = rows[self._is_absent(sources[rows], targets[rows])]
        return sources[rows], targets[rows], n_draws / len(self.sources) / alike.shape[1]

    def _is_absent(self, sources: Ids, targets: Ids) -> NDArray[np.bool_]:
        return (sources != targets) & (self.find(sources, targets) < 0)
