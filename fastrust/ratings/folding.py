"""Merging new feedback into a model's history, and working out what in it is news."""

from typing import NamedTuple, Self

import numpy as np

from .._compute.contract import Counts, Ids, Singles
from .._compute.grouping import offsets_from
from .._lists.rows import NO_VALUES, SparseRows, predict_pairs


class Change(NamedTuple):
    """Some users' or items' rows after a batch, and the entries that it added or replaced."""

    codes: Ids
    rows: SparseRows
    #: Ascending positions in `rows`, and what stood there before; weight 0 where nothing did.
    positions: Counts
    old_values: Singles
    old_weights: Singles
    #: The place among `codes` of each of those entries.
    owners: Ids

    @classmethod
    def of(cls, codes: Ids, old: SparseRows, batch: SparseRows) -> Self:
        """Each has a row for each code. A like never replaces a rating, nor a click either."""
        owners, weights = batch.row_numbers(), batch.all_weights()
        keys, sought = (x.row_numbers().astype(np.int64) << 32 | x.columns for x in (old, batch))
        places = np.searchsorted(keys, sought)
        is_new = np.append(keys, -1)[places] != sought
        old_values, old_weights = (
            np.where(is_new, 0, np.pad(before, (0, 1))[places])
            for before in (old.values, old.all_weights())
        )
        counts = (np.ceil(weights) >= np.ceil(old_weights)) & ((weights == 1) | (old_weights < 1))
        positions = (places + np.cumsum(is_new) - is_new)[counts]

        def spliced(before: np.ndarray, arriving: np.ndarray) -> np.ndarray:
            after = np.insert(before, places[is_new], arriving[is_new])
            after[positions] = arriving[counts]
            return after

        is_weighted = len(old.weights) or len(batch.weights)
        rows = SparseRows(
            old.offsets + offsets_from(np.bincount(owners[is_new], minlength=len(batch))),
            spliced(old.columns, batch.columns),
            spliced(old.values, batch.values),
            batch.n_columns,
            spliced(old.all_weights(), weights) if is_weighted else NO_VALUES,
        )
        return cls(codes, rows, positions, old_values[counts], old_weights[counts], owners[counts])

    @classmethod
    def none(cls, n_columns: int) -> Self:
        no_ids = np.empty(0, np.int32)
        no_rows = SparseRows(np.zeros(1, np.int64), no_ids, NO_VALUES, n_columns)
        return cls(no_ids, no_rows, np.empty(0, np.int64), NO_VALUES, NO_VALUES, no_ids)

    def added_weights(self) -> np.ndarray:
        """For each row."""
        added = self.rows.all_weights()[self.positions] - self.old_weights
        return np.bincount(self.owners, added, len(self.codes))

    def surprises(self, own_vectors: Singles, other_vectors: Singles) -> SparseRows:
        """The rows, with as values the change in weight x error, over the present weight."""
        at, rows = self.positions, self.rows
        predicted = predict_pairs(
            own_vectors, other_vectors, self.codes[self.owners], rows.columns[at]
        )
        weights = rows.all_weights()[at]
        pull = weights * (rows.values[at] - predicted)
        pull -= self.old_weights * (self.old_values - predicted)
        values = np.zeros_like(rows.values)
        values[at] = np.divide(pull, weights, out=pull, where=weights > 0)
        return rows.with_values(values)
