"""Sparse rows of ratings or clicks, and the solve that every factor model is made of."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._compute import blocks_by_cost, even_blocks, kernels, run_blocks, serial_blas
from .._compute.contract import Counts, Ids, Singles
from .._compute.grouping import group_rows, offsets_from, run_positions
from .._core.caching import cached_property
from .._core.checks import check_array, check_indices
from .._core.saved import Saved

NO_VALUES: Singles = np.empty(0, np.float32)
NO_TABLE: Singles = np.empty((0, 0), np.float32)

_BLOCK_ENTRIES = 40_000
_ROW_COST = 16  # factoring a row's system costs about as much as this many entries
_BLOCKS_A_PRODUCT = 4  # which costs far less than a solve
_BLOCK_PAIRS = 50_000


class SparseRows(Saved):
    """Compressed rows in which a stored 0 is a value. Without weights, every entry weighs 1.

    Values may instead be a table with a row for each entry. Then a row's columns are in any order.
    """

    def __init__(
        self,
        offsets: Counts,
        columns: Ids,
        values: Singles,
        n_columns: int,
        weights: Singles = NO_VALUES,
    ) -> None:
        self.offsets, self.columns, self.values = offsets, columns, values
        self.n_columns, self.weights = n_columns, weights

    @classmethod
    def grouped(cls, rows: Ids, columns: Ids, values: Singles, shape: tuple[int, int]) -> Self:
        """From entries, which keep their order within a row."""
        order, offsets = group_rows(rows, shape[0])
        return cls(offsets, columns.take(order), values.take(order, axis=0), shape[1])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> Counts:
        return np.diff(self.offsets)

    def row_numbers(self) -> Ids:
        """The row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.counts)

    def all_weights(self) -> Singles:
        return self.weights if len(self.weights) else np.ones_like(self.values)

    def with_columns(self, columns: np.ndarray, n_columns: int) -> Self:
        columns = columns.astype(np.int32, copy=False)
        return type(self)(self.offsets, columns, self.values, n_columns, self.weights)

    def compacted(self) -> tuple[Ids, Self]:
        """The columns in use, and these rows in terms of those alone."""
        used, places = np.unique(self.columns, return_inverse=True)
        return used, self.with_columns(places, len(used))

    def with_values(self, values: Singles) -> Self:
        return type(self)(self.offsets, self.columns, values, self.n_columns, self.weights)

    def matrix(self, values: np.ndarray | None = None) -> Any:
        """As a SciPy matrix that shares our arrays."""
        values = self.values if values is None else values
        return as_csr(values, self.columns, self.offsets, self.n_columns)

    def transposed(self) -> Self:
        flipped = self.matrix().tocsc()
        weights = self.matrix(self.weights).tocsc().data if len(self.weights) else NO_VALUES
        offsets, columns = flipped.indptr.astype(np.int64), np.asarray(flipped.indices, np.int32)
        return type(self)(offsets, columns, flipped.data, len(self), weights)

    def entries_of(self, rows: np.ndarray) -> tuple[Counts, Counts]:
        """The positions of these rows' entries, and the offsets of each row among them."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return run_positions(starts, lengths), offsets_from(lengths)

    def take(self, rows: np.ndarray) -> Self:
        return self._subset(*self.entries_of(rows))

    def where(self, kept: np.ndarray) -> Self:
        """The same rows, with only the entries of a mask."""
        entries = np.flatnonzero(kept)
        return self._subset(entries, np.searchsorted(entries, self.offsets))

    def last(self, n_entries: int) -> Self:
        """At most so many from the end of each row."""
        if self.counts.max(initial=0) <= n_entries:
            return self
        lengths = np.minimum(self.counts, n_entries)
        return self._subset(
            run_positions(self.offsets[1:] - lengths, lengths), offsets_from(lengths)
        )

    def informative(self) -> Self:
        """Without the entries that weigh nothing."""
        return self if self.weights.all() else self.where(self.weights > 0)

    def _subset(self, entries: Counts, offsets: Counts) -> Self:
        weights = self.weights[entries] if len(self.weights) else NO_VALUES
        columns, values = self.columns[entries], self.values.take(entries, axis=0)
        return type(self)(offsets, columns, values, self.n_columns, weights)

    def times(self, table: np.ndarray, values: Singles = NO_VALUES) -> Singles:
        """The product with a table that has a row for each column. By default every entry is 1."""
        table = np.ascontiguousarray(table, np.float32)
        products = np.empty((len(self), table.shape[1]), np.float32)
        blocks = [*self._blocks[:-1:_BLOCKS_A_PRODUCT], len(self)]
        entries = self.offsets, self.columns, values
        run_blocks(kernels.multiply_rows, blocks, *entries, table, products)
        return products

    @serial_blas()
    def solve(
        self,
        others: Singles,
        prior: np.ndarray,
        ridge: float = 0.0,
        pulls: Singles = NO_TABLE,
        noise: Singles = NO_TABLE,
    ) -> Singles:
        """Each row's x in (prior + ridge n I + sum w v v') x = pull + sum w r v, over n entries.

        `others` has a vector for each column. If it is as wide as `prior` and x, then x ends in a
        bias: v ends in 1, and the column's own bias is taken off r. If it is one wider, its bias
        is taken off r and x has none. Standard normal `noise` is turned, in place, into draws
        whose covariance is the inverse of each row's matrix.

        >>> rows = SparseRows(np.array([0, 1]), np.int32([0]), np.float32([6]), n_columns=1)
        >>> rows.solve(np.float32([[1, 0]]), prior=np.array([[3]])).tolist()
        [[1.5]]
        """
        size, n_factors = len(prior), others.shape[1] - 1
        design = _aligned_zeros(len(others), (size // 16 + 1) * 16)
        design[:, :n_factors] = others[:, :-1]
        design[:, n_factors:size] = 1
        design[:, size] = others[:, -1]
        ridges = (ridge * self.counts).astype(np.float32) if ridge else NO_VALUES
        solutions = np.empty((len(self), size), np.float32)
        entries = self.offsets, self.columns, self.values, self.weights
        terms = np.ascontiguousarray(prior, np.float32), ridges, pulls, noise
        run_blocks(kernels.solve_rows, self._blocks, *entries, design, *terms, solutions)
        return solutions

    @cached_property
    def _blocks(self) -> list[int]:
        return blocks_by_cost(self.counts + _ROW_COST, _BLOCK_ENTRIES)

    def _check_state(self) -> None:
        size = len(check_array("columns", self.columns, np.int32, (None,)))
        check_array("values", self.values, np.float32, (size, *self.values.shape[1:2]))
        check_array("weights", self.weights, np.float32, (size if len(self.weights) else 0,))
        offsets = check_array("offsets", self.offsets, np.int64, (None,))
        check_indices("offsets", offsets, size + 1)
        check_indices("columns", self.columns, self.n_columns)
        if offsets[0] != 0 or offsets[-1] != size or (np.diff(offsets) < 0).any():
            raise ValueError("the rows' offsets are out of order")
        if self.values.ndim == 1 and not self.matrix().has_canonical_format:
            raise ValueError("a row's columns are out of order")


def as_csr(values: np.ndarray, columns: Ids, offsets: Counts, n_columns: int) -> Any:
    # Beside 64-bit offsets, SciPy would widen a copy of the columns too.
    narrow = offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets
    return sp.csr_array((values, columns, narrow), shape=(len(offsets) - 1, n_columns))


def predict_pairs(user_vectors: Singles, item_vectors: Singles, users: Ids, items: Ids) -> Singles:
    """Each pair's product of factors, plus both biases."""
    predictions = np.empty(len(users), np.float32)
    blocks = even_blocks(len(users), _BLOCK_PAIRS)
    run_blocks(kernels.predict_pairs, blocks, user_vectors, item_vectors, users, items, predictions)
    return predictions


def with_bias(factors: np.ndarray, bias: Any = 0.0) -> Singles:
    """Vectors: the factors, and then the bias."""
    vectors = np.empty((len(factors), factors.shape[1] + 1), np.float32)
    vectors[:, :-1], vectors[:, -1] = factors, bias
    return vectors


def _aligned_zeros(n_rows: int, width: int) -> Singles:
    """Starts on a cache line, so that gathering a row touches no line more than it must."""
    spare = np.zeros(n_rows * width + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + n_rows * width].reshape(n_rows, width)
