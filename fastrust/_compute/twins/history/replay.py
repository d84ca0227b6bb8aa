import numpy as np

from ...contract import Counts
from ...contract.groups import Links, Log
from .._jit import inlined

EVENTS, LINKS = range(2)


@inlined
def _cell(table: Counts, u: int, v: int) -> tuple[int, int]:
    key = (np.int64(min(u, v)) << 32 | max(u, v)) + 1
    mask = len(table) - 1
    at = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
    while table[at, 0] and table[at, 0] != key:
        at = (at + 1) & mask
    return int(at), int(key)


@inlined
def find_arc(table: Counts, u: int, v: int) -> int:
    at, _ = _cell(table, u, v)
    return 2 * table[at, 1] + (u > v) if table[at, 0] else -1


@inlined
def time_of(log: Log, event: int) -> float:
    return min(log.times[event], log.present)


@inlined
def next_event(log: Log, links: Links) -> tuple[int, int, bool]:
    """Takes in one more event: its place, its arc, and whether that is of a new link."""
    table, used = links
    event = used[EVENTS]
    used[EVENTS] += 1
    u, v = log.sources[event], log.targets[event]
    cell, key = _cell(table, u, v)
    is_new = table[cell, 0] == 0
    if is_new:
        table[cell, 0], table[cell, 1] = key, used[LINKS]
        used[LINKS] += 1
    return event, 2 * table[cell, 1] + (u > v), is_new
