"""Timed edges, unmerged, in a log that can grow."""

import copy
from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.checks import check_array, check_indices
from .._core.clocks import check_same_clock
from .._core.ids import IdColumn, id_columns, id_table
from .._core.saved import Saved
from .._core.tables import as_table, find_columns, row_name
from .._core.values import as_numbers, as_times
from .edge_list import EDGE_ROLES, as_edge_list
from .graph import Graph, settle_threshold, signs_of

MAX_EVENTS = 2**28
_TYPES = {"sources": np.int32, "targets": np.int32, "weights": np.float64, "times": np.float64}


class Events(Saved):
    """Who rated whom and when, in order of time. Repeats all stay; loops are dropped.

    It takes what `Graph` takes, with a time for every row. Appending costs, on average, in
    proportion to what is appended.

    >>> log = Events([("a", "b", 1, 9), ("a", "b", -1, 5)])
    >>> log.signs.tolist(), log.times.tolist()
    ([-1, 1], [5.0, 9.0])
    """

    def __init__(
        self,
        events: Any,
        directed: bool | None = None,
        bipartite: bool = False,
        threshold: float | None = None,
    ) -> None:
        listed = (
            events.edge_list() if isinstance(events, Graph) else as_edge_list(events, bipartite, {})
        )
        if isinstance(events, Graph) and threshold is None:
            threshold = events.threshold
        if listed.times is None:
            raise ValueError("the edges have no times: name their column with time= (--columns)")
        if (untimed := np.isnan(listed.times)).any():
            raise ValueError(f"{row_name(events, int(untimed.argmax()))}: the time is missing")
        self.index, self.columns, self.ignored_columns = (
            listed.nodes,
            listed.columns,
            listed.ignored,
        )
        directed = listed.directed if directed is None else directed
        self.directed = directed is None or bool(directed)
        self.threshold = settle_threshold(listed.weights, threshold)
        #: Nodes met since the index was made, as (is on the second side, id), and their numbers.
        self.newcomers: dict[tuple[bool, Hashable], int] = {}
        self.newcomer_ids: list[Hashable] = []
        self.buffers = {name: np.empty(0, dtype) for name, dtype in _TYPES.items()}
        self.n_edges = self.n_loops = 0
        self._write(listed.sources, listed.targets, listed.weights, listed.times)

    @property
    def n_nodes(self) -> int:
        return len(self.index) + len(self.newcomer_ids)

    @property
    def bipartite(self) -> bool:
        return self.index.second is not None

    @property
    def sources(self) -> Ids:
        return self._column("sources")

    @property
    def targets(self) -> Ids:
        return self._column("targets")

    @property
    def weights(self) -> Doubles:
        return self._column("weights")

    @property
    def times(self) -> Doubles:
        return self._column("times")

    @property
    def signs(self) -> NDArray[np.int8]:
        """+1 for trust, -1 for distrust and 0 for no sign, in order of time."""
        return signs_of(self.weights, self.threshold, self.n_edges)

    def to_frame(self, rows: slice = slice(None)) -> pd.DataFrame:
        """The events in order of time: source, target, weight and time."""
        ends = {"source": self.ids(self.sources[rows]), "target": self.ids(self.targets[rows])}
        return id_table(**ends, weight=self.weights[rows].copy(), time=self.times[rows].copy())

    def to_graph(self) -> Graph:
        """The latest state of each pair."""
        return Graph(self.to_frame(), self.directed, self.bipartite, self.threshold)

    def head(self, n_edges: int | None = None) -> Self:
        """A separate log of the earliest events, or of all, with the same nodes and settings."""
        part = copy.copy(self)
        part.buffers = {name: self._column(name)[:n_edges].copy() for name in _TYPES}
        part.n_edges = len(part.buffers["times"])
        part.newcomers, part.newcomer_ids = dict(self.newcomers), list(self.newcomer_ids)
        return part

    def ids(self, numbers: NDArray[np.integer]) -> NDArray[Any]:
        late = np.flatnonzero(numbers >= len(self.index))
        if not len(late):
            return self.index.ids(numbers)
        ids = self.index.ids(np.where(numbers < len(self.index), numbers, 0)).astype(object)
        for at in late:
            ids[at] = self.newcomer_ids[numbers[at] - len(self.index)]
        return IdColumn.of(ids).values

    def locate(self, pairs: Any) -> tuple[Ids, Ids]:
        """The node numbers of pairs. An unseen node is `n_nodes`."""
        sources, targets = id_columns(pairs, EDGE_ROLES, self.columns)
        return self._number(sources, False), self._number(targets, True)

    def append(self, events: Any) -> bool:
        """Add rows, all or none. Returns whether they all went at the end."""
        if isinstance(events, Graph | Events):
            events = events.to_frame()
        table = as_table(events)
        if not len(table):
            return True
        found = find_columns(table.columns, EDGE_ROLES, remembered=self.columns)
        for role in ("weight", "time"):
            if role not in found:
                raise ValueError(f"the new events have no column for the {role}")
        weights = as_numbers(table[found["weight"]], "weight", allow_empty=True)
        times = as_times(table[found["time"]])
        if self.n_edges:
            check_same_clock(table[found["time"]], times, self.times[[0, -1]])
        met: dict[tuple[bool, Hashable], int] = {}
        sources, targets = (
            self._number(IdColumn.of(table[found[end]], end), end == "target", met)
            for end in ("source", "target")
        )
        self._make_room(len(times))
        self.newcomer_ids += [node for _, node in met]
        self.newcomers |= met
        return self._write(sources, targets, weights, times)

    def _column(self, name: str) -> NDArray[Any]:
        return self.buffers[name][: self.n_edges]

    def _number(
        self, column: IdColumn, as_target: bool, met: dict[tuple[bool, Hashable], int] | None = None
    ) -> Ids:
        """Node numbers. Given `met`, unseen ids are numbered and noted there."""
        numbers = self.index.locate(column, as_target)
        unseen = np.flatnonzero(numbers == len(self.index))
        if len(unseen) and (self.newcomers or met is not None):
            second = self.index.second if as_target else None
            ids = (second or self.index.first).respelled(column)[unseen].tolist()
            for at, key in zip(unseen, ((second is not None, node) for node in ids), strict=True):
                if key in self.newcomers or met is None:
                    numbers[at] = self.newcomers.get(key, self.n_nodes)
                else:
                    numbers[at] = met.setdefault(key, self.n_nodes + len(met))
        return numbers

    def _make_room(self, n_more: int) -> None:
        needed = self.n_edges + n_more
        if needed > MAX_EVENTS:
            raise ValueError(f"a history can have at most {MAX_EVENTS:,} events")
        if needed > len(self.buffers["times"]):
            spare = max(needed, 2 * self.n_edges) - self.n_edges
            self.buffers = {name: np.pad(self._column(name), (0, spare)) for name in _TYPES}

    def _write(self, sources: Ids, targets: Ids, weights: Doubles | None, times: Doubles) -> bool:
        self._make_room(len(times))
        rows = np.flatnonzero(sources != targets)
        rows = rows[np.argsort(times[rows], kind="stable")]
        weights = np.full(len(times), np.nan) if weights is None else weights
        start, stop = self.n_edges, self.n_edges + len(rows)
        columns: list[NDArray[Any]] = [sources, targets, weights, times]
        for name, values in zip(_TYPES, columns, strict=True):
            self.buffers[name][start:stop] = values[rows]
        in_order = not (start and len(rows)) or times[rows[0]] >= self.times[-1]
        if not in_order:
            order = np.argsort(self.buffers["times"][:stop], kind="stable")
            self.buffers = {name: buffer[order] for name, buffer in self.buffers.items()}
        self.n_edges, self.n_loops = stop, self.n_loops + len(times) - len(rows)
        return bool(in_order)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"buffers": {name: self._column(name) for name in _TYPES}}

    def _check_state(self) -> None:
        for name, dtype in _TYPES.items():
            check_array(f"the {name}", self.buffers[name], dtype, (int(self.n_edges),))
        for numbers in (self.sources, self.targets, np.array(list(self.newcomers.values()))):
            check_indices("an event", numbers, self.n_nodes)
        if (self.sources == self.targets).any():
            raise ValueError("an event is a loop")
