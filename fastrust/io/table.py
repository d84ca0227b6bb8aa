"""The one table reader: a file of any tabular format becomes a `Table`."""

import io
import json
import logging
import zipfile
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from .._core.files import PathLike
from ..data.names import Role, plain_name
from ..data.tables import Table, columns_of_records, listed
from .delimited import FileTable, read_delimited, read_records
from .layout import Expected
from .options import ReadOptions
from .parquet import read_parquet
from .records import Record, lines_of
from .source import WORKBOOKS, Source, check_growth

#: Each reader says here, at the level INFO, what it made of a file.
LOG = logging.getLogger("fastrust.io")
TYPED_FORMATS = (".parquet", ".jsonl", ".ndjson", *WORKBOOKS)
_NOT_READ = (
    *(".arff", ".json", ".xls", ".xlsb", ".ods", ".feather", ".arrow", ".orc", ".avro", ".pkl"),
    *(".pickle", ".npy", ".npz", ".mat", ".h5", ".sqlite", ".xml", ".html", ".dot", ".gdf", ".paj"),
)


def expecting(
    roles: Sequence[Role],
    names: Iterable[Hashable] = (),
    min_columns: int = 2,
    has_header: bool = False,
) -> Expected:
    """A table whose header may have the usual names of these roles, or these names."""
    given = {plain_name(x) for x in names if isinstance(x, str) and not x.isdecimal()} - {""}

    @cache
    def is_name(cell: str) -> bool:
        is_short = len(cell) < 200
        return is_short and (plain_name(cell) in given or any(x.matches([cell]) for x in roles))

    return Expected(is_name, min_columns, has_header)


def read_table(
    source: Source, expected: Expected, options: ReadOptions, with_index: bool = False
) -> FileTable:
    if source.suffix in _NOT_READ:
        name = source.suffix[1:].upper()
        raise ValueError(f"{name} files are not read: save it as CSV, JSON lines, Parquet or .xlsx")
    if source.suffix == ".parquet":
        found = FileTable(read_parquet(source, options.origin, with_index))
    elif source.suffix in (".jsonl", ".ndjson"):
        found = FileTable(_read_json_lines(source.utf8(), options))
    elif source.suffix in WORKBOOKS:
        found = read_records(_worksheet(source.data(), options.sheet), expected, options)
    else:
        found = read_delimited(source.utf8(), expected, options)
    if not len(found.table):
        raise ValueError("it has no rows")
    return found


def report(
    path: PathLike,
    taken: Mapping[str, Any],
    ignored: Sequence[Hashable] = (),
    n_comments: int | None = None,
) -> None:
    """Log the columns that were taken, by role, and what was skipped."""

    def shown(labels: Any) -> str:
        if isinstance(labels, list):
            return ", ".join(map(shown, labels[:12])) + (
                f" and {len(labels) - 12:,} more" if labels[12:] else ""
            )
        return labels if isinstance(labels, str) else f"column {labels}"

    parts = [
        f"{role}: {shown(labels)}"
        for role, labels in {**taken, "ignored": list(ignored)}.items()
        if labels != []
    ]
    if n_comments is not None:
        parts.append(f"{n_comments:,} comment line{'s' * (n_comments != 1)} skipped")
    LOG.info("%s: %s", path, "; ".join(parts))


def _read_json_lines(content: bytes, options: ReadOptions) -> Table:
    """By `json`, as Arrow rounds the longest integers and allows one type of id to a column."""
    rows: dict[int, Any] = {}
    for number, line in enumerate(lines_of(content), 1):
        if line.strip():
            try:
                rows[number] = json.loads(line)
            except (json.JSONDecodeError, RecursionError) as error:
                raise ValueError(
                    f"line {number} is not JSON: {getattr(error, 'msg', error)}"
                ) from None
            if not isinstance(rows[number], dict):
                raise ValueError(f"line {number} is not an object with a key for each column")
    numbers = list(rows)
    origin = options.origin._replace(name_row=lambda at: f"line {numbers[at]}")
    return Table.of(columns_of_records(list(rows.values())), origin)


def _worksheet(content: bytes, sheet: str | int | None) -> Iterator[Record]:
    try:
        import openpyxl
    except ImportError as error:
        raise ImportError("a workbook needs openpyxl: install fastrust[excel]") from error

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_growth(len(content), sum(entry.file_size for entry in archive.infolist()))
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        pages = {page.title: page for page in book.worksheets}
        if sheet is None:
            names = [x for x in pages if len(pages) == 1 or next(_cells(pages[x]), None)]
        else:
            names = [x for x in pages if x.casefold() == str(sheet).casefold()]
            names = names or [x for at, x in enumerate(pages) if str(at) == str(sheet)]
        if len(names) != 1:
            raise ValueError(f"it has the sheets {listed(list(pages))}: choose one with sheet=")
        yield from _cells(pages[names[0]])
    except (KeyError, SyntaxError, TypeError) as error:  # XML's errors are SyntaxErrors
        raise ValueError(f"it cannot be read as a workbook: {error}") from error


def _cells(page: Any) -> Iterator[Record]:
    page.reset_dimensions()  # some writers declare too few rows
    for number, row in enumerate(page.iter_rows(values_only=True), 1):
        if any(cells := ["" if value is None else str(value).strip() for value in row]):
            yield Record(number, cells)
