"""Class labels, which may be any values of one kind."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d


def as_labels(y: Any, n_rows: int | None = None) -> NDArray[Any]:
    """One label for each row: all numbers or all text, none missing."""
    if y is None:
        raise ValueError("this model requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        labels = np.array(y, object)  # NumPy would turn the numbers into text
    else:
        labels = np.asarray(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(f"there are {n_rows} rows but {len(labels)} labels: inconsistent lengths")
    if (missing := pd.isna(labels)).any():
        raise ValueError(f"row {missing.argmax()}: the label is missing (NaN)")
    if labels.dtype == object and len(labels) and pd.api.types.infer_dtype(labels) != "string":
        if any(isinstance(label, str) for label in labels) or np.ndim(labels.tolist()) != 1:
            raise ValueError("Unknown label type: labels must be all numbers or all text")
        labels = np.array(labels.tolist())
    if (
        labels.dtype.kind in "fc"
        and (odd := np.isinf(labels) | (labels != labels.real.round())).any()
    ):
        at = int(odd.argmax())
        raise ValueError(f"Unknown label type: row {at} is the continuous value {labels[at]}")
    return labels
