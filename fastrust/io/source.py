"""A file's bytes or text, unpacked, within the limits that keep a bad file from filling memory."""

import bz2
import codecs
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

from .._core.caching import cached_property
from .._core.checks import check_memory
from .._core.files import PathLike

WORKBOOKS = (".xlsx", ".xlsm")
MAX_COLUMNS = 100_000
MAX_LINE_BYTES = 2**24
#: Past this many bytes, a packed file may grow at most MAX_GROWTH times. Tables grow 3 to 20 times.
FREE_BYTES, MAX_GROWTH = 2**27, 300
_BLOCK_BYTES = 2**20
_NOT_UTF8 = "not UTF-8 text: name its encoding with encoding=, such as cp1252 or utf-16"


def check_growth(n_packed: int, n_unpacked: int) -> None:
    if n_unpacked > max(FREE_BYTES, MAX_GROWTH * n_packed):
        raise ValueError(
            f"it unpacks to more than {MAX_GROWTH} times its size: if that is right, unpack it"
        )


def _open_zip(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    files = [x for x in archive.infolist() if not x.is_dir() and "__MACOSX" not in x.filename]
    if len(files) != 1:
        raise ValueError(f"it holds {len(files)} files: unpack the one to read")
    check_growth(files[0].compress_size, files[0].file_size)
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


class Source:
    """A file that is opened once, so it may be a pipe. It is unpacked if its name says so."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path, self.encoding = Path(path), encoding
        self.unpack = UNPACKERS.get(self.path.suffix.lower())

    @cached_property
    def suffix(self) -> str:
        """That of its format, which a zip gives by the name of the file within."""
        if self.path.is_dir():
            return ".parquet"
        return format_of(self._unpacked[0] if self.unpack is _open_zip else self.path)

    def data(self) -> bytes:
        return self._unpacked[1]

    def utf8(self, has_lines: bool = True) -> bytes:
        """Its text, without a byte-order mark. Whoever parses it finds out if it is not UTF-8."""
        content = self.data().decode(self.encoding).encode() if self.encoding else self.data()
        if (at := content.find(0)) >= 0:
            line = len((content[:at] + b" ").splitlines())
            raise ValueError(f"line {line} holds a zero byte: it is damaged, or {_NOT_UTF8}")
        step = MAX_LINE_BYTES // 16
        run = 0
        for start in range(0, len(content) * has_lines, step):
            has_break = any(content.find(end, start, start + step) >= 0 for end in b"\n\r")
            if (run := 0 if has_break else run + step) > MAX_LINE_BYTES:
                raise ValueError(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB")
        return content.removeprefix(codecs.BOM_UTF8)

    @cached_property
    def _unpacked(self) -> tuple[str, bytes]:
        """The name and the bytes of the file within."""
        check_fits(self.path, self.path.stat().st_size)
        if not self.unpack and self.path.is_file():
            return self.path.name, self.path.read_bytes()
        content = io.BytesIO()
        with self.path.open("rb") as raw, self.unpack(raw) if self.unpack else raw as file:
            while block := file.read(_BLOCK_BYTES):
                content.write(block)
                check_fits(self.path, content.tell())
                if self.unpack and raw.seekable():
                    check_growth(raw.tell(), content.tell())
            return getattr(file, "name", ""), content.getvalue()


def check_declared(what: str, count: int, n_bytes: int, spare: int = 0) -> None:
    """Each thing listed takes a byte or more; `spare` allows for nodes that are only counted."""
    if not 0 <= count <= n_bytes + spare:
        raise ValueError(f"it declares {count:,} {what}, but is only {n_bytes:,} bytes long")


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"it has more than {MAX_COLUMNS:,} columns: for sparse rows use svmlight")


def check_fits(path: PathLike, n_bytes: int) -> None:
    """Reading holds the contents at least three times over."""
    check_memory(f"reading {path}", 3 * n_bytes, "read a part of it")


@contextmanager
def naming_file(path: PathLike) -> Iterator[None]:
    """Make whatever is wrong with a file's contents one ValueError that names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        cause = _NOT_UTF8 if error.encoding == "utf-8" else f"not in that encoding: {error.reason}"
        raise ValueError(f"{path}: it is {cause}") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path}: it cannot be unpacked: {error}") from error
    except (ValueError, OverflowError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from error
