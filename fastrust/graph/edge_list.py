"""Everything that `Graph` takes, as one list of numbered edges with its repeats and loops."""

import sys
from collections.abc import Hashable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._compute.contract import Doubles, Ids
from .._core.checks import check_memory
from .._core.ids import IdColumn
from .._core.tables import TIME, ColumnChoice, Role, as_table, find_columns, stored_cells
from .._core.values import as_numbers, as_times
from .nodes import Nodes

EDGE_ROLES = (
    Role(
        "source",
        ("source src from rater trustor truster sender voter follower", "buyer node1 user1"),
        is_id=True,
    ),
    Role(
        "target",
        (
            "target tgt dst dest destination to ratee trustee receiver recipient followee",
            "seller node2 user2",
        ),
        is_id=True,
    ),
    Role("weight", ("weight sign rating stars trust", "score vote polarity")),
    TIME,
)

#: The key in `DataFrame.attrs` of what a file said of itself: direction, sides and column names.
DECLARED = "fastrust_declared"


class EdgeList(NamedTuple):
    nodes: Nodes
    sources: Ids
    targets: Ids
    weights: Doubles | None
    times: Doubles | None
    #: None where the input does not say.
    directed: bool | None
    columns: dict[str, Hashable]
    ignored: list[Hashable]


def as_edge_list(edges: Any, bipartite: bool, chosen: Mapping[str, ColumnChoice]) -> EdgeList:
    networkx = sys.modules.get("networkx")  # whoever holds such a graph has imported it
    if networkx and isinstance(edges, networkx.Graph):
        return _from_networkx(edges, bipartite, chosen)
    if sp.issparse(edges):
        return _from_matrix(edges, bipartite, chosen.get("weight") is not False)
    if isinstance(edges, np.ndarray) and edges.ndim == 2 and len(edges) == edges.shape[1] > 4:
        raise ValueError("an array is read as rows of edges: pass a matrix as scipy.sparse")
    return _from_table(as_table(edges), bipartite, chosen)


def _from_table(
    table: pd.DataFrame,
    bipartite: bool,
    chosen: Mapping[str, ColumnChoice],
    listed: tuple[list[IdColumn], list[IdColumn]] = ([], []),
) -> EdgeList:
    columns = find_columns(table.columns, EDGE_ROLES, chosen)
    declared = table.attrs.get(DECLARED, {})
    nodes, sources, targets = Nodes.number(
        IdColumn.of(table[columns["source"]], "source"),
        IdColumn.of(table[columns["target"]], "target"),
        bipartite or declared.get("bipartite", False),
        listed,
    )
    weights = times = None
    if "weight" in columns:
        weights = as_numbers(table[columns["weight"]], "weight", allow_empty=True)
    if "time" in columns:
        times = as_times(table[columns["time"]], allow_empty=True)
    ignored = [label for label in table.columns if label not in columns.values()]
    in_file = declared.get("columns", {})
    return EdgeList(
        nodes,
        sources,
        targets,
        weights,
        times,
        declared.get("directed"),
        {role: in_file.get(label, label) for role, label in columns.items()},
        [*declared.get("ignored", ()), *ignored],
    )


def _from_networkx(graph: Any, bipartite: bool, chosen: Mapping[str, ColumnChoice]) -> EdgeList:
    rows = list(graph.edges(data=True))
    listed = [IdColumn.of(graph.nodes, "node")], []  # type: ignore[var-annotated]
    if bipartite:
        side = dict(graph.nodes(data="bipartite"))
        if all(value in (0, 1) for value in side.values()):
            listed = tuple([IdColumn.of(x for x in side if side[x] == at)] for at in (0, 1))  # type: ignore[assignment]
            if not graph.is_directed():
                rows = [(v, u, data) if side[u] else (u, v, data) for u, v, data in rows]
            if any(side[u] or not side[v] for u, v, _ in rows):
                raise ValueError("every edge must lead from bipartite=0 to bipartite=1")
        elif graph.is_directed():
            listed = [], []
        else:
            raise ValueError("say which side each node is on, in an attribute bipartite of 0 or 1")
    ends = {"source": "<source>", "target": "<target>"}  # no attribute is called so
    attributes = [row[2] for row in rows]
    cells = {
        name: [data.get(name, np.nan) for data in attributes]
        for name in dict.fromkeys(chain.from_iterable(attributes))
    } | {label: [row[at] for row in rows] for at, label in enumerate(ends.values())}
    columns = {name: np.fromiter(column, object, len(rows)) for name, column in cells.items()}
    table = pd.DataFrame(columns, dtype=object, copy=False)
    edges = _from_table(table, bipartite, {**chosen, **ends}, listed)
    used = {role: label for role, label in edges.columns.items() if role not in ends}
    return edges._replace(directed=graph.is_directed(), columns=used)


def _from_matrix(matrix: Any, bipartite: bool, weighted: bool) -> EdgeList:
    what = f"a graph of {sum(matrix.shape):,} rows and columns"
    check_memory(what, 48 * sum(matrix.shape), "pass its edges as a table")
    entries = stored_cells(matrix)
    rows, columns = ([IdColumn(np.arange(length))] for length in entries.shape)
    nodes, sources, targets = Nodes.number(
        IdColumn.of(entries.row),
        IdColumn.of(entries.col),
        bipartite or entries.shape[0] != entries.shape[1],
        (rows, columns),
    )
    weights = as_numbers(pd.Series(entries.data), "weight", allow_empty=True) if weighted else None
    return EdgeList(nodes, sources, targets, weights, None, None, {}, [])
