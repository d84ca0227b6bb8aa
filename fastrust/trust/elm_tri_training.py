"""ELMtri-training (Wang and Tong): trust in a network without signs, learnt from other networks."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._compute import stage
from .._compute.contract import Doubles, Ids
from .._core.checks import check_choice, check_count
from .._core.model import Seed, all_or_nothing, make_rng
from ..graph import Graph
from ..graph.graph import as_graph
from ..learners.elm import ELMClassifier
from .base import TrustModel, require_both_signs
from .portable import Standardised, sample_edges

_N_VOTERS = 3
#: Strong, because only the broad pattern of one network holds in another.
_RIDGE = 100.0
_CHUNK_PAIRS = 2**18


class ELMTriTraining(TrustModel):
    """Three ELMs learn a source network and vote on the target's edges; a fourth learns the votes.

    The target's own signs are never read. Scores rank well but are not probabilities.

    Parameters
    ----------
    n_hidden
        Hidden units of each ELM.
    n_samples
        Edges drawn from each source for each voter, and from the target for the fourth ELM.
    special
        What the fourth ELM sees besides the common features: "clustering", "linkness" or none.

    Examples
    --------
    >>> from fastrust.datasets import make_signed_network
    >>> source, target = (make_signed_network(300, 3000, random_state=seed) for seed in (0, 1))
    >>> model = ELMTriTraining(random_state=0).fit(target[["source", "target"]], sources=[source])
    >>> sorted(set(model.predict(target).tolist()))
    [-1, 1]
    """

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        n_samples: int = 10_000,
        special: Sequence[str] = ("clustering", "linkness"),
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_samples = n_samples
        self.special = special
        self.random_state = random_state

    @all_or_nothing
    def fit(self, graph: Any, sources: Sequence[Any] = ()) -> Self:
        """`sources` lists signed graphs, or fitted models, whose voters stand in for theirs."""
        check_count("n_samples", self.n_samples)
        special = [self.special] if isinstance(self.special, str) else list(self.special or ())
        for name in special:
            check_choice("a special feature", name, ("clustering", "linkness"))
        if not isinstance(sources, list | tuple) or not sources:
            raise ValueError(
                "ELMTriTraining learns from other networks: pass sources=[...] (--source)"
            )
        rng = make_rng(self.random_state)
        self.features_ = Standardised(as_graph(graph), special)
        self.graph_ = self.features_.graph
        if not self.graph_.n_edges:
            raise ValueError("the graph has no edges")
        with stage("learning the sources"):
            self.voters_ = [voter for source in sources for voter in self._voters(source, rng)]
        with stage("learning the votes"):
            edges = sample_edges(np.arange(self.graph_.n_edges), self.n_samples, rng)
            x = self.features_.fit_edges(edges)
            common = x[:, : self.voters_[0].n_features_in_]
            scores = np.array([voter.decision_function(common) for voter in self.voters_])
            # An even number of voters can tie; their mean score then decides.
            votes = np.sign(scores).sum(axis=0) + np.tanh(scores.mean(axis=0)) / 2
            self.final_ = self._elm(rng).partial_fit(x, votes >= 0, classes=[False, True])
        return self

    def _voters(self, source: Any, rng: np.random.Generator) -> list[ELMClassifier]:
        if isinstance(source, ELMTriTraining):
            source._require_fitted()
            return source.voters_
        graph: Graph = source.graph_ if isinstance(source, TrustModel) else as_graph(source)
        require_both_signs(graph, "a source")
        draws = rng.choice(np.flatnonzero(graph.signs), (_N_VOTERS, self.n_samples))
        edges, rows = np.unique(draws, return_inverse=True)
        x, trusts = Standardised(graph).fit_edges(edges), graph.signs[edges] > 0
        return [
            self._elm(rng).partial_fit(x[bootstrap], trusts[bootstrap], classes=[False, True])
            for bootstrap in rows.reshape(draws.shape)
        ]

    def _elm(self, rng: np.random.Generator) -> ELMClassifier:
        seed = int(rng.integers(2**31))
        return ELMClassifier(self.n_hidden, alpha=_RIDGE, standardize=False, random_state=seed)

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        scores = np.empty(len(sources))
        for first in range(0, len(sources), _CHUNK_PAIRS):
            chunk = slice(first, first + _CHUNK_PAIRS)
            x = self.features_.describe(sources[chunk], targets[chunk])
            scores[chunk] = self.final_.decision_function(x)
        return scores
