"""One process-wide hold on the BLAS thread pools."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before the scan)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Hold:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limit: Any = None


_hold = _Hold()
if hasattr(os, "register_at_fork"):
    # The thread that held the lock does not exist in a child.
    os.register_at_fork(after_in_child=lambda: setattr(_hold, "lock", threading.Lock()))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread; also a decorator.

    Our own threads then supply the parallelism, results do not depend on the thread count, and
    NumPy's and SciPy's pools do not spin against each other. The limit is process-wide, so
    holders are counted and the last one out restores it.
    """
    with _hold.lock:
        if not _hold.holders:
            _hold.limit = _pools().limit(limits=1)
        _hold.holders += 1
    try:
        yield
    finally:
        with _hold.lock:
            _hold.holders -= 1
            if not _hold.holders:
                _hold.limit.restore_original_limits()
