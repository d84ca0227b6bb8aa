"""GML, GraphML, GEXF, Pajek and MatrixMarket files, as tables of edges and of nodes."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any
from xml.etree import ElementTree

from ..data.columns import Origin
from ..data.ids import PLAIN_INTEGER
from ..data.networks import Network, from_matrix, from_networkx
from .pajek import read_pajek
from .source import Source, check_declared

#: How many more nodes than its bytes a MatrixMarket file may declare.
MAX_UNLISTED_ROWS = 10_000_000
_MATRIX_COMMENTS = re.compile(rb"(?:\s*%.*\n)*+")
_GML_TOKENS = re.compile(r'"[^"]*"|#.*|(\bgraph\s*\[)|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d+\b)')
#: What a drawing program keeps of a node or an edge, and a format's own name for it.
_NOT_ATTRIBUTES = ("viz", "graphics", "LabelGraphics", "id")


def read_graph_file(source: Source, bipartite: bool, origin: Origin) -> Network | None:
    """None unless the suffix is that of a graph format."""
    if not (parse := _PARSERS.get(source.suffix)):
        return None
    network = parse(source, bipartite, origin)
    if not len(network.edges):
        raise ValueError("it has no edges")
    return network


def _matrix_market(source: Source, bipartite: bool, origin: Origin) -> Network:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array, tril

    content = b"\n".join(source.utf8().strip().splitlines()) + b"\n"  # SciPy needs a last ending
    n_rows, n_columns, n_entries, _, field, symmetry = mminfo(io.BytesIO(content))
    check_declared("nodes", max(n_rows, n_columns), len(content), MAX_UNLISTED_ROWS)
    check_declared("entries", n_entries, len(content))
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
    matrix, is_symmetric = coo_array(mmread(io.BytesIO(content))), symmetry == "symmetric"
    value = None if field == "pattern" else "weight"
    network = from_matrix(tril(matrix) if is_symmetric else matrix, bipartite, value, 1, origin)
    return network._replace(directed=False if is_symmetric else None)


def _gml(nx: Any, source: Source) -> Any:
    """networkx refuses a repeated edge unless told of a multigraph, and reads 3e-07 as 3."""

    def mended(token: re.Match[str]) -> str:
        return (
            f"{token[1]} multigraph 1 " if token[1] else f"{token[2]}.0" if token[2] else token[0]
        )

    text = _GML_TOKENS.sub(mended, source.utf8(has_lines=False).decode())
    graph = nx.parse_gml(text, label=None)
    if not nx.get_edge_attributes(graph, "weight"):
        for *_, data in graph.edges(data=True):
            if "value" in data:
                data["weight"] = data.pop("value")  # GML's usual name for it
    # Nodes go by their labels where each has its own, else by their ids.
    labels = dict(graph.nodes(data="label"))
    distinct = {str(label) for label in labels.values() if label not in (None, "")}
    return nx.relabel_nodes(graph, labels) if len(distinct) == len(labels) else graph


def _gexf(nx: Any, source: Source) -> Any:
    # Writers spell the namespace in several ways; nodes and edges are the same in 1.2 and 1.3.
    namespace = rb"http://(www\.)?gexf\.net/1\.[23](draft)?"
    content = re.sub(namespace, b"http://www.gexf.net/1.2draft", _one_graph(source))
    graph = nx.read_gexf(io.BytesIO(content))
    if nx.get_edge_attributes(graph, "weight"):
        graph.graph["edge_default"] = {"weight": 1.0} | graph.graph.get("edge_default", {})
    return graph


def _graphml(nx: Any, source: Source) -> Any:
    return nx.read_graphml(io.BytesIO(_one_graph(source)))


def _one_graph(source: Source) -> bytes:
    """networkx would read the first graph alone, and leave out those within its nodes."""
    tags = re.finditer(rb"(?s)<!--.*?-->|<(\w+:)?graph[\s>/]", source.data())
    if sum(not tag[0].startswith(b"<!") for tag in tags) > 1:
        raise ValueError("it has a nested or second graph, which is not read: save one flat graph")
    return source.data()


def _through_networkx(
    parse: Callable[[Any, Source], Any], source: Source, bipartite: bool, origin: Origin
) -> Network:
    import networkx as nx

    try:
        graph = parse(nx, source)
    except (
        nx.NetworkXError,
        ElementTree.ParseError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise ValueError(f"it cannot be read in the format that its name gives: {error}") from error
    for kind, rows in (("node", graph.nodes(data=True)), ("edge", graph.edges(data=True))):
        defaults = graph.graph.get(f"{kind}_default", {})
        for *_, data in rows:
            data.update(defaults | data)
            for name in (*_NOT_ATTRIBUTES, *["label"] * (kind == "node")):
                data.pop(name, None)
    spellings = list(map(str, graph))
    are_integers = all(map(PLAIN_INTEGER.fullmatch, spellings))
    ids = dict(zip(graph, map(int, spellings) if are_integers else spellings, strict=True))
    return from_networkx(graph, bipartite, origin, ids.__getitem__)


_PARSERS: dict[str, Callable[[Source, bool, Origin], Network]] = {
    ".gml": partial(_through_networkx, _gml),
    ".graphml": partial(_through_networkx, _graphml),
    ".gexf": partial(_through_networkx, _gexf),
    ".net": partial(_through_networkx, read_pajek),
    ".pajek": partial(_through_networkx, read_pajek),
    ".mtx": _matrix_market,
}
