"""How twins are compiled.

numba's cache does not notice an edit in another file, so a helper lives beside its twins. After
editing one that several files share, touch those files.
In a hot loop, slice the row first and index with `np.uint32`: a signed index costs a test for
wrapping around, and blocks vectorisation.
"""

from collections.abc import Callable
from functools import wraps
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

TWINS: dict[str, Callable[..., Any]] = {}

# These two flags let sums vectorise; full fastmath would break isnan.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def helper(function: Function) -> Function:
    """Compile a function that only twins call."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper that allocates nothing. Passing it a group of arrays then counts no references."""
    return cast(Function, numba.njit(**_OPTIONS, _nrt=False, forceinline=True)(function))


def in_order(function: Function) -> Function:
    """As `inlined`, with its sums taken as written, so that equal ones tie exactly."""
    options = _OPTIONS | {"fastmath": False}
    return cast(Function, numba.njit(**options, _nrt=False, forceinline=True)(function))


def register(function: Function) -> Function:
    """Offer a function as the twin of the kernel of its name."""
    TWINS[function.__name__] = function
    return function


def twin(function: Function) -> Function:
    """Compile a kernel and register it. A cache that cannot be used costs only compile time."""
    uncached = numba.njit(**_OPTIONS)(function)
    try:
        compiled = numba.njit(**_OPTIONS, cache=True)(function)
    except RuntimeError:  # nowhere to write
        compiled = uncached

    @wraps(function)
    def call(*args: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*args)
        except (EOFError, UnpicklingError):
            compiled.recompile()  # drops the damaged cache
        except OSError:
            compiled = uncached
        return compiled(*args)

    return register(cast(Function, call))
