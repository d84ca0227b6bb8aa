"""The one thread driver.

Threads start per call, because a forked child hangs on an inherited pool. Blocks never depend on
the thread count, so neither do results. Aim for 1 to 50 ms a block: Ctrl-C lands between blocks,
and a job of one block runs inline.
"""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .backend import chosen_backend, config_context, n_threads
from .blas import serial_blas


class Scratch(NamedTuple):
    """Stands, among a kernel's arguments, for an array per thread that starts as zeros."""

    shape: int | tuple[int, ...]
    dtype: DTypeLike


class Workspace:
    """Stands for several `Scratch` arguments whose contents stay valid from call to call.

    `n_kept` sets are kept, so that a small call does not clear arrays as long as the graph.
    """

    def __init__(self, *parts: Scratch, n_kept: int = 1) -> None:
        self.parts = parts
        self.idle: deque[list[NDArray[Any]]] = deque(maxlen=n_kept)

    def take(self) -> list[NDArray[Any]]:
        try:
            return self.idle.pop()
        except IndexError:
            return [np.zeros(*part) for part in self.parts]


def even_blocks(n_rows: int, block_rows: int) -> list[int]:
    """Bounds of blocks of `block_rows` rows.

    >>> even_blocks(5, 2)
    [0, 2, 4, 5]
    """
    return [*range(0, n_rows, max(block_rows, 1)), n_rows]


def blocks_by_cost(costs: NDArray[Any], block_cost: float) -> list[int]:
    """Bounds of blocks that cost about `block_cost` each, given each row's cost.

    >>> blocks_by_cost(np.array([1, 1, 9, 1, 1]), 4)
    [0, 2, 4, 5]
    """
    if not len(costs):
        return [0]
    spent = np.cumsum(costs)
    if spent[-1] <= block_cost:
        return [0, len(costs)]
    crossing = np.searchsorted(spent, np.arange(block_cost, spent[-1], block_cost), side="right")
    return sorted({0, *crossing.tolist(), len(costs)})


def run_blocks(work: Callable[..., object], bounds: Sequence[int], *args: Any) -> None:
    """Call `work(*args, start, stop)` for each block. Blocks must write to separate places."""
    _drive(work, bounds, args, lambda block, result: None)


def sum_blocks(work: Callable[..., Any], bounds: Sequence[int], *args: Any) -> Any:
    """Add up `work(*args, start, stop)` in block order, holding only the terms not yet due."""
    lock = threading.Lock()
    waiting: dict[int, Any] = {}
    total: Any = 0
    due = 0

    def add(block: int, term: Any) -> None:
        nonlocal total, due
        with lock:
            waiting[block] = term
            while due in waiting:
                total += waiting.pop(due)
                due += 1

    _drive(work, bounds, args, add)
    return total


def run_together(*calls: Callable[[], Any]) -> list[Any]:
    """The results of a few calls that release the GIL. The first to fail, in order, raises."""
    outcomes: list[Future[Any]] = [Future() for _ in calls]

    def work(at: int, stop: int) -> None:
        try:
            outcomes[at].set_result(calls[at]())
        except Exception as error:
            outcomes[at].set_exception(error)

    run_blocks(work, range(len(calls) + 1))
    return [outcome.result() for outcome in outcomes]


def as_worker_task(work: Callable[..., Any]) -> Callable[..., Any]:
    """`work` for another scheduler, which brings its own threads. The back end goes with it."""
    return partial(_on_one_thread, chosen_backend(), work)


def _on_one_thread(backend: str | None, work: Callable[..., Any], *args: Any) -> Any:
    with config_context(backend=backend, n_threads=1):
        return work(*args)


def _drive(
    work: Callable[..., Any],
    bounds: Sequence[int],
    args: tuple[Any, ...],
    collect: Callable[[int, Any], None],
) -> None:
    n_blocks = len(bounds) - 1
    tickets = count()
    failures: list[BaseException] = []

    def claim_blocks() -> None:
        own, borrowed = [], []
        for arg in args:
            if isinstance(arg, Workspace):
                borrowed.append((arg, arrays := arg.take()))
                own += arrays
            else:
                own.append(np.zeros(*arg) if isinstance(arg, Scratch) else arg)
        while not failures and (block := next(tickets)) < n_blocks:
            collect(block, work(*own, bounds[block], bounds[block + 1]))
        for workspace, arrays in borrowed:
            workspace.idle.append(arrays)

    if n_blocks <= 1 or (n_workers := min(n_threads(), n_blocks)) == 1:
        claim_blocks()
        return

    def worker() -> None:
        try:
            # Nested calls run inline, and some BLAS limits bind only the thread that sets them.
            with config_context(n_threads=1), serial_blas():
                claim_blocks()
        except BaseException as failure:
            failures.append(failure)

    others = [
        threading.Thread(target=copy_context().run, args=(worker,)) for _ in range(n_workers - 1)
    ]
    try:
        for thread in others:
            thread.start()
        worker()
        for thread in others:
            thread.join()
    except BaseException as interruption:
        failures.append(interruption)
    if failures:
        raise failures[0]
