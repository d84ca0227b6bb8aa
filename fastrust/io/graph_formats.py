"""GML, GraphML, GEXF, Pajek and MatrixMarket files, as a table of edges and a list of nodes."""

import io
import re
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from .._core.files import PathLike
from .._core.ids import PLAIN_INTEGER
from .source import format_of, read_bytes, read_text

#: The labels of the two id columns. No attribute is called so.
ENDS = {"source": "<source>", "target": "<target>"}
#: How many more nodes than its bytes a MatrixMarket file, and a Pajek file, may declare.
MAX_UNLISTED_ROWS, MAX_UNLISTED_VERTICES = 10_000_000, 100_000
_MATRIX_COMMENTS = re.compile(rb"(?:\s*%.*\n)*+")
_BAD_PAJEK_WEIGHT = re.compile(
    r"\S+\s+\S+\s+(?![+-]?(\d++\.?\d*+|\.\d+)([eE][+-]?\d+)?(\s|$))[^\sa-zA-Z]"
)
_GML_OPENING = re.compile(r'"[^"]*"|#.*|(\bgraph\s*\[)')


class GraphFile(NamedTuple):
    #: A row for each edge, repeats included: the `ENDS` and its attributes.
    edges: pd.DataFrame
    #: Every node, even without edges. A second list holds the other side of a bipartite graph.
    nodes: list[Any]
    #: None where the file does not say.
    directed: bool | None
    #: False where the order of an edge's ends is lost, and no attribute gives their sides.
    is_oriented: bool = True


def read_graph_file(path: PathLike) -> GraphFile | None:
    """None unless the suffix is that of a graph format. Call it under `naming_file`."""
    if not (parse := _PARSERS.get(format_of(path))):
        return None
    return parse(path)


def _check_declared(what: str, count: int, n_bytes: int, spare: int = 0) -> None:
    """Each thing listed takes a byte or more; `spare` allows for nodes that are only counted."""
    if not 0 <= count <= n_bytes + spare:
        raise ValueError(f"it declares {count:,} {what}, but is only {n_bytes:,} bytes long")


def _matrix_market(path: PathLike) -> GraphFile:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    content = f"{read_text(path).strip()}\n".encode()
    n_rows, n_columns, n_entries, _, field, symmetry = mminfo(io.BytesIO(content))
    _check_declared("nodes", max(n_rows, n_columns), len(content), MAX_UNLISTED_ROWS)
    _check_declared("entries", n_entries, len(content))
    if symmetry != "general" and n_rows != n_columns:
        raise ValueError(f"a {symmetry} matrix must be square")
    # SciPy stops at a mark that it does not expect, and would read 1,5 as 1.
    header = _MATRIX_COMMENTS.match(content)
    for mark in b",." if field == "integer" else b",":
        if (at := content.find(mark, header.end() if header else 0)) >= 0:
            line = content.count(b"\n", 0, at) + 1
            raise ValueError(f"line {line} has a {chr(mark)!r}, which {field} entries cannot have")
    if field == "complex":
        raise ValueError("its entries are complex numbers, which cannot be weights")
    matrix = coo_array(mmread(io.BytesIO(content)))
    rows, columns = (ends.astype(np.int64) + 1 for ends in matrix.coords)  # as the file counts
    edges = pd.DataFrame({ENDS["source"]: rows, ENDS["target"]: columns})
    if field != "pattern":
        edges["weight"] = matrix.data
    sides = [n_rows] if n_rows == n_columns else [n_rows, n_columns]
    nodes = [np.arange(1, size + 1) for size in sides]
    if symmetry == "symmetric":
        return GraphFile(edges[rows >= columns].reset_index(drop=True), nodes, False)
    return GraphFile(edges, nodes, None)


def _gml(nx: Any, path: PathLike) -> Any:
    """Files repeat edges without saying so, which networkx refuses; so all are multigraphs."""
    text = read_text(path, has_lines=False)
    opening = next((found for found in _GML_OPENING.finditer(text) if found[1]), None)
    if opening:
        text = f"{text[: opening.end()]} multigraph 1 {text[opening.end() :]}"
    return _labelled(nx, nx.parse_gml(text, label=None))


def _gexf(nx: Any, path: PathLike) -> Any:
    # Writers spell the namespace in several ways; nodes and edges are the same in 1.2 and 1.3.
    content = re.sub(
        rb"http://(www\.)?gexf\.net/1\.[23](draft)?",
        b"http://www.gexf.net/1.2draft",
        read_bytes(path),
    )
    return nx.read_gexf(io.BytesIO(content))


def _graphml(nx: Any, path: PathLike) -> Any:
    graph = nx.read_graphml(io.BytesIO(read_bytes(path)))
    for _, _, attributes in graph.edges(data=True):
        attributes.update(graph.graph.get("edge_default", {}) | attributes)
    return graph


def _pajek(nx: Any, path: PathLike) -> Any:
    """networkx reads one section of edges and needs every vertex listed, so it is given that."""
    sections: dict[str, list[str]] = {}
    rows: list[str] = []
    sizes, text = [0], read_text(path)
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("*"):
            name, *rest = line.lower().split()
            rows = sections.setdefault(name, [])
            sizes = list(map(int, rest)) if name == "*vertices" else sizes
        elif not line.startswith("%"):
            rows.append(line)
    for name in ("*arcs", "*edges"):
        for first, *others in map(str.split, sections.pop(f"{name}list", [])):
            sections.setdefault(name, []).extend(f"{first} {other}" for other in others)
    n_vertices = sizes[0]
    _check_declared("vertices", n_vertices, len(text), MAX_UNLISTED_VERTICES)
    listed = {line.split()[0]: line for line in sections["*vertices"] if len(line.split()) > 1}
    vertices = [listed.get(str(at), f"{at} {at}") for at in range(1, n_vertices + 1)]
    arcs, edges = sections.get("*arcs", []), sections.get("*edges", [])
    if bad := next(filter(_BAD_PAJEK_WEIGHT.match, arcs + edges), None):  # networkx would drop it
        raise ValueError(f"the weight in {bad[:60]!r} is not a number with a decimal point")
    body = ["*edges", *edges]
    if "*matrix" in sections:
        body = ["*matrix", *sections["*matrix"]]
    elif arcs:
        mirrors = [" ".join([v, u, *rest]) for u, v, *rest in map(str.split, edges)]
        body = ["*arcs", *arcs, *edges, *mirrors]
    graph = nx.parse_pajek([f"*vertices {n_vertices}", *vertices, *body])
    if len(graph) != n_vertices:
        raise ValueError("two vertices have the same label, or an edge names an unlisted one")
    if len(sizes) == 2:  # a two-mode network also gives the size of its first side
        nx.set_node_attributes(
            graph, {x: int(at >= sizes[1]) for at, x in enumerate(graph)}, "bipartite"
        )
    return graph


def _labelled(nx: Any, graph: Any) -> Any:
    """Nodes go by their labels where each has its own, else by their ids."""
    labels = dict(graph.nodes(data="label"))
    distinct = {str(label) for label in labels.values() if label not in (None, "")}
    return nx.relabel_nodes(graph, labels) if len(distinct) == len(labels) else graph


def _through_networkx(parse: Callable[[Any, PathLike], Any], path: PathLike) -> GraphFile:
    import networkx as nx

    try:
        graph = parse(nx, path)
    except (
        nx.NetworkXError,
        ElementTree.ParseError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise ValueError(f"it cannot be read in the format that its name gives: {error}") from error
    spellings = list(map(str, graph))
    are_integers = all(map(PLAIN_INTEGER.fullmatch, spellings))
    ids: dict[Hashable, Any] = dict(
        zip(graph, map(int, spellings) if are_integers else spellings, strict=True)
    )
    rows, side = list(graph.edges(data=True)), dict(graph.nodes(data="bipartite"))
    has_sides = all({side[u], side[v]} == {0, 1} for u, v, _ in rows)
    if has_sides and not graph.is_directed():
        rows = [(v, u, data) if side[u] else (u, v, data) for u, v, data in rows]
    edges = pd.DataFrame([row[2] for row in rows]).drop(columns="id", errors="ignore")
    if parse is _gml and "weight" not in edges:
        edges = edges.rename(columns={"value": "weight"})  # GML's usual name for it
    for at, label in enumerate(ENDS.values()):
        edges[label] = pd.Series([ids[row[at]] for row in rows], dtype=object)
    return GraphFile(
        edges, [list(ids.values())], graph.is_directed(), graph.is_directed() or has_sides
    )


_PARSERS: dict[str, Callable[[PathLike], GraphFile]] = {
    ".gml": partial(_through_networkx, _gml),
    ".graphml": partial(_through_networkx, _graphml),
    ".gexf": partial(_through_networkx, _gexf),
    ".net": partial(_through_networkx, _pajek),
    ".pajek": partial(_through_networkx, _pajek),
    ".mtx": _matrix_market,
}
