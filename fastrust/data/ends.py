"""Finding the two ends where names do not, and refusing where that could go wrong in silence."""

from collections.abc import Hashable, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .columns import Column
from .names import describes_an_edge, is_record_key, opposite_ends
from .numbers import plain_numbers
from .tables import ROW_WIDTH, Table, listed
from .times import holds_dates, holds_unix_times

#: From this many rows on, a column without a repeat is a key rather than chance.
_KEY_ROWS = 20
#: A relation has at most this many types, and a scale of ratings this many steps.
_MAX_TYPES, _MAX_STEPS = 50, 11
_SHOWN_ROWS = 1000


def settle_ends(
    table: Table,
    ends: tuple[str, str],
    found: Mapping[str, Hashable],
    spare: list[Hashable],
    is_query: bool,
) -> dict[str, Hashable]:
    """The first spare columns for the ends that lack one, past keys and relations' types."""
    missing = [end for end in ends if end not in found]
    usable = [label for label in spare if not is_record_key(label) and not describes_an_edge(label)]
    if len(missing) == 2 and (pairs := opposite_ends(usable)):
        if len(pairs) > 1:  # such as an account and its balance, on each side
            pairs = [pair for pair in pairs if all(_could_be_ids(table[x]) for x in pair)] or pairs
        if len(pairs) > 1:
            _refuse([label for pair in pairs for label in pair], missing)
        return dict(zip(ends, pairs[0], strict=True))
    if len(spare) <= len(missing) or (is_query and len(usable) < len(missing)):
        while len(spare) > len(missing) and is_record_key(spare[0]):
            spare = spare[1:]
        return dict(zip(missing, spare, strict=False))
    picked = dict(zip(missing, usable, strict=False))
    if len(picked) < len(missing):
        _refuse(spare, missing)
    others = [] if is_query else [x for x in usable[len(missing) :] if _could_be_ids(table[x])]
    if others:
        rivals = [_distinct(table[label]) for label in others]
        ids = {end: _distinct(table[{**found, **picked}[end]]) for end in ends}
        for end, partner in (ends, ends[::-1]):
            if end in picked and not (
                _could_be_ids(table[picked[end]], allow_gaps=True)
                and _beats_rivals(ids[end], ids[partner], rivals, len(table))
            ):
                _refuse([*picked.values(), *others], missing)
    return picked


def check_unnamed_ends(table: Table, ends: tuple[str, str]) -> None:
    """Refuse a file without a header that may open with a key, followed by the two ends."""
    if len(table.labels) < 3 or len(table) < _KEY_ROWS:
        return
    columns = [table[label] for label in table.labels[:3]]
    if len(_distinct(columns[0].head(_SHOWN_ROWS))) < min(len(table), _SHOWN_ROWS):
        return
    first, second, third = map(_distinct, columns)
    is_a_node = len(third) > _MAX_STEPS and 2 * len(third & second) > len(third)
    if len(second) < len(first) == len(table) and is_a_node:
        _refuse(table.labels[:3], list(ends))


def check_is_no_matrix(table: Table) -> None:
    """Refuse an adjacency matrix or a pivot table, whose first cells would pass for ids."""
    if table.is_matrix or _has_cells_of_a_matrix(table):
        raise ValueError(
            "this looks like a matrix, and not like a list with a pair in each row: pass it as "
            "scipy.sparse or as such a list, or else choose its columns"
        )


def _has_cells_of_a_matrix(table: Table) -> bool:
    n_rows, width = len(table), len(table.labels)
    if width < 3 or not n_rows or (width <= ROW_WIDTH and n_rows not in (width, width - 1)):
        return False
    head = [table[label].head(_SHOWN_ROWS) for label in table.labels[:_SHOWN_ROWS]]
    # Without names, a file's few long rows may still be rows. In Python they are likelier columns.
    is_wide = not table.has_header and width >= max(n_rows, ROW_WIDTH + 1)
    is_wide &= not table.origin.is_file or n_rows > ROW_WIDTH or width > 2 * ROW_WIDTH
    first, others = (
        plain_numbers(head[0]),
        [x for x in map(plain_numbers, head[1:]) if x is not None],
    )
    if len(others) < len(head) - 1:
        return is_wide and _is_all_text(head)
    if table.has_header and list(map(str, table.labels[1:])) == head[0].spellings()[0].to_pylist():
        return True
    cells = np.column_stack(others)
    if width <= ROW_WIDTH:
        if first is None or n_rows != width:
            return False
        cells = np.column_stack([first, cells])
        is_plain = (cells == cells.T).all() or np.isin(cells, (0, 1)).all()
        return bool(is_plain and not cells.diagonal().any())
    is_blank, ids = np.isnan(cells) | (cells == 0), cells[:, 0]
    return bool(
        is_wide
        or (n_rows > ROW_WIDTH and len(np.unique(cells[~is_blank])) <= _MAX_STEPS)
        or min(is_blank.mean(), is_blank[:, 0].mean()) > 0.4
        or (np.nan_to_num(ids) % 1).any()
    )


def _is_all_text(columns: list[Column]) -> bool:
    """Whether a few long rows hold nothing but text, as two rows of ids would."""
    return all(plain_numbers(column) is None and not holds_dates(column) for column in columns)


def _distinct(column: Column) -> set[Any]:
    return set(column.distinct()[0].tolist())


def _could_be_ids(column: Column, allow_gaps: bool = False) -> bool:
    column = column.head(_SHOWN_ROWS)
    numbers = plain_numbers(column)
    if numbers is not None and (np.nan_to_num(numbers, posinf=0, neginf=0) % 1).any():
        return False
    if allow_gaps:
        return column.kind != "date"
    has_gaps = pd.isna(column.distinct()[0]).any()
    return not (has_gaps or holds_dates(column) or holds_unix_times(column))


def _beats_rivals(ids: set[Any], partner: set[Any], rivals: list[set[Any]], n_rows: int) -> bool:
    """Whether a column is a likelier end than each later one, given the other end's ids."""
    if len(ids) == n_rows >= _KEY_ROWS and any(len(rival) > 2 for rival in rivals):
        return False
    for rival in rivals:
        is_a_type = len(ids) <= _MAX_TYPES and 5 * len(ids) <= len(rival)
        shared = rival & partner
        are_names = any(isinstance(x, str) and not x.lstrip("-").isdecimal() for x in shared)
        if is_a_type or (not ids & partner and (are_names or len(shared) > _MAX_STEPS)):
            return False
    return True


def _refuse(labels: list[Hashable], ends: list[str]) -> NoReturn:
    options = " and ".join(f"{end}=" for end in ends)
    raise ValueError(
        f"it is not clear which of the columns {listed(labels)} "
        f"{'are' if ends[1:] else 'is'} the {' and the '.join(ends)}: choose with {options}"
    )
