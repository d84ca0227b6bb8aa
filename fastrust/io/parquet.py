"""Parquet, in and out."""

import io
from pathlib import Path
from typing import IO

import pandas as pd

from .._core.files import PathLike
from .layout import check_width
from .source import FREE_BYTES, MAX_GROWTH, UNPACKERS, check_fits, read_bytes


def read_parquet(path: PathLike) -> pd.DataFrame:
    """A file, or a folder of parts. A named index becomes columns."""
    try:
        import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
        import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]
    except ImportError as error:
        raise ImportError("Parquet needs pyarrow: install fastrust[parquet]") from error

    n_bytes = sum(part.stat().st_size for part in [Path(path), *Path(path).rglob("*")])
    is_packed = Path(path).suffix.lower() in UNPACKERS
    try:
        parts = pq.ParquetDataset(io.BytesIO(read_bytes(path)) if is_packed else path)
        check_width(width := len(parts.schema))
        n_cells = width * sum(part.metadata.num_rows for part in parts.fragments)
        if n_cells > max(FREE_BYTES, MAX_GROWTH * n_bytes):
            raise ValueError(f"it declares {n_cells:,} cells, but is only {n_bytes:,} bytes long")
        check_fits(path, 8 * n_cells)
        frame = parts.read().to_pandas()
    except (pa.ArrowNotImplementedError, pa.ArrowTypeError, KeyError, TypeError) as error:
        raise ValueError(f"it cannot be read as a table: {error}") from error
    if named := [x for x in frame.index.names if x is not None and x not in frame.columns]:
        frame = frame.reset_index(named)
    if list(map(str, frame.columns)) == list(map(str, range(frame.shape[1]))):
        frame.columns = range(frame.shape[1])  # saved without names
    frame.attrs = {}
    return frame.reset_index(drop=True)


def write_parquet(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """A column has one type there, so ids of several types, or beyond 64 bits, go as text."""
    typed = frame.infer_objects()
    typed.attrs = {}
    for label, dtype in typed.dtypes.items():
        if pd.api.types.is_object_dtype(dtype):
            typed[label] = frame[label].map(str, na_action="ignore")
    typed.to_parquet(file, index=False)
