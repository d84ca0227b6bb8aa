"""Class-balanced kernel ridge regression on top of other models' opinions.

The outputs are  sum_s w_s opinion_s(x) + b + g(x),  with g a Gaussian process and a normal prior on
w. One Cholesky factor gives w, b and g, and also every row's leave-one-out output. Those place the
threshold and scale the outputs to log-odds, and choose among kernels and ridges.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack
from scipy.special import log_softmax

from .._compute.contract import Counts, Doubles
from .._core.checks import check_array
from .._core.saved import Saved
from ..kernel_space.expansion import Expansion
from ..kernel_space.kernel import Kernel
from ..kernel_space.rows import Rows, as_dense, as_sparse, squared_norms
from .base import as_targets, by_slot, n_outputs

#: The sources' total weight before any target row, and how far each may stray from its share.
PRIOR_TRUST = 1.0
_TRUST_SPREAD = 0.5
_FARTHEST = 1e6  # in standard deviations


class Setting(NamedTuple):
    #: Over the number of features that vary; 0 means the linear kernel.
    gamma: float
    ridge: float


class Scaler(Saved):
    """Rows of length about 1: sparse rows each by its own, dense ones by standardising columns."""

    def __init__(self, rows: Rows, weights: Doubles, by_row: bool) -> None:
        self.centre = self.factors = None
        if not by_row:
            rows = as_dense(rows).astype(np.float64, copy=False)
            self.centre = np.average(rows, axis=0, weights=weights)
            spread = np.sqrt(np.average((rows - self.centre) ** 2, axis=0, weights=weights))
            varies = spread > 1e-12 * np.abs(self.centre) + 1e-140
            self.factors = varies / np.where(varies, spread, 1) / np.sqrt(max(varies.sum(), 1))

    def __call__(self, rows: Rows) -> Rows:
        if self.factors is not None:
            return np.clip((as_dense(rows) - self.centre) * self.factors, -_FARTHEST, _FARTHEST)
        rows = as_sparse(rows)
        lengths = np.repeat(np.sqrt(squared_norms(rows)), np.diff(rows.indptr))
        return sp.csr_array(
            (rows.data / np.maximum(lengths, 1e-150), rows.indices, rows.indptr), rows.shape
        )


class _Fit(NamedTuple):
    loss: float
    coefs: Doubles
    trust: Doubles
    offsets: Doubles
    slope: float


class Ridge(Saved):
    """Never changed in place. Outputs are near +1 and -1; times `slope` they are balanced log-odds."""

    def __init__(
        self, scaler: Scaler, function: Expansion, slots: Counts, setting: Setting, fit: _Fit
    ) -> None:
        self.scaler, self.function, self.setting = scaler, function, tuple(setting)
        #: The classes that it tells apart.
        self.slots = slots
        self.trust, self.offsets, self.slope = fit.trust, fit.offsets, fit.slope

    @classmethod
    def fit(
        cls, rows: Rows, slots: Counts, opinions: Doubles, settings: Sequence[Setting], by_row: bool
    ) -> Self:
        """The best of `settings`, for two or more classes. `opinions` is (rows, slots, sources)."""
        present, codes, counts = np.unique(slots, return_inverse=True, return_counts=True)
        weights = (len(codes) / len(counts) / counts)[codes]
        scaler = Scaler(rows, weights, by_row)
        rows, opinions = scaler(rows), _among(opinions, present)
        fits, kernel = [], None
        for setting in settings:
            if kernel is None or setting.gamma != fits[-1][1].gamma:
                kernel = Kernel("rbf", setting.gamma) if setting.gamma else Kernel("linear")
                gram = kernel.matrix(rows)
            fits.append((_solve(gram, setting.ridge, weights, codes, opinions), setting, kernel))
        # The first setting is the usual one: another must beat it by more than chance would.
        margins = np.arange(len(fits)).clip(max=1) / counts.min()
        fit, setting, kernel = fits[int(np.argmin([x[0].loss for x in fits] + margins))]
        return cls(scaler, Expansion.of(kernel, rows, fit.coefs), present, setting, fit)

    def outputs(self, rows: Rows, opinions: Doubles) -> Doubles:
        """A column for each of `slots`."""
        outputs = self.function(self.scaler(rows)) + self.offsets
        if len(self.trust):
            outputs += _among(opinions, self.slots) @ self.trust
        return 2 * by_slot(outputs) if len(self.slots) == 2 else outputs

    def check_shape(self, n_features: int, n_sources: int) -> None:
        width = n_outputs(len(check_array("the classes", self.slots, np.int64, (None,))))
        self.function.check_shape(n_features, width)
        check_array("the sources' weights", self.trust, np.float64, (n_sources,))
        check_array("the offsets", self.offsets, np.float64, (width,))
        if self.scaler.factors is not None:
            for part in (self.scaler.centre, self.scaler.factors):
                check_array("the scaler", part, np.float64, (n_features,))


def _among(opinions: Doubles, slots: Counts) -> Doubles:
    """Opinions by slot as opinions by output."""
    if len(slots) == 2:
        return (opinions[:, slots[1:]] - opinions[:, slots[:1]]) / 2
    return opinions[:, slots]


def _solve(gram: Doubles, ridge: float, weights: Doubles, codes: Counts, opinions: Doubles) -> _Fit:
    n_rows, width, n_sources = opinions.shape
    system = gram.copy()
    system.flat[:: n_rows + 1] += ridge / weights
    factor = lapack.dpotrf(system.T, lower=True, overwrite_a=True)[0]
    whiten = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]  # system^-1 = whiten' whiten

    targets = as_targets(codes, width)
    prior = np.full(n_sources, PRIOR_TRUST / max(n_sources, 1))
    columns = np.concatenate([opinions, (targets - opinions @ prior)[..., None]], axis=2)
    white = (whiten @ columns.reshape(n_rows, -1)).reshape(columns.shape)
    ones = whiten.sum(axis=1)
    means = np.tensordot(ones, white, 1) / (ones @ ones)
    white -= ones[:, None, None] * means  # what an intercept cannot explain
    design, rest = white[..., :-1].reshape(n_rows * width, n_sources), white[..., -1]
    precision = design.T @ design / width + np.eye(n_sources) / _TRUST_SPREAD**2
    shift = np.linalg.solve(precision, design.T @ rest.ravel() / width)
    coefs = whiten.T @ (rest - white[..., :-1] @ shift)
    intercepts = means[:, -1] - means[:, :-1] @ shift

    left_out = targets - coefs / np.einsum("ij,ij->j", whiten, whiten)[:, None]
    centres, slope, loss = _calibrate(left_out, targets, weights / n_rows, codes)
    return _Fit(loss, coefs, prior + shift, intercepts - centres, slope)


def _calibrate(
    outputs: Doubles, targets: Doubles, shares: Doubles, codes: Counts
) -> tuple[Doubles, float, float]:
    """Each output's midpoint between its class and the rest, the slope to log-odds, and the loss."""
    sides = [np.average(outputs, 0, shares[:, None] * (targets == side)) for side in (1, -1)]
    centres = (sides[0] + sides[1]) / 2
    scores = by_slot(outputs - centres) * (1 if outputs.shape[1] == 1 else 0.5)
    own = scores[np.arange(len(codes)), codes]
    # Newton's method, with a prior that keeps a few separable rows from giving certainty.
    usual, slope = 2.0, 2.0
    pull = 0.25 / np.bincount(codes).min()
    for _ in range(6):
        logs = log_softmax(slope * scores, axis=1)
        loss = -float(shares @ logs[np.arange(len(codes)), codes])
        chances = np.exp(logs)
        expected = (chances * scores).sum(axis=1)
        curvature = shares @ ((chances * scores**2).sum(axis=1) - expected**2)
        step = (shares @ (own - expected) - pull * (slope - usual) / 4) / (curvature + pull / 4)
        slope = float(np.clip(slope + step, slope / 4, slope * 4))
    return centres, slope, loss
