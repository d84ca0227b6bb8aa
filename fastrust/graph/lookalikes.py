"""Nodes with the very same ties, such as the leaves of a star, which can share one ranking."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from .._compute.contract import Counts, Ids
from .._compute.grouping import offsets_from, run_positions
from .ranked import Ranked, check_list_size

#: A smaller group saves less than sharing costs.
_FEWEST = 200


def find_leaders(rows: Iterable[tuple[Counts, Ids]], n_nodes: int) -> Ids:
    """For each node, the last of a large group whose `rows` all equal its own; else itself.

    Rows are compared by sums of random 64-bit numbers.
    """
    rng, marks = np.random.default_rng(0), np.zeros(n_nodes, np.int64)
    for offsets, members in rows:
        marks += np.diff(offsets_from(rng.integers(2**63, size=n_nodes).take(members))[offsets])
    groups, nodes = pd.factorize(marks)[0], np.arange(n_nodes, dtype=np.int32)
    lasts = np.zeros(n_nodes, np.int32)
    np.maximum.at(lasts, groups, nodes)
    return np.where(np.bincount(groups)[groups] >= _FEWEST, lasts[groups], nodes)


def rank_by_leaders(
    rank: Callable[[Ids, int], Ranked], sources: Ids, leaders: Ids, k: int
) -> Ranked:
    """`rank(sources, k)`, asked of their leaders alone.

    A follower's list is its leader's with the two swapped. Ties go to the earlier node, so the
    leader, which is last of its group, can enter only where the follower was listed.
    """
    distinct, places = np.unique(leaders, return_inverse=True)
    owners, targets, scores = rank(distinct, k + 1)
    lengths = np.bincount(owners, minlength=len(distinct))
    check_list_size(lengths[places].sum())
    rows = run_positions(offsets_from(lengths)[places], lengths[places])
    queries = np.repeat(np.arange(len(sources)), lengths[places])
    targets, scores = targets[rows], scores[rows]

    is_self = targets == sources[queries]
    targets[is_self] = leaders[queries[is_self]]
    moved = np.flatnonzero(np.isin(queries, queries[is_self], kind="table"))
    order = moved[np.lexsort((targets[moved], -scores[moved], queries[moved]))]
    targets[moved], scores[moved] = targets[order], scores[order]
    kept = run_positions(0, lengths[places]) < k
    return Ranked(queries, targets, scores).take(kept)
