"""Who will meet whom next, from strictly earlier events."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_expit

from .._compute.contract import Counts, Doubles, Ids
from .._compute.contract.groups import Questions
from .._core.checks import check_count
from .._core.model import Seed, all_or_nothing
from .._dask import by_partition
from .._pairs.explanation import Explanation, contribution_table
from .._pairs.forecaster import CHUNK_PAIRS, Chunk, Forecaster, TimedPairs, as_own_log
from .._pairs.model import chances_from
from .._pairs.times import times_asked
from ..data.ids import id_table
from ..graph.ranked import Ranked, check_list_size, distinct_pairs
from ..graph.ranking import locate_sources, locate_targets
from .base import NEVER, check_all_links
from .forecast_fit import learn
from .forecast_trees import MeetingTrees
from .glossary import phrase
from .history import ContactHistory, Meetings, known_nodes

_Chunk = Chunk[MeetingTrees, ContactHistory]
#: A list is chosen from four times so many candidates, or four times k if that is more.
_N_CANDIDATES = 64
#: So few targets are all scored.
_FEW_TARGETS = 800
#: With attributes, so many of the most alike of the source, and of its latest partners, join them.
_N_ALIKE = 16
_ALMOST_SURE = -1e-12


class LinkForecaster(Forecaster[MeetingTrees, ContactHistory]):
    """Boosted trees on what had happened before each event. There is nothing to tune.

    A probability answers: if the source acts now, is it with this target? Over all targets they
    sum to about 1. With `joint=True` it answers, more roughly: is the next event this pair's?
    Without direction no end acts first, so that is the default there, and (u, v) scores as (v, u).

    Times are numbers in any unit, or dates. `directed` and `bipartite` are as in `Graph`, and hold
    for later updates too.

    Examples
    --------
    >>> from fastrust.datasets import make_contacts
    >>> events, _ = make_contacts(100, 1500, random_state=0)
    >>> model = LinkForecaster(random_state=0).fit(events[:1400]).update(events[1400:])
    >>> model.recommend([1, 2], k=3).shape
    (6, 4)
    """

    job = "links"
    classes_ = np.array([0, 1])

    def __init__(
        self,
        *,
        directed: bool | None = None,
        bipartite: bool | None = None,
        random_state: Seed = None,
    ) -> None:
        self.directed = directed
        self.bipartite = bipartite
        self.random_state = random_state

    @all_or_nothing
    def fit(self, events: Any) -> Self:
        """Learn from rows of source, target and time, in any order and with repeats.

        Any weights are evidence too. Pass `Events` for the attributes of nodes or of edges.
        """
        log = as_own_log(events, directed=self.directed, bipartite=self.bipartite)
        check_all_links(log)
        if not log.n_edges:
            raise ValueError("the log has no events")
        if log.times[0] == log.times[-1]:
            raise ValueError(
                "forecasting needs events at two or more times: without those, use LinkPredictor"
            )
        return self._start(log)

    @by_partition("score")
    def decision_function(
        self, pairs: Any, time: Any = None, *, joint: bool | None = None
    ) -> Doubles:
        """The log-odds of a meeting, as of `time` or else of the pairs' own column of times.

        `time` is one for all the pairs, or one for each. A pair sees only strictly earlier events,
        and trees that learnt only from such events; earlier trees are grown on demand. The default
        is just after the latest event. `joint` also weighs which source acts, so that pairs of
        different sources can be compared.
        """
        asked = self._timed_pairs(pairs, time)
        scores = np.empty(len(asked.sources))

        def fill(chunk: _Chunk) -> None:
            questions = _of(asked, chunk)
            scores[chunk.rows], _ = self._score(chunk.trees, chunk.history, questions, joint)

        self._in_chunks(len(scores), asked.times, fill)
        return scores

    @by_partition("no_link", "link")
    def predict_proba(self, pairs: Any, time: Any = None, *, joint: bool | None = None) -> Doubles:
        """The probabilities of no meeting and of a meeting, a column each."""
        return chances_from(self.decision_function(pairs, time, joint=joint))

    @by_partition("link")
    def predict(
        self, pairs: Any, time: Any = None, *, joint: bool | None = None
    ) -> NDArray[np.int64]:
        """1 where a meeting is likelier than not, else 0."""
        return (self.decision_function(pairs, time, joint=joint) > 0).astype(np.int64)

    def explain(self, pairs: Any, time: Any = None, *, joint: bool | None = None) -> Explanation:
        """What each feature adds to each pair's score, and the latest partners that both have."""
        asked = self._timed_pairs(pairs, time)

        def reasons(chunk: _Chunk) -> tuple[pd.DataFrame, Counts, Ids]:
            questions, trees = _of(asked, chunk), chunk.trees
            scores, met = self._score(trees, chunk.history, questions, joint)
            parts = trees.contributions(trees.describe(self.events_, questions.sources, met))
            table = contribution_table(*parts, phrase, trees.attributes)
            if self._is_joint(joint):
                table["who acts next"] = scores - table.sum(axis=1)
            if (scores == NEVER).any():
                table["source is target"] = (scores == NEVER) * (scores - table.sum(axis=1))
            ours, theirs = met.partners
            rows, places = np.nonzero(((ours[:, None] == theirs).any(axis=1) & (ours >= 0)).T)
            return table.set_axis(chunk.rows), chunk.rows[rows], ours[places, rows]

        tables, *shared = zip(
            *self._in_chunks(len(asked.sources), asked.times, reasons), strict=True
        )
        rows, nodes = map(np.concatenate, shared)
        order = np.argsort(rows, kind="stable")
        return Explanation(
            pd.concat(tables).fillna(0.0).sort_index().reset_index(drop=True),
            id_table(pair=rows[order], neighbor=self.events_.ids(nodes[order])),
        )

    def recommend(
        self,
        nodes: Any = None,
        k: int = 10,
        time: Any = None,
        new_only: bool = False,
        targets: Any = None,
    ) -> pd.DataFrame:
        """Each node's `k` likeliest next partners at `time`: source, target, rank and score.

        The score is that of `predict_proba`, and ties go to the node that the log had first.
        `new_only` leaves out those that the node has met, in either direction. With `targets`,
        every one of those that the log has is considered, and no other.
        """
        self._require_fitted()
        k, log = check_count("k", k), self.events_
        at = times_asked(log, None, time)
        n_visible = log.n_edges if at is None else int(log.times.searchsorted(at[0]))
        if nodes is None:
            ids = log.ids(sources := known_nodes(log, n_visible, as_targets=False))
        else:
            sources, ids = locate_sources(log, nodes)
        pool = None if targets is None else locate_targets(log, targets)
        n_targets = log.n_nodes - log.bipartite * len(log.index.first)  # at most
        width = n_targets if n_targets <= max(_FEW_TARGETS, 4 * k) else 4 * max(k, _N_CANDIDATES)
        width = width if pool is None else len(pool)
        check_list_size(len(sources) * min(k, width, log.n_nodes))

        def lists(chunk: _Chunk) -> Ranked:
            own = sources[chunk.rows]
            if pool is None:
                rows, found = self._candidates(chunk, own, width, new_only)
            else:
                rows, found = np.arange(len(own)).repeat(width), np.tile(pool, len(own))
            asked = Questions(own[rows], found, chunk.times[rows], chunk.visible[rows])
            scores, met = self._score(chunk.trees, chunk.history, asked, None)
            listed = Ranked(chunk.rows[rows], found, scores)
            is_open = (found != asked.sources) & ((met.latest_events < 0) | (not new_only))
            return listed.take(is_open).best(k)

        times = None if at is None else np.broadcast_to(at, len(sources))
        parts = self._in_chunks(len(sources), times, lists, CHUNK_PAIRS // (width + 1) + 1)
        return Ranked.joined(parts).as_chances().to_frame(log.ids, ids)

    def _candidates(
        self, chunk: _Chunk, sources: Ids, width: int, new_only: bool
    ) -> tuple[Counts, Ids]:
        """Distinct pairs: the positions of their sources, and their targets."""
        log, history = self.events_, chunk.history
        found = history.candidates(sources, chunk.times, chunk.visible, width, new_only)
        alike = chunk.trees.alike(log) if len(sources) else None
        if alike is not None:
            asked = Questions(sources, sources, chunk.times, chunk.visible)
            last, partners = len(alike) - 1, history.replay(asked).partners[0].T
            peers = alike[np.minimum(sources, last)]
            like_partners = alike[np.minimum(partners, last), :_N_ALIKE]
            near = peers[:, :_N_ALIKE].ravel() % (log.n_nodes + 1)
            when = chunk.times.repeat(_N_ALIKE), chunk.visible.repeat(_N_ALIKE)
            peers_partners = history.replay(Questions(near, near, *when)).partners[0].T
            parts = like_partners, peers_partners, peers[:, :0] if log.bipartite else peers
            found = np.hstack([found, *(x.reshape(len(sources), -1) for x in parts)])
        rows, places = np.nonzero(found >= 0)
        listed = rows, found[rows, places]
        return listed if alike is None else distinct_pairs([listed])

    def _score(
        self, trees: MeetingTrees, history: ContactHistory, asked: Questions, joint: bool | None
    ) -> tuple[Doubles, Meetings]:
        """The log-odds, and what the history says of each pair."""
        log, is_joint = self.events_, self._is_joint(joint)
        is_loop = (asked.sources == asked.targets) & (asked.sources < log.n_nodes)
        if both_ways := is_joint and self._is_symmetric:
            ends = asked.sources, asked.targets
            sources, targets = (np.column_stack(x).ravel() for x in (ends, ends[::-1]))
            asked = Questions(sources, targets, asked.times.repeat(2), asked.visible.repeat(2))
        met = history.replay(asked)
        known = trees.describe(log, asked.sources, met)
        scores = trees.target_odds(known)
        if is_joint:
            chances = log_expit(scores) + log_expit(trees.source_odds(known))
            if both_ways:
                chances = np.logaddexp(chances[::2], chances[1::2])
                met = met.take(slice(0, None, 2))
            chances = np.minimum(chances, _ALMOST_SURE)
            scores = chances - np.log(-np.expm1(chances))
        scores[is_loop] = NEVER
        return scores, met

    @property
    def _is_symmetric(self) -> bool:
        return not self.events_.directed and not self.events_.bipartite

    def _is_joint(self, joint: bool | None) -> bool:
        return self._is_symmetric if joint is None else bool(joint)

    def _learn(self, n_events: int) -> tuple[MeetingTrees, ContactHistory]:
        return learn(self.events_, n_events, self.seed_)

    def _new_history(self, trees: MeetingTrees, present: float) -> ContactHistory:
        return ContactHistory(self.events_, trees.half_lives, present)

    def _latest_trees(self) -> MeetingTrees:
        return self.trees_

    def _keep_trees(self, trees: MeetingTrees) -> None:
        self.trees_: MeetingTrees = trees


def _of(asked: TimedPairs, chunk: _Chunk) -> Questions:
    ends = asked.sources[chunk.rows], asked.targets[chunk.rows]
    return Questions(*ends, chunk.times, chunk.visible)
