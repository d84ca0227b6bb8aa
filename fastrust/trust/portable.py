"""Features on a scale that carries from one network to another."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.saved import Saved
from ..graph import Graph
from ..graph.features import Describer


def sample_edges(edges: NDArray[np.intp], size: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """`size` of the edges without replacement, or all of them."""
    return np.sort(rng.choice(edges, size, replace=False)) if len(edges) > size else edges


class Standardised(Saved):
    """A network's common and special features, as log1p standardised over some of its edges."""

    def __init__(self, graph: Graph, special: Sequence[str] = ()) -> None:
        self.graph = graph.without_signs()
        self.special = list(special)
        self.mean: Doubles | float = 0.0
        self.spread: Doubles | float = 1.0

    def fit_edges(self, edges: NDArray[np.intp]) -> Doubles:
        """Take the scale from these edges, and return their features. Special ones come last."""
        raw = self.describe(self.graph.sources[edges], self.graph.targets[edges])
        self.mean, spread = raw.mean(axis=0), raw.std(axis=0)
        self.spread = np.where(spread > 1e-12, spread, np.inf)  # a constant feature says nothing
        return (raw - self.mean) / self.spread

    def describe(self, sources: Ids, targets: Ids) -> Doubles:
        columns = self._describer.common(sources, targets, as_edges=True)
        if "clustering" in self.special:
            columns |= self._describer.clustering(sources, targets)
        if "linkness" in self.special:
            columns["linkness"] = self._describer.linkness(sources, targets)["linkness"]
        return (np.log1p(np.array(list(columns.values()), float).T) - self.mean) / self.spread

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self.graph)
