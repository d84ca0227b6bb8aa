"""Boosted trees on what a network's own signs say."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._compute import stage
from .._compute.contract import Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_array
from .._core.saved import Saved
from .._pairs.attributes import AttributeFeatures, boost_with_attributes
from .._pairs.features import Pairs
from .._pairs.folds import OutOfFold, deal_folds
from .._pairs.model import oriented
from .._trees.boosting import BoostingParameters, Examples, as_matrix
from ..data.attributes import Attributes
from ..graph import Graph
from .constants import EvidenceConstants
from .evidence import Evidence, GraphAttributes

#: Trees learn from about this many edges, drawn from at least twice as many where there are so.
_MAX_ROWS = 100_000


class SignedTrees(Saved):
    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.graph, self.constants = graph, EvidenceConstants()
        self.attributes = AttributeFeatures.of(graph, graph.n_edges)
        n_signed = int(np.count_nonzero(graph.signs))
        n_folds = 10 if n_signed < 2 * _MAX_ROWS else 6
        self.folds = deal_folds(graph, graph.signs != 0, n_folds, rng)
        n_used = min(n_folds, n_signed, -(-2 * _MAX_ROWS * n_folds // n_signed))
        with stage("describing edges", n_used) as advance:
            parts = []
            for fold in range(n_used):
                names, part = self._examples(fold, _MAX_ROWS / n_used, rng)
                parts.append(part)
                advance()
        x, y, weights, *ends = map(np.concatenate, zip(*parts, strict=True))
        examples = Examples(names, x, y, weights / weights.mean())
        boosting = BoostingParameters(150, 0.07, n_leaves=int(np.clip(len(y) // 1500, 16, 48)))
        self.forest = boost_with_attributes(examples, ends, boosting, rng)

    @cached_property
    def features(self) -> OutOfFold[Evidence]:
        evidence = partial(Evidence, constants=self.constants, attributes=self._encoded)
        return OutOfFold(self.graph, self.folds, evidence)

    def score(self, sources: Ids, targets: Ids, attributes: Attributes) -> Doubles:
        return self.features.apply(self.forest.score, self._pairs(sources, targets, attributes))

    def contributions(
        self, sources: Ids, targets: Ids, attributes: Attributes
    ) -> tuple[float, dict[str, Doubles]]:
        """The score before any feature, and what each adds."""
        pairs = self._pairs(sources, targets, attributes)
        parts = self.features.apply(self.forest.contributions, pairs)
        return self.forest.base, dict(zip(self.forest.names, parts.T, strict=True))

    def _pairs(self, sources: Ids, targets: Ids, attributes: Attributes) -> Pairs:
        encoded = self.attributes.encode_edges(attributes) if self.attributes else {}
        return Pairs(sources, targets, encoded)

    @cached_property
    def _encoded(self) -> GraphAttributes | None:
        if not (features := self.attributes):
            return None
        return GraphAttributes(features, features.encode_edges(self.graph.edge_attributes))

    def _examples(
        self, fold: int, budget: float, rng: np.random.Generator
    ) -> tuple[list[str], list[NDArray]]:
        """About `budget` of a fold's edges, favouring surprises, weighted to stand for all.

        Returns the features' names; and the features, labels, weights, sources and targets.
        """
        evidence = self.features.without(fold)
        edges = np.flatnonzero(self.folds == fold)
        sources, targets = oriented(
            self.graph, self.graph.sources[edges], self.graph.targets[edges]
        )
        trusts = self.graph.signs[edges] > 0
        surprise = np.abs(trusts - expit(evidence.effects.logits(sources, targets)))
        chances = _inclusion_chances(surprise + 0.03, budget)
        drawn = rng.random(len(edges)) < chances
        encoded = self._encoded.edges if self._encoded else {}
        values = {name: column[edges[drawn]] for name, column in encoded.items()}
        x = as_matrix(
            evidence.describe(Pairs(sources[drawn], targets[drawn], values)), evidence.names
        )
        return evidence.names, [
            x,
            trusts[drawn],
            1 / chances[drawn],
            sources[drawn],
            targets[drawn],
        ]

    def _check_state(self) -> None:
        check_array("the folds", self.folds, np.int8, (self.graph.n_edges,))


def _inclusion_chances(importance: Doubles, budget: float) -> NDArray[np.float64]:
    """Chances in proportion to importance, capped at 1, that sum to about `budget`."""
    chances = np.ones(len(importance))
    if len(importance) > budget:
        chances = importance
        for _ in range(8):
            chances = np.minimum(1, chances * (budget / chances.sum()))
    return chances
