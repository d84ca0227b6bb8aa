"""A graph whose edges may carry a weight, a sign and a time."""

import copy
import math
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._compute.grouping import has_repeats, latest_rows, order_by_pair
from .._core.caching import cached_property
from .._core.checks import check_array, check_between, check_indices
from .._core.saved import Saved
from ..data.attributes import Attribute, Attributes, exported, take_rows
from ..data.ids import IdColumn, id_table
from ..data.interactions import AttributeChoice, as_interactions, as_pairs
from ..data.names import ColumnChoice
from ..data.node_tables import NodeAttributes
from ..data.nodes import Nodes, number_nodes
from ..data.roles import EDGES
from ..data.tables import TableLike
from .adjacency import Adjacency

MAX_EDGES = 2**30 - 1
_MIRRORED_SHARE = 0.9
FEW_MIRRORED = 0.01
#: So small a share of the weights may be slips.
SLIPS = 0.001


class Graph(Saved):
    """An immutable graph over the user's own ids.

    Of repeated pairs the latest wins, by time and then by row. Loops are dropped. `n_merged` and
    `n_loops` count both.

    Parameters
    ----------
    edges
        A table of pandas, Polars or Arrow, rows of (source, target[, weight[, time]]), an array of
        sources above targets, a networkx graph or a sparse matrix.
    directed
        By default as the file or the networkx class says. Anything else is directed unless every
        arc has a mirror of the same weight, which would give away each hidden sign.
    bipartite
        Keep the ids of sources and of targets apart. By default only if the input says so, as the
        headers user and item do.
    threshold
        A weight above it is trust, one below it distrust; any other edge has no sign. The default
        is 0, or 0.5 where every weight is 0 or 1.
    source, target, weight, time
        Column names or positions, where the usual names do not find them. False means none.
    node_attributes
        A table that is indexed by id, or has the ids in a column named node, id, user or item. All
        its other columns are used. A node that it lacks has gaps, and a row without edges is a
        node without edges. A bipartite graph takes a table or None for each side. Of a networkx
        graph, give the names of its own attributes, or True for all.
    edge_attributes
        The columns to keep with each edge. Name only those that are known before its sign is.

    Examples
    --------
    >>> g = Graph([("ann", "bo", 1), ("bo", "cy", -1), ("ann", "bo", -1)])
    >>> g.n_nodes, g.n_edges, g.n_merged, g.signs.tolist()
    (3, 2, 1, [-1, -1])
    """

    def __init__(
        self,
        edges: TableLike,
        directed: bool | None = None,
        bipartite: bool | None = None,
        threshold: float | None = None,
        source: ColumnChoice = None,
        target: ColumnChoice = None,
        weight: ColumnChoice = None,
        time: ColumnChoice = None,
        node_attributes: NodeAttributes = None,
        edge_attributes: AttributeChoice = None,
    ) -> None:
        if isinstance(edges, Graph):
            raise TypeError("this is a Graph already: pass its to_frame() to build another")
        chosen = {"source": source, "target": target, "weight": weight, "time": time}
        listed = as_interactions(edges, EDGES, chosen, None, bipartite, edge_attributes)
        if len(listed) > MAX_EDGES:
            raise ValueError(f"a graph can have at most {MAX_EDGES:,} edges")
        self.index, self.sources, self.targets, self.node_attributes = number_nodes(
            listed, node_attributes
        )
        self.weights, self.times = listed.values, listed.times
        self.edge_attributes = listed.attributes
        self.columns, self.ignored_columns = listed.columns, list(listed.ignored)
        #: The label of a column of 0 and 1 that may tell links from non-links.
        self.link_label = None if listed.link_label is None else listed.link_label.label
        self.threshold = settle_threshold(self.weights, threshold)

        is_loop = self.sources == self.targets
        self.n_loops = int(is_loop.sum())
        if self.n_loops:
            self._keep(~is_loop)
        else:  # the caller's table is never shared
            self.weights, self.times = map(copy.copy, (self.weights, self.times))
        n_rows = self.n_edges
        directed = listed.directed if directed is None else directed
        #: Whether neither the caller nor the input said if the edges have a direction.
        self.is_direction_assumed = directed is None
        if directed is not False:
            self._merge(self.sources, self.targets)
        self.directed = not self.is_mirrored() if directed is None else bool(directed)
        if not self.directed:
            self._merge(
                np.minimum(self.sources, self.targets), np.maximum(self.sources, self.targets)
            )
        self.n_merged = n_rows - self.n_edges

    @property
    def n_nodes(self) -> int:
        return len(self.index)

    @property
    def n_edges(self) -> int:
        return len(self.sources)

    @property
    def bipartite(self) -> bool:
        return self.index.second is not None

    @property
    def nodes(self) -> pd.Index:
        """The ids; in a bipartite graph, pairs of side and id."""
        return self.index.to_pandas()

    @cached_property
    def signs(self) -> NDArray[np.int8]:
        """+1 for trust, -1 for distrust and 0 for no sign, in the order of `to_frame`."""
        signs = signs_of(self.weights, self.threshold, self.n_edges)
        signs.flags.writeable = False
        return signs

    @cached_property
    def adjacency(self) -> Adjacency:
        return Adjacency(self.sources, self.targets, self.n_nodes, self.directed)

    def to_frame(self) -> pd.DataFrame:
        """One row an edge: source, target, weight and time (NaN if unknown), and attributes."""
        weights, times = (
            np.full(self.n_edges, np.nan) if column is None else column.copy()
            for column in (self.weights, self.times)
        )
        sources, targets = self.index.ids(self.sources), self.index.ids(self.targets)
        columns = {"source": sources, "target": targets, "weight": weights, "time": times}
        return id_table(**columns, **exported(self.edge_attributes, columns))

    def node_frame(self) -> pd.DataFrame:
        """The attributes of the nodes, indexed by `nodes`."""
        rows = take_rows(self.node_attributes, np.arange(self.n_nodes))
        return id_table(**exported(rows, ())).reindex(range(self.n_nodes)).set_axis(self.nodes)

    def edge_subgraph(self, keep: NDArray[Any]) -> Self:
        """The same nodes and settings with some of the edges, given as a mask or as positions."""
        mask = np.zeros(self.n_edges, bool)
        mask[keep] = True
        part = copy.copy(self)
        part._keep(mask)
        part.is_direction_assumed &= self.may_be_undirected  # losing its mirrors proves nothing
        return part

    def without_signs(self, hide: NDArray[Any] | None = None) -> Self:
        """The same edges, with the weights of some (a mask or positions) or of all forgotten."""
        blind = copy.copy(self)
        blind.adjacency = self.adjacency
        if hide is None or self.weights is None:
            blind.weights = None
        else:
            blind.weights = self.weights.copy()
            blind.weights[hide] = np.nan
        return blind

    def locate(self, pairs: Any) -> tuple[Ids, Ids]:
        """The node numbers of pairs, or of every edge for None. An unseen node is `n_nodes`."""
        if pairs is None:
            return self.sources, self.targets
        sources, targets = as_pairs(pairs, EDGES, self.columns)
        return self.index.locate(sources), self.index.locate(targets, as_target=True)

    def is_mirrored(self) -> bool:
        """Whether every arc has a reverse arc of the same weight."""
        if not self.n_edges or self.sources.sum(dtype=np.int64) != self.targets.sum(dtype=np.int64):
            return False
        forward = order_by_pair(self.sources, self.targets, self.n_nodes)
        backward = order_by_pair(self.targets, self.sources, self.n_nodes)
        mirrors: list[Any] = [(self.sources, self.targets), (self.targets, self.sources)]
        if self.weights is not None:
            mirrors.append((self.weights, self.weights))
        return all(np.array_equal(a[forward], b[backward], equal_nan=True) for a, b in mirrors)

    @cached_property
    def may_be_undirected(self) -> bool:
        """Whether it is directed only by default, and hardly any arc has a mirror to show it."""
        if not self.directed or self.bipartite or not self.is_direction_assumed:
            return False
        return self.n_edges > 0 and self.mirrored_share <= FEW_MIRRORED

    @property
    def mirrored_share(self) -> float:
        """The share of the arcs whose reverse is an arc too."""
        return 2 - len(self.adjacency.rows.neighbors) / self.n_edges if self.n_edges else 0.0

    def _has_ties(self, sources: Ids, targets: Ids) -> NDArray[np.bool_]:
        """Whether each pair is an edge, or may be one that was listed the other way round."""
        find = self.adjacency.find if self.may_be_undirected else self.adjacency.find_edges
        return find(sources, targets) >= 0

    def mirrors(self, by_sign: bool = True) -> Ids | None:
        """Each arc's reverse arc, or -1; but None unless nearly all arcs are mirrored.

        The list is then stored both ways, and either arc of a pair would give the other away.
        With `by_sign`, a mirror of the other sign does not count towards that share.
        """
        if not self.directed or self.mirrored_share < _MIRRORED_SHARE - 1e-9:
            return None
        reverse = self.adjacency.find_edges(self.targets, self.sources)
        is_mirrored = reverse >= 0
        if by_sign:  # a hidden sign may be either
            is_mirrored &= self.signs * self.signs[reverse] >= 0
        return reverse if is_mirrored.mean() >= _MIRRORED_SHARE else None

    def __repr__(self) -> str:
        kind = "bipartite" if self.bipartite else "directed" if self.directed else "undirected"
        return f"<Graph: {kind}, {self.n_nodes:,} nodes, {self.n_edges:,} edges>"

    def _number(self, column: IdColumn, as_target: bool) -> Ids:
        return self.index.locate(column, as_target)

    def _merge(self, first: Ids, second: Ids) -> None:
        if has_repeats(first, second):
            self._keep(latest_rows(first, second, self.n_nodes, self.times))

    def _keep(self, rows: NDArray[Any]) -> None:
        for name in ("sources", "targets", "weights", "times"):
            if (column := getattr(self, name)) is not None:
                setattr(self, name, column[rows])
        if self.edge_attributes:
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows
            self.edge_attributes = take_rows(self.edge_attributes, rows)

    def _check_state(self) -> None:
        for ends in (self.sources, self.targets):
            check_indices(
                "an edge", check_array("ends", ends, np.int32, (self.n_edges,)), self.n_nodes
            )
        for column in (self.weights, self.times):
            if column is not None:
                check_array("a column of edges", column, np.float64, (self.n_edges,))
        if not isinstance(self.index, Nodes):
            raise ValueError("the nodes have the wrong type")
        if has_repeats(self.sources, self.targets):
            raise ValueError("an edge is repeated")
        check_attributes(self.node_attributes, self.edge_attributes)


def as_graph(graph: Any) -> Graph:
    """Of `Events`, the latest state of each pair."""
    if isinstance(graph, Graph):
        return graph
    return (
        graph.to_graph()
        if isinstance(graph, Saved) and hasattr(graph, "to_graph")
        else Graph(graph)
    )


def check_settings(network: Any, **settings: Any) -> None:
    """Refuse a setting that a network, being built already, would silently overrule."""
    for name, value in settings.items():
        if value is not None and value != getattr(network, name):
            raise ValueError(
                f"{name}={value!r} cannot apply to {type(network).__name__} that has "
                f"{name}={getattr(network, name)!r}: pass it when you build that"
            )


def check_attributes(*tables: Attributes) -> None:
    if not all(isinstance(x, Attribute) for table in tables for x in table.values()):
        raise ValueError("an attribute has the wrong type")


def settle_threshold(weights: Doubles | None, threshold: float | None) -> float:
    if threshold is not None:
        return check_between("threshold", threshold, -math.inf)
    if weights is None:
        return 0.0
    n_zeros, n_ones, n_gaps = map(np.count_nonzero, (weights == 0, weights == 1, np.isnan(weights)))
    n_others = len(weights) - n_zeros - n_ones - n_gaps
    return 0.5 if n_others <= min(SLIPS * (n_zeros + n_ones), n_zeros / 10) else 0.0


def signs_of(weights: Doubles | None, threshold: float, n_edges: int) -> NDArray[np.int8]:
    if weights is None:
        return np.zeros(n_edges, np.int8)
    return (weights > threshold).astype(np.int8) - (weights < threshold)
