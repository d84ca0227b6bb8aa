"""The limits that Linux's control groups put on this process, in both their versions."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cpu_limit() -> float:
    """In cores; infinite if there is none."""
    limits = [math.inf]
    for folder in _folders("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            if len(numbers := _numbers(folder, names)) == 2:
                limits.append(numbers[0] / numbers[1])
    return min(limits)


def memory_limit() -> float:
    """In bytes; infinite if there is none."""
    names = ["memory.max", "memory.limit_in_bytes"]
    return min(
        (x for folder in _folders("memory") for x in _numbers(folder, names)), default=math.inf
    )


def _folders(controller: str) -> Iterator[Path]:
    """This process's group and all above it, since each of their limits binds."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root = MOUNT / controller if controllers else MOUNT
                own = PurePosixPath(group.lstrip("/"))
                yield from (root / part for part in (own, *own.parents))


def _numbers(folder: Path, names: list[str]) -> list[int]:
    """Those in the files that exist. No limit is written as max or -1."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (folder / name).read_text().split()
    return [int(word) for word in words if word.isdecimal()]
