"""Merging new feedback into a model's history, and working out what in it is news."""

from typing import NamedTuple, Self

import numpy as np

from .._compute.contract import Counts, Ids, Singles
from .._compute.grouping import offsets_from
from .rows import NO_VALUES, SparseRows, predict_pairs


class Change(NamedTuple):
    """A history after a batch, and the entries that the batch added or replaced."""

    history: SparseRows
    #: Ascending positions in `history`, and what stood there before; weight 0 where nothing did.
    positions: Counts
    old_values: Singles
    old_weights: Singles
    users: Ids

    @classmethod
    def of(cls, old: SparseRows, batch: SparseRows) -> Self:
        """`batch` may be larger. A like never replaces a rating, nor a click either of them."""
        offsets = np.pad(old.offsets, (0, len(batch) - len(old)), mode="edge")
        old = SparseRows(offsets, old.columns, old.values, batch.n_columns, old.weights)
        users = batch.row_numbers()
        places, is_repeat = _find(old, users, batch.columns)
        weights = batch.weights_at(np.arange(len(users)))
        old_values, old_weights = np.zeros((2, len(users)), np.float32)
        old_values[is_repeat] = old.values[places[is_repeat]]
        old_weights[is_repeat] = old.weights_at(places[is_repeat])
        counts = (np.ceil(weights) >= np.ceil(old_weights)) & ((weights == 1) | (old_weights < 1))
        is_new = ~is_repeat
        positions = (places + np.cumsum(is_new) - is_new)[counts]

        def spliced(before: np.ndarray, arriving: np.ndarray) -> np.ndarray:
            after = np.insert(before, places[is_new], arriving[is_new])
            after[positions] = arriving[counts]
            return after

        all_weights = NO_VALUES
        if len(old.weights) or len(batch.weights):
            before = old.weights if len(old.weights) else np.ones_like(old.values)
            all_weights = spliced(before, weights)
        history = SparseRows(
            offsets + offsets_from(np.bincount(users[is_new], minlength=len(batch))),
            spliced(old.columns, batch.columns),
            spliced(old.values, batch.values),
            batch.n_columns,
            all_weights,
        )
        return cls(history, positions, old_values[counts], old_weights[counts], users[counts])

    @property
    def items(self) -> Ids:
        return self.history.columns[self.positions]

    def added_weights(self) -> Singles:
        return self.history.weights_at(self.positions) - self.old_weights

    def by_user(self, users: Ids, user_vectors: Singles, item_vectors: Singles) -> SparseRows:
        """These users' rows, with the new errors as values."""
        entries, _ = self.history.entries_of(users)
        values = self._surprises(entries, user_vectors, item_vectors)
        return self.history.take(users).with_values(values)

    def by_item(self, items: Ids, user_vectors: Singles, item_vectors: Singles) -> SparseRows:
        """The same for these items' columns, as rows."""
        wanted = np.zeros(self.history.n_columns, bool)
        wanted[items] = True
        kept = wanted[self.history.columns] if len(items) else np.empty(0, bool)
        values = self._surprises(np.flatnonzero(kept), user_vectors, item_vectors)
        return self.history.where(kept).with_values(values).transposed().take(items)

    def _surprises(self, entries: Counts, user_vectors: Singles, item_vectors: Singles) -> Singles:
        """For ascending entries: the change in weight x error, over the present weight."""
        predicted = predict_pairs(user_vectors, item_vectors, self.users, self.items)
        weights = self.history.weights_at(self.positions)
        pull = weights * (self.history.values[self.positions] - predicted)
        pull -= self.old_weights * (self.old_values - predicted)
        np.divide(pull, weights, out=pull, where=weights > 0)
        at = np.searchsorted(self.positions, entries)
        return np.where(np.append(self.positions, -1)[at] == entries, np.pad(pull, (0, 1))[at], 0)


def _find(rows: SparseRows, users: Ids, items: Ids) -> tuple[Counts, np.ndarray]:
    """Where each pair is or belongs among the entries, and whether it is there."""
    touched, owners = np.unique(users, return_inverse=True)
    entries, offsets = rows.entries_of(touched)
    keys = np.repeat(np.arange(len(touched)), np.diff(offsets)) * rows.n_columns
    keys += rows.columns[entries]
    sought = owners * rows.n_columns + items
    at = np.searchsorted(keys, sought)
    return rows.offsets[users] + at - offsets[owners], np.append(keys, -1)[at] == sought
