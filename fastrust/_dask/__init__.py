"""What the jobs share when their input is a Dask DataFrame. Dask is imported only then."""

from .scoring import by_partition, lists_by_partition
from .tasks import is_dask_frame, shared, task

__all__ = ["by_partition", "is_dask_frame", "lists_by_partition", "shared", "task"]
