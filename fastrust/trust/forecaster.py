"""Tomorrow's ratings, from strictly earlier history."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.checks import check_between
from .._core.model import Seed, all_or_nothing
from .._dask import by_partition
from .._pairs.explanation import Explanation, contribution_table
from .._pairs.features import Description
from .._pairs.forecaster import Chunk, Forecaster, TimedPairs, as_own_log, runs_of
from .._pairs.model import chances_from, oriented
from .._pairs.times import times_asked
from ..data.attributes import Attributes, all_gaps, take_rows
from .base import require_both_signs, signs_from
from .forecast_trees import ForecastTrees, learn
from .glossary import phrase
from .history import RatingHistory
from .ranking import rank_accounts
from .shared_neighbors import SharedNeighbors

_Chunk = Chunk[ForecastTrees, RatingHistory]


class TrustForecaster(Forecaster[ForecastTrees, RatingHistory]):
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
        log = as_own_log(
            events, directed=self.directed, bipartite=self.bipartite, threshold=self.threshold
        )
        require_both_signs(log, "the history")
        return self._start(log)

    @by_partition("score")
    def decision_function(self, pairs: Any, time: Any = None) -> Doubles:
        """The log-odds of trust, as of `time` or else of the pairs' own column of times.

        `time` is one for all the pairs, or one for each. A pair sees only strictly earlier events,
        and trees that learnt only from such events; earlier trees are grown on demand. The default
        is just after the latest event.
        """
        return self._score(self._timed_pairs(pairs, time))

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
        asked = self._timed_pairs(pairs, time)

        def reasons(chunk: _Chunk) -> pd.DataFrame:
            parts = chunk.trees.contributions(self._describe(asked, chunk))
            return contribution_table(*parts, phrase, chunk.trees.attributes).set_axis(chunk.rows)

        def neighbors(chunk: _Chunk) -> list[SharedNeighbors]:
            history, found = chunk.history, []
            for part in runs_of(chunk.visible):
                history.advance(chunk.visible[part].max(initial=0))
                rows = chunk.rows[part]
                ends = oriented(self.events_, asked.sources[rows], asked.targets[rows])
                shared = SharedNeighbors.of(history.rows, history.arc_states, ends, max_neighbors)
                found.append(shared._replace(pairs=rows[shared.pairs]))
            return found

        rows = len(asked.sources), asked.times
        table = pd.concat(self._in_chunks(*rows, reasons)).fillna(0.0).sort_index()
        parts = [part for found in self._in_chunks(*rows, neighbors) for part in found]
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
            return self._score(TimedPairs(sources, targets, gaps, times))

        return rank_accounts(score, accounts, log.ids(accounts), recent, ratees, signs)

    @property
    def _edge_attributes_asked(self) -> Attributes:
        return self.events_.edge_attributes

    def _learn(self, n_events: int) -> tuple[ForecastTrees, RatingHistory]:
        return learn(self.events_, n_events, self.seed_)

    def _new_history(self, trees: ForecastTrees, present: float) -> RatingHistory:
        return RatingHistory(self.events_, trees.span, trees.constants, present)

    def _latest_trees(self) -> ForecastTrees:
        parts = self.forest_, self.attributes_, self.term_effects_
        return ForecastTrees(self.span_, self.constants_, *parts)

    def _keep_trees(self, trees: ForecastTrees) -> None:
        self.span_, self.constants_, self.forest_, self.attributes_, self.term_effects_ = trees

    def _describe(self, asked: TimedPairs, chunk: _Chunk) -> Description:
        ends = oriented(self.events_, asked.sources[chunk.rows], asked.targets[chunk.rows])
        pairs = chunk.trees.pairs(*ends, take_rows(asked.attributes, chunk.rows))
        return chunk.trees.describe(chunk.history, pairs, chunk.times, chunk.visible)

    def _score(self, asked: TimedPairs) -> Doubles:
        scores = np.empty(len(asked.sources))

        def fill(chunk: _Chunk) -> None:
            scores[chunk.rows] = chunk.trees.score(self._describe(asked, chunk))

        self._in_chunks(len(scores), asked.times, fill)
        return scores

    def _check_state(self) -> None:
        check_between("the span", self.span_, 0)
        super()._check_state()
