"""Exact nearest neighbours in a kernel's feature space."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._compute import even_blocks, kernels, run_blocks, serial_blas
from .._compute.contract import Counts, Doubles, Floats, Ids, Singles
from .._core.checks import check_choice, check_count, check_memory
from .kernel import KINDS, TILE_ROWS, Kernel
from .rows import Rows, alike, as_dense, as_matching_rows, between, squared_norms

_PADDING, _PANEL = 96, 16  # see csrc/kernel_space/neighbors.hpp
_COARSE_NORM = 32_000
_BLOCK_PRODUCTS = 4e8
#: A list is kept in order by insertion, which moves about k^2 entries.
_MAX_MOVES = 10**12
_NO_OWN = -(2**40)


@serial_blas()
def neighbors(
    X: Any,
    k: int,
    queries: Any = None,
    kernel: str = "rbf",
    gamma: float | str | None = None,
    *,
    degree: int = 3,
    coef0: float = 1.0,
) -> tuple[Doubles, Counts]:
    """The k rows of X nearest to each query in feature space: their distances and their indices.

    Nearest come first, and among equals the lower index. Without `queries`, each row of X is a
    query and is not its own neighbour. `kernel` is "rbf", "linear" (Euclidean distance), "poly", or
    "precomputed", for which X is a square Gram matrix.

    >>> distances, indices = neighbors([[0.0], [1.0], [3.0]], 1, kernel="linear")
    >>> distances.ravel().tolist(), indices.ravel().tolist()
    ([1.0, 1.0, 2.0], [1, 0, 1])
    """
    check_choice("kernel", kernel, (*KINDS, "precomputed"))
    parts = as_matching_rows(X, queries)
    available = parts[0].shape[0] - (queries is None)
    if (k := check_count("k", k)) > available:
        raise ValueError(f"k is {k}, but a query has only {available} rows to choose from")
    if kernel == "precomputed":
        if queries is not None or parts[0].shape[0] != parts[0].shape[1]:
            raise ValueError("a precomputed kernel takes one square Gram matrix, and no queries")
        squares, indices = _from_precomputed(parts[0], k)
    else:
        space = Kernel.of(parts[0], kernel, gamma, degree, coef0)
        squares, indices = nearest(space, k, *parts)
        if kernel == "rbf":
            squares = -2 * np.expm1(-space.gamma * squares)
    return np.sqrt(squares), indices.astype(np.int64)


def nearest(
    kernel: Kernel, k: int, points: Rows, queries: Rows | None = None
) -> tuple[Doubles, Ids]:
    """Squared distances and indices. For the Gaussian they are Euclidean, which rank alike."""
    is_euclidean = kernel.kind in ("rbf", "linear")
    if queries is not None:
        points, queries = alike(points, queries)
    if is_euclidean and not sp.issparse(points):
        return _by_filter(points, queries, k)
    kernel = Kernel("linear") if is_euclidean else kernel
    points = points.astype(np.float64, copy=False)
    asked = points if queries is None else queries.astype(np.float64, copy=False)
    tiles = kernel.tiles(points)

    def blocks(start: int, stop: int) -> Iterator[tuple[slice, Floats]]:
        strip = between(asked, start, stop)
        norms = squared_norms(strip)
        return ((tile.span, kernel.block(strip, norms, tile)) for tile in tiles)

    return _by_blocks(blocks, kernel.diagonal(asked), kernel.diagonal(points), k, queries is None)


def _from_precomputed(gram: Rows, k: int) -> tuple[Doubles, Ids]:
    diagonal = np.array(gram.diagonal(), np.float64)

    def blocks(start: int, stop: int) -> Iterator[tuple[slice, Floats]]:
        yield slice(0, None), np.ascontiguousarray(as_dense(gram[start:stop]), np.float64)

    return _by_blocks(blocks, diagonal, diagonal, k, True)


def _empty_lists(n_queries: int, k: int) -> tuple[Doubles, Ids]:
    what = f"listing {k:,} neighbours for each of {n_queries:,} rows"
    check_memory(what, 32 * k * n_queries, "ask for fewer")
    if n_queries * k**2 > _MAX_MOVES:
        most = math.isqrt(_MAX_MOVES // n_queries)
        raise ValueError(f"{what} takes time as the square of that: ask for at most {most:,}")
    return np.full((n_queries, k), np.inf), np.zeros((n_queries, k), np.int32)


def _by_blocks(
    blocks: Callable[[int, int], Iterator[tuple[slice, Floats]]],
    row_diagonal: Any,
    column_diagonal: Any,
    k: int,
    skip_own: bool,
) -> tuple[Doubles, Ids]:
    squares, indices = _empty_lists(len(row_diagonal), k)

    def search(start: int, stop: int) -> None:
        own, rows = start if skip_own else _NO_OWN, slice(start, stop)
        for span, block in blocks(start, stop):
            block = np.asarray(block, np.float64)
            kernels.nearest_in_gram(
                block,
                row_diagonal[rows],
                column_diagonal[span],
                span.start,
                own,
                squares[rows],
                indices[rows],
            )

    run_blocks(search, even_blocks(len(squares), TILE_ROWS))
    return squares, indices


def _coarse_copy(rows: Floats, centre: Floats, scale: float) -> tuple[Ids, Ids, Singles, Singles]:
    """Ids, padded 16-bit rows, their scales, and halved squared norms less the worst error.

    The rows are shuffled: in sorted data nearly every pair would beat the ones before it.
    """
    n_rows, n_features = rows.shape
    ids = np.random.default_rng(0).permutation(n_rows).astype(np.int32)
    copy = np.zeros((n_rows + -n_rows % _PADDING, n_features + n_features % 2), np.int16)
    scales, halves = np.zeros(len(copy), np.float32), np.full(len(copy), np.inf, np.float32)
    # Rounding to integers moves a row by at most this share of its norm; then come float32's sums.
    moved = math.sqrt(n_features) / 2 / _COARSE_NORM
    slack = 2 * moved + moved**2 + 4 * (n_features + 8) * 2.0**-24

    def fill(start: int, stop: int) -> None:
        part = rows[ids[start:stop]]
        part -= centre
        part *= scale
        squares = squared_norms(part)
        scales[start:stop] = np.maximum(np.sqrt(squares), 1e-15) / _COARSE_NORM
        halves[start:stop] = squares * ((1 - slack) / 2) - 1e-30
        part /= scales[start:stop, None]
        copy[start:stop, :n_features] = np.rint(part, out=part)

    run_blocks(fill, even_blocks(n_rows, 2**17 // n_features))
    return ids, copy.view(np.int32), scales, halves


def _by_filter(points: Floats, queries: Floats | None, k: int) -> tuple[Doubles, Ids]:
    mirrored, asked = queries is None, points if queries is None else queries
    centre = np.median(points[:: len(points) // 64 + 1], axis=0)  # an outlier must not move it
    reach = max(
        max(float(x.max()), -float(x.min())) for x in ([points] if mirrored else [points, asked])
    )
    scale = 2.0 ** -max(math.frexp(reach)[1], -100)  # into float32's range, exactly
    point_ids, columns, column_scales, column_halves = coarse = _coarse_copy(points, centre, scale)
    query_ids, rows, row_scales, row_halves = (
        coarse if mirrored else _coarse_copy(asked, centre, scale)
    )
    by_feature = columns.reshape(len(columns) // _PANEL, _PANEL, -1).transpose(0, 2, 1)
    panels = np.ascontiguousarray(by_feature).reshape(len(by_feature), -1)
    row_floors = np.full(len(rows), np.inf, np.float32)
    row_floors[: len(asked)] = -np.inf
    column_floors = row_floors if mirrored else np.full(len(columns), np.inf, np.float32)
    squares, indices = _empty_lists(len(asked), k)
    edge = min(math.sqrt(_BLOCK_PRODUCTS / (points.shape[1] + 8)), max(len(rows) / 16, 768))
    edge = math.ceil(edge / _PADDING) * _PADDING

    def search(pairs: list[tuple[int, int]], at: int, _: int) -> None:
        top, left = (edge * block for block in pairs[at])
        kernels.nearest_in_block(
            asked, query_ids, rows, row_scales, row_halves, row_floors,
            points, point_ids, panels, column_scales, column_halves, column_floors,
            -(scale**2) / 2, mirrored, squares, indices,
            top, min(top + edge, len(rows)), left, min(left + edge, len(columns)),
        )  # fmt: skip

    # No two pairs of a round write to the same lists.
    n_down, n_across = -(-len(rows) // edge), -(-len(columns) // edge)
    for turn in range(n_across):
        pairs = [(down, (turn - down) % n_across) for down in range(n_down)]
        pairs = [pair for pair in pairs if not mirrored or pair[0] <= pair[1]]
        run_blocks(search, range(len(pairs) + 1), pairs)
    places = np.empty(len(asked), np.intp)
    places[query_ids] = np.arange(len(asked))
    return squares.take(places, axis=0), indices.take(places, axis=0)
