"""Arrays that grow at a cost in proportion to what is added."""

from collections.abc import Hashable, Sequence
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray


class _Buffer(np.ndarray):
    #: The length of the one array that may go on in the spare rows. Popping it takes the turn.
    open_at: dict[int, bool]
    owner: object


def appended(table: NDArray[Any], rows: NDArray[Any], owner: object = None) -> NDArray[Any]:
    """`table` and then `rows`. What `table` shows never changes, so it may be shared or restored.

    The result shares no memory with an array of another `owner`.

    >>> first = appended(np.arange(2), np.array([2]))
    >>> second, third = appended(first, np.array([3])), appended(first, np.array([9]))
    >>> second.tolist(), third.tolist(), second.base is first.base
    ([0, 1, 2, 3], [0, 1, 2, 9], True)
    """
    whole, size = table.base, len(table) + len(rows)
    buffer = getattr(whole, "base", None)
    if not (
        isinstance(buffer, _Buffer)
        and buffer.owner is owner
        and size <= len(buffer)
        and table.flags.c_contiguous
        and buffer.open_at.pop(len(table), False)
    ):
        buffer = _Buffer((size + size // 4 + 16, *table.shape[1:]), table.dtype)
        buffer[: len(table)], buffer.owner = table, owner
        whole = buffer.view(np.ndarray)
    buffer[len(table) : size] = rows
    buffer.open_at = {size: True}
    assert whole is not None
    return whole[:size]


class Numbering:
    """Numbers keys as they come. A longer one shares the dict of the one that it grew from.

    >>> first = Numbering(["a"], start=7)
    >>> second, third = first.extended(["b"]), first.extended(["c"])
    >>> [numbering.of(["a", "b"], -1).tolist() for numbering in (first, second, third)]
    [[7, -1], [7, 8], [7, -1]]
    """

    def __init__(self, keys: Sequence[Hashable] = (), start: int = 0) -> None:
        self._numbers = dict(zip(keys, count(start)))
        self._start, self._stop, self._is_open = start, start + len(keys), {True: True}

    def __len__(self) -> int:
        return self._stop - self._start

    def of(self, keys: Sequence[Hashable], unseen: int) -> NDArray[np.int32]:
        numbers = np.fromiter(map(self._numbers.get, keys, repeat(self._stop)), np.int32, len(keys))
        numbers[numbers >= self._stop] = unseen
        return numbers

    def extended(self, keys: Sequence[Hashable]) -> "Numbering":
        """With these new keys too."""
        if not self._is_open.pop(True, False):
            return Numbering([*list(self._numbers)[: len(self)], *keys], self._start)
        longer = Numbering(start=self._start)
        self._numbers.update(zip(keys, count(self._stop)))
        longer._numbers, longer._stop = self._numbers, self._stop + len(keys)
        return longer
