"""Lists of candidates, as every way of ranking links returns them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import run_positions, sorted_set
from .._core.checks import check_memory
from ..data.ids import id_table

_FEW_ROWS, _SAMPLED = 2000, 256


class Ranked(NamedTuple):
    """Candidates grouped by the position of their source among those asked for."""

    queries: Counts
    targets: Ids
    scores: Doubles

    @classmethod
    def joined(cls, parts: "list[Ranked]") -> "Ranked":
        if len(parts) == 1:
            return parts[0]
        empty = cls(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, rows: NDArray[Any]) -> "Ranked":
        return Ranked(*(column[rows] for column in self))

    def ranks(self) -> Counts:
        return run_positions(0, np.bincount(self.queries - self.queries[:1].sum())) + 1

    def best(self, k: int) -> "Ranked":
        """Each source's best `k`, in order. Ties go to the earlier node."""
        if len(self.queries) and self.queries[0] == self.queries[-1]:
            return self.take(np.lexsort((self.targets, -self.scores))[:k])
        kept = self._contenders(k) if len(self.queries) > _FEW_ROWS else self
        ordered = kept.take(np.lexsort((kept.targets, -kept.scores, kept.queries)))
        return ordered.take(ordered.ranks() <= k)

    def _contenders(self, k: int) -> "Ranked":
        """Where lists are long, those that reach the kth best of their source's first few."""
        rows = self.queries - self.queries[0]
        if not k < _SAMPLED < 4 * len(rows) / (rows[-1] + 1):
            return self
        places, sample = self.ranks() - 1, np.full((rows[-1] + 1, _SAMPLED), -np.inf)
        at = np.flatnonzero(places < _SAMPLED)
        sample[rows[at], places[at]] = self.scores[at]
        return self.take(self.scores >= np.partition(sample, -k)[:, -k][rows])

    def as_chances(self) -> "Ranked":
        return self._replace(scores=expit(self.scores))

    def to_frame(
        self, ids: Callable[[Ids], NDArray[Any]], source_ids: NDArray[Any]
    ) -> pd.DataFrame:
        ends = {"source": source_ids[self.queries], "target": ids(self.targets)}
        return id_table(**ends, rank=self.ranks(), score=self.scores)


def distinct_pairs(parts: Iterable[tuple[Counts, Ids]]) -> tuple[Counts, Ids]:
    """The union of lists of queries and targets, in order of both."""
    keys = sorted_set(np.concatenate([queries << 32 | targets for queries, targets in parts]))
    return keys >> 32, keys.astype(np.int32)


def check_list_size(n_rows: float) -> None:
    check_memory("this list", 32 * n_rows, "ask for a smaller k")
