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
from .._pairs.features import Pairs
from .._pairs.folds import OutOfFold, deal_folds
from .._pairs.model import oriented
from .._trees.boosting import BoostingParameters, Examples, as_matrix, boost
from ..graph import Graph
from .constants import EvidenceConstants
from .evidence import Evidence

#: Trees learn from about this many edges, drawn from at least twice as many where there are so.
_MAX_ROWS = 100_000


class SignedTrees(Saved):
    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.graph, self.constants = graph, EvidenceConstants()
        n_signed = int(np.count_nonzero(graph.signs))
        n_folds = 10 if n_signed < 2 * _MAX_ROWS else 6
        self.folds = deal_folds(graph, graph.signs != 0, n_folds, rng)
        n_used = min(n_folds, n_signed, -(-2 * _MAX_ROWS * n_folds // n_signed))
        with stage("describing edges", n_used) as advance:
            parts = []
            for fold in range(n_used):
                parts.append(self._examples(fold, _MAX_ROWS / n_used, rng))
                advance()
        x, y, weights = (np.concatenate(columns) for columns in list(zip(*parts, strict=True))[1:4])
        boosting = BoostingParameters(
            n_trees=150, rate=0.07, n_leaves=int(np.clip(len(y) // 1500, 16, 48))
        )
        self.forest = boost(Examples(parts[0].names, x, y, weights / weights.mean()), boosting, rng)

    @cached_property
    def features(self) -> OutOfFold[Evidence]:
        return OutOfFold(self.graph, self.folds, partial(Evidence, constants=self.constants))

    def score(self, sources: Ids, targets: Ids) -> Doubles:
        return self.features.apply(self.forest.score, Pairs(sources, targets))

    def contributions(self, sources: Ids, targets: Ids) -> tuple[float, dict[str, Doubles]]:
        """The score before any feature, and what each adds."""
        parts = self.features.apply(self.forest.contributions, Pairs(sources, targets))
        return self.forest.base, dict(zip(self.forest.names, parts.T, strict=True))

    def _examples(self, fold: int, budget: float, rng: np.random.Generator) -> Examples:
        """About `budget` of a fold's edges, favouring surprises, weighted to stand for all."""
        evidence = self.features.without(fold)
        edges = np.flatnonzero(self.folds == fold)
        sources, targets = oriented(
            self.graph, self.graph.sources[edges], self.graph.targets[edges]
        )
        trusts = self.graph.signs[edges] > 0
        surprise = np.abs(trusts - expit(evidence.effects.logits(sources, targets)))
        chances = _inclusion_chances(surprise + 0.03, budget)
        drawn = rng.random(len(edges)) < chances
        x = as_matrix(evidence.describe(Pairs(sources, targets).take(drawn)), evidence.names)
        return Examples(evidence.names, x, trusts[drawn], 1 / chances[drawn])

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
