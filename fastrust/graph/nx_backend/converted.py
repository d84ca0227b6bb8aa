"""A networkx graph as arrays."""

from array import array
from collections.abc import Hashable, Mapping
from contextlib import suppress
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ..._compute.contract import Bytes, Counts, Doubles, Ids
from ..._compute.grouping import run_positions
from ..._core.caching import cached_property
from ...data.id_index import IdIndex
from ...data.ids import IdColumn
from ..adjacency import Adjacency
from ..walks import inverse, inverse_log

NAME = "fastrust"
NO_COMMUNITY = -1
_MANY_NODES = 1000


class Communities(NamedTuple):
    #: By node number, as they were read.
    labels: dict[int, Any]
    numbers: Ids
    #: The codes of a view that has only the edges within communities.
    inner_codes: Bytes


class Converted:
    """Nodes are numbered in networkx's order. An *entry* is a position in its adjacency lists.

    Attributes are read from the graph's own dicts on each call, as an edit such as
    `G[u][v]["weight"] = x` does not tell networkx to drop this copy.
    """

    __networkx_backend__ = NAME

    def __init__(
        self, graph: Any, edge_attrs: Mapping[Hashable, Any], node_attrs: Mapping[Hashable, Any]
    ) -> None:
        self.directed, self.multigraph = graph.is_directed(), graph.is_multigraph()
        lists = dict(graph.adjacency())
        self.nodes = np.fromiter(lists, object, len(lists))
        self.numbers = dict(zip(lists, range(len(lists)), strict=True))
        self.lengths = np.fromiter(map(len, lists.values()), np.int64, len(lists))
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.owners = np.repeat(np.arange(len(lists), dtype=np.int32), self.lengths)
        self.members = self.number_all(list(chain.from_iterable(lists.values())))
        self.edge_attrs = {} if self.multigraph else dict(edge_attrs)
        self.node_attrs = list(node_attrs)
        rows = lists.values() if self.edge_attrs else ()
        self.entry_data = [data for row in rows for data in row.values()]
        nodes = dict(graph.nodes(data=True)) if node_attrs else {}
        self.node_data = [nodes[node] for node in lists] if nodes else []
        self._communities: dict[Hashable, Communities] = {}

    def is_directed(self) -> bool:
        return self.directed

    def is_multigraph(self) -> bool:
        return self.multigraph

    def __len__(self) -> int:
        return len(self.nodes)

    def __contains__(self, node: Any) -> bool:
        return node is not None and node in self.without_edges

    @cached_property
    def without_edges(self) -> Any:
        """For networkx's own reading of "a node, or some nodes", and its errors."""
        graph = nx.Graph()
        graph.add_nodes_from(self.numbers)
        return graph

    @cached_property
    def is_edge(self) -> NDArray[np.bool_]:
        """The entries that stand for the edges of `adjacency`: each once, and no loop."""
        return self.owners != self.members if self.directed else self.owners < self.members

    @cached_property
    def adjacency(self) -> Adjacency:
        return Adjacency(
            self.owners[self.is_edge], self.members[self.is_edge], len(self), self.directed
        )

    @cached_property
    def codes(self) -> Bytes:
        return self.adjacency.codes(np.zeros(len(self.adjacency.out_slots), np.int8))

    @cached_property
    def has_loop(self) -> NDArray[np.bool_]:
        return np.bincount(self.owners[self.owners == self.members], minlength=len(self) + 1) > 0

    @cached_property
    def degrees(self) -> Counts:
        """As in an undirected networkx graph, where a loop counts twice."""
        return self.adjacency.degrees + 2 * self.has_loop.astype(np.int64)

    @cached_property
    def inverse_degrees(self) -> Doubles:
        return inverse(self.degrees)

    @cached_property
    def inverse_log_degrees(self) -> Doubles:
        return np.where(self.degrees == 1, np.inf, inverse_log(self.degrees))

    @cached_property
    def matrix(self) -> Any:
        """The 0/1 adjacency matrix, without loops."""
        arcs = self.owners[self.owners != self.members], self.members[self.owners != self.members]
        return sp.csr_array((np.ones(len(arcs[0]), np.int64), arcs), (len(self),) * 2)

    def weights(self, name: Hashable) -> Doubles:
        """Each entry's weight."""
        if name not in self.edge_attrs:
            raise NotImplementedError(f"the attribute {name!r} was not converted")
        default = self.edge_attrs[name]
        values = [data.get(name, default) for data in self.entry_data]
        if all(issubclass(kind, Real) for kind in set(map(type, values))):
            weights = np.array(values, np.float64)
            if np.isfinite(weights).all():
                return weights
        raise NotImplementedError("weights must be finite real numbers")

    def labels(self, name: Hashable) -> dict[int, Any]:
        """By number, the nodes that have this attribute."""
        if name not in self.node_attrs:
            raise NotImplementedError(f"the attribute {name!r} was not converted")
        return {at: data[name] for at, data in enumerate(self.node_data) if name in data}

    def communities(self, name: Hashable) -> Communities:
        labels, kept = self.labels(name), self._communities.get(name)
        try:
            if kept is None or kept.labels != labels:
                kept = self._communities[name] = self._grouped(labels)
        except (TypeError, ValueError) as error:
            raise NotImplementedError(f"communities must be hashable values: {error}") from error
        return kept

    def select(self, nbunch: Any) -> tuple[list[Any], Ids]:
        """The distinct nodes that `nbunch` means, and their numbers."""
        if nbunch is None:
            return list(self.numbers), np.arange(len(self), dtype=np.int32)
        nodes = list(dict.fromkeys(self.without_edges.nbunch_iter(nbunch)))
        return nodes, np.array([self.numbers[node] for node in nodes], np.int32)

    def entries(self, nodes: Ids) -> Counts:
        return run_positions(self.starts[nodes], self.lengths[nodes])

    def number_all(self, nodes: list[Any]) -> Ids:
        """Raises KeyError or TypeError if any is not a node."""
        if len(nodes) > _MANY_NODES and self._integers is not None:
            with suppress(TypeError, OverflowError):  # 1.0 is node 1 as well, as the dict knows
                numbers = self._integers.locate(IdColumn(np.asarray(array("q", nodes))))
                if numbers.min() >= 0:
                    return numbers
        return np.fromiter(map(self.numbers.__getitem__, nodes), np.int32, len(nodes))

    @cached_property
    def _integers(self) -> IdIndex | None:
        """Several times quicker than the dict, whose look-ups miss the cache."""
        ids = IdColumn.of(self.nodes).values if set(map(type, self.nodes)) == {int} else self.nodes
        return IdIndex(ids) if ids.dtype == np.int64 else None

    def _grouped(self, labels: dict[int, Any]) -> Communities:
        numbers = np.full(len(self) + 1, NO_COMMUNITY, np.int32)
        firsts: dict[Hashable, int] = {}
        for at, label in labels.items():
            if label != label:
                raise TypeError("NaN equals nothing")
            numbers[at] = firsts.setdefault(label, at)
        is_inner = numbers[self.adjacency.owners()] == numbers[self.adjacency.rows.neighbors]
        return Communities(labels, numbers, self.codes * is_inner)


def convert_from_nx(
    G: Any,
    *,
    edge_attrs: Mapping[Hashable, Any] | None = None,
    node_attrs: Mapping[Hashable, Any] | None = None,
    preserve_edge_attrs: bool = False,
    preserve_node_attrs: bool = False,
    **unused: Any,
) -> Converted:
    if preserve_edge_attrs or preserve_node_attrs:
        raise NotImplementedError("only attributes given by name can be converted")
    return Converted(G, edge_attrs or {}, node_attrs or {})


def convert_to_nx(obj: Any, *, name: str | None = None) -> Any:
    if not isinstance(obj, Converted):
        return obj
    if obj.multigraph:
        raise NotImplementedError("a converted multigraph has lost its parallel edges")
    graph = nx.DiGraph() if obj.directed else nx.Graph()
    graph.add_nodes_from(obj.numbers)
    ends = obj.nodes[obj.owners], obj.nodes[obj.members]
    graph.add_edges_from(zip(*ends, strict=True))
    for attribute, default in obj.edge_attrs.items():
        weights = (data.get(attribute, default) for data in obj.entry_data)
        graph.add_weighted_edges_from(zip(*ends, weights, strict=True), attribute)
    for attribute in obj.node_attrs:
        labels = {obj.nodes[at]: label for at, label in obj.labels(attribute).items()}
        nx.set_node_attributes(graph, labels, attribute)
    return graph


def or_int_zero(values: Doubles, is_zero: NDArray[np.bool_]) -> list[float]:
    """The values as Python floats, with the integer 0 where networkx returns that."""
    objects = np.zeros(len(values), object)
    objects[~is_zero] = values[~is_zero]
    return objects.tolist()
