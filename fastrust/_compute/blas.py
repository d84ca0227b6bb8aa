"""Holding the BLAS thread pools to one thread.

A limit on most pools is process-wide. One on MKL, or on OpenBLAS built with OpenMP, binds only the
thread that sets it.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


@cache
def _pools() -> list[Any]:
    import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before the scan)

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _is_per_thread(pool: Any) -> bool:
    return pool.internal_api == "mkl" or (
        pool.internal_api == "openblas" and pool.threading_layer == "openmp"
    )


def _set_threads(counts: dict[Any, int]) -> None:
    # threadpoolctl silently ignores every thread but the first that set a limit.
    OpenBLASController.clear_controlling_thread(force=True)
    for pool, count in counts.items():
        pool.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()


class _Hold:
    """Counts the holders of the process-wide pools. The last one out restores their limits."""

    per_thread = False

    def __init__(self) -> None:
        self.holders = 0
        self.before: dict[Any, int] = {}

    def take(self) -> None:
        if not self.holders:
            pools = (pool for pool in _pools() if _is_per_thread(pool) == self.per_thread)
            self.before = {pool: pool.num_threads for pool in pools}
            _set_threads(dict.fromkeys(self.before, 1))
        self.holders += 1

    def release(self) -> None:
        self.holders -= 1
        if not self.holders:
            _set_threads(self.before)


class _ThreadHold(threading.local, _Hold):
    """The same for the other pools, counted within each thread."""

    per_thread = True


_holds = _Hold(), _ThreadHold()
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    # Else a child could inherit the lock from a thread that it does not have.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread; also a decorator.

    Our own threads then supply the parallelism, results do not depend on the thread count, and
    NumPy's and SciPy's pools do not spin against each other.
    """
    with _lock:
        for hold in _holds:
            hold.take()
    try:
        yield
    finally:
        with _lock:
            for hold in _holds:
                hold.release()
