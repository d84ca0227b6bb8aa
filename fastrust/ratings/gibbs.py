"""The steps of Bayesian matrix factorisation by Gibbs sampling.

A side's vectors are Gaussian around a regression on its features, as in Macau (Simm et al.). The
precision has a Wishart prior, and the regression's ridge and the noise have gamma priors.
"""

import numpy as np

from .._compute.contract import Doubles, Singles
from .._lists.rows import SparseRows, predict_pairs
from .alternating import random_vectors

_NOISE_SAMPLE = 50_000
_N_PLAIN = 2  # the intercept and the log degree, which are hardly shrunk
_MAX_FEATURES = 48
#: Each draw leans away from the last (Adler). The posterior is the same, and is explored sooner.
_OVERRELAXATION = -0.7


class SideSampler:
    """The chain of the users' or the items' vectors, and of their prior."""

    def __init__(
        self, rows: SparseRows, features: Singles, n_factors: int, rng: np.random.Generator
    ) -> None:
        self.rows, self.features, self.rng = rows, features, rng
        self.gram = features.T.astype(np.float64) @ features
        self.ridge = 10.0
        #: The latest draw, its conditional mean, and an independent deviation from that mean.
        self.sample = self.mean = self.deviation = random_vectors(len(rows), n_factors, rng)

    def step(self, others: Singles, noise: float) -> None:
        """Draw the prior given the vectors, then the vectors given the prior and the other side."""
        precision, coefficients = self._draw_prior()
        prior = noise * precision
        pulls = self.features @ (coefficients @ prior).astype(np.float32)
        self.deviation = self.rng.standard_normal(self.sample.shape, np.float32)
        self.deviation *= np.float32(np.sqrt(noise))
        self.mean = self.rows.solve(others, prior, pulls=pulls, noise=self.deviation)
        sample = self.sample - self.mean
        sample *= _OVERRELAXATION
        sample += self.mean
        sample += (1 - _OVERRELAXATION**2) ** 0.5 * self.deviation
        self.sample = sample

    def _draw_prior(self) -> tuple[Doubles, Doubles]:
        rng, (n_rows, size) = self.rng, self.sample.shape
        ridges = np.where(np.arange(len(self.gram)) < _N_PLAIN, 1.0, self.ridge)
        whiten = np.linalg.inv(np.linalg.cholesky(self.gram + np.diag(ridges)))
        fitted = whiten.T @ (whiten @ (self.features.T @ self.sample))
        errors = self.sample - self.features @ fitted.astype(np.float32)
        scatter = errors.T @ errors + (fitted.T * ridges) @ fitted + np.eye(size)

        # Bartlett's decomposition: precision = root root' is Wishart(n + size, scatter^-1).
        bartlett = np.tril(rng.standard_normal((size, size)), -1)
        np.fill_diagonal(bartlett, np.sqrt(rng.chisquare(n_rows + size - np.arange(size))))
        root = np.linalg.solve(np.linalg.cholesky(scatter).T, bartlett)
        coefficients = fitted + whiten.T @ rng.standard_normal(fitted.shape) @ np.linalg.inv(root)

        shrunk = coefficients[_N_PLAIN:] @ root
        self.ridge = rng.gamma(1 + shrunk.size / 2) / (1e-3 + np.square(shrunk).sum() / 2)
        return root @ root.T, coefficients


def side_features(coordinates: Singles, degrees: np.ndarray) -> Singles:
    """An intercept, the log degree and the taste, each of about unit size."""
    logs = np.log1p(degrees)
    coordinates = coordinates[:, :_MAX_FEATURES]
    lengths = np.linalg.norm(coordinates, axis=1, keepdims=True)
    taste = coordinates / np.maximum(lengths, 1e-12) ** 0.5
    taste = taste - taste.mean(axis=0)
    taste /= max(taste.std(), 1e-6)
    return np.column_stack([np.ones(len(logs)), logs - logs.mean(), taste]).astype(np.float32)


class NoiseSampler:
    """Draws the ratings' noise variance from a fixed sample of them, which pins it down as well."""

    def __init__(self, stars: SparseRows, rng: np.random.Generator) -> None:
        size = len(stars.values)
        at = np.sort(rng.choice(size, min(size, _NOISE_SAMPLE), replace=False))
        self.users = (np.searchsorted(stars.offsets, at, side="right") - 1).astype(np.int32)
        self.items, self.values, self.rng = stars.columns[at], stars.values[at], rng

    def draw(self, user_vectors: Singles, item_vectors: Singles) -> float:
        errors = self.values - predict_pairs(user_vectors, item_vectors, self.users, self.items)
        return (1 + float(errors @ errors) / 2) / self.rng.gamma(2 + len(errors) / 2)
