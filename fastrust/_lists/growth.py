"""Sparse rows as `update` keeps them, so that its cost follows the batch and not the model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._compute.contract import Counts, Ids
from .._compute.contract.groups import Table
from .._core.checks import check_array, check_indices
from .._core.locking import Transaction
from .._core.saved import Saved
from .rows import NO_VALUES, SparseRows


@dataclass
class GrowingRows(Saved):
    """Sparse rows that can be replaced. A row's new version goes at the end of a pool."""

    pool: SparseRows
    #: Each row's place in the pool. One more stands for every later row, and is empty.
    places: Counts
    #: The pool's entries that belong to no row any more.
    n_stale: int

    @classmethod
    def of(cls, rows: SparseRows) -> Self:
        offsets = np.append(rows.offsets, rows.offsets[-1])
        pool = SparseRows(offsets, rows.columns, rows.values, rows.n_columns, rows.weights)
        return cls(pool, np.arange(len(pool)), 0)

    def __len__(self) -> int:
        return len(self.places) - 1

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self.of(self.packed()) if self.n_stale else self))

    @property
    def table(self) -> Table:
        """As a kernel reads it."""
        return Table(self.places, self.pool.offsets, self.pool.columns, self.pool.values)

    def take(self, rows: Ids) -> SparseRows:
        return self.pool.take(self.places.take(rows, mode="clip"))

    def lengths(self, rows: Ids) -> Counts:
        places = self.places.take(rows, mode="clip")
        return self.pool.offsets[places + 1] - self.pool.offsets[places]

    def packed(self) -> SparseRows:
        pool = self.pool
        if len(pool) == len(self.places) and (self.places == np.arange(len(pool))).all():
            return SparseRows(
                pool.offsets[:-1], pool.columns, pool.values, pool.n_columns, pool.weights
            )
        return pool.take(self.places[:-1])

    def replaced(self, rows: Ids, new: SparseRows, n_rows: int, edit: Transaction) -> "GrowingRows":
        """With `new` in place of `rows`, and empty rows up to `n_rows`."""
        if 2 * self.n_stale > len(self.pool.columns) + len(self.places):
            return self.of(self.packed()).replaced(rows, new, n_rows, edit)
        old, weights = self.pool, NO_VALUES
        if len(old.weights) or len(new.weights):
            weights = edit.appended(old.all_weights(), new.all_weights())
        pool = SparseRows(
            edit.appended(old.offsets, old.offsets[-1] + new.offsets[1:]),
            edit.appended(old.columns, new.columns),
            edit.appended(old.values, new.values),
            new.n_columns,
            weights,
        )
        n_replaced = int(self.lengths(rows).sum())
        places = edit.grown(self.places, n_rows + 1)
        edit.write(places, rows, len(old) + np.arange(len(rows)))
        return GrowingRows(pool, places, self.n_stale + n_replaced)

    def check_shape(self, n_rows: int, n_columns: int, n_values: int) -> None:
        """Of rows whose values are a table. It may lack some of the rows."""
        check_array("values", self.pool.values, np.float32, (None, n_values))
        if len(self) > n_rows or self.pool.n_columns > n_columns:
            raise ValueError("a table has too many rows or columns")

    def _check_state(self) -> None:
        check_indices(
            "places", check_array("places", self.places, np.int64, (None,)), len(self.pool)
        )
        if not isinstance(self.pool, SparseRows) or self.lengths(np.array([len(self)]))[0]:
            raise ValueError("a table's last row is not empty")
