"""What a fitted model knows of its users, or of its items."""

from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from .._compute.contract import Ids, Singles
from .._compute.grouping import sorted_set
from .._core.checks import check_array
from .._core.locking import Transaction
from .._core.saved import Saved
from .._lists.rows import with_bias
from ..data.id_index import IdIndex
from ..data.ids import IdColumn
from .folding import Change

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
        return self.index.locate(column, len(self))

    def factors(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self.vectors[:-1, :-1], self.index.to_pandas(name), copy=True)

    def grown(self, columns: list[IdColumn], edit: Transaction) -> tuple[Self, Ids, list[Ids]]:
        """A copy that has the columns' ids too, the new ones starting as unseen ones.

        Also the codes that the columns use, and each column as places among those.
        """
        side = copy(self)
        side.index, codes = self.index.extended(*columns)
        side.vectors = edit.grown(self.vectors, len(side) + 1)
        used = sorted_set(np.concatenate(codes))
        return side, used, [np.searchsorted(used, part).astype(np.int32) for part in codes]

    def folded(self, change: Change, other: "Side", noise: float) -> Singles:
        """The changed rows' vectors after a Kalman step, with the other side held fixed.

        Old entries bring no error, so they hold a row in place as firmly as they determined it.
        """
        needed, rows = change.surprises(self.vectors, other.vectors).compacted()
        design = with_bias(other.vectors[needed, :-1])
        return self.vectors[change.codes] + rows.solve(design, noise * self.precision)

    def _check_state(self) -> None:
        width = check_array("vectors", self.vectors, np.float32, (len(self) + 1, None)).shape[1]
        check_array("precision", self.precision, np.float64, (width, width))
        if not isinstance(self.index, IdIndex) or width < 2 or not np.isfinite(self.vectors).all():
            raise ValueError("the factors are damaged")
