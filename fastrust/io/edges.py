"""Graphs, events and the attributes of their nodes, from files."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._core.files import PathLike
from ..data.attributes import exported
from ..data.ids import id_table
from ..data.interactions import GRAPH_TYPE, AttributeChoice
from ..data.names import ITEM, USER, ColumnChoice
from ..data.node_tables import USUAL_IDS, NodeAttributes, read_node_table
from ..data.roles import EDGES
from ..data.tables import Table
from ..graph import Graph
from ..graph.events import Events
from .graph_formats import read_graph_file
from .interactions import read_interactions
from .options import ReadOptions
from .source import WORKBOOKS, Source, format_of, naming_file
from .table import expecting, read_table, report

Network = TypeVar("Network", Graph, Events)


def read_edges(
    path: PathLike,
    *,
    source: ColumnChoice = None,
    target: ColumnChoice = None,
    weight: ColumnChoice = None,
    time: ColumnChoice = None,
    edge_attributes: AttributeChoice = None,
    sep: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    time_unit: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    remembered: Mapping[str, Hashable] | None = None,
) -> pd.DataFrame:
    """A file's rows, repeats and loops included: source, target and, if present, weight and time.

    The file is delimited text or, by its suffix, Parquet, JSON lines, .xlsx, GML, GraphML, GEXF,
    Pajek (.net) or MatrixMarket (.mtx); plain or compressed. If it has a direction or two sides
    that its rows do not show, a column `graph_type` says so, and `Graph` reads that.

    Parameters
    ----------
    source, target, weight, time, edge_attributes
        As in `Graph`. In a graph format, the attributes of edges stand for columns.
    sep, header
        Found from the file unless given.
    decimal, dayfirst
        "." or "," settles numbers such as 1,000; True or False settles dates such as 01/02/2024.
    time_unit
        What a time that is a number means: "spreadsheet" days, "ms", "us" or "ns" since 1970, or
        a "number" to keep. Dates become seconds since 1970.
    encoding
        Of a text file that is not in UTF-8, such as "cp1252" or "utf-16".
    sheet
        Of a workbook that has several: a name, or a position from 0.
    remembered
        Further header names to recognise, such as a fitted graph's `columns`.
    """
    options = dict(locals())
    edges = read_interactions(options.pop("path"), EDGES, **options)
    frame = edges.to_frame(EDGES)
    kind = "bipartite" if edges.bipartite else "undirected" if edges.directed is False else None
    if not kind and edges.directed and not Graph(replace(edges, directed=None)).directed:
        kind = "directed"
    if kind:
        frame[GRAPH_TYPE] = pd.Categorical.from_codes(np.zeros(len(frame), np.int8), [kind])
    return frame


def read_graph(
    path: PathLike,
    directed: bool | None = None,
    bipartite: bool | None = None,
    threshold: float | None = None,
    node_attributes: NodeAttributes = None,
    **options: Any,
) -> Graph:
    """Read a `Graph` from any file that `read_edges` reads, with the same `options`.

    `node_attributes` is as in `Graph`, and a table may also be a file's path. A graph format's
    nodes are all kept, even those without an edge.
    """
    return NetworkFile(path, bipartite, node_attributes, **options).build(
        Graph, directed, threshold
    )


def read_events(
    path: PathLike,
    directed: bool | None = None,
    bipartite: bool | None = None,
    threshold: float | None = None,
    node_attributes: NodeAttributes = None,
    **options: Any,
) -> Events:
    """Read `Events`, as `read_graph` reads a `Graph`."""
    return NetworkFile(path, bipartite, node_attributes, **options).build(
        Events, directed, threshold
    )


def read_attributes(path: PathLike, **options: Any) -> pd.DataFrame:
    """A file with a row for each node: the column `node`, and then each attribute in its type.

    The file is a table or a graph format, and `options` are those of `read_edges` for its layout.
    """
    table = node_table(path, ReadOptions(**options))
    with naming_file(path):
        ids, attributes = read_node_table(table)
        return id_table(node=ids.exported(), **exported(attributes, ["node"]))


class NetworkFile:
    """A file of edges and those of its nodes, read once for a `Graph`, for `Events` or for both."""

    def __init__(
        self,
        path: PathLike,
        bipartite: bool | None,
        node_attributes: NodeAttributes,
        **options: Any,
    ) -> None:
        self.path = path
        self.edges = read_interactions(path, EDGES, bipartite=bipartite, **options)
        reading = ReadOptions.taken_from(options).for_files_beside(path)
        self.node_attributes = node_tables(node_attributes, reading, own=path)

    def build(self, kind: type[Network], directed: bool | None, threshold: float | None) -> Network:
        with naming_file(self.path):
            network = kind(
                self.edges, directed, None, threshold, node_attributes=self.node_attributes
            )
        if kinds := [f"{name} ({x.kind})" for name, x in network.node_attributes.items()]:
            report(self.path, {"attributes of its nodes": kinds})
        return network


def node_tables(given: NodeAttributes, options: ReadOptions, own: PathLike | None = None) -> Any:
    """`given`, with each path read. The path `own` is that of the edges, whose nodes are known."""
    if isinstance(given, tuple) or (isinstance(given, list) and not set(map(type, given)) <= {str}):
        is_names = set(map(type, given)) == {str} and not all(map(os.path.exists, given))
        return given if is_names else tuple(node_tables(part, options) for part in given)
    if not isinstance(given, str | os.PathLike):
        return given
    if not own or not Path(given).samefile(own):
        return node_table(given, options)
    if format_of(own) in WORKBOOKS:
        raise ValueError(f"{own} holds the edges: save the sheet of nodes as a file of its own")
    return True


def node_table(path: PathLike, options: ReadOptions) -> Table:
    with naming_file(path):
        source = Source(path, options.encoding)
        if network := read_graph_file(source, False, options.origin):
            table = network.nodes[0]
        else:
            expected = expecting([USUAL_IDS, USER, ITEM], has_header=True)
            table, _, n_comments = read_table(source, expected, options, with_index=True)
            report(path, {"ids and attributes of nodes": table.labels}, (), n_comments)
    # Its cells are read later, beside the edges, so a message must name this file.
    name_row = table.origin.name_row
    table.origin = table.origin._replace(name_row=lambda at: f"{name_row(at)} of {path}")
    return table
