"""The one table reader. Edges, pairs, ratings and streams all come through it."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from .._core.files import PathLike
from .._core.ids import FROM_FILE, PLAIN_INTEGER, IdColumn
from .._core.tables import ColumnChoice, Role, find_columns, plain_name
from .layout import COMMENT, Layout, find_layout

_HEAD = re.compile(r"(?:.*\n?){1,300}")
_WHOLE_FLOAT = re.compile(r"(0|-?[1-9][0-9]{0,14})\.0+ *")
_TOTALS = ("total", "totals", "grandtotal", "sum")
_PREAMBLE = re.compile(r"(?:[ \t]*(?:[#%].*)?\n)*")


class Table(NamedTuple):
    #: Every column of the file. The index holds line numbers, for messages.
    frame: pd.DataFrame
    #: The label of each role's column.
    columns: dict[str, Hashable]
    #: The comment lines above the rows.
    comments: list[str]


def _open_zip(path: PathLike) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [x for x in archive.namelist() if not x.endswith("/") and "__MACOSX" not in x]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files: unpack the one to read")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def open_bytes(path: PathLike) -> IO[bytes]:
    """Open a file, unpacking it if its name ends in .gz, .bz2, .xz or .zip."""
    opener = _OPENERS.get(Path(path).suffix.lower())
    return opener(path) if opener else Path(path).open("rb")


def format_of(path: PathLike) -> str:
    """The suffix under any compression, in lower case.

    >>> format_of("blogs.GML.gz")
    '.gml'
    """
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in _OPENERS else name).suffix


@contextmanager
def naming_file(path: PathLike) -> Iterator[None]:
    """Make whatever is wrong with a file's contents one ValueError that names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: it is not UTF-8 text: save it as CSV in UTF-8") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path}: it cannot be unpacked: {error}") from error
    except (ValueError, csv.Error, pd.errors.ParserWarning) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise ValueError(f"{path}: {cause}") from error


def read_table(
    path: PathLike,
    roles: Sequence[Role],
    chosen: Mapping[str, ColumnChoice] | None = None,
    *,
    remembered: Mapping[str, Hashable] | None = None,
    sep: str | None = None,
    header: bool | None = None,
    shared_ids: bool = False,
) -> Table:
    """Read a delimited or Parquet file and find its roles' columns. Call it under `naming_file`.

    Ids keep their spelling: a column becomes integers only if all of it is plain integers, and
    with `shared_ids` only if all the id columns are. Other columns are left for `as_numbers` and
    `as_times`.
    """
    if format_of(path) == ".parquet":
        frame = pd.read_parquet(path).reset_index(drop=True)
        columns = find_columns(frame.columns, roles, chosen, remembered)
        table = Table(frame, columns, [])
    else:
        with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as file:
            text = file.read()
        given = [*(chosen or {}).values(), *(remembered or {}).values()]
        layout = _layout(text, roles, given, sep, header)
        labels = _labels(layout)
        columns = find_columns(list(labels.values()), roles, chosen, remembered)
        ids = [columns[role.name] for role in roles if role.is_id]
        frame = _parse(text, layout, labels, ids)
        for group in [ids] if shared_ids else [[label] for label in ids]:
            _settle_ids(frame, group)
        table = Table(frame, columns, layout.comments)
    if table.frame.empty:
        raise ValueError("it has no rows")
    table.frame.attrs[FROM_FILE] = True
    return table


def read_ids(path: PathLike, what: str) -> pd.Series:
    """A list of ids, such as users or items: one to a line, or a table's column of that name."""
    aliases = {"user": "user customer source", "item": "item movie product target"}[what]
    with naming_file(path):
        frame, columns, _ = read_table(path, [Role(what, (aliases, "id node"), is_id=True)])
        IdColumn.of(frame[columns[what]], what)  # refuses a blank while its line is known
    return frame[columns[what]]


def _layout(
    text: str, roles: Sequence[Role], given: list[Any], sep: str | None, header: bool | None
) -> Layout:
    if "\0" in text:
        raise ValueError("it is not UTF-8 text: save it as CSV in UTF-8")
    names = {plain_name(x) for x in given if isinstance(x, str) and not x.isdecimal()} - {""}

    def is_name(cell: str) -> bool:
        return plain_name(cell) in names or any(role.matches([cell]) for role in roles)

    preamble = _PREAMBLE.match(text)
    head = _HEAD.match(text, preamble.end() if preamble else 0)
    lines = text[: head.end() if head else 0].split("\n")
    if hint := re.fullmatch(r"sep=(.)", lines[0]):  # a spreadsheet's note of its separator
        sep, lines[0] = sep or hint[1], ""
    return find_layout(lines, is_name, max(sum(role.is_id for role in roles), 1), sep, header)


def _labels(layout: Layout) -> dict[int, Hashable]:
    """The label of each position that is kept."""
    if layout.names is None:
        return {at: at for at in range(layout.width)}
    if layout.names == ["", *map(str, range(len(layout.names) - 1))]:  # pandas saved no names
        return {at: at - 1 for at in range(1, len(layout.names))}
    return {at: name or f"Unnamed: {at}" for at, name in enumerate(layout.names)}


def _parse(
    text: str, layout: Layout, labels: dict[int, Hashable], ids: list[Hashable]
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
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        frame = pd.read_csv(
            io.BytesIO(b"\n" * layout.skip + rows.encode()),  # pandas then counts lines as we do
            skiprows=layout.skip,
            sep=separator,
            names=range(layout.width),
            index_col=False,
            dtype={at: object for at, label in labels.items() if label in ids},
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    frame.index = pd.RangeIndex(layout.skip + 1, layout.skip + 1 + len(frame), name="line")
    if frame[frame.columns[-1]].hasnans:
        frame = frame.dropna(how="all")
    if _ends_in_total(frame):
        frame = frame.iloc[:-1]
    return frame[list(labels)].rename(columns=labels)


def _ends_in_total(frame: pd.DataFrame) -> bool:
    """Whether the last row is a spreadsheet's total: it says so, and holds a column's sum."""
    if len(frame) < 3 or not any(plain_name(cell) in _TOTALS for cell in frame.iloc[-1]):
        return False
    numbers = frame.replace(",", ".", regex=True).apply(pd.to_numeric, errors="coerce")
    above = numbers.iloc[:-1]
    return bool(np.isclose(above.sum(min_count=1), numbers.iloc[-1]).any())


def _settle_ids(frame: pd.DataFrame, labels: list[Hashable]) -> None:
    """Trim the ids, and make them integers if nothing is lost. Blank ones stay blank."""
    if not labels or frame.empty:
        return
    for label in labels:  # a column that passed through floats has .0 after every id
        column = frame[label]
        if all(_WHOLE_FLOAT.fullmatch(str(text)) for text in column.to_numpy()):
            frame[label] = column.str.partition(".")[0].astype(object)
    codes, distinct = pd.factorize(np.concatenate([frame[label].to_numpy() for label in labels]))
    spellings = [text.strip() for text in distinct]
    if codes.size and codes.min() >= 0 and all(map(PLAIN_INTEGER.fullmatch, spellings)):
        numbers = list(map(int, spellings))
        ids = np.array(numbers, np.int64 if max(map(abs, numbers)) < 2**63 else object)
    else:
        ids = np.array([*spellings, ""], object)
    for label, part in zip(labels, np.split(codes, len(labels)), strict=True):
        frame[label] = pd.Series(ids[part], frame.index, ids.dtype)
