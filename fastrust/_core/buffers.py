"""Arrays that grow at a cost in proportion to what is added."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class _Buffer(np.ndarray):
    #: The length of the one array that may go on in the spare rows. Popping it takes the turn.
    open_at: dict[int, bool]


def appended(table: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """`table` and then `rows`. What `table` shows never changes, so it may be shared or restored.

    >>> first = appended(np.arange(2), np.array([2]))
    >>> second, third = appended(first, np.array([3])), appended(first, np.array([9]))
    >>> second.tolist(), third.tolist(), second.base is first.base
    ([0, 1, 2, 3], [0, 1, 2, 9], True)
    """
    whole, size = table.base, len(table) + len(rows)
    buffer = getattr(whole, "base", None)
    if not (
        isinstance(buffer, _Buffer)
        and size <= len(buffer)
        and table.flags.c_contiguous
        and buffer.open_at.pop(len(table), False)
    ):
        buffer = _Buffer((size + size // 4 + 16, *table.shape[1:]), table.dtype)
        buffer[: len(table)] = table
        whole = buffer.view(np.ndarray)
    buffer[len(table) : size] = rows
    buffer.open_at = {size: True}
    assert whole is not None
    return whole[:size]
