"""The nodes of a graph, by id and by number."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Ids
from .._core.id_index import IdIndex
from .._core.ids import IdColumn, id_table
from .._core.saved import Saved


class Nodes(Saved):
    """Numbers nodes from 0. A bipartite graph has an index for each side, sources first.

    Every unseen id gets the number `len(nodes)`: a spare node that has no neighbours.
    """

    def __init__(self, first: IdIndex, second: IdIndex | None = None) -> None:
        self.first = first
        self.second = second

    def __len__(self) -> int:
        return len(self.first) + len(self.second or ())

    @classmethod
    def number(
        cls,
        sources: IdColumn,
        targets: IdColumn,
        bipartite: bool,
        listed: tuple[list[IdColumn], list[IdColumn]] = ([], []),
    ) -> tuple[Self, Ids, Ids]:
        """Number the ends of edges, after any nodes `listed` for each side."""
        if not bipartite:
            index, codes = IdIndex.factorize(*listed[0], *listed[1], sources, targets)
            return cls(index), codes[-2], codes[-1]
        first, source_codes = IdIndex.factorize(*listed[0], sources)
        second, target_codes = IdIndex.factorize(*listed[1], targets)
        return cls(first, second), source_codes[-1], target_codes[-1] + np.int32(len(first))

    def locate(self, column: IdColumn, as_target: bool = False) -> Ids:
        if as_target and self.second is not None:
            return self.second.locate(column, len(self.second)) + np.int32(len(self.first))
        return self.first.locate(column, len(self))

    def ids(self, numbers: NDArray[Any]) -> NDArray[Any]:
        """The ids of nodes of either side."""
        if self.second is None:
            return self.first.ids[numbers]
        ids = np.empty(len(numbers), np.result_type(self.first.ids, self.second.ids))
        is_first = numbers < len(self.first)
        ids[is_first] = self.first.ids[numbers[is_first]]
        ids[~is_first] = self.second.ids[numbers[~is_first] - len(self.first)]
        return ids

    def to_pandas(self) -> pd.Index:
        if self.second is None:
            return self.first.to_pandas("node")
        sides = np.repeat(["source", "target"], [len(self.first), len(self.second)])
        ids = self.ids(np.arange(len(self)))
        return pd.MultiIndex.from_frame(id_table(side=sides, node=ids))
