"""Lists of candidates, as every way of ranking links returns them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import run_positions
from .._core.checks import check_memory
from ..data.ids import id_table


class Ranked(NamedTuple):
    """Candidates grouped by the position of their source among those asked for, best first."""

    queries: Counts
    targets: Ids
    scores: Doubles

    @classmethod
    def joined(cls, parts: "list[Ranked]") -> "Ranked":
        empty = cls(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, rows: NDArray[Any]) -> "Ranked":
        return Ranked(*(column[rows] for column in self))

    def ranks(self) -> Counts:
        return run_positions(0, np.bincount(self.queries - self.queries[:1].sum())) + 1

    def best(self, k: int) -> "Ranked":
        """Of candidates in any order, each source's first `k`. Ties go to the earlier node."""
        ordered = self.take(np.lexsort((self.targets, -self.scores, self.queries)))
        return ordered.take(ordered.ranks() <= k)

    def as_chances(self) -> "Ranked":
        return self._replace(scores=expit(self.scores))

    def to_frame(
        self, ids: Callable[[Ids], NDArray[Any]], source_ids: NDArray[Any]
    ) -> pd.DataFrame:
        ends = {"source": source_ids[self.queries], "target": ids(self.targets)}
        return id_table(**ends, rank=self.ranks(), score=self.scores)


def check_list_size(n_rows: float) -> None:
    check_memory("this list", 32 * n_rows, "ask for a smaller k")
