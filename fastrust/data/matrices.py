"""A user's matrix of features, as every model on matrices reads it."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from .._core.checks import check_memory
from .tables import is_frame


def in_fitted_order(model: Any, X: Any) -> Any:
    """A table's columns match those that `model` was fitted on by name, not by position."""
    return in_order(list(getattr(model, "feature_names_in_", ())), X)


def in_order(names: list[Any], X: Any) -> Any:
    """X, its columns put in this order if it is a table of just these."""
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame) and list(X.columns) != names and set(X.columns) == set(names):
        return X[names]
    return X


def as_pandas(X: Any) -> Any:
    """A table of another library as pandas', whose names every version of scikit-learn sees."""
    return X.to_pandas() if is_frame(X) and not isinstance(X, pd.DataFrame) else X


def validated(model: Any, X: Any, *y: Any, **checks: Any) -> Any:
    """scikit-learn's `validate_data`, for a table of any library."""
    return validate_data(model, as_pandas(X), *y, **checks)


def later_rows(model: Any, X: Any, **checks: Any) -> Any:
    """Rows for a fitted model, of which there may be none."""
    if isinstance(X, list) and not X:
        return np.empty((0, model.n_features_in_))
    if not _is_ready(model, X):  # scikit-learn's checks cost more than one row's answer
        X = validate_data(
            model, in_fitted_order(model, X), reset=False, ensure_min_samples=0, **checks
        )
    check_scores(X.shape[0], len(getattr(model, "classes_", ())))
    return X


def _is_ready(model: Any, X: Any) -> bool:
    return (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and X.shape[1:] == (getattr(model, "n_features_in_", None),)
        and X.flags.c_contiguous
        and not hasattr(model, "feature_names_in_")
        and bool(np.isfinite(X).all())
    )


def check_scores(n_rows: int, n_classes: int) -> None:
    what = f"scoring {n_rows:,} rows for {n_classes:,} classes"
    check_memory(what, 24 * n_rows * n_classes, "pass fewer rows at a time")


def is_empty_batch(X: Any, y: Any) -> bool:
    return y is not None and np.shape(y)[:1] == (0,) and np.shape(X)[:1] == (0,)
