"""The epoch loop of alternating least squares, apart from where the ratings live."""

from typing import Protocol

import numpy as np

from .._compute import stage
from .._compute.contract import Singles
from .._lists.rows import SparseRows, with_bias

_BIAS_RIDGE = 5.0
_BIAS_SWEEPS = 3


class Rows(Protocol):
    """Ratings by user or by item, in memory or elsewhere. Only vectors cross this boundary."""

    def __len__(self) -> int: ...

    def solve(self, others: Singles, prior: np.ndarray, ridge: float = 0.0) -> Singles:
        """As `SparseRows.solve`."""


def alternate(
    by_user: Rows, by_item: Rows, users: Singles, prior: np.ndarray, ridge: float, n_iter: int
) -> tuple[Singles, Singles]:
    """From the users' starting vectors, solve for the items and then the users, n_iter times."""
    with stage("fitting", n_iter) as advance:
        for _ in range(n_iter):
            items = by_item.solve(users, prior, ridge)
            users = by_user.solve(items, prior, ridge)
            advance()
    return users, items


def random_vectors(n_rows: int, n_factors: int, rng: np.random.Generator) -> Singles:
    return with_bias(0.1 * rng.standard_normal((n_rows, n_factors), np.float32))


def fit_biases(by_user: Rows, by_item: Rows) -> tuple[Singles, Singles]:
    """Ridge estimates of the users' and the items' biases: vectors without factors."""
    start = np.zeros((len(by_user), 1), np.float32)
    return alternate(by_user, by_item, start, np.array([[_BIAS_RIDGE]]), 0.0, _BIAS_SWEEPS)


class Residuals:
    """Rows in both directions, less their users' and items' biases."""

    def __init__(self, rows: SparseRows) -> None:
        by_item = rows.transposed()
        self.user_biases, self.item_biases = (x[:, 0] for x in fit_biases(rows, by_item))
        self.by_user = _less(rows, self.user_biases, self.item_biases)
        self.by_item = _less(by_item, self.item_biases, self.user_biases)


def _less(rows: SparseRows, own: Singles, others: Singles) -> SparseRows:
    return rows.with_values(rows.values - np.repeat(own, rows.counts) - others.take(rows.columns))
