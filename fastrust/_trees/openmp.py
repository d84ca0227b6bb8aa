"""Keeping LightGBM's threads from stalling on cores that other work also wants.

OpenMP's threads spin while they wait for each other. When one of them has lost its core, the rest
burn a whole time slice at each of a tree's hundreds of barriers. Sleeping instead makes a fit that
is alone three times slower. So each tree is timed, and while threads do not pay, trees grow on one.
"""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CDLL
from functools import cache
from time import perf_counter
from types import ModuleType
from typing import ClassVar

#: Threads may lose so many trees' time before they are stopped.
_TOLERATED_TREES = 3
#: They then rest for this many times what they lost, which bounds the share of time wasted.
_REST = 10
#: A hundredth of GCC's default. It is as quick, and one stalled tree costs far less.
_SPINS = "3000"


@cache
def import_lightgbm() -> ModuleType:
    """OpenMP reads its settings as it loads, so they hold only if nobody has loaded it yet."""
    is_unset = not os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}
    if is_unset:
        os.environ["GOMP_SPINCOUNT"] = _SPINS
    try:
        import lightgbm
    except OSError as error:
        raise ImportError(
            "LightGBM needs the system's OpenMP runtime: install libgomp1 (Debian, Ubuntu), "
            f"libgomp (Fedora) or libomp (Homebrew). It said: {error}"
        ) from error
    finally:
        if is_unset:
            os.environ.pop("GOMP_SPINCOUNT", None)
    return lightgbm


class Throttle:
    """Chooses between one thread and all of them, for steps that each take about as long."""

    #: Shared by the fits of a process, as the cores are.
    resting_until: ClassVar[float] = -math.inf

    def __init__(self, library: CDLL, clock: Callable[[], float] = perf_counter) -> None:
        self.library, self.clock = library, clock
        self.serial_seconds: float | None = None
        self.saved_seconds = 0.0

    @contextmanager
    def step(self) -> Iterator[None]:
        start = self.clock()
        if self.serial_seconds is None or start < Throttle.resting_until:
            with self.serial():
                yield
            self.serial_seconds = self.clock() - start
            return
        yield
        now, allowance = self.clock(), _TOLERATED_TREES * self.serial_seconds
        self.saved_seconds = min(self.saved_seconds + self.serial_seconds - (now - start), 0)
        if self.saved_seconds < -allowance:
            Throttle.resting_until, self.saved_seconds = now - _REST * self.saved_seconds, 0

    @contextmanager
    def serial(self) -> Iterator[None]:
        """Within it, this thread's parallel regions run on this thread alone.

        LightGBM's own setting cannot change during a fit without drawing other features.
        """
        if not hasattr(self.library, "omp_set_max_active_levels"):  # Windows' OpenMP is too old
            yield
            return
        before = self.library.omp_get_max_active_levels()
        self.library.omp_set_max_active_levels(0)
        try:
            yield
        finally:
            self.library.omp_set_max_active_levels(before or 1)
