"""The base of the models that score a pair from strictly earlier events."""

import math
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_count
from .._core.locking import lock_of
from .._core.model import Seed, incremental, make_rng
from .._dask import by_partition
from ..data.attributes import Attributes
from ..data.interactions import as_timed_pairs
from ..data.node_tables import NodeAttributes
from ..data.times import count_strays
from ..graph.events import Events
from ..graph.graph import check_settings
from .history import IdleHistories, Tallies, first_events
from .model import PairModel
from .schedule import refit_points
from .times import times_asked

CHUNK_PAIRS = 2**15


class Learnt(Protocol):
    """What was learnt from a log's first events."""

    @property
    def settings(self) -> object:
        """Those of the history that it reads."""

    @property
    def max_strays(self) -> int:
        """So many times far beyond the others are taken for mistakes."""


Trees = TypeVar("Trees", bound=Learnt)
Result = TypeVar("Result")


class TimedPairs(NamedTuple):
    sources: Ids
    targets: Ids
    attributes: Attributes
    #: None is the present.
    times: Doubles | None


class Chunk(NamedTuple, Generic[Trees, Tallies]):
    """Rows of some questions, in order of time, that the same trees answer."""

    rows: Counts
    times: Doubles
    #: How many events each may see.
    visible: Counts
    trees: Trees
    history: Tallies


class Forecaster(PairModel, Generic[Trees, Tallies]):
    """A growing log, and trees that are grown again at fixed points of it."""

    uses_attributes = True
    random_state: Seed
    events_: Events

    @incremental
    def update(
        self, events: Any = None, node_attributes: NodeAttributes = None, *, refit: bool = True
    ) -> Self:
        """Add events, all or none. They bring any edge attributes.

        The trees are grown again each time that the history has grown by a tenth, unless `refit`
        is False. Events older than the latest are put in their place, at the cost of one pass
        over it all. `node_attributes` adds or replaces the attributes of nodes.
        """
        self._require_fitted()
        log, n_kept = self.events_._with(() if events is None else events, node_attributes)
        has_new_nodes = log.node_attributes is not self.events_.node_attributes
        self.events_, self._idle = log, self._idle.within(n_kept)
        self._earlier_trees = {
            n: x for n, x in self._earlier_trees.items() if n <= n_kept and not has_new_nodes
        }
        self.__dict__.pop("_first_events", None)
        if refit and 10 * log.n_edges >= 11 * self.n_learnt_:
            point = int(refit_points(self.n_fitted_, log.n_edges - count_strays(log.times))[-1])
            if point > self.n_learnt_:
                self._grow_trees(point)
        return self

    @by_partition("known")
    def is_known(self, pairs: Any, time: Any = None) -> NDArray[np.bool_]:
        """False where an end had not been seen by then, so that the other end alone counts."""
        sources, targets, _, times = self._timed_pairs(pairs, time)
        log = self.events_
        is_known = np.maximum(sources, targets) < log.n_nodes
        if times is not None and (times <= log.times[-1]).any():
            first = np.maximum(self._first_events[sources], self._first_events[targets])
            is_known &= first < log.times.searchsorted(times)
        return is_known

    @property
    def _network(self) -> Events:
        return self.events_

    @property
    def _edge_attributes_asked(self) -> Attributes:
        """Those that pairs to score must bring."""
        return {}

    def _learn(self, n_events: int) -> tuple[Trees, Tallies]:
        """Trees on the log's first events, and the history that they read."""
        raise NotImplementedError

    def _new_history(self, trees: Trees, present: float) -> Tallies:
        raise NotImplementedError

    def _latest_trees(self) -> Trees:
        raise NotImplementedError

    def _keep_trees(self, trees: Trees) -> None:
        raise NotImplementedError

    def _start(self, log: Events) -> Self:
        self.events_ = log
        self.seed_ = int(make_rng(self.random_state).integers(2**31))
        self.n_fitted_ = log.n_edges - count_strays(log.times)
        self._grow_trees(self.n_fitted_)
        return self

    def _grow_trees(self, n_events: int) -> None:
        trees, history = self._learn(n_events)
        self._keep_trees(trees)
        self.n_learnt_, self.learnt_until_ = n_events, float(self.events_.times[n_events - 1])
        self._idle = IdleHistories([history])

    def _timed_pairs(self, pairs: Any, time: Any) -> TimedPairs:
        self._require_fitted()
        log = self.events_
        rows = as_timed_pairs(pairs, log.columns, self._edge_attributes_asked)
        return TimedPairs(*log.locate(rows), rows.attributes, times_asked(log, rows, time))

    def _in_chunks(
        self,
        n_rows: int,
        times: Doubles | None,
        answer: Callable[[Chunk[Trees, Tallies]], Result],
        chunk_rows: int = CHUNK_PAIRS,
    ) -> list[Result]:
        """`answer` of each chunk, in order of time. No rows make one empty chunk."""
        log, present = self.events_, math.inf
        points, order = np.full(n_rows, -1), np.arange(n_rows)
        if times is None or not n_rows:
            present = log.times[-1 - count_strays(log.times, self._latest_trees().max_strays)]
            at = np.full(n_rows, np.nextafter(present, np.inf))
            visible = np.full(n_rows, log.n_edges)
        else:
            at = times[order := np.argsort(times, kind="stable")]
            visible = log.times.searchsorted(at)
            if n_past := at.searchsorted(self.learnt_until_, "right"):
                grid = refit_points(self.n_fitted_, log.n_edges)
                points[:n_past] = grid[grid.searchsorted(visible[:n_past], "right") - 1]
        results, runs = [], runs_of(points)
        with lock_of(self).filling, stage("forecasting", len(runs)) as advance:
            for run in runs:
                trees = self._trees_at(points[run.start] if n_rows else -1)
                first = visible[run.start] if n_rows else log.n_edges
                history = self._idle.take(log, trees.settings, present, first)
                history = history or self._new_history(trees, present)
                history.advance(first)
                for start in range(run.start, max(run.stop, 1), chunk_rows):
                    part = slice(start, min(start + chunk_rows, run.stop))
                    results.append(
                        answer(Chunk(order[part], at[part], visible[part], trees, history))
                    )
                self._idle.put_back(history)
                advance()
        return results

    def _trees_at(self, point: int) -> Trees:
        """Those of the first so many events; the latest for -1."""
        if point < 0:
            return self._latest_trees()
        if point not in self._earlier_trees:
            self._earlier_trees[point], history = self._learn(point)
            self._idle.put_back(history)
        return self._earlier_trees[point]

    @cached_property
    def _idle(self) -> IdleHistories[Tallies]:
        return IdleHistories()

    @cached_property
    def _earlier_trees(self) -> dict[int, Trees]:
        return {}

    @cached_property
    def _first_events(self) -> Counts:
        """By node, the place of its first event; -1 if only its attributes are known."""
        first = first_events(self.events_, self.events_.n_edges)
        return np.where(first < self.events_.n_edges, first, -1)

    def _check_state(self) -> None:
        for n_events in (self.n_fitted_, self.n_learnt_):
            if check_count("a count of events", n_events, 0) > self.events_.n_edges:
                raise ValueError("the trees learnt from more events than there are")
        if not self.events_.n_edges:
            raise ValueError("the history is empty")


def as_own_log(events: Any, **settings: Any) -> Events:
    """`Events` that no one else can append to."""
    if not isinstance(events, Events):
        return Events(events, **settings)
    check_settings(events, **settings)
    return events.head()


def runs_of(values: Counts) -> list[slice]:
    """The runs of equal values; one empty run if there are none."""
    starts = (np.flatnonzero(values[1:] != values[:-1]) + 1).tolist()
    return list(map(slice, [0, *starts], [*starts, len(values)]))
