"""What the known signs say about a pair."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles
from .._core.caching import cached_property
from .._pairs.attributes import AttributeFeatures
from .._pairs.features import Describer, Description, FeatureGroup, Pairs
from .._pairs.term_effects import TermEffects
from .._trees.forest import Columns as Features
from ..data.encoding import Encoded
from ..data.times import usual_range
from ..graph import Graph
from ..graph.adjacency import ABSENT
from ..graph.features import (
    DEGREE_FEATURES,
    ENDS,
    SIGNED_DEGREES,
    WAYS,
    degree_features,
    signed_degrees,
)
from ..graph.indices import kept
from ..graph.motifs import SIGNED, SIGNED_TRIADS
from ..graph.view import Columns, View
from .constants import EvidenceConstants
from .effects import EFFECT_FEATURES, OPINION_FEATURES, Effects
from .timing import TIMING_FEATURES, Timing

TRIAD_SHARES = ("balance", "trusted_peers_verdict", "shared_targets_agreement")
_TRUST_SHARES = [f"{end}_trust_share_{way}" for end, way in product(ENDS, WAYS)]
_GRADES = ["reverse_rating", *(f"{end}_mean_rating_{way}" for end, way in product(ENDS, WAYS))]
_CONTACT_EFFECTS = list(
    map("_".join, product(ENDS, ("ratees", "raters"), ("reputation", "generosity")))
)


class GraphAttributes(NamedTuple):
    """A model's features of attributes, and the edges' values, encoded once for all folds."""

    features: AttributeFeatures
    edges: dict[str, Encoded]


class Evidence(Describer):
    """Describes pairs from the visible edges. A pair's own sign must not be among them."""

    def __init__(
        self,
        graph: Graph,
        visible: NDArray[np.bool_],
        constants: EvidenceConstants,
        attributes: GraphAttributes | None = None,
    ) -> None:
        self.attributes = attributes
        self.graph, self.constants = graph, constants
        most = constants.max_strays
        self._time_range = kept(graph, ("times", most), lambda: _usual_times(graph, most))
        self.view = View(graph, visible)
        self.is_rated = visible & (graph.signs != 0)

    def feature_groups(self) -> Iterator[FeatureGroup]:
        yield FeatureGroup(
            (*SIGNED_TRIADS.names, "resource_allocation"),
            lambda known: self.view.shared(*known.ends, SIGNED_TRIADS),
        )
        yield FeatureGroup(TRIAD_SHARES, triad_shares)
        yield FeatureGroup(DEGREE_FEATURES, self._degrees)
        yield FeatureGroup(SIGNED_DEGREES, lambda known: signed_degrees(self.view, *known.ends))
        yield FeatureGroup(_TRUST_SHARES, self._trust_shares)
        yield FeatureGroup(EFFECT_FEATURES, lambda known: self.effects.describe(*known.ends))
        yield FeatureGroup(OPINION_FEATURES, lambda known: self.effects.opinions(*known.ends))
        yield FeatureGroup(_CONTACT_EFFECTS, self._contact_effects)
        if kept(self.graph, "has grades", lambda: has_grades(self.graph)):
            yield FeatureGroup(_GRADES, self._grades)
        if self._time_range:
            yield FeatureGroup(TIMING_FEATURES, lambda known: self._timing.describe(*known.ends))
        if self.attributes:
            yield from self.attributes.features.feature_groups(
                self.graph.node_attributes, self._term_effects
            )

    @cached_property
    def _term_effects(self) -> TermEffects:
        assert self.attributes
        (features, values), (edges, raters, ratees) = self.attributes, self._ratings()
        pairs = Pairs(raters, ratees, {name: x[edges] for name, x in values.items()})
        return features.tallied(
            TermEffects(), self.graph.node_attributes, pairs, self.graph.signs.take(edges) > 0
        )

    @cached_property
    def effects(self) -> Effects:
        edges, raters, ratees = self._ratings()
        trusts = self.graph.signs.take(edges) > 0
        return Effects(raters, ratees, trusts, self.graph.n_nodes + 1, self.constants)

    @cached_property
    def _timing(self) -> Timing:
        (edges, raters, ratees), graph = self._ratings(), self.graph
        assert graph.times is not None and self._time_range
        trusts = graph.signs.take(edges) > 0
        times = graph.times.take(edges)
        del edges  # a large fit's memory peaks here
        np.clip(times, self._time_range[0], self._time_range[1], out=times)
        return Timing(raters, ratees, trusts, times, graph.n_nodes + 1)

    @cached_property
    def _mean_strengths(self) -> dict[str, Doubles]:
        (edges, *ends), n_rows = self._ratings(), self.graph.n_nodes + 1
        strengths = self._strengths(edges)
        return {
            way: np.bincount(nodes, strengths, n_rows) / (np.bincount(nodes, minlength=n_rows) + 1)
            for way, nodes in zip(WAYS, ends, strict=True)
        }

    @cached_property
    def _effect_sums(self) -> tuple[Doubles, tuple[Doubles, Doubles]]:
        """Each node's two effects, and their sums over its out-neighbours and in-neighbours."""
        effects = np.column_stack([self.effects.ratee, self.effects.rater])
        return effects, self.view.neighbor_sums(effects)

    def _ratings(self) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.int32]]:
        """The edge, rater and ratee of each visible rating. An undirected edge is two."""
        edges = _scattered(np.flatnonzero(self.is_rated))
        ends = self.graph.sources.take(edges), self.graph.targets.take(edges)
        if self.graph.directed:
            return edges, *ends
        return edges.repeat(2), np.stack(ends, 1).ravel(), np.stack(ends[::-1], 1).ravel()

    def _degrees(self, known: Description) -> Columns:
        return degree_features(self.view, *known.ends, known["embeddedness"], as_edges=True)

    def _trust_shares(self, known: Description) -> Columns:
        shares = {}
        for name, (end, way) in zip(_TRUST_SHARES, product(ENDS, WAYS), strict=True):
            trust, distrust = known[f"{end}_trust_{way}"], known[f"{end}_distrust_{way}"]
            shares[name] = (trust + self.constants.prior_trust) / (trust + distrust + 1)
        return shares

    def _contact_effects(self, known: Description) -> Columns:
        """The mean effects of each end's other contacts. They spread along unsigned edges too."""
        (sources, targets), (effects, neighbor_sums) = known.ends, self._effect_sums
        has_own_arc = self.view.arc_states(sources, targets)[0] != ABSENT
        columns = []
        for nodes, others, own_way in ((sources, targets, "out"), (targets, sources, "in")):
            for way, sums in zip(("out", "in"), neighbor_sums, strict=True):
                own = has_own_arc & (way == own_way or not self.graph.directed)
                count = self.view.counts[f"{way}_degree"][nodes] - own + 1
                columns += list((sums[nodes] - effects[others] * own[:, None]).T / count)
        return dict(zip(_CONTACT_EFFECTS, columns, strict=True))

    def _strengths(self, edges: NDArray[np.integer]) -> Doubles:
        assert self.graph.weights is not None
        return self.graph.weights[edges] - self.graph.threshold

    def _grades(self, known: Description) -> Columns:
        """How strong the ratings are, where they have more than two levels."""
        reverse = self.graph.adjacency.find_edges(*known.ends[::-1])
        is_rated = (reverse >= 0) & self.is_rated[reverse]
        return {"reverse_rating": np.where(is_rated, self._strengths(reverse), 0)} | {
            f"{end}_mean_rating_{way}": means[nodes]
            for end, nodes in zip(ENDS, known.ends, strict=True)
            for way, means in self._mean_strengths.items()
        }


def has_grades(graph: Graph) -> bool:
    if graph.weights is None:
        return False
    levels = (graph.weights[graph.signs == sign] for sign in (-1, 1))
    return any(len(weights) and weights.min() < weights.max() for weights in levels)


def _usual_times(graph: Graph, most_strays: int) -> tuple[float, float] | None:
    if graph.times is None or np.isnan(graph.times).all():
        return None
    times = np.sort(graph.times)
    return usual_range(times[: times.searchsorted(np.nan)], most_strays)


def _scattered(edges: NDArray[np.intp]) -> NDArray[np.intp]:
    """The edges in a fixed order that ignores the file's, in runs short enough to sample fairly."""
    return np.concatenate([edges[first::61] for first in (np.arange(61) * 37) % 61])


def triad_shares(triads: Features) -> Columns:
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
