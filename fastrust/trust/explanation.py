"""Why a pair got its score."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Bytes, Counts, Doubles, Ids
from .._core.checks import check_count
from .._pairs.attributes import AttributeFeatures
from ..data.ids import id_table
from ..graph.adjacency import Rows
from ..graph.counting import list_shared
from .glossary import phrase

BASELINE = "baseline"
_STATE_NAMES = np.array(["", "trust", "distrust", "unsigned"], object)
_ARCS = ("source_to_neighbor", "neighbor_to_source", "target_to_neighbor", "neighbor_to_target")
#: The shared neighbours looked at for each one listed.
_CANDIDATES = 10


class Explanation(NamedTuple):
    #: A row for each pair and a column for each feature, after "baseline". A row sums to its score.
    contributions: pd.DataFrame
    #: Shared neighbours, those tied by distrust first: the pair's row, the neighbour and the four
    #: arcs, each "trust", "distrust", "unsigned" or "".
    neighbors: pd.DataFrame

    def summary(self, n_reasons: int = 3) -> pd.DataFrame:
        """For each pair, its weightiest features with their effects, and its shared neighbours."""
        parts = self.contributions.drop(columns=BASELINE)
        values = parts.to_numpy()
        order = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :n_reasons]
        table = pd.DataFrame(index=parts.index)
        for rank, columns in enumerate(order.T, 1):
            table[f"reason_{rank}"] = parts.columns.to_numpy()[columns]
            table[f"effect_{rank}"] = values[np.arange(len(values)), columns]
        listed = self.neighbors["neighbor"].map(str).groupby(self.neighbors["pair"]).agg("; ".join)
        return table.assign(
            shared_neighbors=listed.astype(object).reindex(table.index, fill_value="")
        )


def contribution_table(
    baseline: float, parts: Mapping[str, Doubles], attributes: AttributeFeatures | None
) -> pd.DataFrame:
    """The features of one attribute share a column. That of a useless attribute is zeros."""
    columns: dict[str, Any] = {}
    unused = [(name, 0.0) for name in (attributes.phrases() if attributes else ())]
    for name, values in [*zip(map(phrase, parts), parts.values(), strict=True), *unused]:
        label = f"{name} (attribute)" if name == BASELINE else name
        columns[label] = columns.get(label, 0) + values
    table = pd.DataFrame(columns)
    table.insert(0, BASELINE, baseline)
    return table


class SharedNeighbors(NamedTuple):
    """For each: its pair's row, its number, and the states of the four arcs."""

    pairs: Counts
    nodes: Ids
    states: Bytes

    @classmethod
    def of(
        cls,
        rows: Rows,
        arc_states: Callable[[Ids, Ids], tuple[Bytes, Bytes]],
        ends: tuple[Ids, Ids],
        most: int,
    ) -> Self:
        check_count("max_neighbors", most, 0)
        pairs, shared = list_shared(rows, *ends, int(most) * _CANDIDATES)
        states = np.array([state for end in ends for state in arc_states(end[pairs], shared)]).T
        order = np.lexsort((-(_STATE_NAMES == "distrust")[states].sum(axis=1), pairs))
        order = order[np.arange(len(pairs)) - np.searchsorted(pairs, pairs) < most]
        return cls(pairs[order], shared[order], states[order])

    def to_frame(self, ids: Callable[[NDArray[np.integer]], np.ndarray]) -> pd.DataFrame:
        order = np.argsort(self.pairs, kind="stable")
        arcs = dict(zip(_ARCS, _STATE_NAMES[self.states[order].T], strict=True))
        return id_table(pair=self.pairs[order], neighbor=ids(self.nodes[order])).assign(**arcs)
