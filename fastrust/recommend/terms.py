"""Items' attributes as unit rows of terms, and as vectors whose products are a ridge regression."""

import numpy as np
import scipy.sparse as sp

from .._compute.contract import Doubles, Singles
from .._core.checks import check_array, check_indices
from .._core.saved import Saved
from .._lists.rows import SparseRows
from ..data.attributes import Attribute, Attributes
from ..data.encoding import Encoder

#: A number is shared between the nearest two of so many quantiles.
_KNOTS = 8
_RIDGE_TERMS, _RIDGE = 128, 40.0


class ItemTerms(Saved):
    """Terms are levels, tags, words, and ranges of numbers. Each attribute weighs the same."""

    def __init__(self, attributes: Attributes, n_items: int) -> None:
        self.encoders = {name: Encoder(attributes[name]) for name in sorted(attributes)}
        self.knots = {name: _knots(x.values) for name, x in attributes.items() if x.cells is None}
        rows = self._design(self._blocks(attributes, n_items))
        uses = np.bincount(rows.indices, minlength=rows.shape[1])
        #: The commonest terms, and (A'A + ridge)^-1/2 of their columns A.
        self.common = np.argsort(-uses, kind="stable")[:_RIDGE_TERMS]
        common = rows[:, self.common].astype(np.float64)
        squares, axes = np.linalg.eigh((common.T @ common).toarray())
        self.whitening = np.ascontiguousarray(axes / np.sqrt(squares + _RIDGE), np.float32)

    @property
    def n_terms(self) -> int:
        return sum(map(self._width, self.encoders))

    def encode(self, attributes: Attributes, n_items: int) -> tuple[SparseRows, Singles]:
        """The rows, and vectors e. Regressing a user's clicks on the terms gives e_j . sum(e_i)."""
        rows = sp.hstack(
            blocks := self._blocks(attributes, n_items), format="csr", dtype=np.float32
        )
        rows.data /= np.repeat(np.sqrt(rows.multiply(rows).sum(axis=1)), np.diff(rows.indptr))
        entries = rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data[:, None]
        return SparseRows(*entries, self.n_terms), self._design(blocks)[
            :, self.common
        ] @ self.whitening

    def _blocks(self, attributes: Attributes, n_items: int) -> list[sp.csr_array]:
        blocks = [
            self._block(name, attributes[name].take(np.arange(n_items))) for name in self.encoders
        ]
        for block in blocks:
            block.eliminate_zeros()
        return blocks

    def _design(self, blocks: list[sp.csr_array]) -> sp.csr_array:
        """For the ridge, a tag weighs the same however many its item has."""
        parts = [
            x.multiply(np.sqrt(np.diff(x.indptr) / 2)[:, None]) if encoder.kind == "tags" else x
            for x, encoder in zip(blocks, self.encoders.values(), strict=True)
        ]
        return sp.hstack(parts, format="csr", dtype=np.float32)

    def _width(self, name: str) -> int:
        return (
            len(self.knots[name]) if name in self.knots else max(len(self.encoders[name].terms), 1)
        )

    def _block(self, name: str, attribute: Attribute) -> sp.csr_array:
        shape = len(attribute), self._width(name)
        if name in self.knots:
            rows = np.flatnonzero(attribute.is_filled())
            below, share = np.divmod(
                np.interp(attribute.values[rows], self.knots[name], range(shape[1])), 1
            )
            columns = np.r_[below, np.minimum(below + 1, shape[1] - 1)].astype(np.int32)
            return sp.csr_array(
                (np.sqrt(np.r_[1 - share, share]), (np.tile(rows, 2), columns)), shape
            )
        encoded = self.encoders[name].encode(attribute)
        if sp.issparse(encoded):
            return encoded
        rows = np.flatnonzero(encoded >= 0)
        return sp.csr_array((np.ones(len(rows)), (rows, encoded[rows])), shape)

    def _check_state(self) -> None:
        for knots in self.knots.values():
            check_array("the quantiles", knots, np.float64, (max(len(knots), 1),))
        check_indices(
            "the common terms", check_array("terms", self.common, np.int64, (None,)), self.n_terms
        )
        check_array("the whitening", self.whitening, np.float32, (len(self.common),) * 2)


def _knots(values: Doubles) -> Doubles:
    filled = values[~np.isnan(values)]
    return np.unique(np.quantile(filled if len(filled) else [0.0], np.linspace(0.02, 0.98, _KNOTS)))
