"""The recommended link model."""

import math
from collections import defaultdict
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Counts, Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_array, check_between, check_count
from .._core.model import Seed, all_or_nothing, make_rng
from .._pairs.attributes import boost_with_attributes
from .._pairs.explanation import Explanation, contribution_table
from .._pairs.features import Description, Pairs
from .._pairs.folds import OutOfFold, deal_folds
from .._trees.boosting import BoostingParameters
from .._trees.forest import Forest
from .._trees.linear import LinearTerm
from ..data.ids import id_table
from ..graph.counting import list_shared
from ..graph.ranking import by_falling_degree
from ..graph.walks import IN
from .alike import N_ALIKE
from .base import NEVER, LinkModel, as_links
from .candidates import list_candidates
from .evidence import LinkEvidence, nearness_name
from .examples import N_FOLDS, draw_examples
from .glossary import phrase
from .profiles import Profiles
from .sampling import NonLinks
from .weights import grade_cuts

_BOOSTING = BoostingParameters(n_trees=300, rate=0.05, n_leaves=31)
#: With many rows, half as many steps of twice the size end as well.
_MANY_ROWS, _QUICK_BOOSTING = 100_000, _BOOSTING._replace(n_trees=150, rate=0.1)
_FEW_TARGETS = 500


class LinkPredictor(LinkModel):
    """Boosted trees on out-of-fold counts of short walks, for any kind of graph.

    Weights are evidence, and so are the attributes of nodes, which serve nodes without edges too.
    An edge of the fitted graph is scored as if it were absent.

    Parameters
    ----------
    missing_share
        By default a probability is that of a pair whose state has not been looked at, so over all
        pairs of linked nodes they average to the graph's density, `base_rate_`. Given the share of
        true links that the graph lacks, it is that of an absent pair being one of those.

    Examples
    --------
    >>> import networkx as nx
    >>> cliques = nx.ring_of_cliques(30, 6)
    >>> cliques.remove_edge(2, 3)
    >>> LinkPredictor(random_state=0).fit(cliques).recommend([2], k=1)["target"].tolist()
    [3]
    """

    uses_attributes = True

    def __init__(self, *, missing_share: float | None = None, random_state: Seed = None) -> None:
        self.missing_share = missing_share
        self.random_state = random_state

    @all_or_nothing
    def fit(self, graph: Any) -> Self:
        """Learn from a `Graph`, or from whatever `Graph` takes."""
        missing_odds = 1.0
        if self.missing_share is not None:
            share = check_between("missing_share", self.missing_share, 0, 1)
            missing_odds = share / (1 - share)
        self.graph_ = graph = as_links(graph)
        non_links, rng = NonLinks(graph), make_rng(self.random_state)
        if graph.n_edges < 2:
            raise ValueError("learning needs at least 2 edges: one to hide and one to see")
        self.folds_ = deal_folds(graph, np.ones(graph.n_edges, bool), N_FOLDS, rng, by_sign=False)
        self.cuts_ = grade_cuts(graph.weights)
        self.profiles_ = Profiles(graph, rng) if graph.node_attributes else None
        examples, ends, rates = draw_examples(self._features, self.profiles_, non_links, rng)
        boosting = _BOOSTING if len(examples.y) < _MANY_ROWS else _QUICK_BOOSTING
        self.linear_ = None
        if self.profiles_:
            self.linear_ = LinearTerm(examples, rng)
            examples = examples._replace(offsets=self.linear_.score(examples.columns()))
        self.forest_ = boost_with_attributes(examples, ends, boosting, rng)
        # True odds are the sample's, times a non-link's rate of being drawn over a link's.
        self.draw_rates_ = missing_odds * rates[:2]
        self.alike_rate_ = missing_odds * float(rates[2])
        n_links = missing_odds * graph.n_edges
        self.base_rate_ = n_links / (n_links + non_links.size)
        return self

    def explain(self, pairs: Any = None, max_neighbors: int = 10) -> Explanation:
        """What each feature adds to each pair's score, and the neighbours that the pair shares."""
        sources, targets = self._locate(pairs)
        terms: list[Forest | LinearTerm] = [x for x in (self.forest_, self.linear_) if x]
        usual, parts = math.log(self.draw_rates_[0]), defaultdict[str, Any](float)

        def contributions(known: Description) -> Doubles:
            columns = [term.contributions(known) for term in terms]
            return np.column_stack([*columns, self._log_rates(known) - usual])

        names = [*(name for term in terms for name in term.names), "nearness"]
        columns = self._features.apply(contributions, Pairs(sources, targets)).T
        for name, column in zip(names, columns, strict=True):
            parts[name] += column
        attributes = self.profiles_.features if self.profiles_ else None
        table = contribution_table(usual + sum(x.base for x in terms), parts, phrase, attributes)
        if (is_loop := self._are_loops(sources, targets)).any():
            table["source is target"] = is_loop * (NEVER - table.sum(axis=1))
        most = check_count("max_neighbors", max_neighbors, 0)
        rows, shared = list_shared(self.graph_.adjacency.rows, sources, targets, most)
        return Explanation(table, id_table(pair=rows, neighbor=self.graph_.index.ids(shared)))

    @cached_property
    def _features(self) -> OutOfFold[LinkEvidence]:
        build = partial(LinkEvidence, cuts=self.cuts_, profiles=self.profiles_)
        vectors = self.profiles_.vectors.values() if self.profiles_ else ()
        return OutOfFold(self.graph_, self.folds_, build, sum(x.size for x in vectors) // 40)

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        def log_odds(known: Description) -> Doubles:
            scores = self.forest_.score(known) + self._log_rates(known)
            return scores + self.linear_.score(known) if self.linear_ else scores

        scores = self._features.apply(log_odds, Pairs(sources, targets))
        return np.where(self._are_loops(sources, targets), NEVER, scores)

    def _log_rates(self, known: Description) -> Doubles:
        """How often each pair would be drawn as a non-link, which its score must undo."""
        graph, (flat, near) = self.graph_, self.draw_rates_.tolist()
        rates = flat + near * known[nearness_name(graph)]
        if self.alike_rate_:
            for name in ("alike_place", "alike_place_back")[: 2 - graph.directed]:
                rates += self.alike_rate_ * (known[name] < N_ALIKE)
        return np.log(rates)

    def _are_loops(self, sources: Ids, targets: Ids) -> NDArray[np.bool_]:
        return (sources == targets) & (sources < self.graph_.n_nodes)

    def _pool(self, k: int) -> Ids | None:
        targets = by_falling_degree(self.graph_, IN)
        return targets if len(targets) <= max(k, _FEW_TARGETS) else None

    def _candidates(self, sources: Ids, k: int) -> tuple[Counts, Ids]:
        alike = self.profiles_.alike if self.profiles_ else None
        return list_candidates(self.graph_, alike, sources, k)

    def _check_state(self) -> None:
        check_array("the folds", self.folds_, np.int8, (self.graph_.n_edges,))
        check_array("the rates", self.draw_rates_, np.float64, (2,))
        if self.cuts_ is not None:
            check_array("the grades", self.cuts_, np.float64, (2,))
        if self.profiles_:
            self.profiles_.check_fits(self.graph_)
