"""Users' tables, and which column plays which role."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

#: A column's name or position. None finds it by the usual names; False says that there is none.
ColumnChoice = Hashable | None

_ROW_NUMBER_NAMES = re.compile(r"|unnamed\d+|index|id|row|rowid|edgeid|no")


class Role(NamedTuple):
    """A column that a job reads. Roles are listed in the order of a table without a header."""

    name: str
    #: Groups of space-separated header names, surest first.
    aliases: tuple[str, ...]
    #: An id column is required, and is read from files as text.
    is_id: bool = False

    def matches(self, labels: Iterable[Hashable]) -> list[Hashable]:
        """The labels in the surest group that has any."""
        stems = {label: _stems(str(label)) for label in labels}
        groups = ([at for at in stems if stems[at] & set(names.split())] for names in self.aliases)
        return next(filter(None, groups), [])


TIME = Role("time", ("time timestamp date datetime unixtime", "ts createdat created when day year"))


def plain_name(label: Hashable) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(label).casefold())


@lru_cache(1024)
def _stems(label: str) -> set[str]:
    name = plain_name(label)
    return {name, re.sub(r"(node|user|account)?(id|name)?$", "", name), name.removesuffix("id")}


def as_table(data: Any, min_columns: int = 2) -> pd.DataFrame:
    """A table, a 2-D array, a dict of columns or any iterable of rows, as a DataFrame.

    Rows keep their objects as they are: a float in one column never rounds the ids in another.
    """
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "__dask_graph__"):
        raise TypeError("this call needs its table in memory: pass the Dask table's .compute()")
    if isinstance(data, str | bytes | PathLike):
        raise TypeError(f"expected a table or rows, not the text {data!r}: read a file first")
    if isinstance(data, np.ndarray) and (data.ndim == 2 or data.dtype.names):
        return pd.DataFrame(data, copy=False)
    if hasattr(data, "to_pandas"):
        return data.to_pandas()
    if isinstance(data, dict):
        return pd.DataFrame(data)
    if not isinstance(data, Iterable):
        raise TypeError(f"expected a table or rows, not {type(data).__name__}")
    rows = list(data)
    if not rows:
        return pd.DataFrame(columns=range(min_columns))
    if not set(map(type, rows)) <= {tuple, list} or min(map(len, rows)) < min_columns:
        for number, row in enumerate(rows):
            if not isinstance(row, tuple | list | dict | np.ndarray) or len(row) < min_columns:
                wanted = f"a row of {min_columns} or more values"
                raise ValueError(f"row {number} is {row!r}, not {wanted}")
    return pd.DataFrame(rows, dtype=object)


def stored_cells(matrix: Any) -> Any:
    """A sparse matrix as COO, with its repeats and stored zeros, but not a BSR block's padding."""
    cells = matrix.copy().tocoo()  # SciPy caches flags on a matrix that it converts
    if matrix.format == "bsr":
        cells.eliminate_zeros()
    return cells


def row_name(column: Any, position: int) -> str:
    """How a message names a row: by its line if it came from a file, else counted from 0."""
    index = getattr(column, "index", None)
    if isinstance(index, pd.Index) and index.name == "line":
        return f"line {index[position]}"
    return f"row {position}"


def find_columns(
    labels: Sequence[Hashable],
    roles: Sequence[Role],
    chosen: Mapping[str, ColumnChoice] | None = None,
    remembered: Mapping[str, Hashable] | None = None,
) -> dict[str, Hashable]:
    """The label of each role's column; a role that has none is left out.

    In order: the caller's choice, a name remembered from `fit`, a usual name, position. Under a
    header only ids fall back on position, so an unknown column never becomes a weight or a time.

    >>> roles = [Role("user", ("user",), True), Role("item", ("item",), True), TIME]
    >>> find_columns(["Item ID", "price", "User ID"], roles)
    {'user': 'User ID', 'item': 'Item ID'}
    """
    labels = list(labels)
    if len(set(labels)) < len(labels):
        raise ValueError(f"two columns have the same name: {_listed(labels)}")
    chosen = {name: choice for name, choice in (chosen or {}).items() if choice is not None}
    found = {
        name: choose_column(labels, choice, name)
        for name, choice in chosen.items()
        if choice is not False
    }
    if len(set(found.values())) < len(found):
        raise ValueError(f"one column cannot play two roles: {found}")
    open_roles = [role for role in roles if role.name not in chosen]
    has_header = not all(isinstance(label, Integral) for label in labels)

    def spare() -> list[Hashable]:
        return [label for label in labels if label not in found.values()]

    if has_header:
        for role in open_roles:
            before = (remembered or {}).get(role.name)
            if isinstance(before, str) and (same := _named(spare(), before)):
                found[role.name] = same[0]
        for role in open_roles:
            if role.name not in found and (matches := role.matches(spare())):
                if len(matches) > 1:
                    raise ValueError(
                        f"columns {_listed(matches)} could each be the {role.name}: "
                        f"choose with {role.name}= or --columns"
                    )
                found[role.name] = matches[0]
    else:
        usual = dict(zip((role.name for role in roles), labels, strict=False))
        if all(usual.get(name) == label for name, label in found.items()):
            found |= {role.name: usual[role.name] for role in open_roles if role.name in usual}

    missing = [role.name for role in roles if role.is_id and role.name not in found]
    candidates = spare()
    while len(candidates) > len(missing) and _ROW_NUMBER_NAMES.fullmatch(plain_name(candidates[0])):
        del candidates[0]
    if len(candidates) < len(missing):
        raise ValueError(
            f"no column is left for the {missing[-1]}: the columns are {_listed(labels)}"
        )
    found |= zip(missing, candidates, strict=False)
    return {role.name: found[role.name] for role in roles if role.name in found}


def choose_column(labels: Sequence[Hashable], choice: Hashable, role: str) -> Hashable:
    """The label that a caller means by a name, in any letter case, or by a position from 0."""
    if choice in labels:
        return choice
    if len(same := _named(labels, choice)) == 1:
        return same[0]
    if str(choice).isdecimal() and int(str(choice)) < len(labels):
        return labels[int(str(choice))]
    raise ValueError(f"there is no column {choice!r} for the {role}: found {_listed(labels)}")


def _named(labels: Iterable[Hashable], name: Hashable) -> list[Hashable]:
    same = [label for label in labels if plain_name(label) == plain_name(name)]
    return [name] if name in same else same


def _listed(labels: Sequence[Hashable]) -> str:
    return ", ".join(map(repr, labels[:12])) + (", ..." if len(labels) > 12 else "")
