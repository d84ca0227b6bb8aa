"""Pajek files. networkx's reader takes only one section of edges, and no two-mode matrix."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .source import Source, check_declared

#: How many more vertices than its bytes a file may declare.
MAX_UNLISTED_VERTICES = 100_000
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d+)([eE][+-]?\d+)?")
_OF_TIES = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


class _Section(NamedTuple):
    name: str
    heading: list[str]
    rows: list[list[str]]


def read_pajek(nx: Any, source: Source) -> Any:
    """As a networkx multigraph. It is directed if it has any arc."""
    text = source.utf8().decode()
    sections = _sections(text)
    listings = [section for section in sections if section.name == "*vertices"]
    filled = [section for section in sections if section.name in _OF_TIES and section.rows]
    relations = {"".join(section.heading[:1]) for section in filled}
    relations |= {row[0] for section in filled for row in section.rows if row[0].endswith(":")}
    n_matrices = sum(section.name == "*matrix" for section in filled)
    if len(listings) > 1 or len(relations) > 1 or n_matrices > 1:
        raise ValueError("it has several relations or networks, which are not read: save just one")
    n_vertices, n_first = int(listings[0].heading[0]), int([*listings[0].heading, "0"][1])
    check_declared("vertices", n_vertices, len(text), MAX_UNLISTED_VERTICES)
    listed = {int(row[0]): row[1:] for row in listings[0].rows if row[1:]}
    labels = {at: listed.get(at, [str(at)])[0] for at in range(1, n_vertices + 1)}

    is_directed = any(not section.name.startswith("*edges") for section in filled)
    graph = nx.MultiDiGraph() if is_directed else nx.MultiGraph()
    for at, label in labels.items():
        side = {"bipartite": int(at > n_first)} if n_first else {}
        graph.add_nodes_from([(label, _attributes(listed.get(at, [])[4:]) | side)])
    if len(graph) != n_vertices:
        raise ValueError("two vertices have the same label")
    for section in filled:
        for u, v, data in _ties(section, n_vertices, n_first):
            if u not in labels or v not in labels:
                raise ValueError(f"the edge {u} {v} names a vertex beyond the last, {n_vertices}")
            graph.add_edges_from([(labels[u], labels[v], data)])
            if is_directed and section.name.startswith("*edges"):
                graph.add_edges_from([(labels[v], labels[u], data)])
    if nx.get_edge_attributes(graph, "weight"):
        graph.graph["edge_default"] = {"weight": 1.0}
    return graph


def _sections(text: str) -> list[_Section]:
    sections = [_Section("", [], [])]
    for line in filter(None, map(str.strip, text.splitlines())):
        words = [quoted or bare for quoted, bare in _WORD.findall(line)]
        if line.startswith("*"):
            sections.append(_Section(words[0].lower(), words[1:], []))
        elif not line.startswith("%"):
            sections[-1].rows.append(words)
    return sections


def _ties(
    section: _Section, n_vertices: int, n_first: int
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    if section.name == "*matrix":  # of a two-mode network, the first side by the second
        shape = n_first or n_vertices, n_vertices - n_first
        cells = [_weight(cell, row) for row in section.rows for cell in row]
        if len(cells) != shape[0] * shape[1]:
            raise ValueError(
                f"its matrix has {len(cells):,} cells, and not {shape[0]} x {shape[1]}"
            )
        for at, weight in enumerate(cells):
            if weight:
                yield at // shape[1] + 1, at % shape[1] + n_first + 1, {"weight": weight}
        return
    for row in section.rows:
        if section.name.endswith("list"):
            yield from ((int(row[0]), int(other), {}) for other in row[1:])
        elif row[2:] and not row[2][:1].isalpha():
            yield int(row[0]), int(row[1]), _attributes(row[3:]) | {"weight": _weight(row[2], row)}
        else:
            yield int(row[0]), int(row[1]), _attributes(row[2:])


def _weight(word: str, row: list[str]) -> float:
    if not _NUMBER.fullmatch(word):
        raise ValueError(
            f"the weight in {' '.join(row)[:60]!r} is not a number with a decimal point"
        )
    return float(word)


def _attributes(words: list[str]) -> dict[str, Any]:
    return dict(zip(words[::2], words[1::2], strict=False))
