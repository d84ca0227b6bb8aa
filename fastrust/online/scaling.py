"""Two ways to bring rows to a length of about 1, so that one set of ridges suits any data."""

import numpy as np
import scipy.sparse as sp

from .._compute.contract import Doubles
from .._core.saved import Saved
from ..kernel_space.rows import Rows, as_dense, as_sparse, check_width, squared_norms

_FARTHEST = 1e6
#: A word is damped once it is this many times as heavy as the average word.
_COMMON = 3


class ColumnScaler(Saved):
    """Standardises each column. One that does not vary is ignored."""

    def __init__(self, rows: Rows, weights: Doubles) -> None:
        rows = as_dense(rows).astype(np.float64, copy=False)
        self.centre = np.average(rows, axis=0, weights=weights)
        spread = np.sqrt(np.average((rows - self.centre) ** 2, axis=0, weights=weights))
        varies = spread > 1e-12 * np.abs(self.centre) + 1e-140
        self.factors = varies / np.where(varies, spread, 1) / np.sqrt(max(varies.sum(), 1))

    def __call__(self, rows: Rows) -> Rows:
        return np.clip((as_dense(rows) - self.centre) * self.factors, -_FARTHEST, _FARTHEST)


class TextScaler(Saved):
    """Damps large counts and common words, as tf-idf does, and gives each row length 1.

    Rows that are tf-idf already change little.
    """

    def __init__(self, rows: Rows) -> None:
        check_width(rows.shape[1], 4)
        self.factors = np.ones(rows.shape[1])
        unit = self(rows)
        if heft := np.square(unit.data).sum():
            by_word = np.bincount(unit.indices, unit.data**2, rows.shape[1])
            self.factors = (1 + by_word * np.count_nonzero(by_word) / (_COMMON * heft)) ** -0.5

    def __call__(self, rows: Rows) -> Rows:
        rows = as_sparse(rows)
        values = np.copysign(np.log1p(np.abs(rows.data)), rows.data) * self.factors[rows.indices]
        scaled = sp.csr_array((values, rows.indices, rows.indptr), rows.shape)
        lengths = np.maximum(np.sqrt(squared_norms(scaled)), 1e-150)
        scaled.data /= np.repeat(lengths, np.diff(rows.indptr))
        return scaled
