"""Functions in a kernel's feature space: what every model here learns."""

from copy import copy
from typing import Any, Self

import numpy as np

from .._compute.contract import Doubles
from .._core.caching import cached_property
from .._core.checks import check_array
from .._core.saved import Saved
from .kernel import Kernel
from .rows import Rows, check_rows, check_width, stacked


class Expansion(Saved):
    """f(x) = sum_i coefs[i] k(support[i], x), a column for each output. Never changed in place.

    Under the linear kernel there is no support set: `coefs` are weights, a row for each feature.
    """

    def __init__(self, kernel: Kernel, support: Rows | None, coefs: Doubles) -> None:
        self.kernel, self.support, self.coefs = kernel, support, np.ascontiguousarray(coefs)

    @classmethod
    def of(cls, kernel: Kernel, rows: Rows, coefs: Doubles) -> Self:
        """From prepared rows. Those without weight are dropped."""
        if kernel.kind == "linear":
            check_width(rows.shape[1], 3 * coefs.shape[1])  # old, change and new
            return cls(kernel, None, rows.T @ coefs)
        used = np.flatnonzero(coefs.any(axis=1))
        return cls(kernel, rows[used], coefs[used])

    def __call__(self, rows: Rows) -> Doubles:
        """The outputs for prepared rows."""
        if self.support is None:
            return rows @ self.coefs
        return self.kernel.sums(rows, self.support, self.coefs, self._tiles)

    def plus(self, rows: Rows, coefs: Doubles) -> Self:
        if not coefs.any():
            return self
        added = self.of(self.kernel, rows, coefs)
        if self.support is None:
            return self.with_coefs(self.coefs + added.coefs)
        support = stacked([self.support, added.support])
        return type(self)(self.kernel, support, np.concatenate([self.coefs, added.coefs]))

    def with_coefs(self, coefs: Doubles) -> Self:
        return type(self)(self.kernel, self.support, coefs)

    def with_gamma(self, gamma: float) -> Self:
        """The same weights under another bandwidth, with the kernel centred on the support."""
        kernel, support = copy(self.kernel), self.support
        kernel.gamma = gamma
        if kernel.centre is not None and support is not None and len(support):
            middle = np.median(support, axis=0)
            kernel.centre, support = kernel.centre + middle, support - middle
        return type(self)(kernel, support, self.coefs)

    def newest(self, n_rows: int | None) -> Self:
        if self.support is None or n_rows is None or len(self.coefs) <= n_rows:
            return self
        return type(self)(self.kernel, self.support[-n_rows:], self.coefs[-n_rows:])

    @cached_property
    def _tiles(self) -> dict[Any, Any]:
        return {}

    def check_shape(self, n_features: int, n_outputs: int) -> None:
        n_coefs = (
            n_features
            if self.support is None
            else check_rows("the support set", self.support, n_features)
        )
        check_array("the coefficients", self.coefs, np.float64, (n_coefs, n_outputs))
        if self.kernel.centre is not None and len(self.kernel.centre) != n_features:
            raise ValueError("the kernel's centre has the wrong shape")
