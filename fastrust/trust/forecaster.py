"""Tomorrow's ratings, from strictly earlier history."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_between, check_count
from .._core.locking import lock_of
from .._core.model import Seed, all_or_nothing, incremental, make_rng
from .._dask import by_partition
from .._pairs.features import Description
from .._pairs.model import PairModel, chances_from, oriented
from .._pairs.schedule import refit_points
from .._pairs.times import times_asked
from ..data.attributes import Attributes, all_gaps, take_rows
from ..data.interactions import as_timed_pairs
from ..data.node_tables import NodeAttributes
from ..data.times import count_strays
from ..graph.events import Events
from ..graph.graph import check_settings
from .base import require_both_signs, signs_from
from .explanation import Explanation, SharedNeighbors, contribution_table
from .forecast_trees import CHUNK_PAIRS, ForecastTrees, learn
from .history import History, IdleHistories
from .ranking import rank_accounts

Result = TypeVar("Result")


class _Questions(NamedTuple):
    sources: Ids
    targets: Ids
    attributes: Attributes
    #: None is the present.
    times: Doubles | None


class _Chunk(NamedTuple):
    """Rows of some questions, in order of time, that the same trees answer."""

    rows: Counts
    #: How many events each may see.
    visible: Counts
    trees: ForecastTrees
    history: History
    known: Description


class TrustForecaster(PairModel):
    """Boosted trees on what had happened before each rating. There is nothing to tune.

    Times are numbers in any unit, or dates. Scores are the log-odds of trust. `directed`,
    `bipartite` and `threshold` are as in `Graph`, and hold for later updates too.

    Examples
    --------
    >>> from fastrust.datasets import make_signed_network
    >>> events = make_signed_network(300, 3000, random_state=0)
    >>> model = TrustForecaster(random_state=0).fit(events[:2500])
    >>> model.update(events[2500:]).predict_proba([(1, 2)], time="1 March 2023").shape
    (1, 2)
    """

    job = "trust"
    uses_attributes = True

    def __init__(
        self,
        *,
        directed: bool | None = None,
        bipartite: bool | None = None,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.directed = directed
        self.bipartite = bipartite
        self.threshold = threshold
        self.random_state = random_state

    @all_or_nothing
    def fit(self, events: Any) -> Self:
        """Learn from rows of source, target, weight and time, in any order and with repeats.

        Pass `Events` for the attributes of nodes or of edges.
        """
        if isinstance(events, Events):
            check_settings(
                events, directed=self.directed, bipartite=self.bipartite, threshold=self.threshold
            )
            self.events_ = log = events.head()
        else:
            self.events_ = log = Events(events, self.directed, self.bipartite, self.threshold)
        require_both_signs(log, "the history")
        self.seed_ = int(make_rng(self.random_state).integers(2**31))
        self.n_fitted_ = log.n_edges - count_strays(log.times)
        self._grow_trees(self.n_fitted_)
        return self

    @incremental
    def update(
        self, events: Any, node_attributes: NodeAttributes = None, *, refit: bool = True
    ) -> Self:
        """Add events, all or none. They bring any edge attributes.

        The trees are grown again each time that the history has grown by a tenth, unless `refit`
        is False. Events older than the latest are put in their place, at the cost of one pass
        over it all. `node_attributes` adds or replaces the attributes of nodes.
        """
        self._require_fitted()
        log, n_kept = self.events_._with(events, node_attributes)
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

    @by_partition("score")
    def decision_function(self, pairs: Any, time: Any = None) -> Doubles:
        """The log-odds of trust, as of `time` or else of the pairs' own column of times.

        `time` is one for all the pairs, or one for each. A pair sees only strictly earlier events,
        and trees that learnt only from such events; earlier trees are grown on demand. The default
        is just after the latest event.
        """
        return self._score(self._questions(pairs, time))

    @by_partition("sign")
    def predict(self, pairs: Any, time: Any = None) -> NDArray[np.int64]:
        """+1 for trust and -1 for distrust."""
        return signs_from(self.decision_function(pairs, time))

    @by_partition("distrust", "trust")
    def predict_proba(self, pairs: Any, time: Any = None) -> Doubles:
        """The probabilities of distrust and of trust, a column each."""
        return chances_from(self.decision_function(pairs, time))

    @by_partition("known")
    def is_known(self, pairs: Any, time: Any = None) -> NDArray[np.bool_]:
        """False where an end had not been seen by then, so that the other end alone counts."""
        sources, targets, _, times = self._questions(pairs, time)
        log = self.events_
        is_known = np.maximum(sources, targets) < log.n_nodes
        if times is not None and (times <= log.times[-1]).any():
            first = np.maximum(self._first_events[sources], self._first_events[targets])
            is_known &= first < log.times.searchsorted(times)
        return is_known

    def explain(self, pairs: Any, time: Any = None, max_neighbors: int = 10) -> Explanation:
        """What each feature adds to each pair's score, and the neighbours that the pair shares."""
        asked = self._questions(pairs, time)

        def reasons(chunk: _Chunk) -> pd.DataFrame:
            table = contribution_table(
                *chunk.trees.contributions(chunk.known), chunk.trees.attributes
            )
            return table.set_axis(chunk.rows)

        def neighbors(chunk: _Chunk) -> list[SharedNeighbors]:
            history, found = chunk.history, []
            for part in _runs(chunk.visible):
                history.advance(chunk.visible[part].max(initial=0))
                ends = chunk.known.ends[0][part], chunk.known.ends[1][part]
                shared = SharedNeighbors.of(history.rows, history.arc_states, ends, max_neighbors)
                found.append(shared._replace(pairs=chunk.rows[part][shared.pairs]))
            return found

        table = pd.concat(self._in_chunks(asked, reasons)).fillna(0.0).sort_index()
        parts = [part for found in self._in_chunks(asked, neighbors) for part in found]
        shared = SharedNeighbors(*map(np.concatenate, zip(*parts, strict=True)))
        return Explanation(table.reset_index(drop=True), shared.to_frame(self.events_.ids))

    def rank_nodes(self, time: Any = None) -> pd.DataFrame:
        """Accounts, most distrusted first: node, risk, and the ratings that each has received.

        Risk is the chance that a typical recent rater distrusts the account at `time`. Of a
        bipartite history, only the rated side is listed.
        """
        self._require_fitted()
        log = self.events_
        at = times_asked(log, None, time)
        past = slice(None if at is None else log.times.searchsorted(at[0]))
        raters, ratees, signs = log.sources[past], log.targets[past], log.signs[past]
        if not len(raters):
            raise ValueError("nothing had happened by that time")
        recent = raters[-len(raters) // 10 :]
        accounts = np.unique(ratees if log.bipartite else np.r_[raters, ratees])
        if not log.directed and not log.bipartite:
            ratees, signs = np.r_[ratees, raters], np.tile(signs, 2)

        def score(sources: Ids, targets: Ids) -> Doubles:
            times = None if at is None else np.broadcast_to(at, len(sources))
            gaps = all_gaps(log.edge_attributes, len(sources))
            return self._score(_Questions(*oriented(log, sources, targets), gaps, times))

        return rank_accounts(score, accounts, log.ids(accounts), recent, ratees, signs)

    @property
    def _network(self) -> Events:
        return self.events_

    @property
    def _trees(self) -> ForecastTrees:
        parts = self.forest_, self.attributes_, self.term_effects_
        return ForecastTrees(self.span_, self.constants_, *parts)

    def _grow_trees(self, n_events: int) -> None:
        trees, history = learn(self.events_, n_events, self.seed_)
        self.span_, self.constants_, self.forest_, self.attributes_, self.term_effects_ = trees
        self.n_learnt_, self.learnt_until_ = n_events, float(self.events_.times[n_events - 1])
        self._idle = IdleHistories([history])

    def _questions(self, pairs: Any, time: Any) -> _Questions:
        self._require_fitted()
        log = self.events_
        rows = as_timed_pairs(pairs, log.columns, log.edge_attributes)
        return _Questions(
            *self._locate_oriented(rows), rows.attributes, times_asked(log, rows, time)
        )

    def _score(self, asked: _Questions) -> Doubles:
        scores = np.empty(len(asked.sources))

        def fill(chunk: _Chunk) -> None:
            scores[chunk.rows] = chunk.trees.score(chunk.known)

        self._in_chunks(asked, fill)
        return scores

    def _in_chunks(self, asked: _Questions, answer: Callable[[_Chunk], Result]) -> list[Result]:
        """`answer` of each chunk, in one walk forward through the history for each set of trees."""
        log, n_pairs, present = self.events_, len(asked.sources), math.inf
        points, order = np.full(n_pairs, -1), np.arange(n_pairs)
        if asked.times is None or not n_pairs:
            present = log.times[-1 - count_strays(log.times, self.constants_.max_strays)]
            at, visible = (
                np.full(n_pairs, np.nextafter(present, np.inf)),
                np.full(n_pairs, log.n_edges),
            )
        else:
            at = asked.times[order := np.argsort(asked.times, kind="stable")]
            visible = log.times.searchsorted(at)
            if n_past := at.searchsorted(self.learnt_until_, "right"):
                grid = refit_points(self.n_fitted_, log.n_edges)
                points[:n_past] = grid[grid.searchsorted(visible[:n_past], "right") - 1]
        results, runs = [], _runs(points)
        with lock_of(self).filling, stage("forecasting", len(runs)) as advance:
            for run in runs:
                trees = self._trees_at(points[run].max(initial=-1))
                first = visible[run.start] if n_pairs else log.n_edges
                history = self._idle.take(log, trees.span, trees.constants, present, first)
                history.advance(first)
                for start in range(run.start, max(run.stop, 1), CHUNK_PAIRS):
                    part = slice(start, min(start + CHUNK_PAIRS, run.stop))
                    rows = order[part]
                    ends = asked.sources[rows], asked.targets[rows]
                    pairs = trees.pairs(*ends, take_rows(asked.attributes, rows))
                    known = trees.describe(history, pairs, at[part], visible[part])
                    results.append(answer(_Chunk(rows, visible[part], trees, history, known)))
                self._idle.put_back(history)
                advance()
        return results

    def _trees_at(self, point: int) -> ForecastTrees:
        """Those of the first so many events; the latest for -1."""
        if point < 0:
            return self._trees
        if point not in self._earlier_trees:
            trees, history = learn(self.events_, point, self.seed_)
            self._earlier_trees[point] = trees
            self._idle.put_back(history)
        return self._earlier_trees[point]

    @cached_property
    def _idle(self) -> IdleHistories:
        return IdleHistories()

    @cached_property
    def _earlier_trees(self) -> dict[int, ForecastTrees]:
        return {}

    @cached_property
    def _first_events(self) -> Counts:
        """By node, the place of its first event; -1 if only its attributes are known."""
        log = self.events_
        first = np.full(log.n_nodes + 1, log.n_edges)
        for ends in (log.sources, log.targets):
            np.minimum.at(first, ends, np.arange(log.n_edges))
        return np.where(first < log.n_edges, first, -1)

    def _check_state(self) -> None:
        check_between("the span", self.span_, 0)
        for n_events in (self.n_fitted_, self.n_learnt_):
            if check_count("a count of events", n_events, 0) > self.events_.n_edges:
                raise ValueError("the trees learnt from more events than there are")
        if not self.events_.n_edges:
            raise ValueError("the history is empty")


def _runs(values: Counts) -> list[slice]:
    """The runs of equal values; one empty run if there are none."""
    starts = (np.flatnonzero(values[1:] != values[:-1]) + 1).tolist()
    return list(map(slice, [0, *starts], [*starts, len(values)]))
