"""Rows of features and their labels, from a table or an svmlight file."""

import io
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.datasets import load_svmlight_file

from .._core.files import PathLike
from .._core.ids import IdColumn
from .._core.tables import ColumnChoice, Role, choose_column, plain_name
from .._core.values import as_numbers
from ..kernel_space.labels import as_labels
from ..kernel_space.rows import as_rows
from .table import format_of, naming_file, open_bytes, read_table

LABEL = Role("label", ("label class", "target", "y"))
_SVMLIGHT_SUFFIXES = (".svmlight", ".svm", ".libsvm")
_SVMLIGHT_ROW = re.compile(rb"\s*[+-]?[\d.]+(\s+qid:\d+)?(\s+\d+:[^\s,;:]+)+\s*(#.*)?")
_ROW_NAME = re.compile(r"unnamed\d+|index|id|rowid")


class Labelled(NamedTuple):
    #: A DataFrame under a header, an array without one, and a CSR array from svmlight.
    X: Any
    y: NDArray[Any] | None
    #: The label's column, if it has one.
    label: Hashable | None = None
    #: The columns that only name the rows.
    ids: pd.DataFrame | None = None


def read_stream(
    path: PathLike,
    label: ColumnChoice = None,
    *,
    features: Sequence[str] | int | None = None,
    labelled: bool = True,
    classes: Iterable[Any] = (),
    sep: str | None = None,
    header: bool | None = None,
) -> Labelled:
    """Read a delimited, Parquet or svmlight file.

    `label` is a column's name or position. By default it is the column named label, class, target
    or y, or else the last. The other columns are the features, apart from one named id or index.

    `features`, the names or the number that a model knows, picks the columns instead. Then, unless
    `labelled`, the file needs no labels. svmlight's feature j is column j, whether the file counts
    from 0 or from 1, so that any two files agree; features beyond a model's are dropped.

    Words that differ only in letter case or a final full stop are one label, spelled as in
    `classes`, or else as most rows spell it.
    """
    with naming_file(path):
        if _is_svmlight(path):
            return _read_svmlight(path, features)
        names = [] if features is None or isinstance(features, int) else list(features)
        known = {str(at): name for at, name in enumerate([*names, label])}  # they mark a header
        frame = read_table(
            path, [LABEL], {"label": False}, remembered=known, sep=sep, header=header
        ).frame
        found = _split_table(frame, label, features, labelled)
    return found if found.y is None else found._replace(y=_one_spelling(found.y, classes))


def read_domains(
    paths: Sequence[PathLike], label: ColumnChoice = None, **layout: Any
) -> list[Labelled]:
    """Read files of one kind into the same columns: the first's, or for svmlight all that occur."""
    first = read_stream(paths[0], label, **layout)
    names = list(first.X.columns) if isinstance(first.X, pd.DataFrame) else None
    domains = [first]
    for path in paths[1:]:
        classes = [name for domain in domains for name in pd.unique(domain.y)]
        domains.append(read_stream(path, label, features=names, classes=classes, **layout))
    if len({sp.issparse(domain.X) for domain in domains}) > 1:
        raise ValueError("the target and its sources must all be tables, or all svmlight files")
    if sp.issparse(first.X):
        width = max(domain.X.shape[1] for domain in domains)
        for domain in domains:
            domain.X.resize(domain.X.shape[0], width)
    return domains


def _is_svmlight(path: PathLike) -> bool:
    if format_of(path) in (*_SVMLIGHT_SUFFIXES, ".parquet", ".csv", ".tsv"):
        return format_of(path) in _SVMLIGHT_SUFFIXES
    with open_bytes(path) as file:
        first = next((line for line in file if len(line.partition(b"#")[0].split()) > 1), b"")
    return bool(_SVMLIGHT_ROW.fullmatch(first.strip()))


def _read_svmlight(path: PathLike, features: Sequence[str] | int | None) -> Labelled:
    if not isinstance(features, int | None):
        raise ValueError("svmlight has no column names to match: give a table with a header")
    with open_bytes(path) as file:
        text = file.read()
    try:
        X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    except (ValueError, OverflowError):
        _name_bad_line(text)
        raise
    if not len(y):
        raise ValueError("it has no rows")
    X = as_rows(X)
    if features is not None:
        X.resize(len(y), features)
    return Labelled(X, as_labels(y).astype(np.int64))


def _name_bad_line(text: bytes) -> None:
    lines = text.splitlines(keepends=True)
    start, stop, cause = 0, len(lines), "it is not svmlight"
    for _ in range(stop.bit_length() + 1):
        middle = (start + stop + 1) // 2
        try:
            load_svmlight_file(io.BytesIO(b"".join(lines[start:middle])), zero_based=True)
            start = middle
        except (ValueError, OverflowError) as error:
            stop, cause = middle, str(error)
    raise ValueError(f"line {start + 1} is not 'label index:value ...': {cause}")


def _split_table(
    frame: pd.DataFrame, label: ColumnChoice, features: Sequence[str] | int | None, labelled: bool
) -> Labelled:
    columns = list(frame.columns)
    has_header = isinstance(columns[0], str)
    if features is None or isinstance(features, int):
        n_wanted, names = features, []
    else:
        n_wanted = len(features)
        names = [choose_column(columns, name, "model") for name in features] if has_header else []
    spare = [column for column in columns if column not in names]
    ids = [
        column for column in spare if _ROW_NAME.fullmatch(plain_name(column)) and column != label
    ]
    spare = [column for column in spare if column not in ids]

    if not labelled and (names or len(spare) == n_wanted):
        label = None
    elif label is not None:
        label = choose_column(columns, label, "label")
    else:
        usual = LABEL.matches(spare)
        if len(usual) > 1 or not spare:
            raise ValueError("the label's column is not clear: choose it with --label")
        label = (usual or spare)[-1]
    names = names or [column for column in spare if column != label]
    if not names or n_wanted not in (None, len(names)):
        raise ValueError(
            f"it has {len(names)} columns of features, not {n_wanted or 'one or more'}"
        )

    X: Any = np.column_stack([as_numbers(frame[name], f"feature {name!r}") for name in names])
    if features is None and has_header:
        X = pd.DataFrame(X, columns=names, copy=False)
    elif not isinstance(features, int | None):
        X = pd.DataFrame(X, columns=list(features), copy=False)
    y = _labels(frame[label]) if labelled else None
    return Labelled(X, y, label, frame[ids].reset_index(drop=True))


def _labels(column: pd.Series) -> NDArray[Any]:
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype(str).str.strip().mask(column.isna())
    elif column.dtype == bool:
        return column.to_numpy()
    labels = IdColumn.of(column, "label").values  # whole numbers become integers
    return as_labels(pd.Series(labels, column.index))


def _one_spelling(labels: NDArray[Any], classes: Iterable[Any]) -> NDArray[Any]:
    if labels.dtype.kind not in "OU":
        return labels

    def word(label: str) -> str:
        return label.removesuffix(".").casefold() if len(label) > 1 else label  # a is not A

    codes, distinct = pd.factorize(labels.astype(object))
    usual: dict[str, str] = {}
    for label in [*map(str, classes), *distinct[np.argsort(-np.bincount(codes), kind="stable")]]:
        usual.setdefault(word(label), label)
    return as_labels([usual[word(label)] for label in distinct])[codes]
