"""Metrics of signs and of probabilities."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_auc_score

from .._compute.contract import Doubles


def paired(truth: ArrayLike, said: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
    """Two lists of one length. NumPy would broadcast other shapes into a plausible number."""
    truth, said = np.asarray(truth), np.asarray(said)
    if truth.ndim != 1 or truth.shape != said.shape or not len(truth):
        raise ValueError(
            f"a metric needs two lists of one length, not shapes {truth.shape} and {said.shape}"
        )
    if (missing := pd.isna(truth) | pd.isna(said)).any():
        raise ValueError(f"row {missing.argmax()}: a value is missing (NaN)")
    return truth, said


def sign_metrics(signs: ArrayLike, scores: ArrayLike) -> dict[str, float]:
    """AUC, macro-F1, and each class's precision, recall and F1. A score of 0 or more says trust.

    The paper's precision, recall and F1 are those of trust. Signs are 1 and 0, or else +1 and -1,
    beside which a 0 is no sign and is left out.

    >>> metrics = sign_metrics([1, 1, -1, -1], [2.0, 1.0, 0.5, -1.0])
    >>> metrics["auc"], metrics["distrust_recall"]
    (1.0, 0.5)
    """
    signs, scores = paired(signs, scores)
    if (signs < 0).any():
        signs, scores = signs[signs != 0], scores[signs != 0]
    trusts, says_trust = signs > 0, scores >= 0
    by_class = {}
    for name, truth, said in (("trust", trusts, says_trust), ("distrust", ~trusts, ~says_trust)):
        hits, n_true, n_said = (int(mask.sum()) for mask in (truth & said, truth, said))
        by_class[f"{name}_precision"] = hits / max(n_said, 1)
        by_class[f"{name}_recall"] = hits / max(n_true, 1)
        by_class[f"{name}_f1"] = 2 * hits / max(n_true + n_said, 1)
    macro_f1 = (by_class["trust_f1"] + by_class["distrust_f1"]) / 2
    return {"auc": auc(trusts, scores), "macro_f1": macro_f1, **by_class}


def auc(truth: NDArray[np.bool_], scores: ArrayLike) -> float:
    """The area under the ROC curve; NaN if only one class is present."""
    return float(roc_auc_score(truth, scores)) if 0 < truth.sum() < len(truth) else np.nan


def reliability(truth: ArrayLike, chances: ArrayLike) -> tuple[Doubles, Doubles, NDArray[np.intp]]:
    """For those of ten equal-width bins that have rows: mean chance, observed share and size."""
    truth, chances = paired(truth, np.asarray(chances, float))
    if (outside := (chances < 0) | (chances > 1)).any():
        raise ValueError(f"row {outside.argmax()}: {chances[outside][0]:g} is not a probability")
    bins = np.minimum((chances * 10).astype(int), 9)
    sizes = np.bincount(bins)
    predicted, observed = (np.bincount(bins, x)[sizes > 0] for x in (chances, truth > 0))
    sizes = sizes[sizes > 0]
    return predicted / sizes, observed / sizes, sizes


def calibration_error(truth: ArrayLike, chances: ArrayLike) -> float:
    """The gap between predicted and observed shares over ten equal-width bins, weighted by size.

    >>> calibration_error([True, False, False, False], [0.5, 0.5, 0.5, 0.5])
    0.25
    """
    predicted, observed, sizes = reliability(truth, chances)
    return float(np.average(np.abs(predicted - observed), weights=sizes))
