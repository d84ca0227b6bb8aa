"""Which kernels run, and on how many threads."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from .._core.cgroups import cpu_limit
from . import native


class _Choice(NamedTuple):
    backend: str | None = None
    isa: str | None = None
    n_threads: int | None = None


class _Backend(NamedTuple):
    name: str
    isa: str | None
    kernels: Any


_choice: ContextVar[_Choice] = ContextVar("fastrust_choice", default=_Choice())  # noqa: B039


@cache
def _load(backend: str | None, isa: str | None) -> _Backend:
    backend = (backend or os.environ.get("FASTRUST_BACKEND") or "auto").lower()
    if backend not in ("auto", "cpp", "numba"):
        raise ValueError(f"unknown back end {backend!r}: choose auto, cpp or numba")
    isa = isa or os.environ.get("FASTRUST_ISA")
    usable = native.usable_isas()
    if backend == "numba" or (backend == "auto" and not usable and not isa):
        return _Backend("numba", None, import_module(".twins", __package__).load_twins())
    if not usable:
        raise ImportError(
            "the C++ back end was asked for but is not built: "
            "reinstall with a C++17 compiler, or use the numba back end"
        )
    if isa and isa not in usable:
        raise ValueError(f"instruction set {isa!r} cannot run here: choose {' or '.join(usable)}")
    isa = isa or usable[-1]
    return _Backend("cpp", isa, import_module(f"{native.__name__}.{isa}"))


def chosen_backend() -> str | None:
    """The back end that `config_context` asked for, if any."""
    return _choice.get().backend


def _current() -> _Backend:
    choice = _choice.get()
    return _load(choice.backend, choice.isa)


class _Kernels:
    """`kernels.name` is that kernel of the back end in force."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_current().kernels, name)


kernels = _Kernels()
_cpu_quota = cache(cpu_limit)


def _thread_count(value: object, setting: str) -> int:
    if not str(value).strip().isdecimal() or int(str(value)) < 1:
        raise ValueError(f"{setting} must be a whole number of 1 or more, not {value!r}")
    return int(str(value))


def n_threads() -> int:
    """The thread count in force."""
    if chosen := _choice.get().n_threads:
        return chosen
    if chosen_by_variable := os.environ.get("FASTRUST_NUM_THREADS"):
        return _thread_count(chosen_by_variable, "FASTRUST_NUM_THREADS")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # joblib sets this in its workers; it may list a count per level of nesting.
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    limit = int(outermost) if outermost.isdecimal() else 0
    return math.ceil(min(cores or 1, limit or math.inf, _cpu_quota()))


def backend_info() -> dict[str, Any]:
    """The back end, instruction set (None under numba) and thread count in force.

    >>> sorted(backend_info())
    ['backend', 'isa', 'n_threads']
    """
    current = _current()
    return {"backend": current.name, "isa": current.isa, "n_threads": n_threads()}


@contextmanager
def config_context(
    *, backend: str | None = None, n_threads: int | None = None, isa: str | None = None
) -> Iterator[None]:
    """Choose the back end, thread count or instruction set for this thread, within a block.

    The defaults come from FASTRUST_BACKEND, FASTRUST_NUM_THREADS and FASTRUST_ISA. A choice that
    cannot be met raises at once.

    >>> with config_context(n_threads=1):
    ...     backend_info()["n_threads"]
    1
    """
    outer = _choice.get()
    threads = outer.n_threads if n_threads is None else _thread_count(n_threads, "n_threads")
    choice = _Choice(backend or outer.backend, isa or outer.isa, threads)
    _load(choice.backend, choice.isa)
    token = _choice.set(choice)
    try:
        yield
    finally:
        _choice.reset(token)
