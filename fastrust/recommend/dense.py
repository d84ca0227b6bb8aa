"""The dense parts of the tables: the items' SVD, and EASE for a small catalogue."""

import numpy as np
from scipy.linalg import blas, lapack

from .._compute.contract import Singles
from .._lists.rows import NO_TABLE, SparseRows
from .._lists.svd import degrees, inverse, leading_axes
from .features import VALUE

_RANK, _ITERATIONS = 256, 4
#: Beyond so many cells in the users' or the items' vectors, the rank halves.
_MANY_CELLS = 2**27
MAX_EASE_ITEMS = 5000
_EASE_USERS, _EASE_BLOCK = 30_000, 2048
#: Times the items' mean degree.
_EASE_RIDGE = 3.0


def item_vectors(
    by_user: SparseRows, by_item: SparseRows, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """Of the matrix with its rows and columns over the roots of their degrees; and the gains."""
    sizes = len(by_user), len(by_item)
    rank = min(_RANK // (1 + (_RANK * max(sizes) > _MANY_CELLS)), max(min(sizes) // 2, 1))
    start = rng.random((len(by_item), rank), np.float32) - np.float32(0.5)
    vectors, gains = leading_axes(by_user, by_item, degrees(by_item) ** -0.5, start, _ITERATIONS)
    return vectors, gains * (inverse(gains) > 0)


def projection_filters(gains: Singles, n_ridge: int, width: int) -> Singles:
    """For each of the kernel's projections, the weight of each column of the items' vectors."""
    filters, rank = np.zeros((9, width), np.float32), len(gains)
    for row, stop in enumerate((16, 64, rank, rank, rank)):
        filters[row, : min(stop, rank)] = 1
    filters[3, :rank] = (gains / max(gains[min(8, rank - 1)], 1e-3)) ** 3
    filters[5:8, :rank] = gains**4
    filters[8, rank : rank + n_ridge] = 1
    return filters


def ease(by_user: SparseRows, high: float) -> Singles:
    """Steck's item-to-item regression: B = I - P / diag(P), where P = (X'X + ridge I)^-1.

    X is 1 for a click or a high rating, and 1/2 for a lower one.
    """
    n_items = by_user.n_columns
    if n_items > MAX_EASE_ITEMS:
        return NO_TABLE
    users = np.arange(0, len(by_user), len(by_user) // _EASE_USERS + 1)
    gram = np.zeros((n_items, n_items), np.float32, order="F")
    for first in range(0, len(users), _EASE_BLOCK):
        rows = by_user.take(users[first : first + _EASE_BLOCK])
        block = np.zeros((len(rows), n_items), np.float32)
        block[rows.row_numbers(), rows.columns] = np.where(rows.values[:, VALUE] >= high, 1, 0.5)
        gram = blas.ssyrk(1, block.T, 1, gram, overwrite_c=True)
    gram.flat[:: n_items + 1] += 1 + _EASE_RIDGE * gram.trace() / n_items
    upper = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0]
    diagonal = upper.diagonal().copy()
    weights = np.add(upper, upper.T, order="C")
    weights /= -diagonal
    np.fill_diagonal(weights, 0)
    return weights
