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
from ..graph.walks import ANY, ANY_BUT_DISTRUST, IN, OUT, ThreeSteps, Walk, inverse, inverse_root
from .profiles import ProfileEvidence, Profiles
from .weights import GRADE_BY_STATE, GRADED, GRADED_DIRECTED, GRADED_TRIADS, grades_as_signs

_UNDIRECTED_WALKS = {
    "three_steps": Walk((ANY, ANY, ANY)),
    "three_steps_normalized": Walk((ANY, ANY, ANY), inverse_root),
    "three_steps_allocated": Walk((ANY, ANY, ANY), inverse),
}
_HEAVY_WALK = {"heavy_three_steps_normalized": Walk((ANY_BUT_DISTRUST,) * 3, inverse_root)}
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
    """Features of pairs that are not among the visible edges. `cuts` grade the weights."""

    def __init__(
        self,
        graph: Graph,
        visible: NDArray[np.bool_],
        cuts: Doubles | None = None,
        profiles: Profiles | None = None,
    ) -> None:
        grades = (
            None if cuts is None or graph.weights is None else grades_as_signs(graph.weights, cuts)
        )
        self.graph, self.view, self.is_graded = (
            graph,
            View(graph, visible, grades),
            grades is not None,
        )
        self.by_profile = profiles and ProfileEvidence(profiles, self.view)
        self.has_direction = graph.directed and not graph.bipartite
        self.walks = _DIRECTED_WALKS if self.has_direction else _UNDIRECTED_WALKS
        if self.is_graded and not self.has_direction:
            self.walks = self.walks | _HEAVY_WALK
        counts = self.view.counts
        self.degrees = {ANY: counts["degree"], OUT: counts["out_degree"], IN: counts["in_degree"]}
        self.degrees[ANY_BUT_DISTRUST] = counts["degree"]

    def feature_groups(self) -> Iterator[FeatureGroup]:
        yield FeatureGroup(("source_degree", "target_degree"), self._degrees)
        graded = list(GRADED) * self.is_graded
        if self.has_direction:
            graded += list(GRADED_DIRECTED) * self.is_graded
            names = *UNSIGNED_TRIADS.names, "resource_allocation", *graded
            yield FeatureGroup(names, self._two_steps)
            yield FeatureGroup(DEGREE_FEATURES, self._reciprocity)
            yield FeatureGroup([f"{shape}_cosine" for shape in _SHAPE_STEPS], self._cosines)
        elif not self.graph.bipartite:
            yield FeatureGroup(("embeddedness", "resource_allocation", *graded), self._two_steps)
            yield FeatureGroup(("jaccard", "overlap"), self._reciprocity)
        yield FeatureGroup(list(self.walks), self._walk_totals)
        yield FeatureGroup(_WALK_RATIOS, self._walk_ratios)
        if self.is_graded:
            yield FeatureGroup(
                ("source_share_of_heavy", "target_share_of_heavy"), self._heavy_shares
            )
            if self.has_direction:
                yield FeatureGroup(("reverse_grade",), self._reverse_grade)
        if self.by_profile:
            yield from self.by_profile.feature_groups()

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
        return self.view.shared(*known.ends, GRADED_TRIADS if self.is_graded else UNSIGNED_TRIADS)

    @cached_property
    def _shares_by_node(self) -> list[Doubles]:
        light = self.view.counts["distrust_given"], self.view.counts["distrust_received"]
        return [
            1 - (x + 0.5) / (self.degrees[step] + 1)
            for x, step in zip(light, (OUT, IN), strict=True)
        ]

    def _heavy_shares(self, known: Description) -> Columns:
        (given, received), (u, v) = self._shares_by_node, known.ends
        return {"source_share_of_heavy": given[u], "target_share_of_heavy": received[v]}

    def _reverse_grade(self, known: Description) -> Columns:
        return {"reverse_grade": GRADE_BY_STATE[self.view.arc_states(*known.ends)[1]]}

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
