"""A networkx graph as arrays."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ..._compute.contract import Bytes, Counts, Doubles, Ids
from ..._core.ids import IdColumn, IdIndex
from ..adjacency import Adjacency
from ..ranking import places_in_runs
from ..walks import inverse, inverse_log

NAME = "fastrust"
NO_COMMUNITY = -1


class Converted:
    """Nodes are numbered in networkx's order. An *entry* is a position in its adjacency lists."""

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
        self.members = self._number_all(chain.from_iterable(lists.values()), len(self.owners))
        #: By attribute, each entry's weight, and the nodes that have a value with those values.
        self.weights = {
            name: _numbers(
                [data.get(name, default) for row in lists.values() for data in row.values()]
            )
            for name, default in ({} if self.multigraph else edge_attrs).items()
        }
        self.labels = {
            name: {node: data[name] for node, data in graph.nodes(data=True) if name in data}
            for name in node_attrs
        }
        self.communities = {name: self._numbered(labels) for name, labels in self.labels.items()}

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
    def inner_codes(self) -> dict[Hashable, Bytes]:
        """By attribute, the codes of a view that has only the edges within communities."""
        owners, members = self.adjacency.owners(), self.adjacency.rows.neighbors
        return {
            name: self.codes * (x[owners] == x[members]) for name, x in self.communities.items()
        }

    @cached_property
    def matrix(self) -> Any:
        """The 0/1 adjacency matrix, without loops."""
        arcs = self.owners[self.owners != self.members], self.members[self.owners != self.members]
        return sp.csr_array((np.ones(len(arcs[0]), np.int64), arcs), (len(self),) * 2)

    def select(self, nbunch: Any) -> tuple[list[Any], Ids]:
        """The distinct nodes that `nbunch` means, and their numbers."""
        if nbunch is None:
            return list(self.numbers), np.arange(len(self), dtype=np.int32)
        nodes = list(dict.fromkeys(self.without_edges.nbunch_iter(nbunch)))
        return nodes, np.array([self.numbers[node] for node in nodes], np.int32)

    def entries(self, nodes: Ids) -> Counts:
        return np.repeat(self.starts[nodes], self.lengths[nodes]) + places_in_runs(
            self.lengths[nodes]
        )

    def _number_all(self, nodes: Iterable[Hashable], count: int) -> Ids:
        if set(map(type, self.numbers)) == {int} and max(map(abs, self.numbers)) < 2**63:
            # Twice as fast as the dict, whose look-ups miss the cache.
            index = IdIndex(self.nodes.astype(np.int64))
            return index.locate(IdColumn(np.fromiter(nodes, np.int64, count)))
        return np.fromiter(map(self.numbers.__getitem__, nodes), np.int32, count)

    def _numbered(self, labels: dict[Hashable, Any]) -> Ids:
        communities = np.full(len(self) + 1, NO_COMMUNITY, np.int32)
        firsts: dict[Hashable, int] = {}
        try:
            for node, label in labels.items():
                at = self.numbers[node]
                if label != label:
                    raise TypeError("NaN equals nothing")
                communities[at] = firsts.setdefault(label, at)
        except (TypeError, ValueError) as error:
            raise NotImplementedError(f"communities must be hashable values: {error}") from error
        return communities


def _numbers(weights: list[Any]) -> Doubles:
    if not all(issubclass(kind, Real) for kind in set(map(type, weights))):
        raise NotImplementedError("weights must be real numbers")
    return np.array(weights, np.float64)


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
    for attribute, weights in obj.weights.items():
        graph.add_weighted_edges_from(zip(*ends, weights.tolist(), strict=True), attribute)
    for attribute, labels in obj.labels.items():
        nx.set_node_attributes(graph, labels, attribute)
    return graph


def or_int_zero(values: Doubles, is_zero: NDArray[np.bool_]) -> list[float]:
    """The values as Python floats, with the integer 0 where networkx returns that."""
    objects = np.zeros(len(values), object)
    objects[~is_zero] = values[~is_zero]
    return objects.tolist()
