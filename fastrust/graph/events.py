"""Timed edges, unmerged, in a log that can grow."""

import copy
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.buffers import Numbering, appended
from .._core.caching import cached_property
from .._core.checks import check_array, check_indices
from .._core.saved import Saved
from ..data.attributes import Attributes, exported, place_rows, take_rows
from ..data.columns import PYTHON, Column
from ..data.ids import IdColumn, id_table
from ..data.interactions import AttributeChoice, Interactions, as_interactions, as_pairs
from ..data.names import ColumnChoice
from ..data.networks import NODE_IDS
from ..data.node_tables import NodeAttributes, read_node_table, tables_by_side
from ..data.nodes import Numbered, number_nodes
from ..data.roles import EDGES
from ..data.tables import Table, TableLike
from ..data.times import check_same_clock, usual_range
from .graph import (
    FEW_MIRRORED,
    Graph,
    as_graph,
    check_attributes,
    check_settings,
    settle_threshold,
    signs_of,
)

MAX_EVENTS = 2**28
_FIRST_LOOK = 50_000
_TYPES = {"sources": np.int32, "targets": np.int32, "weights": np.float64, "times": np.float64}
#: New nodes by (is on the second side, id), and their numbers.
Newcomers = dict[tuple[bool, Hashable], int]


class Events(Saved):
    """Who rated whom and when, in order of time. Repeats all stay; loops are dropped.

    It takes what `Graph` takes, with a time for every row. Appending costs, on average, in
    proportion to what is appended. `times` and `weights` have an entry for each event.

    >>> log = Events([("a", "b", 1, 9), ("a", "b", -1, 5)])
    >>> log.signs.tolist(), log.times.tolist()
    ([-1, 1], [5.0, 9.0])
    """

    sources: Ids
    targets: Ids
    weights: Doubles
    times: Doubles

    def __init__(
        self,
        events: TableLike,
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
        if isinstance(events, Graph):
            if node_attributes is not None or edge_attributes is not None:
                raise TypeError("a Graph brings its own attributes: pass them to it")
            check_settings(events, bipartite=bipartite)
            threshold = events.threshold if threshold is None else threshold
            listed, numbered = _rows_of(events)
            link_label = events.link_label
        else:
            chosen = {"source": source, "target": target, "weight": weight, "time": time}
            listed = as_interactions(events, EDGES, chosen, None, bipartite, edge_attributes)
            numbered = number_nodes(listed, node_attributes)
            link_label = None if listed.link_label is None else listed.link_label.label
        self.index, sources, targets, self.node_attributes = numbered
        self.columns, self.ignored_columns = listed.columns, list(listed.ignored)
        directed = listed.directed if directed is None else directed
        self.directed = directed is None or bool(directed)
        self.threshold = settle_threshold(listed.values, threshold)
        #: As in `Graph`.
        self.is_direction_assumed, self.link_label = directed is None, link_label
        #: The nodes that were met after the index was made, as (is on the second side, id).
        self.newcomers: NDArray[Any] = np.empty(0, object)
        self.edge_attributes: Attributes = {}
        self.n_loops = 0
        vars(self).update({name: np.empty(0, dtype) for name, dtype in _TYPES.items()})
        vars(self).update(self._extended(sources, targets, listed)[0])

    @property
    def n_nodes(self) -> int:
        return len(self.index) + len(self.newcomers)

    @property
    def n_edges(self) -> int:
        return len(self.times)

    @property
    def bipartite(self) -> bool:
        return self.index.second is not None

    @property
    def signs(self) -> NDArray[np.int8]:
        """+1 for trust, -1 for distrust and 0 for no sign, in order of time."""
        return signs_of(self.weights, self.threshold, self.n_edges)

    @property
    def may_be_undirected(self) -> bool:
        """As of a `Graph`."""
        if not self.directed or self.bipartite or not self.is_direction_assumed or not self.n_edges:
            return False
        for part in (slice(_FIRST_LOOK), slice(None)):  # nearly always, the first events tell
            sources, targets = (
                self.sources[part].astype(np.int64),
                self.targets[part].astype(np.int64),
            )
            if np.isin(sources << 32 | targets, targets << 32 | sources).mean() > FEW_MIRRORED:
                return False
        return True

    def to_frame(self, rows: slice = slice(None)) -> pd.DataFrame:
        """The events in order of time: source, target, weight and time; then any attributes."""
        ends = {"source": self.ids(self.sources[rows]), "target": self.ids(self.targets[rows])}
        columns = ends | {"weight": self.weights[rows].copy(), "time": self.times[rows].copy()}
        attributes = take_rows(self.edge_attributes, np.arange(*rows.indices(self.n_edges)))
        return id_table(**columns, **exported(attributes, columns))

    def to_graph(self) -> Graph:
        """The latest state of each pair."""
        sides = [self.nodes_of_side(bool(side)) for side in range(1 + self.bipartite)]
        nodes = [
            Table.of({NODE_IDS: self.ids(side)}, PYTHON) for side in sides if self.node_attributes
        ]
        ends = IdColumn(self.ids(self.sources)), IdColumn(self.ids(self.targets))
        rows = Interactions(
            *ends,
            self.weights,
            Column(self.times),
            self.edge_attributes,
            self.directed,
            self.bipartite,
            nodes,
            self.columns,
        )
        graph = Graph(rows, threshold=self.threshold)
        graph.node_attributes = take_rows(self.node_attributes, np.concatenate(sides))
        graph.is_direction_assumed, graph.link_label = self.is_direction_assumed, self.link_label
        return graph

    def head(self, n_edges: int | None = None) -> Self:
        """A separate log of the earliest events, or of all, with the same nodes and settings."""
        part = copy.copy(self)
        vars(part).update({name: getattr(self, name)[:n_edges].copy() for name in _TYPES})
        part.edge_attributes = take_rows(self.edge_attributes, np.arange(part.n_edges))
        return part

    def ids(self, numbers: NDArray[np.integer]) -> NDArray[Any]:
        late = np.flatnonzero(numbers >= len(self.index))
        if not len(late):
            return self.index.ids(numbers)
        ids = self.index.ids(np.where(numbers < len(self.index), numbers, 0)).astype(object)
        for at in late:
            ids[at] = self.newcomers[numbers[at] - len(self.index)][1]
        return IdColumn.of(ids).values

    def nodes_of_side(self, as_targets: bool, most: int | None = None) -> Ids:
        """The numbers of the nodes that can be a source, or a target; or of the first so many."""
        is_second, n_first = as_targets and self.bipartite, len(self.index.first)
        early = (range(n_first, len(self.index)) if is_second else range(n_first))[:most]
        numbered = enumerate(self.newcomers, len(self.index))
        late: Iterator[int] = (number for number, (second, _) in numbered if second == is_second)
        late = islice(late, most and most - len(early))
        return np.r_[np.arange(early.start, early.stop), list(late)].astype(np.int32)

    def locate(self, pairs: TableLike) -> tuple[Ids, Ids]:
        """The node numbers of pairs. An unseen node is `n_nodes`."""
        sources, targets = as_pairs(pairs, EDGES, self.columns)
        return self._number(sources, False), self._number(targets, True)

    def append(self, events: TableLike, node_attributes: NodeAttributes = None) -> bool:
        """Add rows, all or none. Returns whether they all went at the end.

        They bring the log's edge attributes. `node_attributes` adds or replaces those of nodes.
        """
        longer, n_kept = self._with(events, node_attributes)
        in_order, self.__dict__ = n_kept == self.n_edges, longer.__dict__
        return in_order

    def _with(self, events: TableLike, node_attributes: NodeAttributes) -> tuple[Self, int]:
        """A log that also has these rows, and how many of our events come before them all."""
        if isinstance(events, Graph | Events):
            if events.node_attributes and node_attributes is None:
                node_attributes = _described_nodes(as_graph(events))
            events = events.to_frame()
        listed = as_interactions(
            events, EDGES, None, self.columns, self.bipartite, known=self.edge_attributes
        )
        met: Newcomers = {}
        longer, n_kept = object.__new__(type(self)), self.n_edges
        longer.__dict__ = dict(vars(self))
        if len(listed):
            if listed.values is None and "weight" in self.columns:
                raise ValueError("the new events have no column for the weight")
            if self.n_edges and listed.time_column is not None:
                check_same_clock(
                    listed.time_column, listed.require_times(), usual_range(self.times)
                )
            ends = self._number(listed.sources, False, met), self._number(listed.targets, True, met)
            changes, n_kept = self._extended(*ends, listed)
            vars(longer).update(changes)
        if node_attributes is not None:
            longer.node_attributes = self._with_nodes(node_attributes, met)
        if met:
            longer.newcomers = appended(self.newcomers, np.fromiter(met, object, len(met)))
            longer._newcomer_numbers = self._newcomer_numbers.extended(list(met))
        return longer, n_kept

    @cached_property
    def _newcomer_numbers(self) -> Numbering:
        return Numbering(self.newcomers.tolist(), len(self.index))

    def _number(self, column: IdColumn, as_target: bool, met: Newcomers | None = None) -> Ids:
        """Node numbers. Given `met`, unseen ids are numbered and noted there."""
        numbers = self.index.locate(column, as_target)
        unseen = np.flatnonzero(numbers == len(self.index))
        if len(unseen) and (len(self.newcomers) or met is not None):
            second = self.index.second if as_target else None
            ids = (second or self.index.first).respelled(column)[unseen].tolist()
            keys = [(second is not None, node) for node in ids]
            found = self._newcomer_numbers.of(keys, n_nodes := self.n_nodes)
            if met is not None:
                for at in np.flatnonzero(found == n_nodes).tolist():
                    found[at] = met.setdefault(keys[at], n_nodes + len(met))
            numbers[unseen] = found
        return numbers

    def _with_nodes(self, given: NodeAttributes, met: Newcomers) -> Attributes:
        if not (attributes := self.node_attributes):
            raise ValueError("this history has no attributes of nodes: fit again to give it some")
        labels = [self.columns.get(end, end) for end in EDGES.ends]
        for side, table in enumerate(tables_by_side(given, (), labels, self.bipartite)):
            if table is not None:
                own = labels[side : side + 1] if self.bipartite else labels
                ids, new = read_node_table(table, None, own, attributes, EDGES.ends[side])
                attributes = place_rows(attributes, self._number(ids, bool(side), met), new)
        return attributes

    def _extended(
        self, sources: Ids, targets: Ids, listed: Interactions
    ) -> tuple[dict[str, Any], int]:
        """The attributes that change if these rows are added, and how many events stay in place."""
        times, start = listed.require_times(), self.n_edges
        if start + len(times) > MAX_EVENTS:
            raise ValueError(f"a history can have at most {MAX_EVENTS:,} events")
        rows = np.flatnonzero(sources != targets)
        rows = rows[np.argsort(times[rows], kind="stable")]
        weights = np.full(len(times), np.nan) if listed.values is None else listed.values
        given: list[NDArray[Any]] = [sources, targets, weights, times]
        columns = {
            name: appended(getattr(self, name), values[rows]) if start else values[rows]
            for name, values in zip(_TYPES, given, strict=True)
        }
        attributes = take_rows(listed.attributes, rows)
        if attributes:
            attributes = place_rows(self.edge_attributes, start + np.arange(len(rows)), attributes)
        n_kept = int(self.times.searchsorted(times[rows[0]], "right")) if len(rows) else start
        if n_kept < start:
            order = np.argsort(columns["times"], kind="stable")
            columns = {name: column[order] for name, column in columns.items()}
            attributes = take_rows(attributes, order)
        n_loops = self.n_loops + len(times) - len(rows)
        return {**columns, "edge_attributes": attributes, "n_loops": n_loops}, n_kept

    def _check_state(self) -> None:
        for name, dtype in _TYPES.items():
            check_array(f"the {name}", getattr(self, name), dtype, (self.n_edges,))
        if any(
            type(x) is not tuple or len(x) != 2
            for x in check_array("the newcomers", self.newcomers, object, (None,))
        ):
            raise ValueError("a newcomer has no side")
        for numbers in (self.sources, self.targets):
            check_indices("an event", numbers, self.n_nodes)
        if (self.sources == self.targets).any():
            raise ValueError("an event is a loop")
        check_attributes(self.node_attributes, self.edge_attributes)


def _rows_of(graph: Graph) -> tuple[Interactions, Numbered]:
    listed = Interactions(
        IdColumn(graph.sources),
        IdColumn(graph.targets),
        graph.weights,
        None if graph.times is None else Column(graph.times),
        graph.edge_attributes,
        None if graph.directed and graph.is_direction_assumed else graph.directed,
        columns=graph.columns,
        ignored=graph.ignored_columns,
    )
    return listed, Numbered(graph.index, graph.sources, graph.targets, graph.node_attributes)


def _described_nodes(graph: Graph) -> NodeAttributes:
    """Its table of nodes, or that of each side, without the nodes of which nothing is known."""
    nodes = graph.node_frame().dropna(how="all")
    if not graph.bipartite:
        return nodes
    sides = {side: part.droplevel("side") for side, part in nodes.groupby(level="side")}
    return sides.get("source"), sides.get("target")
