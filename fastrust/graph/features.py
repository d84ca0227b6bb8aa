"""Named features of pairs, in three groups: common, special and signed."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from .._compute.contract import Counts, Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_choice
from .adjacency import ABSENT, DISTRUST, TRUST
from .counting import count_shared, count_triangles, count_unshared_edges
from .graph import Graph, as_graph
from .measures import clustering_from, ratio
from .motifs import SIGNED, SIGNED_TRIADS, UNSIGNED_TRIADS
from .view import SIGN_BY_STATE, Columns, View

GROUPS = ("common", "clustering", "linkness", "signed")
ENDS, WAYS = ("source", "target"), ("given", "received")
#: The names that `degree_features` and `signed_degrees` give.
DEGREE_FEATURES = (
    *(f"{end}_{name}" for end in ENDS for name in ("in_degree", "out_degree", "degree")),
    "has_reverse",
    *(f"{end}_{name}_share" for name in ("returned", "out") for end in ENDS),
    *("jaccard", "overlap"),
)
SIGNED_DEGREES = (
    *(f"{end}_{sign}_{way}" for end in ENDS for way in WAYS for sign in ("trust", "distrust")),
    "reverse_sign",
)


def edge_features(graph: Any, pairs: Any = None, groups: Collection[str] = GROUPS) -> pd.DataFrame:
    """A row of named features for each pair. None means each edge, in the order of `to_frame`.

    `groups` chooses among "common", "clustering", "linkness" (by far the slowest) and "signed".
    No column depends on the pair's own sign.

    >>> arcs = [("a", "x", 1), ("x", "b", -1), ("a", "y", 1), ("b", "y", 1)]
    >>> row = edge_features(arcs, [("a", "b")]).iloc[0]
    >>> row[["embeddedness", "paths", "paths_pos_neg", "shared_targets"]].tolist()
    [2.0, 1.0, 1.0, 1.0]
    """
    groups = [groups] if isinstance(groups, str) else groups
    for group in groups:
        check_choice("a group", group, GROUPS)
    graph = as_graph(graph)
    sources, targets = graph.locate(pairs)
    features = GraphFeatures(graph)
    columns: Columns = {}
    for group in groups:
        columns |= getattr(features, group)(sources, targets)
    # Wide types, so that the user's own arithmetic cannot overflow.
    wide = {
        name: x.astype(np.int64 if x.dtype.kind in "iub" else float) for name, x in columns.items()
    }
    return pd.DataFrame(wide, copy=False)


class GraphFeatures:
    """Computes the groups for pairs of node numbers, and keeps what they need by node."""

    def __init__(self, graph: Graph) -> None:
        self.view = View(graph)
        self.adjacency = graph.adjacency

    def common(self, sources: Ids, targets: Ids, as_edges: bool = False) -> Columns:
        """What every network has, using no signs."""
        shared = self.view.shared(sources, targets, UNSIGNED_TRIADS)
        common = shared["embeddedness"]
        return {
            **shared,
            **degree_features(self.view, sources, targets, common, as_edges),
            "source_relative_embeddedness": ratio(common, self._mean_embeddedness[sources]),
            "target_relative_embeddedness": ratio(common, self._mean_embeddedness[targets]),
        }

    def clustering(self, sources: Ids, targets: Ids) -> Columns:
        return {"edge_clustering": self._clustering[sources] + self._clustering[targets]}

    def linkness(self, sources: Ids, targets: Ids) -> Columns:
        """The subgraph on the neighbours that the ends do not share, and (c + e) / (c + n)."""
        common = count_shared(self.adjacency, sources, targets)
        adjacent = self.adjacency.find(sources, targets) >= 0
        degrees = self.adjacency.degrees
        nodes = degrees[sources] - 2 * (common + adjacent) + degrees[targets]
        edges = count_unshared_edges(self.adjacency, self._triangles, sources, targets)
        return {
            "unshared_nodes": nodes,
            "unshared_edges": edges,
            "linkness": ratio(common + edges, common + nodes),
        }

    def signed(self, sources: Ids, targets: Ids) -> Columns:
        """Signed degrees without the pair's own arc, the reverse arc's sign and the 16 triads."""
        triads = self.view.shared(sources, targets, SIGNED_TRIADS)
        return signed_degrees(self.view, sources, targets) | {name: triads[name] for name in SIGNED}

    @cached_property
    def _triangles(self) -> Counts:
        return count_triangles(self.adjacency)

    @cached_property
    def _clustering(self) -> Doubles:
        return clustering_from(self._triangles, self.adjacency.degrees)

    @cached_property
    def _mean_embeddedness(self) -> Doubles:
        return ratio(2 * self._triangles, self.adjacency.degrees)


def degree_features(
    view: View, sources: Ids, targets: Ids, embeddedness: Ids, as_edges: bool = False
) -> Columns:
    """The ends' degrees and reciprocity, and embeddedness relative to them.

    With `as_edges`, a pair that is not an edge is counted as if it were. Its features are then the
    same whether or not it is in the graph.
    """
    own, reverse = view.arc_states(sources, targets)
    names = ("in_degree", "out_degree", "degree", "returned")
    u, v = ({name: view.counts[name][end] for name in names} for end in (sources, targets))
    has_reverse = reverse != ABSENT
    if as_edges:
        added = own == ABSENT
        if not view.adjacency.directed:
            has_reverse |= added
            u["in_degree"] += added
            v["out_degree"] += added
        u["out_degree"] += added
        v["in_degree"] += added
        for end in (u, v):
            end["degree"] += added & (reverse == ABSENT)
            end["returned"] += added & has_reverse
    return {
        **{f"source_{name}": u[name] for name in names[:3]},
        **{f"target_{name}": v[name] for name in names[:3]},
        "has_reverse": has_reverse,
        "source_returned_share": ratio(u["returned"], u["out_degree"]),
        "target_returned_share": ratio(v["returned"], v["in_degree"]),
        "source_out_share": ratio(u["out_degree"], u["out_degree"] + u["in_degree"]),
        "target_out_share": ratio(v["out_degree"], v["out_degree"] + v["in_degree"]),
        "jaccard": ratio(embeddedness, u["degree"] - embeddedness + v["degree"]),
        "overlap": ratio(embeddedness, np.minimum(u["degree"], v["degree"])),
    }


def signed_degrees(view: View, sources: Ids, targets: Ids) -> Columns:
    """Trust and distrust given and received, without the pair's own arc; and the reverse sign."""
    own, reverse = view.arc_states(sources, targets)
    both_ways = not view.adjacency.directed
    columns: Columns = {}
    for end, nodes, own_way in (("source", sources, "given"), ("target", targets, "received")):
        for way in WAYS:
            for sign, state in (("trust", TRUST), ("distrust", DISTRUST)):
                is_own = (own == state) & (both_ways or way == own_way)
                columns[f"{end}_{sign}_{way}"] = view.counts[f"{sign}_{way}"][nodes] - is_own
    return columns | {"reverse_sign": SIGN_BY_STATE[reverse] * (not both_ways)}
