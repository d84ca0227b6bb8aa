import numpy as np

from ...contract import Counts, Doubles, Floats, Ids
from .._jit import helper, twin


@helper
def _coef(score: float, target: float, norm: float, cap: float) -> float:
    loss = 1 - target * score
    return target * min(cap, loss / norm) if loss > 0 and norm > 0 else 0.0


@twin
def pa_steps(gram: Floats, targets: Doubles, cap: float, scores: Doubles, coefs: Doubles) -> None:
    for i in range(len(gram)):
        coef = coefs[i] = _coef(scores[i], targets[i], gram[i, i], cap)
        if coef != 0:
            later, row = scores[i + 1 :], gram[i, i + 1 :]
            for j in range(len(later)):
                later[j] += coef * row[j]


@twin
def linear_pa_steps(
    offsets: Counts,
    features: Ids,
    values: Doubles,
    targets: Doubles,
    cap: float,
    weights: Doubles,
    scores: Doubles,
) -> None:
    for row in range(len(scores)):
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        score = norm = 0.0
        for at in range(start, stop):
            score += weights[np.uint32(features[at])] * values[at]
            norm += values[at] * values[at]
        scores[row] = score
        coef = _coef(score, targets[row], norm, cap)
        if coef != 0:
            for at in range(start, stop):
                weights[np.uint32(features[at])] += coef * values[at]
