"""Rows of features and their labels, from a table or an svmlight file."""

import io
import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.datasets import load_svmlight_file

from .._core.files import PathLike
from ..data.columns import Column, factorize, matching
from ..data.ids import IdColumn
from ..data.names import (
    TIME,
    ColumnChoice,
    Role,
    choose_column,
    is_id,
    is_note,
    is_record_key,
    plain_name,
    plain_word,
)
from ..data.numbers import EMPTY, as_numbers, plain_numbers
from ..data.tables import Table
from ..data.times import as_times, holds_dates, holds_unix_times
from ..kernel_space.labels import as_labels
from ..kernel_space.rows import as_rows
from .interactions import key_columns
from .options import ReadOptions
from .source import Source, naming_file
from .table import TYPED_FORMATS, expecting, read_table, report

LABEL = Role("label", ("label class", "target", "y"))
_SVMLIGHT_SUFFIXES = (".svmlight", ".svm", ".libsvm")
_SVMLIGHT_ROW = re.compile(rb"[+-]?[\d.]+(?:\s+qid:\d+)?(?:\s+\d+:[^\s,;:]+)++\s*(?:#.*)?$")
_TWO_WORDS = re.compile(rb"(?:^|[\r\n])[ \t]*+([^\s#]++[ \t]++[^\s#][^\r\n]*)")
MAX_FEATURE_INDEX = 2**26
_ROW_NAME = re.compile(r"unnamed\d+|index|id|rowid")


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
    #: Those of a column such as time or date, if it holds dates or Unix times.
    times: NDArray[np.float64] | None = None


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
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Labelled:
    """Read svmlight, or any table that `read_edges` reads.

    `label` is a column's name or position. By default it is the column named label, class, target
    or y, or else the last. The other columns are the features, apart from those in `ignore`, a key
    such as id or order_id, and text under a name such as shop_id or notes.

    `features`, the names or the number that a model knows, picks the columns instead. Then, unless
    `labelled`, the file needs no labels. svmlight's feature j is column j, whether the file counts
    from 0 or from 1, so that any two files agree; features beyond a model's are dropped.

    Words that differ only in letter case or a final full stop are one label, spelled as in
    `classes`, or else as most rows spell it.
    """
    options = ReadOptions(sep, header, decimal, encoding=encoding, sheet=sheet)
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    with naming_file(path):
        source = Source(path, encoding)
        if _is_svmlight(source):
            if ignore:
                raise ValueError("svmlight has no columns to ignore")
            found = _read_svmlight(source.utf8(), features)
            n_comments = len(re.findall(rb"(?:^|[\r\n])[ \t]*#", source.utf8()))
            taken: dict[str, Any] = {
                "label": "first on each line",
                "features": f"{found.X.shape[1]:,}",
            }
            report(path, taken, (), n_comments)
            return found
        names = [] if features is None or isinstance(features, int) else list(features)
        file = read_table(source, expecting([LABEL], [*names, label, *ignore], 1), options)
        found = _split_table(file.table, label, features, labelled, ignore)
        found = found._replace(times=_times(file.table))
    used = [x for x in file.table.labels if x != found.label and x not in found.ignored]
    taken = {"label": [found.label] * (found.label is not None), "features": used}
    report(path, taken, found.ignored, file.n_comments)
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


def _times(table: Table) -> NDArray[np.float64] | None:
    for column in map(table.__getitem__, TIME.matches(table.labels)[:1]):
        if holds_unix_times(column) or holds_dates(column):
            with suppress(ValueError):  # a stream has no options to settle a date, nor needs one
                return as_times(column)
    return None


def _is_svmlight(source: Source) -> bool:
    if source.suffix in (*_SVMLIGHT_SUFFIXES, *TYPED_FORMATS, ".csv", ".tsv"):
        return source.suffix in _SVMLIGHT_SUFFIXES
    first = _TWO_WORDS.search(source.utf8())
    return bool(first and _SVMLIGHT_ROW.match(first[1]))


def _read_svmlight(text: bytes, features: Sequence[str] | int | None) -> Labelled:
    if not isinstance(features, int | None):
        raise ValueError("svmlight has no column names to match: give a table with a header")
    try:
        X, y = load_svmlight_file(io.BytesIO(b"\n".join(text.splitlines())), zero_based=True)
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


def _is_text(column: Column) -> bool:
    """Whether most cells hold no number. One bad cell among numbers is an error instead."""
    text = column.spellings()[0]
    first = text.filter(~matching(text, EMPTY))[:100]
    return 2 * matching(first, r"[\W\d]*\d(?:e[+-]?\d+)?\W*|true|false").sum() < max(len(first), 1)


def _is_key(column: Column) -> bool:
    """Whether it names the rows or other things. Numbers under shop_id may be a feature."""
    if not isinstance(column.label, str) or not is_id(column.label):
        return False
    if _is_text(column):
        return True
    text = column.spellings()[0]
    is_unique = len(text) == len(column) > 1
    is_named_so = is_record_key(column.label) and plain_name(column.label).endswith("id")
    return (is_unique or is_named_so) and bool(matching(text, r"\d+(\.0)?").all())


def _split_table(
    table: Table,
    label: ColumnChoice,
    features: Sequence[str] | int | None,
    labelled: bool,
    ignore: Sequence[Hashable],
) -> Labelled:
    columns, has_header = table.labels, table.has_header
    names: list[Hashable] = []
    if features is None or isinstance(features, int):
        n_wanted = features
    else:
        n_wanted = len(features)
        names = [
            name if name in table else choose_column(columns, name, "model")
            for name in (features if has_header else ())
        ]
    taken = {*names, *(choose_column(columns, name, "list to ignore") for name in ignore)}
    spare = [
        column
        for column in columns
        if column not in taken
        if column == label
        or not (_is_row_name(column) or (is_note(column) and _is_text(table[column])))
    ]
    keys = [column for column in spare if column != label and _is_key(table[column])]

    if not labelled and (names or len(spare) - len(keys) == n_wanted):
        label = None
    elif label is not None:
        label = choose_column(columns, label, "label")
    else:
        usual = LABEL.matches(spare)
        if len(usual) > 1 or not spare:
            raise ValueError("the label's column is not clear: choose it with label=")
        label = (usual or [x for x in spare if x not in keys] or spare)[-1]
    names = names or [column for column in spare if column != label and column not in keys]
    if not names or n_wanted not in (None, len(names)):
        raise ValueError(
            f"it has {len(names)} columns of features, not {n_wanted or 'one or more'}"
        )

    X: Any = np.column_stack([_feature(table[name]) for name in names])
    if features is None and has_header:
        X = pd.DataFrame(X, columns=names, copy=False)
    elif not isinstance(features, int | None):
        X = pd.DataFrame(X, columns=list(features), copy=False)
    y = _labels(table[label]) if labelled else None
    used = {*names, label}
    ignored = [column for column in columns if column not in used]
    return Labelled(X, y, label, key_columns(table, ignored), ignored)


def _feature(cells: Column) -> NDArray[np.float64]:
    try:
        return as_numbers(cells, f"feature {cells.label!r}")
    except ValueError as error:
        raise ValueError(f"{error}; ignore= leaves a column out") from error


def _labels(column: Column) -> NDArray[Any]:
    text, places = column.spellings()
    column.require(matching(text, "")[places], "label")
    if matching(text, "true|false").all():
        return matching(text, "true")[places]
    numbers = plain_numbers(Column(pa.chunked_array([text])))
    if (
        numbers is None
        or np.isnan(numbers).all()
        or not (column.origin.is_text or column.kind != "text")
    ):
        return as_labels(text.to_numpy(zero_copy_only=False)[places])
    if (odd := ~np.isfinite(numbers) | (numbers != np.floor(numbers))).any():
        column.refuse(odd[places], "label", "is continuous, and no class")
    return as_labels(IdColumn.of(numbers).values[places])


def _one_spelling(labels: NDArray[Any], classes: Iterable[Any]) -> NDArray[Any]:
    if labels.dtype.kind not in "OU":
        return labels
    distinct, codes = factorize(labels.astype(object))
    usual: dict[str, str] = {}
    for label in [*map(str, classes), *distinct[np.argsort(-np.bincount(codes), kind="stable")]]:
        usual.setdefault(plain_word(label), label)
    return as_labels([usual[plain_word(label)] for label in distinct])[codes]
