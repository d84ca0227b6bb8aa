"""The leading singular vectors of who met what, by subspace iteration."""

import numpy as np

from .._compute import even_blocks, run_blocks, serial_blas, sum_blocks
from .._compute.contract import Doubles, Singles
from .rows import SparseRows

_BLOCK_ROWS = 2048


@serial_blas()
def leading_axes(
    by_user: SparseRows, by_item: SparseRows, item_scale: Singles, start: Singles, n_iterations: int
) -> tuple[Singles, Singles]:
    """The right singular vectors and squared singular values, largest first; as many as `start`.

    The matrix has a 1 for each entry, times `item_scale` and over the root of the user's degree.
    """
    right, user_scale = start, 1 / degrees(by_user)
    for _ in range(n_iterations):
        right *= item_scale
        left = by_user.times(right)
        left *= user_scale
        right = by_item.times(left)
        right *= item_scale
        squares, axes = _principal_axes(right)
        multiply(right, axes * inverse(np.sqrt(squares)))
    left = by_user.times(item_scale * right)
    left *= np.sqrt(user_scale)
    gains, axes = _principal_axes(left)
    multiply(right, axes)
    return right, gains.astype(np.float32)


def degrees(rows: SparseRows) -> Singles:
    """A column of the rows' lengths, each at least 1."""
    return np.maximum(rows.counts, 1).astype(np.float32)[:, None]


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, and 0 for those that are rounding error beside the first."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 1e-6 * values[0])


def gram(table: Singles) -> Doubles:
    def part(start: int, stop: int) -> Doubles:
        return (table[start:stop].T @ table[start:stop]).astype(np.float64)

    return sum_blocks(part, even_blocks(len(table), _BLOCK_ROWS))


def multiply(table: Singles, matrix: Doubles) -> None:
    """Overwrites the table's first columns with its product."""
    narrow = matrix.astype(np.float32)

    def part(start: int, stop: int) -> None:
        table[start:stop, : narrow.shape[1]] = table[start:stop] @ narrow

    run_blocks(part, even_blocks(len(table), _BLOCK_ROWS))


def _principal_axes(table: Singles) -> tuple[Doubles, Doubles]:
    """The squared singular values, largest first, and the right singular vectors."""
    # With more columns than rank, float32 would pass its rounding error off as further axes.
    is_small = len(table) <= _BLOCK_ROWS
    squares, axes = np.linalg.eigh(
        (wide := table.astype(np.float64)).T @ wide if is_small else gram(table)
    )
    return np.maximum(squares[::-1], 0), axes[:, ::-1]
