"""How far each level, tag or word moves the log-odds of a label.

With n labelled pairs that have a term, y of them positive, and p the share of positives overall,
its effect is one Newton step of a ridge logistic model: (y - n p) / (n p (1 - p) + ridge).
A pair's own label must not be among those tallied.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.saved import Saved
from ..data.encoding import Encoded

#: An attribute's values, each pair's row among them unless that is its own, and how many terms.
Use = tuple[Encoded, Ids | None, int]


@dataclass
class TermEffects(Saved):
    #: By attribute, n and y for each term. A last row is that of a gap.
    tallies: dict[str, Doubles] = field(default_factory=dict)
    n_pairs: int = 0
    n_positive: int = 0

    def after(self, uses: Mapping[str, Use], labels: NDArray[np.bool_]) -> "TermEffects":
        tallies = {
            key: self.tallies.get(key, 0) + _tally(*use, labels) for key, use in uses.items()
        }
        return TermEffects(tallies, self.n_pairs + len(labels), self.n_positive + int(labels.sum()))

    def of_levels(self, key: str, levels: Ids, ridge: float) -> Doubles:
        if key not in self.tallies:
            return np.zeros(len(levels))
        (n, y), p = self.tallies[key][levels].T, (self.n_positive + 1) / (self.n_pairs + 2)
        return (y - n * p) / (n * p * (1 - p) + ridge)

    def of_terms(self, key: str, rows: sp.csr_array, ridge: float) -> list[Doubles]:
        """The sum, the lowest and the highest effect of each row's terms; 0 if it has none."""
        effects, filled = (
            self.of_levels(key, rows.indices, ridge),
            np.flatnonzero(np.diff(rows.indptr)),
        )
        columns = np.zeros((3, rows.shape[0]))
        for column, combine in zip(columns, (np.add, np.minimum, np.maximum), strict=True):
            column[filled] = combine.reduceat(effects, rows.indptr[filled])
        return list(columns)


def _tally(values: Encoded, rows: Ids | None, n_terms: int, labels: NDArray[np.bool_]) -> Doubles:
    by_row = [np.ones(len(labels)), labels]
    if rows is not None:
        by_row = [np.bincount(rows, x, values.shape[0]) for x in by_row]
    if isinstance(values, np.ndarray):
        terms = values % (n_terms + 1)
    else:
        terms, by_row = values.indices, [np.repeat(x, np.diff(values.indptr)) for x in by_row]
    return np.column_stack([np.bincount(terms, x, n_terms + 1) for x in by_row])
