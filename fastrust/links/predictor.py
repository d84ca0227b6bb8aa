"""The recommended link model."""

import math
from typing import Any, Self

import numpy as np

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import sorted_set
from .._core.caching import cached_property
from .._core.checks import check_array, check_between
from .._core.model import Seed, all_or_nothing, make_rng
from .._pairs.features import Description, Pairs
from .._pairs.folds import OutOfFold, deal_folds
from .._trees.boosting import BoostingParameters, Examples, as_matrix, boost
from ..graph.indices import Index
from ..graph.ranker import Ranker
from ..graph.ranking import by_falling_degree, first_unlinked
from ..graph.walks import ANY, IN, OUT, Walk, inverse, inverse_root
from .base import LinkModel, as_links
from .evidence import LinkEvidence, nearness_name
from .sampling import NonLinks

_N_FOLDS = 10
#: Trees learn from at most about this many links.
_MAX_LINKS = 40_000
#: Non-links drawn for each link: uniformly, and by short random walks.
_UNIFORM_DRAWS, _NEAR_DRAWS = 5, 2
_BOOSTING = BoostingParameters(n_trees=300, rate=0.05, n_leaves=31)
#: With many rows, half as many steps of twice the size end as well.
_MANY_ROWS, _QUICK_BOOSTING = 100_000, _BOOSTING._replace(n_trees=150, rate=0.1)
#: Each of the two searches for candidates yields this many, or k if that is more.
_N_CANDIDATES = 100
_N_PEERS = 50
_FEW_TARGETS = 500


class LinkPredictor(LinkModel):
    """Boosted trees on out-of-fold counts of short walks, for any kind of graph.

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
        self.folds_ = deal_folds(graph, np.ones(graph.n_edges, bool), _N_FOLDS, rng, by_sign=False)
        examples, uniform_rate, near_rate = self._examples(non_links, rng)
        self.forest_ = boost(
            examples, _BOOSTING if len(examples.y) < _MANY_ROWS else _QUICK_BOOSTING, rng
        )
        # True odds are the sample's, times a non-link's rate of being drawn over a link's.
        scale = missing_odds * graph.n_edges / int(examples.y.sum())
        self.draw_rates_ = scale * np.array([uniform_rate, near_rate])
        n_links = missing_odds * graph.n_edges
        self.base_rate_ = n_links / (n_links + non_links.size)
        return self

    def _examples(
        self, non_links: NonLinks, rng: np.random.Generator
    ) -> tuple[Examples, float, float]:
        """Hidden links beside non-links; and how often a non-link is drawn, flat and by nearness.

        Uniform non-links of a sparse graph are almost all far apart, and would teach nothing about
        the near pairs that `recommend` has to rank.
        """
        graph = self.graph_
        n_used = min(_N_FOLDS, graph.n_edges, math.ceil(_N_FOLDS * _MAX_LINKS / graph.n_edges))
        rows, labels, uniform_rate, near_rate = [], [], 0.0, 0.0
        with stage("describing pairs", n_used) as advance:
            for fold in range(n_used):
                evidence = self._features.without(fold)
                edges = rng.permutation(np.flatnonzero(self.folds_ == fold))[:_MAX_LINKS]
                uniform = non_links.draw(_UNIFORM_DRAWS * len(edges), rng)
                *near, rate = non_links.draw_near(evidence.view, _NEAR_DRAWS * len(edges), rng)
                uniform_rate += len(uniform[0]) / non_links.size
                near_rate += rate
                links = graph.sources[edges], graph.targets[edges]
                sources, targets = map(np.concatenate, zip(links, uniform, near, strict=True))
                rows.append(as_matrix(evidence.describe(Pairs(sources, targets)), evidence.names))
                labels.append(np.arange(len(rows[-1])) < len(edges))
                advance()
        y = np.concatenate(labels)
        return (
            Examples(evidence.names, np.concatenate(rows), y, np.ones(len(y))),
            uniform_rate,
            near_rate,
        )

    @cached_property
    def _features(self) -> OutOfFold[LinkEvidence]:
        return OutOfFold(self.graph_, self.folds_, LinkEvidence)

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        nearness = nearness_name(self.graph_)
        uniform_rate, near_rate = self.draw_rates_

        def log_odds(pairs: Description) -> Doubles:
            return self.forest_.score(pairs) + np.log(uniform_rate + near_rate * pairs[nearness])

        scores = self._features.apply(log_odds, Pairs(sources, targets))
        is_loop = (sources == targets) & (sources < self.graph_.n_nodes)
        return np.where(is_loop, np.log(np.finfo(float).tiny), scores)  # a `Graph` has no loops

    def _pool(self, k: int) -> Ids | None:
        targets = by_falling_degree(self.graph_, IN)
        return targets if len(targets) <= max(k, _FEW_TARGETS) else None

    def _candidates(self, sources: Ids, k: int) -> tuple[Counts, Ids]:
        """The nearest by two steps, the targets of the closest peers, admirers, and the popular."""
        graph, ranker, k = self.graph_, Ranker.of(self.graph_), max(k, _N_CANDIDATES)
        alike, near = Walk((OUT, IN), inverse_root), Walk((ANY, ANY), inverse)
        peers = ranker.by_index(Index(alike), alike, sources, _N_PEERS, linked_too=True)
        found = [ranker.through(sources, peers, k)[:2]]
        if not graph.bipartite:
            found.append(ranker.by_index(Index(near), near, sources, k)[:2])
            queries, owners, neighbors = graph.adjacency.ties(sources)
            is_unreturned = ~graph._has_ties(owners, neighbors)
            found.append((queries[is_unreturned], neighbors[is_unreturned]))
        found.append(first_unlinked(graph, sources, by_falling_degree(graph, IN), k))
        queries, targets = map(np.concatenate, zip(*found, strict=True))
        queries, targets = np.divmod(sorted_set(queries * graph.n_nodes + targets), graph.n_nodes)
        return queries, targets.astype(np.int32)

    def _check_state(self) -> None:
        check_array("the folds", self.folds_, np.int8, (self.graph_.n_edges,))
        check_array("the rates", self.draw_rates_, np.float64, (2,))
