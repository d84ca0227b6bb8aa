"""The one rule for threads, which every model follows.

Calls are served in their order of arrival: readers together, a writer alone. So nobody sees half of
an update, and neither side starves. A writer that fails is undone. A forked child has none of its
parent's other threads, so it undoes what they were writing and starts with fresh locks.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .buffers import appended

Result = TypeVar("Result")


class Transaction:
    """Lets an update change a model's tables in place, at a cost that follows the batch."""

    def __init__(self, owner: object) -> None:
        self._owner = owner
        self._undo_log: list[tuple[NDArray[Any], Any, NDArray[Any]]] = []

    def appended(self, table: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
        """`table` and then `rows`, in memory that no copy of the model shares."""
        return appended(table, rows, self._owner)

    def grown(self, table: NDArray[Any], n_rows: int) -> NDArray[Any]:
        """The same, with its last row repeated until it has `n_rows`."""
        return self.appended(table, np.repeat(table[-1:], n_rows - len(table), axis=0))

    def write(self, table: NDArray[Any], rows: NDArray[Any], values: Any) -> None:
        """table[rows] = values, for a table that this transaction has returned."""
        self._undo_log.append((table, rows, table[rows]))
        table[rows] = values

    def undo(self) -> None:
        for table, rows, values in reversed(self._undo_log):
            table[rows] = values


class ModelLock:
    """A reader-writer lock that a thread may enter again."""

    def __init__(self) -> None:
        #: By thread, in order of arrival: whether it writes.
        self._queue: dict[int, bool] = {}
        self._roll_back: Callable[[], None] | None = None
        self._owner = object()
        self._renew_mutexes()

    def reading(self, call: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
        if (me := threading.get_ident()) in self._queue:
            return call(*args, **kwargs)
        try:
            self._wait_for_turn(me, writes=False)
            return call(*args, **kwargs)
        finally:
            self._queue.pop(me, None)  # here, as Ctrl-C could land on entering a function
            self._wake_others()

    def writing(self, model: object, call: Callable[[Transaction], Result]) -> Result:
        """On any failure, the model gets back its attributes and the rows that were overwritten."""
        if (me := threading.get_ident()) in self._queue:
            raise RuntimeError("a model cannot be changed from within one of its own calls")
        try:
            self._wait_for_turn(me, writes=True)
            return self._transact(model, call)
        finally:
            self._queue.pop(me, None)
            self._wake_others()

    def share_tables(self) -> None:
        """A copy or a pickle now holds the model's tables, so an update must first copy them."""
        self._owner = object()

    def _transact(self, model: object, call: Callable[[Transaction], Result]) -> Result:
        before, transaction = model.__dict__, Transaction(self._owner)

        def roll_back() -> None:
            transaction.undo()
            model.__dict__ = before

        try:
            self._roll_back = roll_back
            return call(transaction)
        except BaseException:
            roll_back()
            raise
        finally:
            self._roll_back = None

    def _wait_for_turn(self, me: int, writes: bool) -> None:
        with self._mutex:
            self._queue[me] = writes
            while not self._is_due(me, writes):
                self._changed.wait()

    def _is_due(self, me: int, writes: bool) -> bool:
        queue = self._queue.copy()
        return me == next(x for x in queue if x == me or writes or queue[x])

    def _wake_others(self) -> None:
        if self._queue:
            with self._mutex:
                self._changed.notify_all()

    def _renew_mutexes(self) -> None:
        self._mutex = threading.Lock()
        self._changed = threading.Condition(self._mutex)
        #: For readers that fill a cache which is too costly to fill twice.
        self.filling = threading.RLock()

    def _after_fork(self) -> None:
        own = {x: writes for x, writes in self._queue.items() if x == threading.get_ident()}
        if self._roll_back and not own:
            self._roll_back()
            self._roll_back = None
        self._queue = own
        self._renew_mutexes()


#: Kept beside the models, so that copying, comparing or saving one never meets a lock.
_locks: WeakKeyDictionary[object, ModelLock] = WeakKeyDictionary()


def lock_of(model: object) -> ModelLock:
    return _locks.get(model) or _locks.setdefault(model, ModelLock())


def _after_fork() -> None:
    for lock in list(_locks.values()):
        lock._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
