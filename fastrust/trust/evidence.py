"""What the known signs say about a pair."""

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from ..graph import Graph
from ..graph.adjacency import ABSENT
from ..graph.features import degree_features, signed_degrees
from ..graph.motifs import SIGNED, SIGNED_TRIADS
from ..graph.view import Columns, View
from .effects import Effects
from .timing import Timing


class Evidence:
    """Describes pairs from the visible edges. A pair's own sign must not be among them."""

    def __init__(self, graph: Graph, visible: NDArray[np.bool_]) -> None:
        self.graph = graph
        self.view = View(graph, visible)
        self.is_rated = visible & (graph.signs != 0)
        rated = _scattered(np.flatnonzero(self.is_rated))
        raters, ratees = graph.sources.take(rated), graph.targets.take(rated)
        if not graph.directed:
            raters, ratees = (
                np.stack(ends, 1).ravel() for ends in ((raters, ratees), (ratees, raters))
            )
            rated = rated.repeat(2)
        n_rows = graph.n_nodes + 1
        trusts = graph.signs.take(rated) > 0
        self.effects = Effects(raters, ratees, trusts, n_rows)
        self.standings = np.column_stack([self.effects.ratee, self.effects.rater])
        self.company = self.view.neighbor_sums(self.standings)
        self.timing = None
        if graph.times is not None and not np.isnan(graph.times).all():
            self.timing = Timing(raters, ratees, trusts, graph.times[rated], n_rows)

        self.mean_strengths: dict[str, Doubles] = {}
        if has_grades(graph):
            strengths = self._strengths(rated)
            for way, ends in (("given", raters), ("received", ratees)):
                totals = np.bincount(ends, strengths, n_rows)
                self.mean_strengths[way] = totals / (np.bincount(ends, minlength=n_rows) + 1)

    def describe(self, sources: Ids, targets: Ids) -> Columns:
        triads = self.view.shared(sources, targets, SIGNED_TRIADS)
        signed = signed_degrees(self.view, sources, targets)
        return {
            **triads,
            **triad_shares(triads),
            **degree_features(self.view, sources, targets, triads["embeddedness"], as_edges=True),
            **signed,
            **_trust_shares(signed),
            **self.effects.describe(sources, targets),
            **self._company(sources, targets),
            **self._grades(sources, targets),
            **(self.timing.describe(sources, targets) if self.timing else {}),
        }

    def _company(self, sources: Ids, targets: Ids) -> Columns:
        """The mean standing of each end's other contacts. It spreads along unsigned edges too."""
        has_own_arc = self.view.arc_states(sources, targets)[0] != ABSENT
        columns = {}
        for end, nodes, others, own_way in (
            ("source", sources, targets, "out"),
            ("target", targets, sources, "in"),
        ):
            for contacts, way, sums in zip(
                ("ratees", "raters"), ("out", "in"), self.company, strict=True
            ):
                own = has_own_arc & (way == own_way or not self.graph.directed)
                count = self.view.counts[f"{way}_degree"][nodes] - own + 1
                means = (sums[nodes] - self.standings[others] * own[:, None]) / count[:, None]
                columns[f"{end}_{contacts}_reputation"], columns[f"{end}_{contacts}_generosity"] = (
                    means.T
                )
        return columns

    def _strengths(self, edges: NDArray[np.integer]) -> Doubles:
        assert self.graph.weights is not None
        return self.graph.weights[edges] - self.graph.threshold

    def _grades(self, sources: Ids, targets: Ids) -> Columns:
        """How strong the ratings are, where they have more than two levels."""
        if not self.mean_strengths:
            return {}
        reverse = self.graph.adjacency.find_edges(targets, sources)
        is_rated = (reverse >= 0) & self.is_rated[reverse]
        return {"reverse_rating": np.where(is_rated, self._strengths(reverse), 0)} | {
            f"{end}_mean_rating_{way}": means[nodes]
            for end, nodes in (("source", sources), ("target", targets))
            for way, means in self.mean_strengths.items()
        }


def has_grades(graph: Graph) -> bool:
    if graph.weights is None:
        return False
    levels = (graph.weights[graph.signs == sign] for sign in (-1, 1))
    return any(len(weights) and weights.min() < weights.max() for weights in levels)


def _scattered(edges: NDArray[np.intp]) -> NDArray[np.intp]:
    """The edges in a fixed order that ignores the file's, in runs short enough to sample fairly."""
    return np.concatenate([edges[first::61] for first in (np.arange(61) * 37) % 61])


def _trust_shares(signed: Columns) -> Columns:
    shares = {}
    for end in ("source", "target"):
        for way in ("given", "received"):
            trust, distrust = signed[f"{end}_trust_{way}"], signed[f"{end}_distrust_{way}"]
            shares[f"{end}_trust_share_{way}"] = (trust + 0.8) / (trust + distrust + 1)
    return shares


def triad_shares(triads: Columns) -> Columns:
    def total(*endings: str) -> NDArray:
        return np.sum([triads[name] for name in SIGNED if name.endswith(endings)], axis=0)

    def lead(agreeing: NDArray, opposing: NDArray) -> Doubles:
        return (agreeing - opposing) / (agreeing + opposing + 1)

    return {
        "balance": lead(total("pos_pos", "neg_neg"), total("pos_neg", "neg_pos")),
        "trusted_peers_verdict": lead(triads["paths_pos_pos"], triads["paths_pos_neg"]),
        "shared_targets_agreement": lead(
            triads["shared_targets_pos_pos"],
            triads["shared_targets_pos_neg"] + triads["shared_targets_neg_pos"],
        ),
    }
