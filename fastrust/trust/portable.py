"""Features on a scale that carries from one network to another."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_array, check_choice
from .._core.saved import Saved
from .._pairs.features import Description, FeatureGroup, Pairs
from ..graph import Graph
from ..graph.features import DEGREE_FEATURES, GraphFeatures
from ..graph.motifs import UNSIGNED_TRIADS

COMMON = (
    *UNSIGNED_TRIADS.names,
    "resource_allocation",
    *DEGREE_FEATURES,
    *("source_relative_embeddedness", "target_relative_embeddedness"),
)
_SPECIAL_NAMES = {"clustering": "edge_clustering", "linkness": "linkness"}
SPECIAL = tuple(_SPECIAL_NAMES)
_CHUNK_PAIRS = 2**18


def sample_edges(edges: NDArray[np.intp], size: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """`size` of the edges without replacement, or all of them."""
    return np.sort(rng.choice(edges, size, replace=False)) if len(edges) > size else edges


class Standardised(Saved):
    """A network's common features, then any special ones, as log1p standardised within it.

    It holds the network without its signs.
    """

    def __init__(self, graph: Graph, special: Sequence[str] | None = ()) -> None:
        if not graph.n_edges:
            raise ValueError("the graph has no edges")
        self.graph = graph.without_signs()
        self.special = [special] if isinstance(special, str) else list(special or ())
        for name in self.special:
            check_choice("a special feature", name, SPECIAL)

    def fit_sample(
        self, size: int, rng: np.random.Generator, common: Sequence[str] = COMMON
    ) -> Doubles:
        """Take the scale from up to `size` random edges, and return their features.

        `common` names the common ones, where they must be those of an earlier model.
        """
        edges = sample_edges(np.arange(self.graph.n_edges), size, rng)
        self.names = [*common, *(name for x, name in _SPECIAL_NAMES.items() if x in self.special)]
        raw = self._logarithms(self.graph.sources[edges], self.graph.targets[edges])
        self.mean, spread = raw.mean(axis=0), raw.std(axis=0)
        self.spread = np.where(spread > 1e-12, spread, np.inf)  # a constant feature says nothing
        return (raw - self.mean) / self.spread

    @property
    def common(self) -> list[str]:
        return [name for name in self.names if name not in _SPECIAL_NAMES.values()]

    def of_edges(self, edges: NDArray[np.integer]) -> Doubles:
        return self.apply(lambda x: x, self.graph.sources[edges], self.graph.targets[edges])

    def apply(self, function: Callable[[Doubles], Any], sources: Ids, targets: Ids) -> Doubles:
        """`function` of the pairs' features, a column for each of `names`, a chunk at a time."""
        n_chunks = len(sources) // _CHUNK_PAIRS + 1
        chunks = zip(
            np.array_split(sources, n_chunks), np.array_split(targets, n_chunks), strict=True
        )
        return np.concatenate(
            [function((self._logarithms(*ends) - self.mean) / self.spread) for ends in chunks]
        )

    def _logarithms(self, sources: Ids, targets: Ids) -> Doubles:
        known = Description(self.feature_groups(), Pairs(sources, targets))
        return np.log1p(np.array([known[name] for name in self.names], float).T)

    def feature_groups(self) -> Iterator[FeatureGroup]:
        features = self._features
        yield FeatureGroup(COMMON, lambda known: features.common(*known.ends, as_edges=True))
        yield FeatureGroup(["edge_clustering"], lambda known: features.clustering(*known.ends))
        yield FeatureGroup(["linkness"], lambda known: features.linkness(*known.ends))

    @cached_property
    def _features(self) -> GraphFeatures:
        return GraphFeatures(self.graph)

    def _check_state(self) -> None:
        for part in (self.mean, self.spread):
            check_array("the scale", part, np.float64, (len(self.names),))


def signed_sample(
    graph: Graph, size: int, rng: np.random.Generator, common: Sequence[str] = COMMON
) -> tuple[Doubles, NDArray[np.bool_]]:
    """The common features of up to `size` signed edges, and which of them trust.

    Each sign is drawn in proportion, but at least once.
    """
    features = Standardised(graph)
    features.fit_sample(size, rng, common)
    by_sign = [np.flatnonzero(graph.signs == sign) for sign in (-1, 1)]
    share = size / sum(map(len, by_sign))
    edges = np.concatenate([sample_edges(x, max(round(share * len(x)), 1), rng) for x in by_sign])
    return features.of_edges(edges), graph.signs[edges] > 0


def pooled_sample(
    graphs: Sequence[Graph], size: int, rng: np.random.Generator
) -> tuple[Doubles, NDArray[np.bool_]]:
    """The `signed_sample` of each graph, one after another."""
    x, trusts = zip(*(signed_sample(graph, size, rng) for graph in graphs), strict=True)
    return np.concatenate(x), np.concatenate(trusts)
