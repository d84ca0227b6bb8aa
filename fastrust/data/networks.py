"""Inputs that list their nodes as well as their edges: networkx graphs and sparse matrices."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._core.checks import check_memory
from .columns import PYTHON, Origin
from .tables import FIXED_ENDS, Table, columns_of_records, stored_cells

#: The label of the ids in a network's table of nodes. No attribute is so named.
NODE_IDS = "<node>"


class Network(NamedTuple):
    #: A row for each edge, repeats included: its FIXED_ENDS and its attributes.
    edges: Table
    #: Every node, even without edges. A second table holds the other side of a bipartite graph.
    nodes: list[Table]
    #: None where the input does not say.
    directed: bool | None


def from_networkx(
    graph: Any,
    bipartite: bool,
    origin: Origin = PYTHON,
    id_of: Callable[[Any], Hashable] = lambda node: node,
) -> Network:
    rows, nodes = list(graph.edges(data=True)), dict(graph.nodes(data=True))
    side = dict(graph.nodes(data="bipartite"))
    has_sides = all(value in (0, 1) for value in side.values())
    if has_sides and not graph.is_directed():
        rows = [(v, u, data) if side[u] > side[v] else (u, v, data) for u, v, data in rows]
    sides = [nodes]
    if bipartite and has_sides:
        if any(side[u] or not side[v] for u, v, _ in rows):
            raise ValueError("every edge must lead from bipartite=0 to bipartite=1")
        sides = [{x: data for x, data in nodes.items() if side[x] == at} for at in (0, 1)]
    elif bipartite and graph.is_directed():
        sides = [{row[at]: nodes[row[at]] for row in rows} for at in (0, 1)]
    elif bipartite:
        raise ValueError("say which side each node is on, in an attribute bipartite of 0 or 1")
    ends = {label: [id_of(row[at]) for row in rows] for at, label in enumerate(FIXED_ENDS.values())}
    edges = Table.of(columns_of_records([row[2] for row in rows]) | ends, origin)
    tables = [table_of_nodes({id_of(x): part[x] for x in part}, origin) for part in sides]
    return Network(edges, tables, graph.is_directed())


def table_of_nodes(nodes: Mapping[Hashable, Mapping[Any, Any]], origin: Origin = PYTHON) -> Table:
    columns = columns_of_records(list(nodes.values()))
    columns.pop("bipartite", None)
    return Table.of({NODE_IDS: list(nodes), **columns}, origin)


def from_matrix(
    matrix: sp.sparray,
    bipartite: bool,
    value: str | None,
    first_id: int = 0,
    origin: Origin = PYTHON,
) -> Network:
    """Rows and columns are numbered from `first_id`. `value` is the label of the stored values."""
    cells = stored_cells(matrix)
    ends = (ids + np.int64(first_id) if first_id else ids for ids in cells.coords)
    columns = dict(zip(FIXED_ENDS.values(), ends, strict=True))
    edges = Table.of(columns | ({value: cells.data} if value else {}), origin)

    def nodes(size: int) -> Table:
        def ids(_: int) -> np.ndarray:
            what = f"a graph of {sum(matrix.shape):,} rows and columns"
            check_memory(what, 48 * sum(matrix.shape), "pass its edges as a table")
            return np.arange(first_id, first_id + size)

        return Table([NODE_IDS], ids, size, origin)

    is_square = matrix.shape[0] == matrix.shape[1]
    return Network(edges, list(map(nodes, matrix.shape[is_square and not bipartite :])), None)
