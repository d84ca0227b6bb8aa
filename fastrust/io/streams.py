"""Rows of features and their labels, from a table or an svmlight file."""

import io
import re
import unicodedata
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
from .._core.values import AS_ASCII, as_numbers
from ..kernel_space.labels import as_labels
from ..kernel_space.rows import as_rows
from .source import format_of, naming_file, read_text
from .table import read_table

LABEL = Role("label", ("label class", "target", "y"))
_SVMLIGHT_SUFFIXES = (".svmlight", ".svm", ".libsvm")
_SVMLIGHT_ROW = re.compile(r"[+-]?[\d.]+(?:\s+qid:\d+)?(?:\s+\d+:[^\s,;:]+)++\s*(?:#.*)?$")
_TWO_WORDS = re.compile(r"^[ \t]*+([^\s#]++[ \t]++[^\s#].*)", re.MULTILINE)
MAX_FEATURE_INDEX = 2**26
_ROW_NAME = re.compile(r"unnamed\d+|index|id|rowid")
_KEY = re.compile(r".*(?:[\W_](?i:id)|[a-z]I[dD])|(?i:uuid|guid)")
_NOTE = re.compile(r"(?:note|remark|comment|memo)s?")


class Labelled(NamedTuple):
    #: A DataFrame under a header, an array without one, and a CSR array from svmlight.
    X: Any
    y: NDArray[Any] | None
    #: The label's column, if it has one.
    label: Hashable | None = None
    #: The columns that only name the rows.
    ids: pd.DataFrame | None = None
    #: Every column that is neither a feature nor the label.
    ignored: Sequence[Hashable] = ()


def read_stream(
    path: PathLike,
    label: ColumnChoice = None,
    *,
    features: Sequence[str] | int | None = None,
    labelled: bool = True,
    classes: Iterable[Any] = (),
    ignore: Iterable[Hashable] = (),
    sep: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
) -> Labelled:
    """Read a delimited, Parquet or svmlight file.

    `label` is a column's name or position. By default it is the column named label, class, target
    or y, or else the last. The other columns are the features, apart from those in `ignore`, one
    named id or index, and text under a name such as order_id or notes.

    `features`, the names or the number that a model knows, picks the columns instead. Then, unless
    `labelled`, the file needs no labels. svmlight's feature j is column j, whether the file counts
    from 0 or from 1, so that any two files agree; features beyond a model's are dropped.

    Words that differ only in letter case or a final full stop are one label, spelled as in
    `classes`, or else as most rows spell it.
    """
    with naming_file(path):
        text = None if format_of(path) == ".parquet" else read_text(path)
        ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        if text is not None and _is_svmlight(path, text):
            if ignore:
                raise ValueError("svmlight has no columns to ignore")
            return _read_svmlight(text.encode(), features)
        names = [] if features is None or isinstance(features, int) else list(features)
        known = {str(at): name for at, name in enumerate([*names, label, *ignore])}  # mark a header
        used = {plain_name(name) for name in [*names, label]}

        def names_rows(column: Hashable) -> bool:
            return plain_name(column) not in used and (
                _is_row_name(column)
                or bool(names and _is_key(column) and not LABEL.matches([column]))
            )

        layout: dict[str, Any] = {"sep": sep, "header": header, "decimal": decimal, "text": text}
        frame = read_table(
            path, [LABEL], {"label": False}, remembered=known, names_rows=names_rows, **layout
        ).frame
        found = _split_table(frame, label, features, labelled, ignore)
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
        shared = layout | {"ignore": ()} if names else layout  # names leave out the rest anyway
        domains.append(read_stream(path, label, features=names, classes=classes, **shared))
    if len({sp.issparse(domain.X) for domain in domains}) > 1:
        raise ValueError("the target and its sources must all be tables, or all svmlight files")
    if sp.issparse(first.X):
        width = max(domain.X.shape[1] for domain in domains)
        for domain in domains:
            domain.X.resize(domain.X.shape[0], width)
    return domains


def _is_svmlight(path: PathLike, text: str) -> bool:
    if format_of(path) in (*_SVMLIGHT_SUFFIXES, ".csv", ".tsv"):
        return format_of(path) in _SVMLIGHT_SUFFIXES
    first = _TWO_WORDS.search(text)
    return bool(first and _SVMLIGHT_ROW.match(first[1]))


def _read_svmlight(text: bytes, features: Sequence[str] | int | None) -> Labelled:
    if not isinstance(features, int | None):
        raise ValueError("svmlight has no column names to match: give a table with a header")
    try:
        X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    except (ValueError, OverflowError):
        _name_bad_line(text)
        raise
    if not len(y):
        raise ValueError("it has no rows")
    if X.shape[1] > MAX_FEATURE_INDEX + 1:
        raise ValueError(
            f"feature {X.shape[1] - 1:,} is beyond the last possible, {MAX_FEATURE_INDEX:,}: "
            "number the features in sequence, or hash them to fewer bits"
        )
    X = as_rows(X)
    if features is not None:
        X.resize(len(y), features)
    return Labelled(X, as_labels(IdColumn.of(y, "label").values))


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


def _is_row_name(column: Hashable) -> bool:
    return bool(_ROW_NAME.fullmatch(plain_name(column)))


def _is_key(column: Hashable) -> bool:
    return bool(_KEY.fullmatch(str(column)))


def _is_text(cells: pd.Series) -> bool:
    """Whether most cells hold no number. One bad cell among numbers is an error instead."""
    if pd.api.types.is_numeric_dtype(cells):
        return bool(cells.isna().all())
    first = cells.dropna().iloc[:100].astype(str)
    return bool(first.str.fullmatch(r"[\W\d]*\d(?:[eE][+-]?\d+)?\W*").mean() < 0.5)


def _split_table(
    frame: pd.DataFrame,
    label: ColumnChoice,
    features: Sequence[str] | int | None,
    labelled: bool,
    ignore: Sequence[Hashable],
) -> Labelled:
    columns = list(frame.columns)
    has_header = isinstance(columns[0], str)
    names: list[Hashable] = []
    if features is None or isinstance(features, int):
        n_wanted = features
    else:
        n_wanted = len(features)
        names = [
            name if name in frame else choose_column(columns, name, "model")
            for name in (features if has_header else ())
        ]
    taken = {*names, *(choose_column(columns, name, "list to ignore") for name in ignore)}
    spare = [
        column
        for column in columns
        if column not in taken
        if column == label
        or not (
            _is_row_name(column)
            or (_NOTE.fullmatch(plain_name(column)) and _is_text(frame[column]))
        )
    ]
    keys = [column for column in spare if _is_key(column) and _is_text(frame[column])]

    if not labelled and (names or len(spare) - len(keys) == n_wanted):
        label = None
    elif label is not None:
        label = choose_column(columns, label, "label")
    else:
        usual = LABEL.matches(spare)
        if len(usual) > 1 or not spare:
            raise ValueError("the label's column is not clear: choose it with --label")
        label = (usual or spare)[-1]
    names = names or [column for column in spare if column != label and column not in keys]
    if not names or n_wanted not in (None, len(names)):
        raise ValueError(
            f"it has {len(names)} columns of features, not {n_wanted or 'one or more'}"
        )

    X: Any = np.column_stack([_feature(frame[name]) for name in names])
    if features is None and has_header:
        X = pd.DataFrame(X, columns=names, copy=False)
    elif not isinstance(features, int | None):
        X = pd.DataFrame(X, columns=list(features), copy=False)
    y = _labels(frame[label]) if labelled else None
    used = {*names, label}
    ignored = [column for column in columns if column not in used]
    ids = [column for column in ignored if _is_row_name(column) or _is_key(column)]
    return Labelled(X, y, label, frame[ids].reset_index(drop=True), ignored)


def _feature(cells: pd.Series) -> NDArray[np.float64]:
    try:
        return as_numbers(cells, f"feature {cells.name!r}")
    except ValueError as error:
        raise ValueError(f"{error}; ignore= (--ignore) leaves a column out") from error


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
        label = unicodedata.normalize("NFC", label).translate(AS_ASCII)
        return label.removesuffix(".").casefold() if len(label) > 1 else label  # a is not A

    codes, distinct = pd.factorize(labels.astype(object))
    usual: dict[str, str] = {}
    for label in [*map(str, classes), *distinct[np.argsort(-np.bincount(codes), kind="stable")]]:
        usual.setdefault(word(label), label)
    return as_labels([usual[word(label)] for label in distinct])[codes]
