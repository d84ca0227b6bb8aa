"""ELMtri-training (Wang and Tong): trust in a network without signs, learnt from other networks."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._compute import stage
from .._compute.contract import Doubles, Ids
from .._core.checks import check_count, check_memory
from .._core.model import Seed, all_or_nothing, make_rng
from ..graph.graph import as_graph
from ..learners.elm import ELMClassifier
from .base import TrustModel, check_sources, source_graph
from .portable import COMMON, SPECIAL, Standardised, signed_sample

_N_VOTERS = 3
#: Strong, because only the broad pattern of one network holds in another.
_RIDGE = 100.0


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
        special: Sequence[str] = SPECIAL,
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_samples = n_samples
        self.special = special
        self.random_state = random_state

    @all_or_nothing
    def fit(self, graph: Any, sources: Sequence[Any] = ()) -> Self:
        """`sources` lists signed graphs, or fitted models, which stand in for theirs."""
        check_count("n_samples", self.n_samples)
        check_sources(sources, needed_by=self)
        source_rng, rng = make_rng(self.random_state).spawn(2)
        self.features_ = Standardised(as_graph(graph), self.special)
        self.graph_ = self.features_.graph
        names = _names_read_by(sources)
        with stage("learning the sources"):
            self.voters_ = [x for one in sources for x in self._voters(one, names, source_rng)]
        with stage("learning the votes"):
            x = self.features_.fit_sample(self.n_samples, rng, names)
            common = x[:, : len(names)]
            scores = np.array([voter.decision_function(common) for voter in self.voters_])
            # An even number of voters can tie; their mean score then decides.
            votes = np.sign(scores).sum(axis=0) + np.tanh(scores.mean(axis=0)) / 2
            self.final_ = self._learn(x, votes >= 0, rng)
        return self

    def _voters(
        self, source: Any, names: Sequence[str], rng: np.random.Generator
    ) -> list[ELMClassifier]:
        if isinstance(source, ELMTriTraining):
            return source.voters_
        x, trusts = signed_sample(source_graph(source), _N_VOTERS * int(self.n_samples), rng, names)
        check_memory(
            f"drawing {self.n_samples:,} edges for each voter",
            8 * int(self.n_samples) * (x.shape[1] + 2 * _N_VOTERS),
            "lower n_samples",
        )
        bootstraps = rng.integers(len(x), size=(_N_VOTERS, self.n_samples))
        return [self._learn(x[rows], trusts[rows], rng) for rows in bootstraps]

    def _learn(self, x: Doubles, trusts: np.ndarray, rng: np.random.Generator) -> ELMClassifier:
        seed = int(rng.integers(2**31))
        elm = ELMClassifier(self.n_hidden, alpha=_RIDGE, standardize=False, random_state=seed)
        return elm.partial_fit(x, trusts, classes=[False, True])

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        return self.features_.apply(self.final_.decision_function, sources, targets)


def _names_read_by(sources: Sequence[Any]) -> Sequence[str]:
    """The common features: those that the voters of a fitted source read, if there is one."""
    fitted = [source for source in sources if isinstance(source, ELMTriTraining)]
    for model in fitted:
        model._require_fitted()
        if model.features_.common != fitted[0].features_.common:
            raise ValueError("the fitted sources read different features: fit the older ones again")
    return fitted[0].features_.common if fitted else COMMON
