"""The recommended link model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import run_positions, sorted_set
from .._core.caching import cached_property
from .._core.checks import check_array, check_between, check_count
from .._core.model import Seed, all_or_nothing, make_rng
from .._pairs.attributes import boost_with_attributes
from .._pairs.explanation import Explanation, contribution_table
from .._pairs.features import Description, Pairs
from .._pairs.folds import OutOfFold, deal_folds
from .._trees.boosting import BoostingParameters, Examples, as_matrix
from .._trees.forest import Forest
from .._trees.linear import LinearTerm
from ..data.ids import id_table
from ..graph.counting import list_shared
from ..graph.indices import Index
from ..graph.ranked import Ranked
from ..graph.ranker import Ranker
from ..graph.ranking import by_falling_degree, first_unlinked, unreturned
from ..graph.walks import ANY, IN, OUT, Walk, inverse, inverse_root
from .alike import N_ALIKE
from .base import NEVER, LinkModel, as_links
from .evidence import LinkEvidence, nearness_name
from .glossary import phrase
from .profiles import Profiles
from .sampling import NonLinks
from .weights import grade_cuts

_N_FOLDS = 10
#: Trees learn from at most about this many links.
_MAX_LINKS = 40_000
#: Non-links drawn for each link: uniformly, by short random walks, and among the alike.
_UNIFORM_DRAWS, _NEAR_DRAWS, _ALIKE_DRAWS = 5, 2, 3
#: With attributes, this share of the nodes is also shown without any edge, as a new node would be.
_COLD_SHARE = 0.05
_BOOSTING = BoostingParameters(n_trees=300, rate=0.05, n_leaves=31)
#: With many rows, half as many steps of twice the size end as well.
_MANY_ROWS, _QUICK_BOOSTING = 100_000, _BOOSTING._replace(n_trees=150, rate=0.1)
#: Each of the two searches for candidates yields this many, or k if that is more.
_N_CANDIDATES = 100
_N_PEERS, _N_ALIKE_EACH = 50, 10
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
        self.folds_ = deal_folds(graph, np.ones(graph.n_edges, bool), _N_FOLDS, rng, by_sign=False)
        self.cuts_ = grade_cuts(graph.weights)
        self.profiles_ = Profiles(graph, rng) if graph.node_attributes else None
        examples, ends, rates = self._examples(non_links, rng)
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

    def _examples(
        self, non_links: NonLinks, rng: np.random.Generator
    ) -> tuple[Examples, Sequence[Ids], Doubles]:
        """Hidden links beside non-links; their ends; and the rates at which non-links were drawn.

        Uniform non-links of a sparse graph are almost all far apart, and would teach nothing about
        the near or alike pairs that `recommend` has to rank. Each rate is over that of a link.
        """
        graph, profiles = self.graph_, self.profiles_
        n_used = min(_N_FOLDS, graph.n_edges, math.ceil(_N_FOLDS * _MAX_LINKS / graph.n_edges))
        rows, labels, ends, rates, n_links = [], [], [], np.zeros(3), 0

        def draw(evidence: LinkEvidence, edges: Counts) -> tuple[Pairs, Doubles]:
            uniform = non_links.draw(_UNIFORM_DRAWS * len(edges), rng)
            kinds = [(*uniform, len(uniform[0]) / non_links.size)]
            kinds.append(non_links.draw_near(evidence.view, _NEAR_DRAWS * len(edges), rng))
            if profiles and not graph.bipartite:
                kinds.append(non_links.draw_alike(profiles.alike, _ALIKE_DRAWS * len(edges), rng))
            sources, targets, found = zip(*kinds, strict=True)
            sources, targets = (graph.sources[edges], *sources), (graph.targets[edges], *targets)
            return Pairs(np.concatenate(sources), np.concatenate(targets)), np.r_[found, 0][:3]

        def add(evidence: LinkEvidence, pairs: Pairs, is_link: NDArray[np.bool_]) -> None:
            rows.append(as_matrix(evidence.describe(pairs), evidence.names))
            labels.append(is_link)
            ends.append(pairs[:2])

        with stage("describing pairs", n_used) as advance:
            for fold in range(n_used):
                evidence = self._features.without(fold)
                edges = rng.permutation(np.flatnonzero(self.folds_ == fold))[:_MAX_LINKS]
                pairs, found = draw(evidence, edges)
                add(evidence, pairs, np.arange(len(pairs.sources)) < len(edges))
                rates, n_links = rates + found, n_links + len(edges)
                advance()
        is_cold = rng.random(graph.n_nodes) < _COLD_SHARE if profiles else None
        if (
            is_cold is not None
            and (visible := ~is_cold[graph.sources] & ~is_cold[graph.targets]).any()
        ):
            evidence = self._features.build(graph, visible)
            edges = rng.choice(graph.n_edges, n_links, replace=False)
            pairs = draw(evidence, edges)[0]
            kept = np.flatnonzero(is_cold[pairs.sources] | is_cold[pairs.targets])
            add(evidence, pairs.take(kept), kept < len(edges))
        y = np.concatenate(labels)
        examples = Examples(evidence.names, np.concatenate(rows), y, np.ones(len(y)))
        return examples, list(np.hstack(ends)), rates * (graph.n_edges / n_links)

    @cached_property
    def _features(self) -> OutOfFold[LinkEvidence]:
        build = partial(LinkEvidence, cuts=self.cuts_, profiles=self.profiles_)
        return OutOfFold(self.graph_, self.folds_, build)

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
        """The nearest by two steps, the targets of the closest peers, admirers, and the popular."""
        graph, ranker, k = self.graph_, Ranker.of(self.graph_), max(k, _N_CANDIDATES)
        alike, near = Walk((OUT, IN), inverse_root), Walk((ANY, ANY), inverse)
        peers = ranker.by_index(Index(alike), sources, _N_PEERS, linked_too=True)
        found = [ranker.through(sources, peers, k)[:2]]
        if not graph.bipartite:
            found.append(ranker.by_index(Index(near), sources, k)[:2])
            found.append(unreturned(graph, sources))
        if self.profiles_:
            found += self._by_attributes(self.profiles_.alike, sources, k)
        found.append(first_unlinked(graph, sources, by_falling_degree(graph, IN), k))
        queries, targets = map(np.concatenate, zip(*found, strict=True))
        queries, targets = np.divmod(sorted_set(queries * graph.n_nodes + targets), graph.n_nodes)
        return queries, targets.astype(np.int32)

    def _by_attributes(self, alike: Ids, sources: Ids, k: int) -> list[tuple[Counts, Ids]]:
        """The targets of alike sources, those alike to a few neighbours, and the alike too."""
        graph, (queries, places) = self.graph_, np.nonzero(alike[sources] >= 0)
        peers = Ranked(queries, alike[sources[queries], places], 1 / (10.0 + places))
        degrees = np.minimum(graph.adjacency.degrees[sources], k // _N_ALIKE_EACH)
        rows = graph.adjacency.rows
        neighbors = rows.neighbors[run_positions(rows.starts[sources], degrees)]
        queries = np.arange(len(sources)).repeat(_N_ALIKE_EACH * degrees)
        listed = [(queries, alike[neighbors, :_N_ALIKE_EACH].ravel())]
        if not graph.bipartite:
            listed.append(peers[:2])
        found = [Ranker.of(graph).through(sources, peers, k)[:2]]
        for queries, targets in listed:
            is_open = (targets >= 0) & (targets != sources[queries])
            is_open[is_open] = ~graph._has_ties(sources[queries[is_open]], targets[is_open])
            found.append((queries[is_open], targets[is_open]))
        return found

    def _check_state(self) -> None:
        check_array("the folds", self.folds_, np.int8, (self.graph_.n_edges,))
        check_array("the rates", self.draw_rates_, np.float64, (2,))
        if self.cuts_ is not None:
            check_array("the grades", self.cuts_, np.float64, (2,))
        if self.profiles_:
            self.profiles_.check_fits(self.graph_)
