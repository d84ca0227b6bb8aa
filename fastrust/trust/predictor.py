"""The recommended trust model."""

from typing import Any, Self

from .._compute.contract import Doubles, Ids
from .._core.model import Seed, all_or_nothing, make_rng
from ..graph.graph import as_graph
from .base import CalibratedTrustModel, require_both_signs
from .signed_trees import SignedTrees


class TrustPredictor(CalibratedTrustModel):
    """Boosted trees on out-of-fold graph features. There is nothing to tune.

    >>> from fastrust.datasets import make_signed_network
    >>> model = TrustPredictor(random_state=0).fit(make_signed_network(300, 3000, random_state=0))
    >>> model.predict_proba([(1, 2), (2, 3)]).shape
    (2, 2)
    """

    def __init__(self, *, random_state: Seed = None) -> None:
        self.random_state = random_state

    @all_or_nothing
    def fit(self, graph: Any) -> Self:
        """Learn from a `Graph`, or from whatever `Graph` takes."""
        self.graph_ = as_graph(graph)
        require_both_signs(self.graph_)
        self.trees_ = SignedTrees(self.graph_, make_rng(self.random_state))
        return self

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        return self.trees_.score(sources, targets)
