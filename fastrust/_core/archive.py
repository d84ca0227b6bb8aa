"""The model file: an uncompressed zip of one JSON tree and the arrays that it names.

Loading runs no code from the file and builds only `Saved` classes. Entries are stored, not
deflated, so a file cannot unpack to more than its size.
"""

import json
import math
import zipfile
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .checks import check_csr, check_memory
from .files import PathLike, atomic_write
from .saved import SAVED_CLASSES, Saved
from .upgrades import FORMAT, are_plain, upgraded

_TREE = "model.json"
_PACKAGE = __name__.partition(".")[0]
#: Ids that JSON lacks, by tag: their type, and the way to text and back. A subclass comes first.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], object]]] = {
    "uuid": (UUID, str, UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
}


class _Stored(NamedTuple):
    """The arrays to write, each once however many parts of the model share it."""

    arrays: list[np.ndarray]
    numbers: dict[int, int]


def save(model: Saved, path: PathLike) -> None:
    stored = _Stored([], {})
    tree = {
        "format": FORMAT,
        "written_by": import_module(_PACKAGE).__version__,
        "model": _encode(model, stored),
    }
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree, allow_nan=False))
        for number, array in enumerate(stored.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def is_model_file(path: PathLike) -> bool:
    if not Path(path).is_file() or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return _TREE in archive.namelist()


def load(path: PathLike) -> Any:
    """Read a model that `model.save` wrote."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                entries = _Entries(archive)
                tree = json.load(entries.open(_TREE))
                if tree["format"] <= FORMAT:
                    return _decode(upgraded(tree["model"], tree["format"]), entries)
        except (ImportError, MemoryError):
            raise
        except Exception as error:  # damage can surface as almost any error
            raise ValueError(f"{path} is not a fastrust model, or is damaged: {error}") from error
    raise ValueError(
        f"{path} has format {tree['format']} and this release reads up to format {FORMAT}: "
        "upgrade fastrust"
    )


def _encode(value: Any, stored: _Stored) -> Any:
    """Plain JSON for scalars and lists; anything else is an object of one tag."""
    match value:
        case np.generic():
            return {"scalar": _encode(np.asarray(value), stored)}
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | int() | float() | str():
            return value
        case list():
            return [_encode(item, stored) for item in value]
        case tuple() if not type(value).__module__.startswith(_PACKAGE):
            return {"tuple": _encode(list(value), stored)}
        case dict():
            return {"dict": _encode([list(item) for item in value.items()], stored)}
        case np.ndarray() if value.dtype == object and value.ndim == 1:
            if are_plain(items := value.tolist()):
                return {"objects": items}
            items = [item.item() if isinstance(item, np.generic) else item for item in value]
            return {"objects": _encode(items, stored)}
        case np.ndarray():
            if id(value) not in stored.numbers:
                stored.numbers[id(value)] = len(stored.arrays)
                stored.arrays.append(value)
            return {"array": stored.numbers[id(value)]}
        case sp.csr_array() | sp.csr_matrix():
            return {"csr": _encode([value.data, value.indices, value.indptr, value.shape], stored)}
        case np.random.Generator() if isinstance(value.bit_generator, np.random.PCG64):
            return {"generator": _encode(value.bit_generator.state, stored)}
        case np.random.RandomState():
            return {"random_state": _encode(value.get_state(), stored)}
        case Saved() if SAVED_CLASSES.get(type(value).__name__) is type(value):
            state = {name: _encode(part, stored) for name, part in value.__getstate__().items()}
            return {"object": [type(value).__name__, state]}
    for tag, (kind, write, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return {tag: write(value)}
    raise TypeError(f"a model file cannot hold a {type(value).__name__}: use pickle for this model")


class _Entries:
    """Each entry opens once, and together they fit in the file, which bounds what loading costs."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.arrays: dict[int, np.ndarray] = {}
        self.unread = {info.filename: info for info in archive.infolist()}
        if any(info.compress_type != zipfile.ZIP_STORED for info in archive.infolist()):
            raise ValueError("it has compressed entries")
        if sum(info.file_size for info in archive.infolist()) > archive.start_dir:
            raise ValueError("its entries declare more than it holds")
        check_memory("this model", archive.start_dir, "load it where there is more memory")

    def open(self, name: str) -> Any:
        if name not in self.unread:
            raise ValueError(f"it lacks {name}")
        return self.archive.open(self.unread.pop(name))

    def array(self, number: int) -> np.ndarray:
        if number not in self.arrays:
            with self.open(f"{number}.npy") as entry:
                _check_header(entry, self.archive.getinfo(entry.name).file_size)
                self.arrays[number] = np.lib.format.read_array(entry, allow_pickle=False)
                if entry.read(1):  # reaching the end also checks the CRC
                    raise ValueError(f"array {number} is longer than it declares")
        return self.arrays[number]


def _check_header(entry: Any, n_bytes: int) -> None:
    """NumPy allocates whatever an array's header declares, before it reads any of it."""
    if np.lib.format.read_magic(entry) != (1, 0):
        raise ValueError(f"{entry.name} is not of version 1.0")
    shape, _, dtype = np.lib.format.read_array_header_1_0(entry)
    if min(shape, default=0) < 0 or math.prod(shape) * max(dtype.itemsize, 1) > n_bytes:
        raise ValueError(f"{entry.name} declares more than it holds")
    entry.seek(0)


def _decode(node: Any, entries: _Entries) -> Any:
    if isinstance(node, list):
        return node if are_plain(node) else [_decode(item, entries) for item in node]
    if not isinstance(node, dict):
        return node
    [(tag, body)] = node.items()
    if tag == "object":
        name, state = body
        cls = _saved_class(name)
        return _rebuild(cls, {key: _decode(part, entries) for key, part in state.items()})
    if tag in _AS_TEXT and isinstance(body, str):
        return _AS_TEXT[tag][-1](body)
    # An array can be named many times, or have countless empty rows, so none is ever unrolled.
    if tag in ("tuple", "dict", "objects", "csr") and not isinstance(body, list):
        raise ValueError(f"the items of {tag!r} are not a list")
    body = _decode(body, entries)
    match tag:
        case "scalar":
            return body[()]
        case "float":
            return float(body)
        case "tuple":
            return tuple(body)
        case "dict":
            return dict(body)
        case "objects":
            return np.fromiter(body, object, len(body))
        case "array":
            return entries.array(body)
        case "csr":
            matrix = sp.csr_array(tuple(body[:3]), shape=body[3])
            check_csr(matrix)
            return matrix
        case "generator":
            generator = np.random.Generator(np.random.PCG64())
            generator.bit_generator.state = body
            return generator
        case "random_state":
            legacy = np.random.RandomState()
            legacy.set_state(body)
            state = legacy.get_state(legacy=False)["state"]
            if not 0 <= state["pos"] <= len(state["key"]):  # NumPy reads there unchecked
                raise ValueError("a random state is out of range")
            return legacy
    raise ValueError(f"unknown tag {tag!r}")


def _rebuild(cls: type[Saved], state: dict[str, Any]) -> Saved:
    if clashes := [key for key in state if hasattr(getattr(cls, key, None), "__get__")]:
        raise ValueError(f"{cls.__name__} cannot have an attribute {clashes[0]!r}")
    instance = cls.__new__(cls)
    vars(instance).update(cls._defaults() | state)
    instance._check_state()
    return instance


def _saved_class(name: str) -> type[Saved]:
    if name not in SAVED_CLASSES:
        getattr(import_module(_PACKAGE), name, None)  # a model's module brings its parts along
    if name not in SAVED_CLASSES:
        raise ValueError(f"this release has no class {name!r}")
    return SAVED_CLASSES[name]
