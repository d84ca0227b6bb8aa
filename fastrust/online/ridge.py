"""Class-balanced kernel ridge regression, blended with other models' opinions.

One Cholesky factor gives the fit and every row's leave-one-out output. Those outputs stand in for
held-out data: they weigh the fit against the opinions, place the threshold, scale the result to
log-odds, and choose among kernels and ridges.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_softmax

from .._compute.contract import Counts, Doubles, Floats
from .._core.checks import check_array
from .._core.saved import Saved
from ..kernel_space.expansion import Expansion
from ..kernel_space.kernel import Kernel
from ..kernel_space.rows import Rows
from .base import as_targets, by_slot, n_outputs
from .scaling import ColumnScaler, TextScaler

# The prior on the blend, for standardised outputs: the usual weights, and their strengths in rows.
_SOURCES_WEIGHT, _OWN_WEIGHT = 0.4, 0.6
_EACH_SOURCE_ROWS, _OWN_ROWS = 40.0, 15.0
#: Sources tend to help or mislead together, so their mean weight is held this much less firmly.
_SHARED = 0.9


class Setting(NamedTuple):
    #: For scaled rows; 0 means the linear kernel.
    gamma: float
    ridge: float


class _Fit(NamedTuple):
    loss: float
    coefs: Doubles
    trust: Doubles
    offsets: Doubles
    slope: float


class Ridge(Saved):
    """Never changed in place. Outputs times `slope` / 2 are class-balanced logits."""

    def __init__(
        self,
        scaler: ColumnScaler | TextScaler,
        function: Expansion,
        slots: Counts,
        setting: Setting,
        fit: _Fit,
    ) -> None:
        self.scaler, self.function, self.setting = scaler, function, tuple(setting)
        #: The classes that it tells apart.
        self.slots = slots
        self.trust, self.offsets, self.slope = fit.trust, fit.offsets, fit.slope

    @classmethod
    def fit(
        cls,
        rows: Rows,
        slots: Counts,
        opinions: Doubles,
        settings: Sequence[Setting],
        is_text: bool,
    ) -> Self:
        """The best of `settings`, for two or more classes. `opinions` is (rows, slots, sources)."""
        present, codes, counts = np.unique(slots, return_inverse=True, return_counts=True)
        weights = (len(codes) / len(counts) / counts)[codes]
        scaler = TextScaler(rows) if is_text else ColumnScaler(rows, weights)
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
        for part in vars(self.scaler).values():
            check_array("the scaler", part, np.float64, (n_features,))


def _among(opinions: Doubles, slots: Counts) -> Doubles:
    """Opinions by slot as opinions by output."""
    if len(slots) == 2:
        return (opinions[:, slots[1:]] - opinions[:, slots[:1]]) / 2
    return opinions[:, slots]


def _solve(gram: Floats, ridge: float, weights: Doubles, codes: Counts, opinions: Doubles) -> _Fit:
    system = gram.copy()
    system.flat[:: len(gram) + 1] += ridge / weights
    factor = lapack.dpotrf(system.T, lower=True, overwrite_a=True)[0]
    whiten = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]  # system^-1 = whiten' whiten

    targets = as_targets(codes, opinions.shape[1])
    solved = whiten.T @ (whiten @ np.column_stack([targets, np.ones(len(codes))]))
    intercepts = solved[:, :-1].sum(axis=0) / solved[:, -1].sum()
    coefs = solved[:, :-1] - solved[:, -1:] * intercepts
    left_out = targets - coefs / np.einsum("ij,ij->j", whiten, whiten)[:, None]

    shares, voices = weights / len(codes), np.dstack([opinions, left_out])
    blend = _blend(voices, targets, shares, np.bincount(codes))
    centres, slope, loss = _calibrate(voices @ blend, targets, shares, codes)
    return _Fit(loss, blend[-1] * coefs, blend[:-1], blend[-1] * intercepts - centres, slope)


def _blend(voices: Doubles, targets: Doubles, shares: Doubles, counts: Counts) -> Doubles:
    """Bayesian least-squares weights for the sources' outputs and, last, the ridge's own.

    They are standardised first: on a few wide rows the ridge's outputs are tiny, yet well ordered.
    """
    n_sources, width = voices.shape[2] - 1, targets.shape[1]
    design = (voices - np.average(voices, 0, shares)).reshape(-1, n_sources + 1)
    wanted = (targets - shares @ targets).ravel()
    n_effective = counts.min() * len(counts)
    weights = np.repeat(shares * n_effective / width, width)
    least = np.append(np.full(n_sources, 0.3), 0.03)  # one row's worth of a usual spread
    spreads = np.sqrt((weights @ design**2 + least**2) / (n_effective + 1))
    design /= spreads

    speaks = voices[..., :-1].any(axis=(0, 1))
    each = speaks / max(speaks.sum(), 1)
    own = _OWN_WEIGHT * counts.min() / (counts.min() + 2)
    prior = np.append(_SOURCES_WEIGHT * each, own)
    precision = np.diag(np.append(np.full(n_sources, _EACH_SOURCE_ROWS), _OWN_ROWS))
    precision[:-1, :-1] -= _EACH_SOURCE_ROWS * _SHARED * np.outer(each, speaks)
    weighted = design.T * weights
    blend = prior + np.linalg.solve(
        weighted @ design + precision, weighted @ (wanted - design @ prior)
    )
    blend[-1] = max(blend[-1], own)
    return blend / spreads


def _calibrate(
    outputs: Doubles, targets: Doubles, shares: Doubles, codes: Counts
) -> tuple[Doubles, float, float]:
    """Each output's midpoint between its class and the rest, the slope to logits, and the loss."""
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
