"""TranFG (Tang, Lou and Kleinberg 2012): a factor graph whose triad weights all networks share."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from .._compute import serial_blas, stage
from .._compute.contract import Doubles, Ids
from .._core.checks import check_array, check_count
from .._core.model import Seed, all_or_nothing, make_rng
from ..graph import Graph
from .base import TrustModel, source_graph, target_graph
from .belief import Beliefs, clamped, message
from .portable import Standardised, sample_edges
from .triads import THEORIES, Triads, find_triads

_RATE, _MOMENTUM = 0.3, 0.8
#: The ridges on a network's departure from the common attribute weights, and on the triad weights.
_OWN_RIDGE, _TRIAD_RIDGE = 0.05, 0.05
_INFERENCE_STEPS = 8


def _factors(edges: NDArray[np.integer], triads: Triads) -> tuple[NDArray, NDArray]:
    """The members and kinds of the triads on `edges`, each triangle once."""
    members = np.vstack([edges[triads.pairs], triads.sides])
    ordered = np.sort(members, axis=0)
    order = np.lexsort(ordered)
    is_first = np.diff(ordered[:, order], prepend=-1).any(axis=0)
    return members[:, order[is_first]], triads.kinds[order[is_first]]


class _Sample:
    """Some signed edges of one network, with the edges that close their triangles."""

    def __init__(self, graph: Graph, size: int, n_triads: int, rng: np.random.Generator) -> None:
        centres = sample_edges(np.flatnonzero(graph.signs), size, rng)
        triads = find_triads(graph, graph.sources[centres], graph.targets[centres], n_triads)
        members, kinds = _factors(centres, triads)
        edges = np.union1d(centres, members)
        features = Standardised(graph)
        features.fit_sample(size, rng)
        self.x = np.column_stack([features.of_edges(edges), np.ones(len(edges))])
        self.signs = graph.signs[edges]
        self.free, self.known = (Beliefs(np.searchsorted(edges, members), kinds) for _ in range(2))

    def gradients(self, attribute_weights: Doubles, tables: Doubles) -> tuple[Doubles, Doubles]:
        """Of the known signs' log-likelihood: each feature's mean given them, less that without."""
        fields = self.x @ attribute_weights
        fixed = clamped(fields, self.signs)
        excess = expit(self.known.propagate(fixed, tables, 2))
        excess -= expit(self.free.propagate(fields, tables, 2))
        states = self.known.state_counts(fixed, tables) - self.free.state_counts(fields, tables)
        size = max(np.count_nonzero(self.signs), 100)  # a handful of signs gets a small voice
        return excess @ self.x / size, np.einsum("ks,ksf->f", states, THEORIES) / size


class TranFG(TrustModel):
    """A variable for each edge, an attribute factor on each, and balance and status on triads.

    Each network's attribute weights are a common part plus its own, so a target without signs uses
    the common part. Signs that the target has are learnt from, and held fixed during inference.

    Parameters
    ----------
    n_iter
        Steps of gradient ascent, each with loopy belief propagation.
    n_samples
        Signed edges drawn from each network to learn from.
    n_triads
        The most triangles that an edge brings into the factor graph.

    Examples
    --------
    >>> from fastrust.datasets import make_signed_network
    >>> source, target = (make_signed_network(100, 800, random_state=seed) for seed in (0, 1))
    >>> TranFG(random_state=0).fit(target[["source", "target"]], [source]).predict().shape
    (800,)
    """

    def __init__(
        self,
        n_iter: int = 60,
        *,
        n_samples: int = 10_000,
        n_triads: int = 1,
        random_state: Seed = None,
    ) -> None:
        self.n_iter = n_iter
        self.n_samples = n_samples
        self.n_triads = n_triads
        self.random_state = random_state

    @all_or_nothing
    @serial_blas()
    def fit(self, graph: Any, sources: Sequence[Any] = ()) -> Self:
        """Learn from the sources' signs, and from any that the graph has."""
        for name in ("n_iter", "n_samples", "n_triads"):
            check_count(name, getattr(self, name))
        self.graph_ = graph = target_graph(graph, sources)
        rng = make_rng(self.random_state)
        self.features_ = Standardised(graph)
        self.features_.fit_sample(self.n_samples, rng)
        networks = list(map(source_graph, sources)) + ([graph] if graph.signs.any() else [])
        samples = [_Sample(x, self.n_samples, self.n_triads, rng) for x in networks]
        common, own, self.triad_weights_ = self._ascend(samples)
        self.attribute_weights_ = common + own[-1] * graph.signs.any()

        with stage("propagating beliefs"):
            triads = find_triads(graph, graph.sources, graph.targets, self.n_triads)
            beliefs = Beliefs(*_factors(np.arange(graph.n_edges), triads))
            fields = self._fields(graph.sources, graph.targets)
            fixed = clamped(fields, graph.signs)
            totals = beliefs.propagate(fixed, THEORIES @ self.triad_weights_, _INFERENCE_STEPS)
        #: Each edge's marginal log-odds; a known sign is all but certain.
        self.marginals_ = totals
        return self

    def _ascend(self, samples: list[_Sample]) -> tuple[Doubles, Doubles, Doubles]:
        attributes = np.zeros((len(samples) + 1, samples[0].x.shape[1]))  # the common ones first
        attributes[0, -1] = logit(
            np.mean([(1 + x.signs[x.signs != 0].mean() * 0.99) / 2 for x in samples])
        )
        triads = np.zeros(THEORIES.shape[-1])
        attribute_pace, triad_pace = np.zeros_like(attributes), np.zeros_like(triads)
        with stage("learning the factors", self.n_iter) as advance:
            for _ in range(self.n_iter):
                weights, tables = attributes[0] + attributes[1:], THEORIES @ triads
                slopes = [x.gradients(w, tables) for x, w in zip(samples, weights, strict=True)]
                by_network, by_theory = map(np.array, zip(*slopes, strict=True))
                own = by_network - _OWN_RIDGE * attributes[1:]
                attribute_pace = _MOMENTUM * attribute_pace + np.vstack([by_network.mean(0), own])
                triad_pace = _MOMENTUM * triad_pace + by_theory.mean(0) - _TRIAD_RIDGE * triads
                attributes += _RATE / 2 * attribute_pace
                triads += _RATE * triad_pace
                advance()
        return attributes[0], attributes[1:], triads

    def _fields(self, sources: Ids, targets: Ids) -> Doubles:
        *weights, intercept = self.attribute_weights_
        return self.features_.apply(lambda x: (x * weights).sum(1), sources, targets) + intercept

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        """An unsigned edge has its marginal. Any other pair hears its attributes and its triads."""
        triads = find_triads(self.graph_, sources, targets, self.n_triads)
        potentials = np.exp(THEORIES @ self.triad_weights_).T[:, triads.kinds]
        chances = np.vstack([np.zeros(len(triads.kinds)), expit(self.marginals_[triads.sides])])
        heard = np.bincount(triads.pairs, message(potentials, chances, 0), len(sources))
        edges = self.graph_.adjacency.find_edges(sources, targets)
        is_variable = (edges >= 0) & (self.graph_.signs[edges] == 0)
        return np.where(is_variable, self.marginals_[edges], self._fields(sources, targets) + heard)

    def _check_state(self) -> None:
        check_count("n_triads", self.n_triads)
        check_array("the triads' weights", self.triad_weights_, np.float64, THEORIES.shape[-1:])
        n_terms = len(self.features_.names) + 1
        check_array("the attributes' weights", self.attribute_weights_, np.float64, (n_terms,))
        check_array("the marginals", self.marginals_, np.float64, (self.graph_.n_edges,))
