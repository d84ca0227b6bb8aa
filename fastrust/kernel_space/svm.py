"""A two-class SVM on real and synthetic points, without their Gram matrix.

Each round, SMO solves for a working set of the points that most violate optimality. The change is
folded onto the real rows, whose outputs are then brought up to date by one product. Real kernel
values are float32 until the coefficients grow large enough for their rounding to matter.
"""

import warnings
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning

from .._compute import even_blocks, kernels, run_blocks
from .._compute.contract import Counts, Doubles, Floats
from .kernel import Kernel
from .rows import Rows, squared_norms
from .smote import Points

#: The working set holds twice the free points, within these sizes: they settle only together.
_FEWEST_WORKING, _MOST_WORKING = 512, 2048
#: A round narrows the gap between residuals by this factor.
_NARROWING = 5
_STEPS_A_ROUND = 10_000


class Solution(NamedTuple):
    #: A weight for each real row.
    coefs: Doubles
    intercept: float
    n_steps: int


class _RealGram:
    """The real rows' Gram matrix: held if it fits in the cache, else computed as it is needed."""

    def __init__(self, kernel: Kernel, rows: Rows, dtype: type, cache_bytes: float) -> None:
        self.kernel, self.rows = kernel, rows.astype(dtype, copy=False)
        fits = rows.shape[0] ** 2 * self.rows.dtype.itemsize <= cache_bytes
        is_worthwhile = kernel.kind != "linear" or sp.issparse(rows) or rows.shape[1] > 64
        self.whole = kernel.matrix(self.rows) if fits and is_worthwhile else None

    def among(self, points: Points) -> tuple[Floats, Points]:
        """A Gram matrix that covers the points, and the points in its terms."""
        if self.whole is not None:
            return self.whole, points
        used, local = points.compacted()
        return self.kernel.matrix(self.rows[used]), local

    def times(self, coefs: Doubles) -> Doubles:
        used = np.flatnonzero(coefs).astype(np.int32)
        if self.whole is not None:
            sums = np.zeros(len(coefs))
            bounds = even_blocks(len(sums), max(2**22 // max(len(used), 1), 1024))
            run_blocks(kernels.add_rows, bounds, self.whole, used, coefs[used], sums)
            return sums
        if self.kernel.kind == "linear":
            return self.rows @ (self.rows[used].T @ coefs[used])
        return self.kernel.sums(self.rows, self.rows[used], coefs[used, None])[:, 0]


def solve_svm(
    kernel: Kernel,
    rows: Rows,
    points: Points,
    signs: Doubles,
    C: float,
    *,
    tol: float,
    cache_bytes: float,
    max_steps: int,
) -> Solution:
    """Fit `points` among prepared `rows` to `signs` of +1 and -1, to half libsvm's tolerance."""
    n_rows = rows.shape[0]
    lower, upper = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
    coefs, folded, outputs = np.zeros(len(signs)), np.zeros(n_rows), np.zeros(n_rows)
    rounding = _single_rounding(kernel, rows)
    is_single = not sp.issparse(rows) and rounding < tol / 100
    gram = _RealGram(kernel, rows, np.float32 if is_single else np.float64, cache_bytes)
    scratch = np.empty(min(len(signs) + 8, _MOST_WORKING) ** 2)
    working = np.empty(0, np.int64)
    n_steps = 0
    while True:
        residuals = signs - points.mixed(outputs)
        rising = np.where(coefs < upper, residuals, -np.inf)
        falling = np.where(coefs > lower, residuals, np.inf)
        top, bottom = rising.max(), falling.min()
        if top - bottom < tol / 2 or n_steps >= max_steps:
            break
        is_free = (coefs > lower) & (coefs < upper)
        most = _MOST_WORKING if gram.whole is None else _MOST_WORKING // 2  # rounds are cheap then
        size = int(np.clip(2 * np.count_nonzero(is_free), _FEWEST_WORKING, most))
        working = _next_working_set(working[is_free[working]], size, rising - bottom, top - falling)
        state = lower[working], upper[working], coefs[working], residuals[working]
        chosen = points.take(working)
        aim = (top - bottom) / _NARROWING
        aim = aim if aim > tol else tol / 10  # polishing within the set costs no further product
        improved, taken = _improve(
            *gram.among(chosen), state, scratch, aim, min(_STEPS_A_ROUND, max_steps - n_steps)
        )
        change = chosen.folded(improved - coefs[working], n_rows)
        coefs[working] = improved
        folded += change
        n_steps += max(taken, 1)
        if is_single and rounding * np.linalg.norm(folded) > tol:
            is_single = False
            del gram
            gram = _RealGram(kernel, rows, np.float64, cache_bytes)
            outputs = gram.times(folded)
        else:
            outputs += gram.times(change)
    if top - bottom >= tol:
        warnings.warn(
            f"stopped after {n_steps:,} steps: scale the features, lower C or raise max_iter",
            ConvergenceWarning,
            stacklevel=2,
        )
    is_free = (coefs > lower) & (coefs < upper)
    intercept = residuals[is_free].mean() if is_free.any() else (top + bottom) / 2
    return Solution(points.folded(coefs, n_rows), float(intercept), n_steps)


def _single_rounding(kernel: Kernel, rows: Rows) -> float:
    """About the error of one float32 kernel value; infinite where float32 cannot hold the rows."""
    largest = float(squared_norms(rows).max())
    if not 1e-20 < largest < 1e20:
        return np.inf
    size = (
        1 + kernel.gamma * largest if kernel.kind == "rbf" else np.abs(kernel.diagonal(rows)).max()
    )
    return 2.0**-23 * float(size)


def _next_working_set(kept: Counts, size: int, *violations: Doubles) -> Counts:
    """The worst violators in each direction, then the newest of the last set's free points."""
    if len(violations[0]) <= size:
        return np.arange(len(violations[0]))
    kept = kept[: size // 2]
    quota = (size - len(kept)) // 2
    fresh = []
    for violation in violations:
        violation[kept] = 0
        worst = np.flatnonzero(violation > 0)
        if len(worst) > quota:
            worst = worst[np.argpartition(violation[worst], -quota)[-quota:]]
        fresh.append(worst)
    return np.concatenate([np.union1d(*fresh), kept])


def _improve(
    gram: Floats,
    points: Points,
    state: tuple[Doubles, ...],
    scratch: Doubles,
    tolerance: float,
    max_steps: int,
) -> tuple[Doubles, int]:
    """Run SMO from `state`: lower and upper bounds, coefficients and residuals."""
    n_points = len(points.steps)
    size = -(-n_points // 8) * 8
    parts: list[np.ndarray] = [points.seeds, points.neighbors, points.steps, *state]
    seeds, ends, steps, lower, upper, coefs, residuals = (
        np.append(part, np.zeros(size - n_points, part.dtype)) for part in parts
    )
    diagonal = (1 - steps) ** 2 * gram[seeds, seeds] + steps**2 * gram[ends, ends]
    diagonal += 2 * steps * (1 - steps) * gram[seeds, ends]
    rows, ready = scratch[: size**2].reshape(size, size), np.zeros(size, np.uint8)
    taken = kernels.smo_steps(
        gram,
        seeds,
        ends,
        steps,
        diagonal,
        lower,
        upper,
        coefs,
        residuals,
        rows,
        ready,
        tolerance,
        max_steps,
    )
    return coefs[:n_points], taken
