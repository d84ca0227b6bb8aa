"""Checks of settings, sizes and loaded state, each with a message that names the cause."""

import math
import os
import sys
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .cgroups import memory_limit

MAX_CLASSES = 2_000
#: Less than this is never refused, which keeps file reads out of the calls that learn one row.
_SMALL = 2**26


def check_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of {least} or more, not {value!r}")
    return int(value)


def check_between(name: str, value: object, low: float, high: float = math.inf) -> float:
    """Both bounds are excluded."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        wanted = f"between {low:g} and {high:g}" if high < math.inf else f"above {low:g}"
        raise ValueError(f"{name} must be a number {wanted}, not {value!r}")
    return float(value)


def check_choice(name: str, value: object, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def usable_memory() -> float:
    """In bytes: the least of the machine's memory, its container's limit and `ulimit -v`."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limits: list[float] = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits += [resource.getrlimit(resource.RLIMIT_AS)[0], memory_limit()]
    return min(limit for limit in limits if limit > 0)


def check_classes(n_classes: int) -> None:
    """A column of ids or prices, taken for the labels, would cost its length squared or cubed."""
    if n_classes > MAX_CLASSES:
        raise ValueError(
            f"the labels have {n_classes:,} classes and the limit is {MAX_CLASSES:,}: check that "
            "they are the right column, or merge the rarest classes"
        )


def check_memory(what: str, n_bytes: float, way_out: str) -> None:
    """Refuse, before allocating, what could not fit."""
    if n_bytes > _SMALL and n_bytes > (memory := usable_memory()):
        raise MemoryError(
            f"{what} needs {n_bytes / 2**30:,.1f} GiB and this process can have "
            f"{memory / 2**30:,.1f} GiB: {way_out}"
        )


def check_array(
    name: str, array: object, dtype: DTypeLike, shape: tuple[int | None, ...]
) -> NDArray[Any]:
    """Check an array from a model file before a kernel sees it. None allows any length."""
    if not (
        isinstance(array, np.ndarray)
        and array.dtype == dtype
        and array.flags.c_contiguous
        and array.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"{name} has the wrong type or shape")
    return array


def check_indices(name: str, indices: NDArray[Any], stop: int, start: int = 0) -> None:
    if indices.size and (indices.min() < start or indices.max() >= stop):
        raise ValueError(f"{name} holds an index out of range")


def check_same_features(n_features: int, members: Iterable[Any]) -> None:
    if any(getattr(x, "n_features_in_", n_features) != n_features for x in members):
        raise ValueError("its parts differ in their number of features")


def check_csr(matrix: Any) -> None:
    matrix.check_format(full_check=True)
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # SciPy skips this if the last offset is 0
        raise ValueError("a sparse matrix's row offsets are out of order")


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (n_rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must be {n_rows} finite numbers, none negative")
    return weights
