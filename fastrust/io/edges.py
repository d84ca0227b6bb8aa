"""Edges from files."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .._core.clocks import file_times
from .._core.files import PathLike
from .._core.ids import FROM_FILE, IdColumn, id_table
from .._core.tables import ColumnChoice, find_columns
from .._core.values import as_numbers
from ..graph import Graph
from ..graph.edge_list import DECLARED, EDGE_ROLES
from ..graph.nodes import Nodes
from .graph_formats import ENDS, read_graph_file
from .source import naming_file
from .table import read_table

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
    decimal: str | None = None,
    dayfirst: bool | None = None,
    time_unit: str | None = None,
    remembered: Mapping[str, Hashable] | None = None,
) -> pd.DataFrame:
    """A file's rows, repeats and loops included: source, target and, if present, weight and time.

    The file is a table, or by its suffix GML, GraphML, GEXF, Pajek (.net) or MatrixMarket (.mtx);
    plain or compressed. In those formats, edge attributes stand for columns.

    Columns are chosen as in `Graph`. `sep` and `header` are found from the file unless given.
    `decimal`, "." or ",", settles numbers such as 1,000, and `dayfirst` dates such as 01/02/2024.
    Dates become seconds since 1970. `time_unit` says what a time that is a number means:
    "spreadsheet" days, "ms", "us" or "ns" since 1970, or a "number" to keep. `remembered`
    gives further header names to recognise, such as a fitted graph's `columns`.
    """
    chosen: dict[str, Any] = {"source": source, "target": target, "weight": weight, "time": time}
    layout: dict[str, Any] = {"sep": sep, "header": header, "decimal": decimal}
    return _read(
        path, dayfirst=dayfirst, time_unit=time_unit, remembered=remembered, **layout, **chosen
    )[0]


def _read(
    path: PathLike,
    *,
    sep: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    time_unit: str | None = None,
    remembered: Mapping[str, Hashable] | None = None,
    **chosen: ColumnChoice,
) -> tuple[pd.DataFrame, list[Any]]:
    """The edges, and the nodes of each side if the file lists them."""
    if unknown := chosen.keys() - {role.name for role in EDGE_ROLES}:
        raise TypeError(f"there is no option {unknown.pop()!r} for reading edges")
    with naming_file(path):
        frame, columns, declared = _read_rows(
            path, chosen, remembered, sep=sep, header=header, decimal=decimal
        )
        listed = declared.pop("nodes", [])  # pandas would copy them with every column taken
        edges = id_table(**{end: IdColumn.of(frame[columns[end]], end).values for end in ENDS})
        if "weight" in columns:
            edges["weight"] = as_numbers(frame[columns["weight"]], "weight", allow_empty=True)
        if "time" in columns:
            edges["time"] = file_times(frame[columns["time"]], dayfirst, time_unit)
    declared["columns"] = {
        role: role if label in ENDS.values() else label for role, label in columns.items()
    }
    declared["ignored"] = [label for label in frame.columns if label not in columns.values()]
    edges.attrs = {FROM_FILE: True, DECLARED: declared}
    return edges, listed


def _read_rows(
    path: PathLike,
    chosen: Mapping[str, ColumnChoice],
    remembered: Mapping[str, Hashable] | None,
    **layout: Any,
) -> tuple[pd.DataFrame, dict[str, Hashable], dict[str, Any]]:
    """Every column, the label of each role's, and what the file says of itself."""
    declared: dict[str, Any]
    if file := read_graph_file(path):
        if file.edges.empty:
            raise ValueError("it has no edges")
        if any(chosen.get(end) not in (None, end) for end in ENDS):
            raise ValueError("this format fixes each edge's source and target: leave them unset")
        columns = find_columns(file.edges.columns, EDGE_ROLES, {**chosen, **ENDS}, remembered)
        declared = {"directed": file.directed, "bipartite": len(file.nodes) == 2}
        return (
            file.edges,
            columns,
            declared | {"nodes": file.nodes, "is_oriented": file.is_oriented},
        )
    frame, columns, comments = read_table(
        path, EDGE_ROLES, chosen, remembered=remembered, shared_ids=True, **layout
    )
    declared = {}
    for pattern, meaning in _DECLARATIONS.items():
        if any(re.match(pattern, comment, re.IGNORECASE) for comment in comments):
            declared |= meaning
    return frame, columns, declared


def read_graph(
    path: PathLike,
    directed: bool | None = None,
    bipartite: bool = False,
    threshold: float | None = None,
    **options: Any,
) -> Graph:
    """Read a `Graph` from any file that `read_edges` reads, with the same `options`.

    A graph format's nodes are all kept, even those without an edge.
    """
    edges, listed = _read(path, **options)
    with naming_file(path):
        if bipartite and not edges.attrs[DECLARED].get("is_oriented", True):
            raise ValueError("say which side each node is on, in an attribute bipartite of 0 or 1")
        graph = Graph(edges, directed, bipartite, threshold)
    return _with_nodes(graph, listed) if listed else graph


def _with_nodes(graph: Graph, listed: list[Any]) -> Graph:
    """Add the listed nodes that have no edge. Which side those are on, only a matrix says."""
    first, second = graph.index.first, graph.index.second
    if second is None:
        graph.index = Nodes(first.extended(IdColumn.of(listed[0], "node"))[0])
    elif len(listed) == 2:
        sides = [
            side.extended(IdColumn.of(ids))[0]
            for side, ids in zip((first, second), listed, strict=True)
        ]
        graph.targets += len(sides[0]) - len(first)
        graph.index = Nodes(*sides)
    return graph


def read_pairs(path: PathLike, graph: Graph, **options: Any) -> pd.DataFrame:
    """The source and target columns of a file of pairs to score against `graph`."""
    ends = {role: label for role, label in graph.columns.items() if role in ("source", "target")}
    return read_edges(path, remembered=ends, **{"weight": False, "time": False, **options})
