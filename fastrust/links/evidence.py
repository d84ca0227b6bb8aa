"""What the visible edges say about whether a pair is linked."""

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Ids
from ..graph import Graph
from ..graph.features import degree_features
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


def nearness_name(graph: Graph) -> str:
    """The feature that says how often `NonLinks.draw_near` draws a pair."""
    return "three_steps_allocated" if graph.bipartite else "resource_allocation"


class LinkEvidence:
    """Features of pairs that are not among the visible edges. Weights and signs play no part."""

    def __init__(self, graph: Graph, visible: NDArray[np.bool_]) -> None:
        self.graph, self.view = graph, View(graph, visible)
        self.has_direction = graph.directed and not graph.bipartite
        self.walks = _DIRECTED_WALKS if self.has_direction else _UNDIRECTED_WALKS
        counts = self.view.counts
        self.degrees = {ANY: counts["degree"], OUT: counts["out_degree"], IN: counts["in_degree"]}
        self.three_steps = ThreeSteps(
            list(self.walks.values()), graph.adjacency, self.view.codes, self.degrees
        )

    def describe(self, sources: Ids, targets: Ids) -> Columns:
        view, degrees = self.view, self.degrees[ANY]
        if not self.graph.directed and not self.graph.bipartite:  # (u, v) must score as (v, u)
            swap = degrees[sources] < degrees[targets]
            swap |= (degrees[sources] == degrees[targets]) & (sources > targets)
            sources, targets = np.where(swap, targets, sources), np.where(swap, sources, targets)
        columns: Columns = {"source_degree": degrees[sources], "target_degree": degrees[targets]}
        product = self.degrees[OUT][sources] * self.degrees[IN][targets].astype(np.float64)
        if not self.graph.bipartite:
            shared = view.shared(sources, targets, UNSIGNED_TRIADS)
            columns |= shared | degree_features(view, sources, targets, shared["embeddedness"])
        if self.has_direction:
            for name, (first, second) in {
                "paths": (OUT, IN),
                "shared_targets": (OUT, OUT),
                "shared_sources": (IN, IN),
            }.items():
                sizes = np.sqrt(
                    self.degrees[first][sources] * (1.0 * self.degrees[second][targets])
                )
                columns[f"{name}_cosine"] = ratio(columns[name], sizes)
        else:
            wanted = "source_degree target_degree embeddedness resource_allocation jaccard overlap"
            columns = {name: columns[name] for name in wanted.split() if name in columns}
        walks = self.three_steps.totals(sources, targets)
        columns |= dict(zip(self.walks, walks.T, strict=True))
        fan = "bifan" if self.has_direction else "three_steps"
        either_product = degrees[sources] * degrees[targets].astype(np.float64)
        return columns | {
            "degree_product": product,
            "fan_density": ratio(columns[fan], product),
            "fan_cosine": ratio(columns[f"{fan}_normalized"], np.sqrt(product)),
            "fan_by_source": ratio(columns[f"{fan}_allocated"], self.degrees[OUT][sources]),
            "fan_by_target": ratio(columns[f"{fan}_allocated"], self.degrees[IN][targets]),
            "three_steps_lift": ratio(columns["three_steps_normalized"], either_product),
        }
