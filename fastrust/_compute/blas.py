"""One process-wide hold on the BLAS thread pools."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before the scan)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _in_control() -> Iterator[None]:
    """threadpoolctl silently ignores every thread but the first that set a limit."""
    OpenBLASController.clear_controlling_thread(force=True)
    yield
    OpenBLASController.clear_controlling_thread()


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
            with _in_control():
                _hold.limit = _pools().limit(limits=1)
        _hold.holders += 1
    try:
        yield
    finally:
        with _hold.lock:
            _hold.holders -= 1
            if not _hold.holders:
                with _in_control():
                    _hold.limit.restore_original_limits()
