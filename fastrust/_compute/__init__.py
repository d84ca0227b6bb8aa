"""Back-end choice, threads and progress. No other package knows that there are two back ends."""

from typing import TYPE_CHECKING

from .backend import backend_info, config_context, n_threads
from .blas import serial_blas
from .progress import report_progress, stage
from .threads import (
    Scratch,
    Workspace,
    as_worker_task,
    blocks_by_cost,
    even_blocks,
    run_blocks,
    run_together,
    sum_blocks,
)

if TYPE_CHECKING:
    from .native import baseline as kernels
else:
    from .backend import kernels

__all__ = [
    "Scratch",
    "Workspace",
    "as_worker_task",
    "backend_info",
    "blocks_by_cost",
    "config_context",
    "even_blocks",
    "kernels",
    "n_threads",
    "report_progress",
    "run_blocks",
    "run_together",
    "serial_blas",
    "stage",
    "sum_blocks",
]
