"""A ridge logistic model for trees to start from.

Trees need many rows to add up a few smooth features, and a graph may have few links.
"""

import numpy as np
from scipy.special import expit

from .._compute import serial_blas
from .._compute.contract import Doubles, Singles
from .._core.checks import check_array
from .._core.saved import Saved
from .boosting import Examples, as_matrix
from .forest import Columns

_RIDGE, _MAX_STEPS, _MAX_ROWS = 3.0, 25, 60_000


class LinearTerm(Saved):
    """A feature x adds a asinh(x / scale) + b [x > 0] + c [x is a gap]. Levels play no part."""

    @serial_blas()
    def __init__(self, examples: Examples, rng: np.random.Generator) -> None:
        self.names = [x for x in examples.names if not x.endswith(".level")]
        sample = examples.take(rng.permutation(len(examples.y))[:_MAX_ROWS]).with_only(self.names)
        x = np.nan_to_num(sample.x).astype(np.float64)
        self.scales = np.maximum(x.std(axis=0), 1e-12)
        #: The values that x is measured from; 0 for counts, and the middle of what is never near 0.
        middles = np.median(x, axis=0)
        self.origins = middles * (np.abs(middles) > 3 * self.scales)
        terms = self._terms(sample.x).reshape(len(x), -1)
        varies = np.ptp(terms, axis=0) > 0
        terms = np.column_stack([terms[:, varies], np.ones(len(x), np.float32)])
        weights, self.weights = _fit(terms, sample), np.zeros((3, len(self.names)))
        self.weights.ravel()[varies], self.base = weights[:-1], float(weights[-1])

    def contributions(self, features: Columns) -> Doubles:
        """What each of `names` adds to `base`."""
        return np.einsum("ikj,kj->ij", self._terms(as_matrix(features, self.names)), self.weights)

    def score(self, features: Columns) -> Doubles:
        return self.base + self.contributions(features).sum(axis=1)

    def _terms(self, x: Singles) -> Singles:
        is_gap = np.isnan(x)
        scaled = np.where(is_gap, 0, (x - self.origins) / self.scales)
        return np.stack(
            [np.arcsinh(scaled.clip(-1e30, 1e30), dtype=np.float32), x > 0, is_gap], axis=1
        )

    def _check_state(self) -> None:
        check_array("the weights", self.weights, np.float64, (3, len(self.names)))
        for column in (self.scales, self.origins):
            check_array("the scales", column, np.float64, (len(self.names),))


def _fit(terms: Singles, examples: Examples) -> Doubles:
    """Newton's method, halving any step that would raise the loss."""
    y, offsets = examples.y, 0 if examples.offsets is None else examples.offsets
    weights, wide = np.zeros(terms.shape[1]), terms.astype(np.float64)

    def loss(weights: Doubles) -> float:
        odds = wide @ weights + offsets
        return float(
            np.logaddexp(0, np.where(y, -odds, odds)).sum() + _RIDGE * weights @ weights / 2
        )

    for _ in range(_MAX_STEPS):
        chances, before = expit(wide @ weights + offsets), loss(weights)
        weighted = wide * np.sqrt(chances * (1 - chances))[:, None]
        curvature = weighted.T @ weighted + _RIDGE * np.eye(len(weights))
        step = np.linalg.solve(curvature, (chances - y) @ wide + _RIDGE * weights)
        while (after := loss(weights - step)) > before and np.abs(step).max() > 1e-6:
            step /= 2
        weights -= step
        if before - after < 0.1:
            break
    return weights
