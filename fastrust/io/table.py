"""The one table reader. Edges, pairs, ratings and streams all come through it."""

import io
import re
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._core.checks import check_choice
from .._core.files import PathLike
from .._core.ids import FROM_FILE, IdColumn
from .._core.tables import ColumnChoice, Role, find_columns, plain_name
from .._core.values import DECIMAL, UNSURE
from .id_cells import may_dress_integers, settle_ids
from .layout import COMMENT, WHITESPACE, Layout, find_layout
from .parquet import read_parquet
from .source import format_of, naming_file, read_text

_HEAD_LINES, _HEAD_CHARACTERS = 300, 2**19
_MAX_PREAMBLE = 100_000
_FENCE = re.compile(r"\A```\w*$|^```\s*\Z", re.MULTILINE)
_TOTALS = ("total", "totals", "grandtotal", "sum")
_PREAMBLE = re.compile(rf"(?:[ \t]*+(?:[#%].*)?\n){{0,{_MAX_PREAMBLE}}}")


class Table(NamedTuple):
    #: Every column of the file. The index holds line numbers, for messages.
    frame: pd.DataFrame
    #: The label of each role's column.
    columns: dict[str, Hashable]
    #: The comment lines above the rows.
    comments: list[str]


def read_table(
    path: PathLike,
    roles: Sequence[Role],
    chosen: Mapping[str, ColumnChoice] | None = None,
    *,
    remembered: Mapping[str, Hashable] | None = None,
    sep: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    shared_ids: bool = False,
    names_rows: Callable[[Hashable], bool] = lambda label: False,
    text: str | None = None,
) -> Table:
    """Read a delimited or Parquet file and find its roles' columns. Call it under `naming_file`.

    Ids keep their spelling: a column becomes integers only if all of it is plain integers, and
    with `shared_ids` only if all the id columns are. Other columns are left for `as_numbers` and
    `as_times`, but those whose label `names_rows` are read as ids too. `text` is the file's, if
    the caller has read it already.
    """
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if format_of(path) in (".json", ".jsonl", ".ndjson", ".xls", ".xlsx", ".ods"):
        raise ValueError(f"{format_of(path)} files are not read: save it as CSV or Parquet")
    comments = []
    if format_of(path) == ".parquet":
        frame = read_parquet(path)
        columns = find_columns(frame.columns, roles, chosen, remembered)
        for role, label in columns.items():
            if not all(map(pd.api.types.is_scalar, frame[label].iloc[:100])):
                raise ValueError(f"the {role}'s column {label!r} holds lists or records")
    else:
        text = read_text(path) if text is None else text
        if text.startswith("```"):  # copied from Markdown
            text = _FENCE.sub("", text)
        given = [*(chosen or {}).values(), *(remembered or {}).values()]
        layout = _layout(text, roles, given, sep, header)
        labels, comments = _labels(layout), layout.comments
        columns = find_columns(list(labels.values()), roles, chosen, remembered)
        ids = [columns[role.name] for role in roles if role.is_id]
        names = list(filter(names_rows, labels.values()))
        decimal = decimal or (UNSURE if layout.may_group_by_points else None)
        frame = _parse(text, layout, labels, {*ids, *names}, decimal)
        is_usual = all(role.matches([columns[role.name]]) for role in roles if role.is_id)
        groups = [ids] if shared_ids else [[label] for label in ids]
        frame = _with_ids(frame, groups, ids if is_usual and len(ids) > 1 else [])
        for label in names:
            settle_ids(frame, [label], only_plain=True)
    if frame.empty:
        raise ValueError("it has no rows")
    frame.attrs = {FROM_FILE: True, DECIMAL: decimal}
    return Table(frame, columns, comments)


def read_ids(path: PathLike, what: str, column: ColumnChoice = None, **layout: Any) -> pd.Series:
    """A list of ids, such as users or items: one to a line, or a table's column of that name."""
    aliases = {"user": "user customer source", "item": "item movie product target"}[what]
    role = Role(what, (aliases, "id node"), is_id=True)
    with naming_file(path):
        frame, columns, _ = read_table(path, [role], {what: column}, **layout)
        IdColumn.of(frame[columns[what]], what)  # refuses a blank while its line is known
    return frame[columns[what]]


def _with_ids(
    frame: pd.DataFrame, groups: list[list[Hashable]], header: list[Hashable]
) -> pd.DataFrame:
    """Settle each group of id columns. A row that repeats `header`, as joined files do, goes."""
    settled = frame.copy(deep=False)
    spellings = [settle_ids(settled, group) for group in groups]
    if header and header[0] in spellings[0]:
        repeats = settled[header].eq(header).all(axis=1)
        if repeats.any():
            return _with_ids(frame[~repeats], groups, [])
    return settled


def _layout(
    text: str, roles: Sequence[Role], given: list[Any], sep: str | None, header: bool | None
) -> Layout:
    if sep is not None and len(sep) != 1 and sep not in ("", "::", WHITESPACE):
        raise ValueError(f"the separator must be one character or ::, not {sep!r}")
    names = {plain_name(x) for x in given if isinstance(x, str) and not x.isdecimal()} - {""}

    @cache
    def is_name(cell: str) -> bool:
        return plain_name(cell) in names or any(role.matches([cell]) for role in roles)

    lines = _head(text)
    if hint := re.fullmatch(r"sep=(.)", lines[0]):  # a spreadsheet's note of its separator
        sep, lines[0] = sep or hint[1], ""
    return find_layout(lines, is_name, max(sum(role.is_id for role in roles), 1), sep, header)


def _head(text: str) -> list[str]:
    """Any opening comments, then enough lines to show the layout: fewer if they are long."""
    start = stop = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
    if text.count("\n", 0, start) == _MAX_PREAMBLE:
        raise ValueError(f"it has no rows in its first {_MAX_PREAMBLE:,} lines")
    for n_lines in range(_HEAD_LINES):
        if n_lines > 4 and stop - start > _HEAD_CHARACTERS:
            break
        stop = text.find("\n", stop) + 1 or len(text)
    return text[:stop].split("\n")


def _labels(layout: Layout) -> dict[int, Hashable]:
    """The label of each position that is kept."""
    if layout.names is None:
        return {at: at for at in range(layout.width)}
    if layout.names == ["", *map(str, range(len(layout.names) - 1))]:  # pandas saved no names
        return {at: at - 1 for at in range(1, len(layout.names))}
    return {at: name or f"Unnamed: {at}" for at, name in enumerate(layout.names)}


def _parse(
    text: str, layout: Layout, labels: dict[int, Hashable], ids: set[Hashable], decimal: str | None
) -> pd.DataFrame:
    start = 0
    for _ in range(layout.skip):
        start = text.find("\n", start) + 1 or len(text)
    rows = text[start:]
    if "#" in rows or "%" in rows:
        rows = COMMENT.sub("", rows)
    separator = layout.separator
    if separator == "::":
        rows, separator = rows.replace("::", "\t"), "\t"
    if layout.width > 50 and layout.width * rows.count("\n") > max(10**7, 10 * len(rows)):
        raise ValueError(
            f"most of its lines have far fewer cells than its {layout.width:,} columns"
        )
    content = b"\n" * layout.skip + rows.encode()  # pandas then counts lines as we do
    as_text = {at for at, label in labels.items() if label in ids}
    frame = _read_with_ids(content, separator, layout, as_text)
    if decimal in (",", UNSURE) and (
        doubtful := {
            at
            for at in labels.keys() - as_text - layout.with_points
            if frame[at].dtype.kind == "f"
            or pd.api.types.infer_dtype(frame[at]).startswith("mixed")
            if frame[at].notna().any()
        }
    ):  # pandas has taken 1.000 for one
        frame = _read_csv(content, separator, layout, as_text | doubtful)
    frame.index = pd.RangeIndex(layout.skip + 1, layout.skip + 1 + len(frame), name="line")
    if frame[frame.columns[-1]].hasnans:
        frame = frame.dropna(how="all")
    if _ends_in_total(frame):
        frame = frame.iloc[:-1]
    return frame[list(labels)].rename(columns=labels)


def _read_with_ids(content: bytes, separator: str, layout: Layout, ids: set[int]) -> pd.DataFrame:
    """Left to infer their type, pandas reads ids twice as fast. That will do if none is changed."""
    if not ids or not may_dress_integers(content, separator):
        frame = _read_csv(content, separator, layout, ())
        columns = (frame[at] for at in ids)
        if all(x.dtype == np.int64 or pd.api.types.infer_dtype(x) == "string" for x in columns):
            return frame
    return _read_csv(content, separator, layout, ids)


def _read_csv(
    content: bytes, separator: str, layout: Layout, as_text: Collection[int]
) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        return pd.read_csv(
            io.BytesIO(content),
            skiprows=layout.skip,
            sep=separator,
            names=range(layout.width),
            index_col=False,
            dtype=dict.fromkeys(as_text, object),
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
        )


def _ends_in_total(frame: pd.DataFrame) -> bool:
    """Whether the last row is a spreadsheet's total: it says so, and holds a column's sum."""
    if len(frame) < 3 or not any(plain_name(cell) in _TOTALS for cell in frame.iloc[-1]):
        return False
    numbers = frame.replace(",", ".", regex=True).apply(pd.to_numeric, errors="coerce")
    above = numbers.iloc[:-1]
    return bool(np.isclose(above.sum(min_count=1), numbers.iloc[-1]).any())
