"""Why a pair got its score."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._compute.contract import Doubles
from .attributes import AttributeFeatures, attribute_phrase

BASELINE = "baseline"


class Explanation(NamedTuple):
    #: A row for each pair and a column for each feature, after "baseline". A row sums to its score.
    contributions: pd.DataFrame
    #: Shared neighbours: the pair's row and the neighbour. A trust model lists those tied by
    #: distrust first, and adds the four arcs, each "trust", "distrust", "unsigned" or "".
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
    baseline: float,
    parts: Mapping[str, Doubles],
    phrase: Callable[[str], str],
    attributes: AttributeFeatures | None,
) -> pd.DataFrame:
    """The features of one attribute share a column. That of a useless attribute is zeros."""
    columns: dict[str, Any] = {}
    unused = [(name, 0.0) for name in (attributes.phrases() if attributes else ())]
    named = [(attribute_phrase(name) or phrase(name), x) for name, x in parts.items()]
    for name, values in [*named, *unused]:
        label = f"{name} (attribute)" if name == BASELINE else name
        columns[label] = columns.get(label, 0) + values
    table = pd.DataFrame(columns)
    table.insert(0, BASELINE, baseline)
    return table
