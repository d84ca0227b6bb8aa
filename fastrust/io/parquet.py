"""Parquet, in and out."""

import re
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from ..data.columns import Origin
from ..data.ids import PLAIN_INTEGER, spelling
from ..data.tables import Table
from .source import FREE_BYTES, MAX_GROWTH, Source, check_fits, check_width

#: What pandas and Dask call an index that has no name.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def read_parquet(source: Source, origin: Origin, with_index: bool = False) -> Table:
    """A file, or a folder of parts, with every column that any of them has.

    `with_index` puts the index that pandas saved first, even if it has no name.
    """
    import pyarrow.parquet as pq

    paths = _parts(source.path) if source.path.is_dir() else [source.path]
    n_bytes, n_cells, parts = sum(path.stat().st_size for path in paths), 0, []
    try:
        for path in paths:
            with pq.ParquetFile(pa.BufferReader(source.data()) if source.unpack else path) as file:
                check_width(file.metadata.num_columns)
                n_cells += file.metadata.num_columns * file.metadata.num_rows
                if n_cells > max(FREE_BYTES, MAX_GROWTH * n_bytes):
                    raise ValueError(
                        f"it declares {n_cells:,} cells, but is only {n_bytes:,} bytes long"
                    )
                check_fits(source.path, 8 * n_cells)
                parts.append(_with_outer_columns(file.read(), path.relative_to(source.path)))
        whole = _joined(parts)
    except (pa.ArrowNotImplementedError, pa.ArrowTypeError, KeyError, TypeError) as error:
        raise ValueError(f"it cannot be read as a table: {error}") from error
    names = [name for name in whole.column_names if not _UNNAMED_INDEX.fullmatch(name)]
    if with_index:
        saved = (parts[0].schema.pandas_metadata or {}).get("index_columns", ())
        names = list(dict.fromkeys([x for x in whole.column_names if x in saved] + names))
    return Table(names, whole.select(names).column, len(whole), origin)


def _parts(folder: Path) -> list[Path]:
    """In the order of their numbers: part.2 comes before part.10."""

    def order(path: Path) -> list[Any]:
        return [int(x) if at % 2 else x for at, x in enumerate(re.split(r"([0-9]+)", str(path)))]

    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    paths = [path for path in paths if not any(name[0] in "._" for name in path.parts)]
    if not paths:
        raise ValueError("the folder has no Parquet parts")
    return [folder / path for path in sorted(paths, key=order)]


def _with_outer_columns(part: pa.Table, path: Path) -> pa.Table:
    """With a named index that only pandas' notes hold, and the keys of folders such as day=2."""
    for index in (part.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] not in (None, *part.column_names):
            steps = range(index["start"], index["stop"], index["step"])
            part = part.add_column(0, index["name"], pa.array(steps[: len(part)], pa.int64()))
    for key, is_key, text in (unquote(name).partition("=") for name in path.parent.parts):
        if is_key and key not in part.column_names:
            value: Any = int(text) if PLAIN_INTEGER.fullmatch(text) and len(text) < 19 else text
            value = None if text == "__HIVE_DEFAULT_PARTITION__" else value
            part = part.append_column(key, pa.repeat(value, len(part)))
    return part


def _joined(parts: list[pa.Table]) -> pa.Table:
    """A column whose parts differ in kind, as 7 and "guest" do, becomes text."""
    parts = [part for part in parts if len(part)] or parts
    types: dict[str, set[pa.DataType]] = {}
    for field in (field for part in parts for field in part.schema):
        types.setdefault(field.name, set()).add(field.type)
    for name in [name for name, found in types.items() if len(found) > 1]:
        try:
            pa.unify_schemas(
                [pa.schema({name: x}) for x in types[name]], promote_options="permissive"
            )
        except pa.ArrowTypeError:
            parts = [
                part.set_column(at, name, part[name].cast(pa.large_string()))
                if (at := part.schema.get_field_index(name)) >= 0
                else part
                for part in parts
            ]
    return pa.concat_tables(parts, promote_options="permissive")


def write_parquet(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """A column has one type there, so ids of several types, or beyond 64 bits, go as text."""
    typed = frame.infer_objects()
    for label, dtype in typed.dtypes.items():
        if pd.api.types.is_object_dtype(dtype):
            typed[label] = frame[label].map(spelling, na_action="ignore")
    typed.to_parquet(file, index=False)
