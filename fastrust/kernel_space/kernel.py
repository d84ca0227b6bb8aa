"""Kernels and their Gram matrices, a cache-sized tile at a time."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._compute import even_blocks, kernels, run_blocks, serial_blas
from .._compute.contract import Doubles, Floats
from .._core.checks import check_between, check_choice, check_count, check_memory
from .._core.saved import Saved
from .rows import (
    Rows,
    alike,
    as_dense,
    as_matching_rows,
    between,
    check_width,
    csr_parts,
    squared_norms,
)

KINDS = ("rbf", "linear", "poly", "polynomial")
TILE_ROWS = 256
_DENSE_COLUMNS, _SPARSE_COLUMNS = 512, 2048
_SQUARE = 496  # not a power of two, which would make the mirror's columns share cache sets


class Kernel(Saved):
    """A kernel with its settings resolved. Its methods take rows that `prepare` has returned."""

    def __init__(
        self,
        kind: str,
        gamma: float = 1.0,
        degree: int = 3,
        coef0: float = 1.0,
        centre: Floats | None = None,
    ) -> None:
        self.kind, self.gamma, self.degree, self.coef0 = kind, gamma, degree, coef0
        #: Taken from dense rows under the Gaussian, so that an offset costs no precision.
        self.centre = centre

    @classmethod
    def of(
        cls, rows: Rows, kind: str, gamma: float | str | None, degree: int = 3, coef0: float = 1.0
    ) -> Self:
        """From a user's settings. `gamma` may be "scale" or "auto" (None), as for `SVC`."""
        check_choice("kernel", kind, KINDS)
        degree, coef0 = check_count("degree", degree), check_between("coef0", coef0, -np.inf)
        if gamma is None or isinstance(gamma, str):
            check_choice("gamma, unless a number,", gamma, ("scale", "auto", None))
            spread = _variance(rows) if gamma == "scale" and kind != "linear" else 1
            gamma = 1 / (rows.shape[1] * (spread if spread > 1e-300 else 1))
        centre = None
        if kind == "rbf" and not sp.issparse(rows):
            centre = rows.mean(axis=0, dtype=np.float64).astype(rows.dtype)
        return cls(kind, check_between("gamma", gamma, 0), degree, coef0, centre)

    def prepare(self, rows: Rows) -> Rows:
        return rows if self.centre is None else as_dense(rows) - self.centre

    def diagonal(self, rows: Rows) -> Floats:
        if self.kind == "rbf":
            return np.ones(rows.shape[0], rows.dtype)
        return self._of_products(squared_norms(rows))

    def tiles(self, rows: Rows, dense_size: int = _DENSE_COLUMNS) -> list["Tile"]:
        bounds = even_blocks(rows.shape[0], _SPARSE_COLUMNS if sp.issparse(rows) else dense_size)
        if sp.issparse(rows):  # each tile has an offset for every feature
            check_width(rows.shape[1], len(bounds))
        return [Tile(rows, start, stop) for start, stop in pairwise(bounds)]

    def block(self, rows: Rows, norms: Floats, tile: "Tile") -> Floats:
        """Kernel values of `rows`, with these squared norms, against a tile of the same form."""
        if sp.issparse(rows):
            products = np.empty((rows.shape[0], len(tile.norms)))
            offsets, holders, held = tile.by_feature
            kernels.sparse_products(*csr_parts(rows), offsets, holders, held, products)
        else:
            products = rows @ tile.by_feature
        if self.kind != "rbf":
            return self._of_products(products)
        kernels.gaussian_in_place(products, norms, tile.norms, self.gamma)
        return products

    def matrix(self, rows: Rows, columns: Rows | None = None) -> Floats:
        """The Gram matrix. Without `columns`, half is computed and the rest mirrored."""
        mirrored = columns is None
        rows, columns = alike(rows, rows if mirrored else columns)
        shape = rows.shape[0], columns.shape[0]
        check_memory(
            f"a {shape[0]:,} x {shape[1]:,} Gram matrix",
            shape[0] * shape[1] * rows.dtype.itemsize,
            "pass fewer rows at a time; neighbors and KernelSMOTESVC need no such matrix",
        )
        out = np.empty(shape, rows.dtype)
        edge = _SPARSE_COLUMNS if sp.issparse(rows) else _SQUARE
        tiles = self.tiles(columns, edge)

        def fill(start: int, stop: int) -> None:
            strip = between(rows, start, stop)
            norms = squared_norms(strip)
            for tile in tiles[start // edge if mirrored else 0 :]:
                block = out[start:stop, tile.span] = self.block(strip, norms, tile)
                if mirrored and tile.span.start > start:
                    out[tile.span, start:stop] = block.T

        run_blocks(fill, even_blocks(shape[0], edge))
        if mirrored and self.kind == "rbf":
            np.fill_diagonal(out, 1)
        return out

    def sums(
        self, rows: Rows, support: Rows, coefs: Doubles, kept: dict[Any, Any] | None = None
    ) -> Doubles:
        """K(rows, support) @ coefs, without holding K. `kept` saves this support's tiles."""
        rows, support = alike(rows, support)
        if sp.issparse(rows) and rows.shape[0] < min(support.shape[0], 16):
            return self.matrix(support, rows).T @ coefs  # index the few rows, not the many
        out = np.zeros((rows.shape[0], coefs.shape[1]))
        kept, form = {} if kept is None else kept, (type(rows), rows.dtype)
        if form not in kept:
            kept[form] = self.tiles(support)
        tiles, weights = kept[form], coefs.astype(rows.dtype, copy=False)

        def add(start: int, stop: int) -> None:
            for first in range(start, stop, TILE_ROWS):
                strip = between(rows, first, first + TILE_ROWS)
                norms, sums = squared_norms(strip), out[first : first + TILE_ROWS]
                for tile in tiles:
                    sums += self.block(strip, norms, tile) @ weights[tile.span]

        # Against few tiles, one strip is too little work to hand to a thread.
        run_blocks(add, even_blocks(len(out), TILE_ROWS * max(4 // max(len(tiles), 1), 1)))
        return out

    def _of_products(self, products: Floats) -> Floats:
        if self.kind == "linear":
            return products
        base = products * self.gamma + self.coef0
        with np.errstate(over="ignore"):
            values = base**self.degree
        if not np.isfinite(values).all():
            raise ValueError(
                "the polynomial kernel overflows: scale the features, or lower gamma or degree"
            )
        return values

    def _check_state(self) -> None:
        check_choice("kernel", self.kind, KINDS)
        check_between("gamma", self.gamma, 0)
        if self.centre is not None and (
            self.centre.ndim != 1 or self.centre.dtype not in (np.float32, np.float64)
        ):
            raise ValueError("the kernel's centre has the wrong type or shape")


class Tile:
    """Some rows, ready to stand as the columns of a product."""

    def __init__(self, rows: Rows, start: int, stop: int) -> None:
        self.span = slice(start, min(stop, rows.shape[0]))
        part = between(rows, start, stop)
        self.norms = squared_norms(part)
        self.by_feature: Any = csr_parts(part.tocsc()) if sp.issparse(part) else part.T


def _variance(rows: Rows) -> float:
    if not sp.issparse(rows):
        return float(rows.var(dtype=np.float64))
    size = rows.shape[0] * rows.shape[1]
    mean = rows.data.sum() / size
    return float((((rows.data - mean) ** 2).sum() + (size - rows.nnz) * mean**2) / size)


@serial_blas()
def gram(
    X: Any,
    Y: Any = None,
    kernel: str = "rbf",
    gamma: float | str | None = None,
    *,
    degree: int = 3,
    coef0: float = 1.0,
) -> Floats:
    """The kernel between each row of X and each row of Y, or of X itself, as a dense array.

    `kernel` is "rbf", "linear" or "poly", with the settings of scikit-learn's `pairwise_kernels`.
    The result is float32 if the input is dense float32.

    >>> gram([[0.0], [1.0]], gamma=1.0).round(3).tolist()
    [[1.0, 0.368], [0.368, 1.0]]
    """
    parts = as_matching_rows(X, None if Y is X else Y)
    space = Kernel.of(parts[0], kernel, gamma, degree, coef0)
    return space.matrix(*map(space.prepare, parts))
