"""The history as `update` keeps it, so that its cost follows the batch and not the model."""

from typing import NamedTuple, Self

import numpy as np

from .._compute.contract import Counts, Ids
from .._core.locking import Transaction
from .rows import NO_VALUES, SparseRows


class GrowingRows(NamedTuple):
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

    def take(self, rows: Ids) -> SparseRows:
        return self.pool.take(self.places[np.minimum(rows, len(self.places) - 1)])

    def lengths(self, rows: Ids) -> Counts:
        places = self.places[rows]
        return self.pool.offsets[places + 1] - self.pool.offsets[places]

    def packed(self) -> SparseRows:
        return self.pool.take(self.places[:-1])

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
        n_replaced = int(self.lengths(np.minimum(rows, len(self.places) - 1)).sum())
        places = edit.grown(self.places, n_rows + 1)
        edit.write(places, rows, len(old) + np.arange(len(rows)))
        return GrowingRows(pool, places, self.n_stale + n_replaced)
