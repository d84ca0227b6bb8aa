"""Our functions and arrays as Dask tasks."""

import sys
from collections.abc import Callable
from typing import Any

from .._compute import as_worker_task


def is_dask_frame(data: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")  # whoever holds one has imported it
    return frames is not None and isinstance(data, frames.DataFrame)


def task(function: Callable[..., Any]) -> Callable[..., Any]:
    """`dask.delayed`, on the caller's choice of back end and on one thread."""
    import dask

    return dask.delayed(as_worker_task(function))


def shared(value: Any) -> Any:
    """One copy of `value` for any number of tasks.

    It travels in the graph. Scattered instead, it would be lost with the worker that held it.
    """
    import dask

    return dask.delayed(value, traverse=False)
