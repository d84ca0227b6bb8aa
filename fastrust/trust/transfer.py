"""What other networks say about a pair, from the shape of its surroundings alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit

from .._compute.contract import Doubles, Ids, Singles
from .._core.saved import Saved
from .._trees.boosting import BoostingParameters, Examples, grow
from ..data.attributes import Attributes
from ..graph import Graph
from .portable import COMMON, Standardised, sample_edges, signed_sample

_N_SAMPLES = 20_000
_BOOSTING = BoostingParameters(n_trees=100, rate=0.07, n_leaves=16, leaf_rows=200)
#: Before any sign is seen: how far the sources' log-odds carry over, and the standard deviations
#: of that and of the offset.
_SLOPE, _SLOPE_STD, _OFFSET_STD = 0.75, 0.5, 1.0


@dataclass
class SourceSample(Saved):
    """Some edges of one source network, which is all that transfer needs of it."""

    names: list[str]
    x: Singles
    trusts: NDArray[np.bool_]

    @classmethod
    def of(cls, graph: Graph, rng: np.random.Generator) -> Self:
        x, trusts = signed_sample(graph, _N_SAMPLES, rng, COMMON)
        return cls(list(COMMON), x.astype(np.float32), trusts)


class Transfer(Saved):
    """Trees on the pooled sources, their log-odds rescaled to the target.

    It reads no attributes, as other networks do not share them.
    """

    def __init__(
        self,
        graph: Graph,
        samples: Sequence[SourceSample],
        prior: float | None,
        rng: np.random.Generator,
    ) -> None:
        self.samples = list(samples)
        # A sample from an older release may lack a newer feature.
        names = [name for name in COMMON if all(name in sample.names for sample in samples)]
        self.scale = Standardised(graph)
        own_sample = self.scale.fit_sample(_N_SAMPLES, rng, names)
        x = np.concatenate([one.x[:, list(map(one.names.index, names))] for one in samples])
        trusts = [sample.trusts for sample in samples]
        # Each source weighs its two signs alike, so that the trees do not learn its base rate.
        weights = [0.5 / np.where(y, y.mean(), 1 - y.mean()) for y in trusts]
        examples = Examples(names, x, np.concatenate(trusts), np.concatenate(weights))
        self.forest = grow(examples, _BOOSTING, rng)

        share = float(np.mean([y.mean() for y in trusts])) if prior is None else prior
        scores = _SLOPE * self._log_odds(own_sample)
        self.offset = brentq(lambda offset: expit(scores + offset).mean() - share, -100, 100)
        self.slope = _SLOPE
        if len(signed := sample_edges(np.flatnonzero(graph.signs), _N_SAMPLES, rng)):
            self._adapt(self._log_odds(self.scale.of_edges(signed)), graph.signs[signed])

    @property
    def graph(self) -> Graph:
        return self.scale.graph

    def score(self, sources: Ids, targets: Ids, attributes: Attributes) -> Doubles:
        return self.offset + self.slope * self.scale.apply(self._log_odds, sources, targets)

    def contributions(
        self, sources: Ids, targets: Ids, attributes: Attributes
    ) -> tuple[float, dict[str, Doubles]]:
        """The score before any feature, and what each adds."""
        parts = self.scale.apply(
            lambda x: self.forest.contributions(self._by_name(x)), sources, targets
        )
        by_name = dict(zip(self.forest.names, self.slope * parts.T, strict=True))
        return self.offset + self.slope * self.forest.base, by_name

    def _by_name(self, x: Doubles) -> dict[str, Doubles]:
        return dict(zip(self.scale.names, x.T, strict=True))

    def _log_odds(self, x: Doubles) -> Doubles:
        return self.forest.score(self._by_name(x))

    def _adapt(self, scores: Doubles, signs: NDArray[np.int8]) -> None:
        """The likeliest offset and slope given the target's signs. Bad sources fade or flip."""
        prior_mean = np.array([self.offset, self.slope])
        precision = np.array([_OFFSET_STD, _SLOPE_STD]) ** -2
        design = np.array([signs, signs * scores])

        def loss(line: Doubles) -> tuple[float, Doubles]:
            margins, drift = line[0] * design[0] + line[1] * design[1], line - prior_mean
            value = (precision * drift**2).sum() / 2 - log_expit(margins).sum()
            return value, precision * drift - (design * expit(-margins)).sum(axis=1)

        self.offset, self.slope = minimize(loss, prior_mean, jac=True).x.tolist()
