"""Grouping rows by a dense id."""

import numpy as np

from .backend import kernels
from .contract import Counts, Ids


def group_rows(keys: Ids, n_keys: int) -> tuple[Counts, Counts]:
    """The rows in stable order of key, and the n_keys + 1 offsets at which each key begins.

    >>> [part.tolist() for part in group_rows(np.array([2, 0, 2], np.int32), 3)]
    [[1, 0, 2], [0, 1, 1, 3]]
    """
    order, offsets = np.empty(len(keys), np.int64), np.zeros(n_keys + 1, np.int64)
    kernels.counting_sort(np.ascontiguousarray(keys), offsets, order)
    return order, offsets


def order_by(keys: Ids, n_keys: int) -> Counts:
    """The rows in stable order of key. A few rows cost nothing in proportion to `n_keys`."""
    if len(keys) * 32 < n_keys:
        return np.argsort(keys, kind="stable")
    return group_rows(keys, n_keys)[0]


def order_by_pair(first: Ids, second: Ids, n_keys: int) -> Counts:
    """The rows in stable order of (first, second)."""
    order = order_by(second, n_keys)
    return order[order_by(first[order], n_keys)]


def sorted_set(keys: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose hashing is several times slower than this sort."""
    keys = np.sort(keys)
    return keys[run_starts(keys)]


def multiplicities(keys: Ids, n_keys: int) -> Counts:
    """How many rows have each row's key. A few rows cost nothing in proportion to `n_keys`."""
    if len(keys) * 32 < n_keys:
        ordered = np.sort(keys)
        return np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)
    return np.bincount(keys).take(keys)


def offsets_from(lengths: np.ndarray) -> Counts:
    """Where each of a list of runs begins, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def run_positions(starts: np.ndarray | int, lengths: np.ndarray) -> Counts:
    """The runs start, start + 1 ... one after another.

    >>> run_positions(np.array([7, 0, 2]), np.array([2, 0, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    offsets = offsets_from(lengths)
    return (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])


def run_starts(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """True where a row of sorted columns differs from the one before."""
    starts = np.ones(len(first), bool)
    starts[1:] = first[1:] != first[:-1]
    for column in others:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def has_repeats(first: Ids, second: Ids) -> bool:
    """Whether any pair occurs twice. Far quicker than finding which."""
    keys = first.astype(np.int64)
    keys <<= 32
    keys |= second
    keys.sort()
    return bool((keys[1:] == keys[:-1]).any())


def latest_rows(first: Ids, second: Ids, n_keys: int, time: np.ndarray | None = None) -> Counts:
    """Of each repeated pair the latest row, by time and then by position; in their own order.

    A row without a time counts as the oldest.

    >>> ones = np.ones(3, np.int32)
    >>> latest_rows(ones, ones, 2, time=np.array([5.0, 9.0, np.nan])).tolist()
    [1]
    """
    order = order_by_pair(first, second, n_keys)
    starts = run_starts(first[order], second[order])
    is_latest = np.roll(starts, -1)
    if time is not None and not starts.all():
        repeated = np.flatnonzero(~(starts & is_latest))
        rows = order[repeated]
        age = np.nan_to_num(time[rows], nan=-np.inf)
        order[repeated] = rows[np.lexsort((age, np.cumsum(starts[repeated])))]
    kept = np.zeros(len(first), bool)
    kept[order[is_latest]] = True
    return np.flatnonzero(kept)
