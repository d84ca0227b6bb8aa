"""A file's bytes or text, unpacked, within the limits that keep a bad file from filling memory."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd

from .._core.checks import check_memory
from .._core.files import PathLike

MAX_LINE_BYTES = 2**24
#: Past this many bytes, a packed file may grow at most MAX_GROWTH times. Tables grow 3 to 20 times.
FREE_BYTES, MAX_GROWTH = 2**27, 300
_BLOCK_BYTES = 2**20


def _check_growth(n_packed: int, n_unpacked: int) -> None:
    if n_unpacked > max(FREE_BYTES, MAX_GROWTH * n_packed):
        raise ValueError(
            f"it unpacks to more than {MAX_GROWTH} times its size: if that is right, unpack it"
        )


def _open_zip(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    files = [x for x in archive.infolist() if not x.is_dir() and "__MACOSX" not in x.filename]
    if len(files) != 1:
        raise ValueError(f"it holds {len(files)} files: unpack the one to read")
    _check_growth(files[0].compress_size, files[0].file_size)
    try:
        return archive.open(files[0].filename)
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise zipfile.BadZipFile(error) from error


UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def format_of(path: PathLike) -> str:
    """The suffix under any compression, in lower case.

    >>> format_of("blogs.GML.gz")
    '.gml'
    """
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in UNPACKERS else name).suffix


def read_bytes(path: PathLike, has_lines: bool = False) -> bytes:
    """All of a file, unpacked if its name says so. It is opened once, so it may be a pipe."""
    unpack = UNPACKERS.get(Path(path).suffix.lower())
    check_fits(path, Path(path).stat().st_size)
    content, line_length = io.BytesIO(), 0
    with Path(path).open("rb") as raw, unpack(raw) if unpack else raw as file:
        while block := file.read(_BLOCK_BYTES):
            content.write(block)
            check_fits(path, content.tell())
            if unpack and raw.seekable():
                _check_growth(raw.tell(), content.tell())
            line_length = 0 if b"\n" in block or b"\r" in block else line_length + len(block)
            if has_lines and line_length > MAX_LINE_BYTES:
                raise ValueError(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB")
    return content.getvalue()


def read_text(path: PathLike, has_lines: bool = True) -> str:
    text = io.TextIOWrapper(io.BytesIO(read_bytes(path, has_lines)), encoding="utf-8-sig").read()
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise ValueError(f"line {line} holds a zero byte: it is damaged, or not UTF-8 text")
    return text


def check_fits(path: PathLike, n_bytes: int) -> None:
    """Reading holds the contents at least three times over."""
    check_memory(f"reading {path}", 3 * n_bytes, "read a part of it")


@contextmanager
def naming_file(path: PathLike) -> Iterator[None]:
    """Make whatever is wrong with a file's contents one ValueError that names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: it is not UTF-8 text: save it as text in UTF-8") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path}: it cannot be unpacked: {error}") from error
    except (ValueError, OverflowError, csv.Error, pd.errors.ParserWarning) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise ValueError(f"{path}: {cause}") from error
