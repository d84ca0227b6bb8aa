"""Tables that `update` changes in place, so that its cost follows the batch and not the model."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from .._compute.contract import Counts, Ids
from .rows import NO_VALUES, SparseRows


class Room:
    """One model's own copies of its tables, with spare rows. A table is copied on first use."""

    def __init__(self) -> None:
        #: Held while the tables change, and by a reader that needs two of them to agree.
        self.lock = threading.Lock()
        self._buffers: dict[str, np.ndarray] = {}
        self._overwritten: list[tuple[np.ndarray, Any, np.ndarray]] = []

    def appended(self, name: str, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`table` and then `rows`. What `table` shows does not change."""
        buffer, size = self._buffers.get(name), len(table) + len(rows)
        if buffer is None or table.base is not buffer or len(buffer) < size:
            buffer = np.empty((size + size // 4 + 16, *table.shape[1:]), table.dtype)
            buffer[: len(table)] = table
            self._buffers[name] = buffer
        buffer[len(table) : size] = rows
        return buffer[:size]

    def grown(self, name: str, table: np.ndarray, n_rows: int) -> np.ndarray:
        """`table`, with its last row repeated until it has `n_rows`."""
        return self.appended(name, table, np.repeat(table[-1:], n_rows - len(table), axis=0))

    def write(self, table: np.ndarray, rows: Any, values: Any) -> None:
        """table[rows] = values, for a table from this room and an array of rows."""
        self._overwritten.append((table, rows, table[rows]))
        table[rows] = values

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            for table, rows, values in reversed(self._overwritten):
                table[rows] = values
            raise
        finally:
            self._overwritten = []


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

    def replaced(
        self, rows: Ids, new: SparseRows, n_rows: int, room: Room, name: str
    ) -> "GrowingRows":
        """With `new` in place of `rows`, and empty rows up to `n_rows`."""
        if 2 * self.n_stale > len(self.pool.columns) + len(self.places):
            return self.of(self.packed()).replaced(rows, new, n_rows, room, name)
        old, weights = self.pool, NO_VALUES
        if len(old.weights) or len(new.weights):
            weights = room.appended(f"{name} weights", old.all_weights(), new.all_weights())
        pool = SparseRows(
            room.appended(f"{name} offsets", old.offsets, old.offsets[-1] + new.offsets[1:]),
            room.appended(f"{name} columns", old.columns, new.columns),
            room.appended(f"{name} values", old.values, new.values),
            new.n_columns,
            weights,
        )
        n_replaced = int(self.lengths(np.minimum(rows, len(self.places) - 1)).sum())
        places = room.grown(f"{name} places", self.places, n_rows + 1)
        room.write(places, rows, len(old) + np.arange(len(rows)))
        return GrowingRows(pool, places, self.n_stale + n_replaced)
