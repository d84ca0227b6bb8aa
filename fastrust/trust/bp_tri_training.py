"""BPtri-training (Liu et al. 2020), the asymmetric tri-training that ELMtri-training replaces."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._compute import stage
from .._compute.contract import Doubles, Ids
from .._core.checks import check_between, check_count
from .._core.model import Seed, all_or_nothing, make_rng
from ..graph.graph import as_graph
from ..learners.bp import BPClassifier
from .base import TrustModel, check_sources, source_graph
from .portable import SPECIAL, Standardised, pooled_sample


class BPTriTraining(TrustModel):
    """Two BP nets learn the sources and label the target's edges; a third learns those labels.

    An edge is labelled if the two agree or, failing that, if one is confident. They are retrained
    with the labelled edges in each round. The target's own signs are never read.

    Parameters
    ----------
    n_hidden, max_iter
        Of each net.
    confidence
        The probability above which one net's word is enough.
    n_rounds
        How often the two are retrained.
    n_samples, special
        As in `ELMTriTraining`.

    Examples
    --------
    >>> from fastrust.datasets import make_signed_network
    >>> source, target = (make_signed_network(100, 800, random_state=seed) for seed in (0, 1))
    >>> BPTriTraining(max_iter=20, random_state=0).fit(target, sources=[source]).predict().shape
    (800,)
    """

    def __init__(
        self,
        n_hidden: int = 30,
        *,
        max_iter: int = 300,
        confidence: float = 0.9,
        n_rounds: int = 2,
        n_samples: int = 10_000,
        special: Sequence[str] = SPECIAL,
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.max_iter = max_iter
        self.confidence = confidence
        self.n_rounds = n_rounds
        self.n_samples = n_samples
        self.special = special
        self.random_state = random_state

    @all_or_nothing
    def fit(self, graph: Any, sources: Sequence[Any] = ()) -> Self:
        """`sources` lists signed graphs, or fitted models that hold one."""
        check_between("confidence", self.confidence, 0.5, 1)
        check_count("n_rounds", self.n_rounds, 0)
        check_count("n_samples", self.n_samples)
        graphs = list(map(source_graph, check_sources(sources, needed_by=self)))
        rng = make_rng(self.random_state)
        self.features_ = Standardised(as_graph(graph), self.special)
        self.graph_ = self.features_.graph
        source_x, source_y = pooled_sample(graphs, self.n_samples, rng)
        x = self.features_.fit_sample(self.n_samples, rng)
        common = x[:, : len(self.features_.common)]

        labelled = votes = np.zeros(len(x), bool)
        with stage("labelling the target", self.n_rounds + 1) as advance:
            for _ in range(self.n_rounds + 1):
                rows = np.vstack([source_x, common[labelled]]), np.r_[source_y, votes[labelled]]
                nets = [self._learn(*rows, rng) for _ in range(2)]
                chances = [net.predict_proba(common)[:, 1] for net in nets]
                labelled, votes = pseudo_labels(chances[0], chances[1], self.confidence)
                advance()
        # Labels of one sign would teach a third net nothing, so the first then answers for it.
        has_both = len(np.unique(votes[labelled])) == 2
        self.final_ = self._learn(x[labelled], votes[labelled], rng) if has_both else nets[0]
        return self

    def _learn(
        self, x: Doubles, trusts: NDArray[np.bool_], rng: np.random.Generator
    ) -> BPClassifier:
        return BPClassifier(
            self.n_hidden,
            positive_weight=float((~trusts).sum() / trusts.sum()),  # as balanced as the ELMs
            max_iter=self.max_iter,
            standardize=False,
            random_state=int(rng.integers(2**31)),
        ).fit(x, trusts)

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        def log_odds(x: Doubles) -> Doubles:
            return self.final_.decision_function(x[:, : self.final_.n_features_in_])

        return self.features_.apply(log_odds, sources, targets)


def pseudo_labels(
    first: Doubles, second: Doubles, confidence: float
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which rows get a label from two nets' chances of trust, and whether it is trust.

    >>> labelled, votes = pseudo_labels(np.array([0.6, 0.6, 0.6]), np.array([0.7, 0.3, 0.05]), 0.9)
    >>> labelled.tolist(), votes[labelled].tolist()
    ([True, False, True], [True, False])
    """
    surer = np.where(np.abs(first - 0.5) >= np.abs(second - 0.5), first, second)
    agree = (first > 0.5) == (second > 0.5)
    return agree | (np.maximum(surer, 1 - surer) > confidence), surer > 0.5
