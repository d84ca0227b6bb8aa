"""The similarity indices of a graph whose edges have positive weights.

A degree becomes a strength, the sum of a node's weights. A shared neighbour counts as the mean of
its two weights (Murata and Moriyasu 2007), or in Jaccard's and Sorensen's index as the lesser. Any
other walk counts as their product.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from .._compute import blocks_by_cost
from .._compute.contract import Doubles, Ids
from .._compute.grouping import run_positions
from .counting import shared_slots
from .graph import Graph
from .indices import SHARED, Index, kept
from .measures import ratio
from .walks import ANY, IN, OUT, REVERSED, Walk, inverse_log, inverse_root

_SLOTS_PER_CHUNK = 2**21
_COMBINE: dict[str, Callable[[Doubles, Doubles], Doubles]] = {
    "mean": lambda first, second: (first + second) / 2,
    "minimum": np.minimum,
}
#: Within these bounds no product of three weights can be 0 or infinite.
_LIGHTEST, _HEAVIEST = 1e-50, 1e50


class Weights:
    """By kind of step, each slot's weight and each node's strength. Two arcs add up in a tie."""

    def __init__(self, graph: Graph) -> None:
        weights, self.adjacency = graph.weights, graph.adjacency
        if weights is None:
            raise ValueError("the graph has no weights: name their column with weight=")
        if (is_bad := ~((weights >= _LIGHTEST) & (weights <= _HEAVIEST))).any():
            source, target = graph.to_frame().iloc[is_bad.argmax(), :2]
            raise ValueError(
                f"a weighted index needs weights from {_LIGHTEST:g} to {_HEAVIEST:g}, but the edge "
                f"from {source} to {target} has {weights[is_bad][0]:g}"
            )
        out, into = np.zeros((2, len(self.adjacency.rows.neighbors)))
        out[self.adjacency.out_slots] = into[self.adjacency.in_slots] = weights
        self.by_slot = dict.fromkeys((OUT, IN, ANY), out + into)
        if graph.directed:
            self.by_slot |= {OUT: out, IN: into}
        self.strengths = {step: self._by_node(x) for step, x in self.by_slot.items()}
        self.lengths = np.sqrt(self._by_node(self.by_slot[ANY] ** 2))
        self._middles: dict[Walk, list[Doubles]] = {}

    @classmethod
    def of(cls, graph: Graph) -> "Weights":
        return kept(graph, "weights", lambda: cls(graph))

    def sizes(self, index: Index) -> Doubles:
        return self.lengths if index.weighted_form == "cosine" else self.strengths[ANY]

    def middle_weights(self, walk: Walk) -> list[Doubles]:
        def weigh(strengths: Doubles) -> Doubles:
            ones = np.ones(len(strengths))
            if walk.weigh is inverse_log:  # a strength may be below 1
                return ratio(ones, np.log1p(strengths))
            power = 0.5 if walk.weigh is inverse_root else 1
            return ratio(ones, strengths**power) if walk.weigh else ones

        if walk not in self._middles:
            self._middles[walk] = [weigh(self.strengths[REVERSED[x]]) for x in walk.steps[:-1]]
        return self._middles[walk]

    def score_pairs(self, index: Index, sources: Ids, targets: Ids) -> Doubles:
        first, second = self.sizes(index)[sources], self.sizes(index)[targets]
        if (walk := index.walk) is None:
            return first * second
        middles = self.middle_weights(walk)
        if len(walk.steps) == 2:
            counts = self._two_steps(walk.steps, middles[0], sources, targets, index.weighted_form)
            return index.divide(counts, first, second)
        counts, degrees = np.empty(len(sources)), self.adjacency.degrees
        back = degrees[targets] < degrees[sources]  # the first step is taken from the smaller end
        counts[~back] = self._three_steps(walk.steps, middles, sources[~back], targets[~back])
        steps = [REVERSED[step] for step in walk.steps[::-1]]
        counts[back] = self._three_steps(steps, middles[::-1], targets[back], sources[back])
        if index.damping:
            return index.damping * counts + self._two_steps(
                SHARED.steps, middles[0], sources, targets
            )
        return counts

    def _two_steps(
        self,
        steps: Sequence[int],
        middles: Doubles,
        sources: Ids,
        targets: Ids,
        form: str = "product",
    ) -> Doubles:
        rows, sums = self.adjacency.rows, np.empty(len(sources))
        own, other = rows.degrees(sources), rows.degrees(targets)
        most = np.minimum(own, other)
        for part in (slice(*x) for x in pairwise(blocks_by_cost(most + 1, _SLOTS_PER_CHUNK))):
            pairs, *slots = shared_slots(rows, sources[part], targets[part], most[part])
            leaving, arriving = np.where((other > own)[part][pairs], slots[::-1], slots)
            first, second = (
                self.by_slot[steps[0]][leaving],
                self.by_slot[REVERSED[steps[1]]][arriving],
            )
            terms = _COMBINE.get(form, np.multiply)(first, second)
            sums[part] = np.bincount(
                pairs, terms * middles[rows.neighbors[leaving]], len(most[part])
            )
        return sums

    def _three_steps(
        self, steps: Sequence[int], middles: list[Doubles], sources: Ids, targets: Ids
    ) -> Doubles:
        rows, sums = self.adjacency.rows, np.empty(len(sources))
        degrees = rows.degrees(sources)
        for part in (slice(*x) for x in pairwise(blocks_by_cost(degrees + 1, _SLOTS_PER_CHUNK))):
            slots = run_positions(rows.starts[sources[part]], degrees[part])
            pairs, near = np.arange(len(degrees[part])).repeat(degrees[part]), rows.neighbors[slots]
            # Many pairs may go on from one hub to another.
            keys, places = np.unique(
                near.astype(np.int64) << 32 | targets[part][pairs], return_inverse=True
            )
            onward = self._two_steps(
                steps[1:], middles[1], (keys >> 32).astype(np.int32), keys.astype(np.int32)
            )
            terms = self.by_slot[steps[0]][slots] * middles[0][near] * onward[places]
            sums[part] = np.bincount(pairs, terms, len(degrees[part]))
        return sums

    def _by_node(self, values: Doubles) -> Doubles:
        return np.bincount(self.adjacency.owners(), values, self.adjacency.n_rows).astype(
            np.float64
        )
