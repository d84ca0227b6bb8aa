"""Writing result tables."""

import gzip
import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import pandas as pd

from .._core.files import PathLike, atomic_write
from ..data.columns import Column
from ..data.ids import spelling
from ..data.written_ids import FORMULA
from .parquet import write_parquet
from .source import UNPACKERS, format_of

_CHUNK_ROWS = 2**16
_SUFFIXES = ("", ".csv", ".txt", ".tsv", ".jsonl", ".ndjson", ".parquet")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break a line."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def write_table(frame: pd.DataFrame, path: PathLike | None = None) -> None:
    """Write CSV, or by the file's suffix TSV, JSON lines or Parquet. No path means standard output.

    In CSV and TSV, text that a spreadsheet would run gets a leading apostrophe. JSON lines and
    Parquet keep every id byte for byte.
    """
    if path is None:
        shown = _mapped_text(frame, printable) if sys.stdout.isatty() else _escape_formulas(frame)
        shown.to_csv(sys.stdout, index=False)
        return
    check_table_name(path)
    suffix = Path(path).suffix.lower()
    with (
        atomic_write(path) as raw,
        gzip.GzipFile("", "wb", 6, raw) if suffix == ".gz" else nullcontext(raw) as file,
    ):
        _write(frame, file, format_of(path))  # type: ignore[arg-type]


def check_table_name(path: PathLike) -> None:
    is_packed_otherwise = Path(path).suffix.lower() in UNPACKERS.keys() - {".gz"}
    if is_packed_otherwise or format_of(path) not in _SUFFIXES:
        raise ValueError(f"{path}: write .csv, .tsv, .jsonl or .parquet, with or without .gz")


def _write(frame: pd.DataFrame, file: IO[bytes], form: str) -> None:
    if form == ".parquet":
        write_parquet(frame, file)
    elif form in (".jsonl", ".ndjson"):
        for start in range(0, len(frame), _CHUNK_ROWS):
            file.write(_json_lines(frame.iloc[start : start + _CHUNK_ROWS]).encode())
    else:
        _escape_formulas(frame).to_csv(file, sep="\t" if form == ".tsv" else ",", index=False)


def _json_lines(frame: pd.DataFrame) -> str:
    """`DataFrame.to_json` would round floats to 15 digits, and cannot hold the longest ids."""
    keys = (json.dumps(str(label), ensure_ascii=False).replace("%", "%%") for label in frame)
    line = "{" + ", ".join(f"{key}: %s" for key in keys) + "}\n"
    columns = []
    for _, column in frame.items():
        values = column.astype(object).where(column.notna(), None).tolist()
        if pd.api.types.infer_dtype(column) in ("string", "integer", "floating", "boolean"):
            # One call for the whole column. No value holds a raw line break.
            columns.append(
                json.dumps(values, ensure_ascii=False, separators=("\n", ":"))[1:-1].split("\n")
            )
        else:
            columns.append(
                [json.dumps(value, ensure_ascii=False, default=spelling) for value in values]
            )
    return "".join(map(line.__mod__, zip(*columns, strict=True)))


def _escape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    return _mapped_text(frame, lambda text: f"'{text}" if FORMULA.match(text) else text)


def _mapped_text(frame: pd.DataFrame, change: Any) -> pd.DataFrame:
    def on_text(value: Any) -> Any:
        value = spelling(value) if isinstance(value, bytes) else value
        return change(value) if isinstance(value, str) else value

    changed = frame.copy(deep=False)
    for label in frame.select_dtypes(exclude=["number", "bool"]):
        if any(on_text(value) is not value for value in Column.of(frame[label]).distinct()[0]):
            changed[label] = pd.Series(map(on_text, frame[label]), frame.index, object)
    return changed.rename(columns=on_text)
