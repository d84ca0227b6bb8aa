"""What a fitted model knows of its users, or of its items."""

from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from .._compute.contract import Ids, Singles
from .._core.checks import check_array
from .._core.ids import UNSEEN, IdColumn, IdIndex
from .._core.saved import Saved
from .rows import SparseRows, with_bias

_LEAST_BIAS_VARIANCE = 0.05


class Side(Saved):
    """A vector for each id: its factors, then its bias. One more row stands for an unseen id."""

    def __init__(self, index: IdIndex, vectors: Singles, informed: np.ndarray) -> None:
        """Rows outside the mask `informed` were not learnt, and become the typical row."""
        learnt = vectors[informed]
        typical = learnt.mean(axis=0, dtype=np.float64).astype(np.float32)
        learnt -= typical
        covariance = (learnt.T @ learnt).astype(np.float64) / len(learnt)
        covariance[-1, -1] = max(covariance[-1, -1], _LEAST_BIAS_VARIANCE)
        covariance += 1e-4 * np.trace(covariance) / len(covariance) * np.eye(len(covariance))
        self.index, self.n_fitted = index, len(index)
        self.vectors = np.vstack([vectors, typical])
        self.vectors[:-1][~informed] = typical
        #: Of the fitted vectors. It is the prior of whatever is folded in later.
        self.precision = np.linalg.inv(covariance)

    def __len__(self) -> int:
        return len(self.index)

    def locate(self, column: IdColumn) -> Ids:
        """Each id's row."""
        codes = self.index.locate(column)
        codes[codes == UNSEEN] = len(self)
        return codes

    def factors(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self.vectors[:-1, :-1], self.index.to_pandas(name), copy=True)

    def grown(self, index: IdIndex) -> Self:
        """A copy with a longer index. Its new ids start as unseen ones."""
        side = copy(self)
        side.index, side.vectors = index, repeat_last(self.vectors, len(index) + 1)
        return side

    def fold_in(self, codes: Ids, surprises: SparseRows, other: "Side", noise: float) -> None:
        """Move these rows by a Kalman step, with the other side held fixed.

        `surprises` has all their entries, old and new, and as values the error that is new. The old
        entries have none, so they hold a row in place as firmly as they determined it.
        """
        needed, columns = np.unique(surprises.columns, return_inverse=True)
        compact = copy(surprises)
        compact.columns, compact.n_columns = columns.astype(np.int32), len(needed)
        design = with_bias(other.vectors[needed, :-1])
        self.vectors[codes] += compact.solve(design, noise * self.precision)

    def _check_state(self) -> None:
        width = check_array("vectors", self.vectors, np.float32, (len(self) + 1, None)).shape[1]
        check_array("precision", self.precision, np.float64, (width, width))
        if not isinstance(self.index, IdIndex) or width < 2 or not np.isfinite(self.vectors).all():
            raise ValueError("the factors are damaged")


def repeat_last(table: np.ndarray, n_rows: int) -> np.ndarray:
    return np.concatenate([table, np.repeat(table[-1:], n_rows - len(table), axis=0)])
