"""What other networks say about a pair, from the shape of its surroundings alone."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit

from .._compute.contract import Doubles, Ids, Singles
from .._core.saved import Saved
from .._edge_learning.boosting import Examples, Growth, grow
from ..graph import Graph
from .portable import Standardised, sample_edges, signed_sample

_N_SAMPLES = 20_000
_GROWTH = Growth(n_trees=100, rate=0.07, n_leaves=16, leaf_rows=200)
#: Before any sign is seen: how far the sources' log-odds carry over, and the doubt about that and
#: about the offset.
_SLOPE, _SLOPE_DOUBT, _OFFSET_DOUBT = 0.75, 0.5, 1.0


class Lesson(NamedTuple):
    """A sample of one source network, which is all that transfer needs of it."""

    x: Singles
    trusts: NDArray[np.bool_]

    @classmethod
    def of(cls, graph: Graph, rng: np.random.Generator) -> Self:
        x, trusts = signed_sample(graph, _N_SAMPLES, rng)
        return cls(x.astype(np.float32), trusts)


class Transfer(Saved):
    """Trees on the pooled sources, their log-odds rescaled to the target."""

    def __init__(
        self, graph: Graph, lessons: Sequence[Lesson], prior: float | None, rng: np.random.Generator
    ) -> None:
        self.samples = [(x, trusts) for x, trusts in lessons]
        self.features = Standardised(graph)
        sample = self.features.fit_sample(_N_SAMPLES, rng)
        x, trusts = (np.concatenate(parts) for parts in zip(*lessons, strict=True))
        # Each source weighs its two signs alike, so that the trees do not learn its base rate.
        weights = [0.5 / np.where(y, y.mean(), 1 - y.mean()) for _, y in lessons]
        examples = Examples(self.features.names, x, trusts, np.concatenate(weights))
        self.forest = grow(examples, _GROWTH, rng)

        share = float(np.mean([y.mean() for _, y in lessons])) if prior is None else prior
        scores = _SLOPE * self.forest.score(sample)
        self.offset = brentq(lambda offset: expit(scores + offset).mean() - share, -100, 100)
        self.slope = _SLOPE
        if len(signed := sample_edges(np.flatnonzero(graph.signs), _N_SAMPLES, rng)):
            self._adapt(self.forest.score(self.features.of_edges(signed)), graph.signs[signed])

    @property
    def lessons(self) -> list[Lesson]:
        return [Lesson(*sample) for sample in self.samples]

    def score(self, sources: Ids, targets: Ids) -> Doubles:
        return self.offset + self.slope * self.features.apply(self.forest.score, sources, targets)

    def contributions(self, sources: Ids, targets: Ids) -> tuple[float, dict[str, Doubles]]:
        """The score before any feature, and what each adds."""
        parts = self.features.apply(self.forest.contributions, sources, targets)
        by_name = dict(zip(self.forest.names, self.slope * parts.T, strict=True))
        return self.offset + self.slope * self.forest.base, by_name

    def _adapt(self, scores: Doubles, signs: NDArray[np.int8]) -> None:
        """The likeliest offset and slope given the target's signs. Bad sources fade or flip."""
        believed = np.array([self.offset, self.slope])
        firmness = np.array([_OFFSET_DOUBT, _SLOPE_DOUBT]) ** -2
        design = np.array([signs, signs * scores])

        def loss(line: Doubles) -> tuple[float, Doubles]:
            margins, drift = line[0] * design[0] + line[1] * design[1], line - believed
            value = (firmness * drift**2).sum() / 2 - log_expit(margins).sum()
            return value, firmness * drift - (design * expit(-margins)).sum(axis=1)

        self.offset, self.slope = minimize(loss, believed, jac=True).x.tolist()
