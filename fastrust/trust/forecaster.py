"""Tomorrow's ratings, from strictly earlier history."""

import threading
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._core.caching import cached_property
from .._core.model import Seed, all_or_nothing, make_rng
from .._dask import by_partition
from .._pairs.attributes import AttributeFeatures, boost_with_attributes
from .._pairs.features import Description, FeatureGroup, Pairs
from .._pairs.model import PairModel, chances_from, oriented
from .._pairs.term_effects import TermEffects
from .._trees.boosting import BoostingParameters, Examples, as_matrix
from .._trees.forest import Forest
from ..data.attributes import Attributes, all_gaps, take_rows
from ..data.columns import Column
from ..data.node_tables import NodeAttributes
from ..data.times import as_times, check_same_clock
from ..graph.events import Events
from .base import has_both_signs, require_both_signs, signs_from
from .constants import HistoryConstants
from .explanation import Explanation, contribution_table, neighbor_table
from .history import HISTORY_FEATURES, History, time_span
from .portable import sample_edges
from .ranking import rank_accounts

_BOOSTING = BoostingParameters(n_trees=200, rate=0.05, n_leaves=16, feature_share=0.25)
_MAX_ROWS = 150_000
_CHUNK_PAIRS = 2**15
#: The effects of levels, tags and words are brought up to date this often while learning.
_TALLY_STEPS = 32
#: Trees need this many signed events; before that, a forecast is the two accounts' standing.
_FEWEST_ROWS = 100
#: How stale a training row's history may be, in spans: about a day of a few years.
_LAG = 1 / 1500
#: The log-odds from which the kernel measures standing.
_BASE = 2.0


class _Trees(NamedTuple):
    """What was learnt from the events before some time."""

    forest: Forest | None
    attributes: AttributeFeatures | None = None
    term_effects: TermEffects = TermEffects()


class _Moment(NamedTuple):
    """What is known at some time."""

    history: History
    trees: _Trees
    n_events: int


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
            self.events_ = events.head()
        else:
            self.events_ = Events(events, self.directed, self.bipartite, self.threshold)
        require_both_signs(self.events_, "the history")
        self.seed_ = int(make_rng(self.random_state).integers(2**31))
        self.constants_ = HistoryConstants()
        history, trees, _ = self._learn(self.events_.n_edges)
        self.forest_, self.attributes_, self.term_effects_ = trees
        self.span_, self.learnt_until_ = history.span, float(self.events_.times[-1])
        self._moments["now"] = _Moment(history, trees, 0)
        return self

    def update(self, events: Any, node_attributes: NodeAttributes = None) -> Self:
        """Add events, all or none. The trees stay as they are; the history that they read grows.

        Events older than the latest are put in their place, at the cost of one pass over it all.
        They bring any edge attributes, and `node_attributes` adds or replaces those of nodes.
        """
        self._require_fitted()
        with self._lock:
            now = self._moments.get("now")
            self._moments.clear()  # first, so that an interruption leaves nothing stale
            if self.events_.append(events, node_attributes) and now and now.history.has_room():
                self._moments["now"] = now
        return self

    @by_partition("score")
    def decision_function(self, pairs: Any, time: Any = None) -> Doubles:
        """The log-odds of trust at `time`, by default just after the latest event.

        Nothing at or after `time` is used: for a time within the fitted history, trees are grown
        afresh from what came before it.
        """
        located = self._locate_with_attributes(pairs)
        with self._lock:
            moment, at = self._moment(time)
            return self._score(moment, at, *located)

    @by_partition("sign")
    def predict(self, pairs: Any, time: Any = None) -> NDArray[np.int64]:
        """+1 for trust and -1 for distrust."""
        return signs_from(self.decision_function(pairs, time))

    @by_partition("distrust", "trust")
    def predict_proba(self, pairs: Any, time: Any = None) -> Doubles:
        """The probabilities of distrust and of trust, a column each."""
        return chances_from(self.decision_function(pairs, time))

    def explain(self, pairs: Any, time: Any = None, max_neighbors: int = 10) -> Explanation:
        """What each feature adds to each pair's score, and the neighbours that the pair shares."""
        sources, targets, attributes = self._locate_with_attributes(pairs)
        ends = sources, targets
        with self._lock:
            (history, trees, _), at = self._moment(time)
            forest, located = trees.forest, _pairs(trees, *ends, attributes)
            columns = self._describe(history, trees, located, np.full(len(sources), at))
            ids = self.events_.ids
            neighbors = neighbor_table(history.rows, history.arc_states, ids, ends, max_neighbors)
        if forest is None:
            return Explanation(contribution_table(_BASE, _standing(columns), None), neighbors)
        parts = dict(zip(forest.names, forest.contributions(columns).T, strict=True))
        return Explanation(contribution_table(forest.base, parts, trees.attributes), neighbors)

    def rank_nodes(self, time: Any = None) -> pd.DataFrame:
        """Accounts, most distrusted first: node, risk, and the ratings that each has received.

        Risk is the chance that a typical recent rater distrusts the account at `time`. Of a
        bipartite history, only the rated side is listed.
        """
        self._require_fitted()
        with self._lock:
            moment, at = self._moment(time)
            log, past = self.events_, slice(moment.n_events)
            raters, ratees, signs = log.sources[past], log.targets[past], log.signs[past]
            if not len(raters):
                raise ValueError("nothing had happened by that time")
            recent = raters[-len(raters) // 10 :]
            accounts = np.unique(ratees if log.bipartite else np.r_[raters, ratees])
            if not log.directed and not log.bipartite:
                ratees, signs = np.r_[ratees, raters], np.tile(signs, 2)
            return rank_accounts(
                lambda u, v: self._score(moment, at, u, v, all_gaps(log.edge_attributes, len(u))),
                accounts,
                log.ids(accounts),
                recent,
                ratees,
                signs,
            )

    def __copy__(self) -> Self:
        """`update` grows the log in place, and tallies are sized for it, so a copy gets its own."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__getstate__()
        if self.__sklearn_is_fitted__():
            twin.events_ = self.events_.head()
        return twin

    @property
    def _network(self) -> Events:
        return self.events_

    def _learn(self, n_events: int) -> _Moment:
        """Trees on the first `n_events`. They depend on nothing else but the seed."""
        log, rng = self.events_, np.random.default_rng(self.seed_)
        times, signs = log.times[:n_events], log.signs[:n_events]
        history = History(log, time_span(times), self.constants_)
        rows = sample_edges(np.flatnonzero(signs), _MAX_ROWS, rng)
        if len(rows) < _FEWEST_ROWS or not has_both_signs(signs[rows]):
            return _Moment(history, _Trees(None), n_events)
        at = _training_times(times[rows], _LAG * history.span)
        visible = np.maximum.accumulate(np.searchsorted(times, at))
        trees = _Trees(None, AttributeFeatures.of(log, n_events))
        n_chunks = max(len(rows) // _CHUNK_PAIRS + 1, _TALLY_STEPS if trees.attributes else 1)
        ends = oriented(log, log.sources[rows], log.targets[rows])
        pairs, trusts = _pairs(trees, *ends, take_rows(log.edge_attributes, rows)), signs[rows] > 0
        parts = []
        with stage("replaying history", n_chunks) as advance:
            for chunk in np.array_split(np.arange(len(rows)), n_chunks):
                known = self._describe(history, trees, pairs.take(chunk), at[chunk], visible[chunk])
                parts.append(as_matrix(known, names := list(known.groups)))
                if features := trees.attributes:
                    seen = log.node_attributes, known.pairs, trusts[chunk]
                    trees = trees._replace(term_effects=features.tallied(trees.term_effects, *seen))
                advance()
        examples = Examples(names, np.concatenate(parts), trusts, np.ones(len(rows)))
        forest = boost_with_attributes(examples, ends, _BOOSTING, rng, in_time_order=True)
        return _Moment(history, trees._replace(forest=forest), n_events)

    def _describe(
        self,
        history: History,
        trees: _Trees,
        pairs: Pairs,
        at: Doubles,
        visible: Counts | None = None,
    ) -> Description:
        groups = [FeatureGroup(HISTORY_FEATURES, lambda x: history.describe(*x.ends, at, visible))]
        if features := trees.attributes:
            groups += features.feature_groups(self.events_.node_attributes, trees.term_effects)
        return Description(groups, pairs)

    def _moment(self, time: Any) -> tuple[_Moment, float]:
        """What is known just before `time`, and that time as a number."""
        log = self.events_
        if np.ndim(time):
            raise TypeError("time must be one number or date, for all the pairs")
        at = np.nextafter(log.times[-1], np.inf)
        if time is not None:
            [at] = times = as_times(asked := Column.of([time]))
            check_same_clock(asked, times, log.times[[0, -1]])
        n_events = int(np.searchsorted(log.times, at))
        if at <= self.learnt_until_:
            if "past" not in self._moments or self._moments["past"].n_events != n_events:
                self._moments["past"] = self._learn(n_events)
            moment = self._moments["past"]
        else:
            kept = self._moments.get("now")
            is_usable = kept is not None and kept.n_events <= n_events
            history = (
                kept.history if kept and is_usable else History(log, self.span_, self.constants_)
            )
            trees = _Trees(self.forest_, self.attributes_, self.term_effects_)
            moment = self._moments["now"] = _Moment(history, trees, n_events)
        moment.history.advance(n_events)
        return moment, float(at)

    def _score(
        self, moment: _Moment, at: float, sources: Ids, targets: Ids, attributes: Attributes
    ) -> Doubles:
        history, trees, _ = moment
        pairs = _pairs(trees, *oriented(self.events_, sources, targets), attributes)
        scores = np.empty(len(sources))
        for first in range(0, len(sources), _CHUNK_PAIRS):
            chunk = slice(first, first + _CHUNK_PAIRS)
            known = self._describe(
                history, trees, pairs.take(chunk), np.full(len(scores[chunk]), at)
            )
            if trees.forest is None:
                scores[chunk] = _BASE + sum(_standing(known).values())
            else:
                scores[chunk] = trees.forest.score(known)
        return scores

    @cached_property
    def _moments(self) -> dict[str, _Moment]:
        return {}

    @cached_property
    def _lock(self) -> threading.Lock:
        return threading.Lock()


def _pairs(trees: _Trees, sources: Ids, targets: Ids, attributes: Attributes) -> Pairs:
    encoded = trees.attributes.encode_edges(attributes) if trees.attributes else {}
    return Pairs(sources, targets, encoded)


def _training_times(times: Doubles, step: float) -> Doubles:
    """Forecasts are often made in batches, so every other step is described from its start."""
    steps = (times - times[0]) // step
    return np.minimum(times, np.where(steps % 2, times[0] + steps * step, times))


def _standing(columns: Description) -> dict[str, Doubles]:
    return {name: columns[name] for name in ("source_standing_given", "target_standing_received")}
