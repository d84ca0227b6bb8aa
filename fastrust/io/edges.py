"""Edge lists from files."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .._core.files import PathLike
from .._core.ids import FROM_FILE, IdColumn
from .._core.tables import ColumnChoice
from .._core.values import as_numbers, as_times
from ..graph import Graph
from ..graph.edge_list import DECLARED, EDGE_ROLES
from .table import naming_file, read_table

_DECLARATIONS = {
    r"%\s*sym\b|#\s*undirected graph": {"directed": False},
    r"%\s*asym\b|#\s*directed graph": {"directed": True},
    r"%\s*bip\b": {"bipartite": True},
}


def read_edges(
    path: PathLike,
    *,
    source: ColumnChoice = None,
    target: ColumnChoice = None,
    weight: ColumnChoice = None,
    time: ColumnChoice = None,
    sep: str | None = None,
    header: bool | None = None,
    dayfirst: bool | None = None,
    remembered: Mapping[str, Hashable] | None = None,
) -> pd.DataFrame:
    """A file's rows, repeats and loops included: source, target and, if present, weight and time.

    Columns are chosen as in `Graph`. `sep` and `header` are found from the file unless given.
    `dayfirst` settles dates such as 01/02/2024; dates become seconds since 1970. `remembered`
    gives further header names to recognise, such as a fitted graph's `columns`.
    """
    chosen = {"source": source, "target": target, "weight": weight, "time": time}
    with naming_file(path):
        frame, columns, comments = read_table(
            path, EDGE_ROLES, chosen, remembered=remembered, sep=sep, header=header, shared_ids=True
        )
        edges = pd.DataFrame()
        for end in ("source", "target"):
            ids = IdColumn.of(frame[columns[end]], end).values
            edges[end] = pd.Series(ids, dtype=ids.dtype)
        if "weight" in columns:
            edges["weight"] = as_numbers(frame[columns["weight"]], "weight", allow_empty=True)
        if "time" in columns:
            edges["time"] = as_times(frame[columns["time"]], dayfirst, allow_empty=True)
    declared: dict[str, Any] = {
        "columns": columns,
        "ignored": [label for label in frame.columns if label not in columns.values()],
    }
    for pattern, meaning in _DECLARATIONS.items():
        if any(re.match(pattern, comment, re.IGNORECASE) for comment in comments):
            declared |= meaning
    edges.attrs = {FROM_FILE: True, DECLARED: declared}
    return edges


def read_graph(
    path: PathLike,
    directed: bool | None = None,
    bipartite: bool = False,
    threshold: float | None = None,
    **options: Any,
) -> Graph:
    """Read a `Graph` from an edge list, plain or compressed. `options` go to `read_edges`."""
    edges = read_edges(path, **options)
    with naming_file(path):
        return Graph(edges, directed, bipartite, threshold)


def read_pairs(path: PathLike, graph: Graph, **options: Any) -> pd.DataFrame:
    """The source and target columns of a file of pairs to score against `graph`."""
    ends = {role: label for role, label in graph.columns.items() if role in ("source", "target")}
    return read_edges(path, remembered=ends, **{"weight": False, "time": False, **options})
