"""Matrices of features, dense or sparse, in the two forms that the kernels take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.utils.validation import check_array

from .._compute.contract import Counts, Doubles, Floats, Ids
from .._core.checks import check_csr, check_memory
from ..data.matrices import as_pandas, in_order, later_rows, validated

#: A C-ordered float32 or float64 array, or a float64 CSR array without repeats.
Rows = Any

_FORMS = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "order": "C",
    "ensure_all_finite": False,
}
# Beyond these, sums of squares overflow.
_LARGEST_SINGLE, _LARGEST = 1e15, 1e140


def as_rows(X: Any) -> Rows:
    """Check a user's matrix. It is copied only if its form must change."""
    return _settled(check_array(_unshared(X), **_FORMS))


def as_matching_rows(X: Any, Y: Any) -> list[Rows]:
    """X, and Y unless it is None, in one form. Tables that share any names match by name."""
    X, Y = as_pandas(X), as_pandas(Y)
    if isinstance(X, pd.DataFrame) and isinstance(Y, pd.DataFrame):
        names, others = list(X.columns), list(Y.columns)
        unshared = set(names) ^ set(others)
        if unshared and set(names) & set(others):
            raise ValueError(
                f"the tables have different columns, such as {min(map(str, unshared))}"
            )
        Y = in_order(names, Y)
    return alike(*map(as_rows, [X] if Y is None else [X, Y]))


def rows_for(model: Any, X: Any, *, reset: bool) -> Rows:
    """`as_rows`, with the columns recorded on `model` or matched to those that it knows."""
    read = validated if reset else later_rows
    return _settled(read(model, _unshared(X), **_FORMS))


def _unshared(X: Any) -> Any:
    """SciPy sorts a matrix in place when it converts the type, so convert the values alone."""
    if not sp.issparse(X) or X.ndim != 2 or X.dtype.kind == "c":
        return X
    X = X.tocsr()
    rows = sp.csr_array((X.data.astype(np.float64, copy=False), X.indices, X.indptr), X.shape)
    check_csr(rows)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _settled(rows: Rows) -> Rows:
    if sp.issparse(rows) and not isinstance(rows, sp.csr_array):  # from a sparse DataFrame
        rows = _unshared(rows)
    if max(rows.shape) >= 2**31:
        raise ValueError("a matrix may have at most 2,147,483,647 rows or columns")
    values = rows.data if sp.issparse(rows) else rows
    largest = float(np.maximum(values.max(initial=0), -values.min(initial=0)))
    if not largest < _LARGEST:
        at = int(np.argmin(np.abs(values.ravel(), dtype=np.float64) < _LARGEST))
        row = (
            np.searchsorted(rows.indptr, at, "right") - 1
            if sp.issparse(rows)
            else at // rows.shape[1]
        )
        raise ValueError(f"row {row} holds NaN, infinity or a value beyond {_LARGEST:g}")
    return rows.astype(np.float64, copy=False) if largest > _LARGEST_SINGLE else rows


def alike(*parts: Rows) -> list[Rows]:
    """The matrices in one form: sparse if any is, else of the widest type."""
    if len({part.shape[1] for part in parts}) > 1:
        raise ValueError(f"the numbers of features differ: {[part.shape[1] for part in parts]}")
    if any(map(sp.issparse, parts)):
        return [as_sparse(part) for part in parts]
    dtype = np.result_type(*parts)
    return [part.astype(dtype, copy=False) for part in parts]


def as_sparse(rows: Rows) -> Rows:
    return rows if sp.issparse(rows) else sp.csr_array(rows, dtype=np.float64)


def as_dense(rows: Rows) -> Floats:
    if not sp.issparse(rows):
        return rows
    check_memory(
        f"a dense copy of {rows.shape[0]:,} x {rows.shape[1]:,} sparse values",
        16 * rows.shape[0] * rows.shape[1],  # every caller goes on to make a second
        "pass fewer rows at a time, or fit on rows that are as sparse as these",
    )
    return rows.toarray()


def stacked(parts: Sequence[Rows]) -> Rows:
    parts = alike(*parts)
    return sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.concatenate(parts)


def between(rows: Rows, start: int, stop: int) -> Rows:
    """rows[start:stop], without SciPy's copy when that is all of them."""
    return rows if start == 0 and stop >= rows.shape[0] else rows[start:stop]


def csr_parts(rows: Rows) -> tuple[Counts, Ids, Doubles]:
    return (
        np.ascontiguousarray(rows.indptr, np.int64),
        np.ascontiguousarray(rows.indices, np.int32),
        np.ascontiguousarray(rows.data, np.float64),
    )


def squared_norms(rows: Rows) -> Floats:
    if not sp.issparse(rows):
        return np.einsum("ij,ij->i", rows, rows)
    norms = np.zeros(rows.shape[0])
    filled = np.flatnonzero(np.diff(rows.indptr))
    norms[filled] = np.add.reduceat(rows.data**2, rows.indptr[filled])
    return norms


def check_width(n_features: int, per_feature: int) -> None:
    """Sparse rows can have more features than there is room to keep a few numbers for."""
    check_memory(
        f"a table of {n_features:,} features x {per_feature:,}",
        8 * n_features * per_feature,
        "drop the unused features, or hash them into fewer",
    )


def check_rows(name: str, rows: object, n_features: int) -> int:
    """Check rows from a model file, and return their number."""
    is_dense = isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.flags.c_contiguous
    found: Any = rows
    types = (np.float32, np.float64) if is_dense else (np.float64,)
    if (
        not (is_dense or isinstance(rows, sp.csr_array))
        or found.dtype not in types
        or found.shape[1:] != (n_features,)
    ):
        raise ValueError(f"{name} has the wrong type or shape")
    return found.shape[0]
