"""The recommended trust model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from .._compute import stage
from .._compute.contract import Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_between
from .._core.model import Seed, all_or_nothing, make_rng
from .._dask import by_partition
from .._pairs.explanation import Explanation, contribution_table
from .._pairs.folds import deal_folds
from .._pairs.model import chances_from, oriented
from ..data.attributes import Attributes, all_gaps
from ..graph import Graph
from ..graph.view import View
from .base import (
    TrustModel,
    has_both_signs,
    source_graph,
    target_graph,
)
from .glossary import phrase
from .ranking import rank_accounts
from .shared_neighbors import SharedNeighbors
from .signed_trees import SignedTrees
from .transfer import SourceSample, Transfer

#: With this many edges of its rarer sign, a network's own signs weigh as much as the sources.
_EVEN_AT = 30
_AUDIT_FOLDS = 5


class TrustPredictor(TrustModel):
    """Boosted trees on out-of-fold graph features, with help from other networks if given.

    There is nothing to tune. Scores are the log-odds of trust. The attributes of a `Graph`'s nodes
    and edges are features too.

    Parameters
    ----------
    prior
        The share of trust to expect in a network with few or no signs. The default is the sources'.

    Examples
    --------
    >>> from fastrust.datasets import make_signed_network
    >>> model = TrustPredictor(random_state=0).fit(make_signed_network(300, 3000, random_state=0))
    >>> model.predict_proba([(1, 2), (2, 3)]).shape
    (2, 2)
    """

    uses_attributes = True

    def __init__(self, *, prior: float | None = None, random_state: Seed = None) -> None:
        self.prior = prior
        self.random_state = random_state

    @all_or_nothing
    def fit(self, graph: Any, sources: Sequence[Any] = ()) -> Self:
        """Learn from a graph that has all, a few or none of its signs.

        `sources` lists other signed graphs, or fitted `TrustPredictor`s, which stand in for their
        network and its sources.
        """
        graph = target_graph(graph, sources)
        if self.prior is not None:
            check_between("prior", self.prior, 0, 1)
        source_rng, rng = make_rng(self.random_state).spawn(2)
        with stage("describing the sources"):
            samples = [one for source in sources for one in _samples_of(source, source_rng)]
        return self._learn(graph, samples, rng)

    @by_partition("score")
    def decision_function(self, pairs: Any = None) -> Doubles:
        """The log-odds of trust. Pairs bring the columns of any edge attributes."""
        sources, targets, attributes = self._locate_with_attributes(pairs)
        return self._log_odds(sources, targets, attributes) if len(sources) else np.empty(0)

    @by_partition("distrust", "trust")
    def predict_proba(self, pairs: Any = None) -> Doubles:
        """The calibrated probabilities of distrust and of trust, a column each."""
        return chances_from(self.decision_function(pairs))

    def explain(self, pairs: Any = None, max_neighbors: int = 10) -> Explanation:
        """What each feature adds to each pair's score, and the neighbours that the pair shares.

        In an undirected graph the source is whichever end comes first in `graph_.nodes`.
        """
        sources, targets, attributes = self._locate_with_attributes(pairs)
        ends = sources, targets
        baseline, parts = 0.0, {}  # type: ignore[var-annotated]
        for weight, part in self.parts_:
            base, by_name = part.contributions(*ends, attributes)
            baseline += weight * base
            for name, values in by_name.items():
                parts[name] = parts.get(name, 0) + weight * values
        rows, ids = self.graph_.adjacency.rows, self.graph_.index.ids
        neighbors = SharedNeighbors.of(rows, self._view.arc_states, ends, max_neighbors).to_frame(
            ids
        )
        own = (part.attributes for _, part in self.parts_ if isinstance(part, SignedTrees))
        return Explanation(contribution_table(baseline, parts, phrase, next(own, None)), neighbors)

    def audit(self) -> pd.DataFrame:
        """The signed edges, most surprising first: source, target, weight and surprise.

        Surprise is 1 - P(the edge's sign), by a model refitted without the fifth of the edges that
        it is in. So this costs five fits.
        """
        self._require_fitted()
        graph, rng = self.graph_, np.random.default_rng(self.seed_)
        samples = self._source_samples()
        if not graph.signs.any():
            raise ValueError("the graph has no signs to audit")
        folds = deal_folds(graph, graph.signs != 0, _AUDIT_FOLDS, rng)
        surprise = np.full(graph.n_edges, np.nan)
        with stage("auditing", _AUDIT_FOLDS) as advance:
            for fold in np.unique(folds[folds >= 0]):
                hidden = folds == fold
                blind = TrustPredictor(prior=self.prior)
                blind._learn(graph.edge_subgraph(~hidden), samples, rng.spawn(1)[0])
                test = graph.edge_subgraph(hidden)
                scores = blind._log_odds(test.sources, test.targets, test.edge_attributes)
                surprise[hidden] = expit(-scores * graph.signs[hidden])
                advance()
        table = graph.to_frame()[["source", "target", "weight"]].assign(surprise=surprise)[
            graph.signs != 0
        ]
        return table.sort_values("surprise", ascending=False, kind="stable", ignore_index=True)

    def rank_nodes(self) -> pd.DataFrame:
        """Accounts, most distrusted first: node, risk, and the ratings that each has received.

        Risk is the chance that a typical rater distrusts the account. Of a bipartite graph, only
        the rated side is listed.
        """
        self._require_fitted()
        graph = self.graph_
        first = len(graph.index.first) if graph.bipartite else 0
        accounts = np.arange(first, graph.n_nodes, dtype=np.int32)
        raters, ratees, signs = graph.sources, graph.targets, graph.signs
        if not graph.directed and not graph.bipartite:
            raters, ratees, signs = np.r_[raters, ratees], np.r_[ratees, raters], np.tile(signs, 2)
        return rank_accounts(
            self._score, accounts, graph.index.ids(accounts), raters, ratees, signs
        )

    def _learn(self, graph: Graph, samples: list[SourceSample], rng: np.random.Generator) -> Self:
        own_rng, transfer_rng = rng.spawn(2)
        self.graph_, self.seed_ = graph, int(rng.integers(2**31))
        rarer = min(int((graph.signs == sign).sum()) for sign in (-1, 1))
        own = rarer / (rarer + _EVEN_AT) if samples else 1.0
        #: The score is the weighted sum of these parts' log-odds.
        self.parts_: list[tuple[float, SignedTrees | Transfer]] = []
        if own:
            self.parts_.append((own, SignedTrees(graph, own_rng)))
        if samples:
            self.parts_.append((1 - own, Transfer(graph, samples, self.prior, transfer_rng)))
        return self

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        """Of ratings that have not been made, and so have no attributes."""
        return self._log_odds(sources, targets, all_gaps(self.graph_.edge_attributes, len(sources)))

    def _log_odds(self, sources: Ids, targets: Ids, attributes: Attributes) -> Doubles:
        ends = oriented(self.graph_, sources, targets)
        return np.sum([weight * part.score(*ends, attributes) for weight, part in self.parts_], 0)

    def _source_samples(self) -> list[SourceSample]:
        return [x for _, part in self.parts_ if isinstance(part, Transfer) for x in part.samples]

    @cached_property
    def _view(self) -> View:
        return View(self.graph_)

    def _check_state(self) -> None:
        for _, part in self.parts_:
            if part.graph.n_nodes != self.graph_.n_nodes:
                raise ValueError("its parts describe different graphs")


def _samples_of(source: Any, rng: np.random.Generator) -> list[SourceSample]:
    if not isinstance(source, TrustPredictor):
        return [SourceSample.of(source_graph(source), rng)]
    source = source._snapshot()
    own = [SourceSample.of(source.graph_, rng)] if has_both_signs(source.graph_.signs) else []
    return own + source._source_samples()
