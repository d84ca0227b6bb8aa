"""What the visible edges say about whether a pair is linked."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles
from .._core.caching import cached_property
from .._pairs.features import Describer, Description, FeatureGroup, Pairs
from ..graph import Graph
from ..graph.features import DEGREE_FEATURES, degree_features
from ..graph.measures import ratio
from ..graph.motifs import UNSIGNED_TRIADS
from ..graph.view import Columns, View
from ..graph.walks import ANY, IN, OUT, ThreeSteps, Walk, inverse, inverse_root

_UNDIRECTED_WALKS = {
    "three_steps": Walk((ANY, ANY, ANY)),
    "three_steps_normalized": Walk((ANY, ANY, ANY), inverse_root),
    "three_steps_allocated": Walk((ANY, ANY, ANY), inverse),
}
_DIRECTED_WALKS = {
    "three_steps_normalized": Walk((ANY, ANY, ANY), inverse_root),
    "bifan": Walk((OUT, IN, OUT)),
    "bifan_normalized": Walk((OUT, IN, OUT), inverse_root),
    "bifan_allocated": Walk((OUT, IN, OUT), inverse),
    "three_step_paths": Walk((OUT, OUT, OUT), inverse_root),
    "reverse_bifan": Walk((IN, OUT, IN), inverse_root),
    "alike_by_sources": Walk((IN, OUT, OUT), inverse_root),
    "alike_by_targets": Walk((OUT, OUT, IN), inverse_root),
}
#: The steps that the source and the target take to a shared neighbour.
_SHAPE_STEPS = {"paths": (OUT, IN), "shared_targets": (OUT, OUT), "shared_sources": (IN, IN)}
_WALK_RATIOS = (
    *("degree_product", "fan_density", "fan_cosine"),
    *("fan_by_source", "fan_by_target", "three_steps_lift"),
)


def nearness_name(graph: Graph) -> str:
    """The feature that says how often `NonLinks.draw_near` draws a pair."""
    return "three_steps_allocated" if graph.bipartite else "resource_allocation"


class LinkEvidence(Describer):
    """Features of pairs that are not among the visible edges. Weights and signs play no part."""

    def __init__(self, graph: Graph, visible: NDArray[np.bool_]) -> None:
        self.graph, self.view = graph, View(graph, visible)
        self.has_direction = graph.directed and not graph.bipartite
        self.walks = _DIRECTED_WALKS if self.has_direction else _UNDIRECTED_WALKS
        counts = self.view.counts
        self.degrees = {ANY: counts["degree"], OUT: counts["out_degree"], IN: counts["in_degree"]}

    def feature_groups(self) -> Iterator[FeatureGroup]:
        yield FeatureGroup(("source_degree", "target_degree"), self._degrees)
        if self.has_direction:
            yield FeatureGroup((*UNSIGNED_TRIADS.names, "resource_allocation"), self._two_steps)
            yield FeatureGroup(DEGREE_FEATURES, self._reciprocity)
            yield FeatureGroup([f"{shape}_cosine" for shape in _SHAPE_STEPS], self._cosines)
        elif not self.graph.bipartite:
            yield FeatureGroup(("embeddedness", "resource_allocation"), self._two_steps)
            yield FeatureGroup(("jaccard", "overlap"), self._reciprocity)
        yield FeatureGroup(list(self.walks), self._walk_totals)
        yield FeatureGroup(_WALK_RATIOS, self._walk_ratios)

    def describe(self, pairs: Pairs) -> Description:
        if not self.graph.directed and not self.graph.bipartite:  # (u, v) must score as (v, u)
            (u, v, _), degrees = pairs, self.degrees[ANY]
            swap = (degrees[u] < degrees[v]) | ((degrees[u] == degrees[v]) & (u > v))
            pairs = pairs._replace(sources=np.where(swap, v, u), targets=np.where(swap, u, v))
        return super().describe(pairs)

    @cached_property
    def _three_steps(self) -> ThreeSteps:
        walks = list(self.walks.values())
        return ThreeSteps(walks, self.graph.adjacency, self.view.codes, self.degrees)

    def _degrees(self, known: Description) -> Columns:
        sources, targets = (self.degrees[ANY][nodes] for nodes in known.ends)
        return {"source_degree": sources, "target_degree": targets}

    def _two_steps(self, known: Description) -> Columns:
        return self.view.shared(*known.ends, UNSIGNED_TRIADS)

    def _reciprocity(self, known: Description) -> Columns:
        return degree_features(self.view, *known.ends, known["embeddedness"])

    def _degree_product(self, known: Description, first: int, second: int) -> Doubles:
        sources, targets = known.ends
        return self.degrees[first][sources] * self.degrees[second][targets].astype(np.float64)

    def _cosines(self, known: Description) -> Columns:
        return {
            f"{shape}_cosine": ratio(known[shape], np.sqrt(self._degree_product(known, *steps)))
            for shape, steps in _SHAPE_STEPS.items()
        }

    def _walk_totals(self, known: Description) -> Columns:
        return dict(zip(self.walks, self._three_steps.totals(*known.ends).T, strict=True))

    def _walk_ratios(self, known: Description) -> Columns:
        (sources, targets), fan = known.ends, "bifan" if self.has_direction else "three_steps"
        product, either_way = (self._degree_product(known, *x) for x in ((OUT, IN), (ANY, ANY)))
        return {
            "degree_product": product,
            "fan_density": ratio(known[fan], product),
            "fan_cosine": ratio(known[f"{fan}_normalized"], np.sqrt(product)),
            "fan_by_source": ratio(known[f"{fan}_allocated"], self.degrees[OUT][sources]),
            "fan_by_target": ratio(known[f"{fan}_allocated"], self.degrees[IN][targets]),
            "three_steps_lift": ratio(known["three_steps_normalized"], either_way),
        }
