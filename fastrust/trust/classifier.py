"""Any scikit-learn classifier as a trust model, on the features that ELMtri-training uses."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._compute.contract import Doubles, Ids
from .._core.checks import check_count
from .._core.model import Seed, all_or_nothing, make_rng, seeded_clone
from ..graph.graph import as_graph
from ..learners.elm import ELMClassifier
from .base import TrustModel, check_sources, require_both_signs, source_graph
from .portable import Standardised, pooled_sample


class TrustClassifier(TrustModel):
    """Fits `estimator` on the common features of the sources' edges, or without any on the graph's.

    Parameters
    ----------
    estimator
        A classifier; by default an `ELMClassifier`. Around a foreign one, use pickle, not `save`.
    n_samples
        Edges drawn from each network.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from fastrust.datasets import make_signed_network
    >>> source, target = (make_signed_network(300, 3000, random_state=seed) for seed in (0, 1))
    >>> TrustClassifier(LogisticRegression()).fit(target, sources=[source]).predict().shape
    (3000,)
    """

    def __init__(
        self, estimator: Any = None, *, n_samples: int = 10_000, random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.n_samples = n_samples
        self.random_state = random_state

    @all_or_nothing
    def fit(self, graph: Any, sources: Sequence[Any] = ()) -> Self:
        """Given sources, the graph's own signs are not read."""
        check_count("n_samples", self.n_samples)
        graph, rng = as_graph(graph), make_rng(self.random_state)
        if not check_sources(sources):
            require_both_signs(graph, otherwise=", or pass sources=[...]")
        self.features_ = Standardised(graph)
        self.features_.fit_sample(self.n_samples, rng)
        self.graph_ = self.features_.graph
        x, trusts = pooled_sample(list(map(source_graph, sources)) or [graph], self.n_samples, rng)
        estimator = ELMClassifier() if self.estimator is None else self.estimator
        self.estimator_ = seeded_clone(estimator, int(rng.integers(2**31)))
        self.estimator_.fit(x, np.where(trusts, 1, -1))
        return self

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        def lead(x: Doubles) -> Doubles:
            if hasattr(self.estimator_, "decision_function"):
                return self.estimator_.decision_function(x)
            return 2 * self.estimator_.predict_proba(x)[:, 1] - 1

        return self.features_.apply(lead, sources, targets)
