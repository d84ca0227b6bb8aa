"""Passive-aggressive learning: f += tau y k(x, .), with tau = min(C, hinge loss / k(x, x))."""

import numpy as np
import scipy.sparse as sp

from .._compute import kernels
from .._compute.contract import Counts, Doubles, Floats
from ..kernel_space.expansion import Expansion
from ..kernel_space.rows import Rows, between, csr_parts
from ..kernel_space.smote import Points
from .base import as_targets

#: The support set is cut to its budget after every so many rows, wherever the calls divide them.
BLOCK = 512
_LINEAR_BLOCK = 128


def learn_rows(
    function: Expansion, rows: Rows, slots: Counts, C: float, budget: int | None, n_before: int
) -> tuple[Expansion, Doubles]:
    """The function after these prepared rows, and its outputs for each just before learning it."""
    targets = as_targets(slots, function.coefs.shape[1])
    if function.support is None and sp.issparse(rows):
        weights, scores = function.coefs.T.copy(), np.empty(targets.shape[::-1])
        for signs, own_weights, own_scores in zip(targets.T.copy(), weights, scores, strict=True):
            kernels.linear_pa_steps(*csr_parts(rows), signs, C, own_weights, own_scores)
        return function.with_coefs(weights.T), scores.T

    outputs = np.empty(targets.shape)
    size = _LINEAR_BLOCK if function.support is None else BLOCK
    for first in range(-(n_before % size), len(slots), size):
        span = slice(max(first, 0), first + size)
        block = between(rows, span.start, span.stop)
        outputs[span], coefs = _steps(
            function.kernel.matrix(block), function(block), targets[span], C
        )
        function = function.plus(block, coefs)
        if span.stop <= len(slots):
            function = function.newest(budget)
    return function, outputs


def learn_points(function: Expansion, rows: Rows, points: Points, slot: int, C: float) -> Expansion:
    """The function after points in feature space, whose weights are folded back onto `rows`."""
    for start in range(0, len(points.steps), BLOCK):
        used, part = points.take(slice(start, start + BLOCK)).compacted()
        ends, mixing = rows[used], part.mixing_matrix(len(used))
        gram = np.ascontiguousarray(mixing @ (mixing @ function.kernel.matrix(ends)).T)
        targets = as_targets(np.full(len(gram), slot), function.coefs.shape[1])
        function = function.plus(
            ends, mixing.T @ _steps(gram, mixing @ function(ends), targets, C)[1]
        )
    return function


def _steps(gram: Floats, outputs: Doubles, targets: Doubles, C: float) -> tuple[Doubles, Doubles]:
    scores, coefs = outputs.T.copy(), np.empty(targets.shape[::-1])
    for signs, own_scores, own_coefs in zip(targets.T.copy(), scores, coefs, strict=True):
        kernels.pa_steps(gram, signs, C, own_scores, own_coefs)
    return scores.T, coefs.T
