"""What every link model offers."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute import blocks_by_cost, stage
from .._compute.contract import Counts, Doubles, Ids
from .._core.checks import check_count
from .._dask import by_partition
from .._pairs.folds import chunk_pairs
from .._pairs.model import PairModel, chances_from
from ..graph.events import Events
from ..graph.graph import Graph, as_graph
from ..graph.ranked import Ranked, check_list_size
from ..graph.ranking import first_unlinked, locate_sources, locate_targets

#: The log-odds of a loop, which no network has.
NEVER = float(np.log(np.finfo(float).tiny))
_LISTED_PAIRS = 2**18


class LinkModel(PairModel):
    """Scores pairs of the fitted graph's ids. `pairs=None` means each of its edges."""

    job = "links"
    classes_ = np.array([0, 1])

    @by_partition("score")
    def decision_function(self, pairs: Any = None) -> Doubles:
        """The log-odds of a link, for each pair."""
        return self._score(*self._locate(pairs))

    @by_partition("no_link", "link")
    def predict_proba(self, pairs: Any = None) -> Doubles:
        """The probabilities of no link and of a link, a column each."""
        return chances_from(self.decision_function(pairs))

    @by_partition("link")
    def predict(self, pairs: Any = None) -> NDArray[np.int64]:
        """1 where a link is likelier than not, else 0."""
        return (self.decision_function(pairs) > 0).astype(np.int64)

    def recommend(self, nodes: Any = None, k: int = 10, targets: Any = None) -> pd.DataFrame:
        """Each node's `k` likeliest missing links: source, target, rank and score.

        The score is the probability of a link. Ties go to the earlier in `graph_.nodes`. With
        `targets`, every one of those that the graph has is considered, and no other.
        """
        self._require_fitted()
        k, graph = check_count("k", k), self.graph_
        sources, ids = locate_sources(graph, nodes)
        pool = self._pool(k) if targets is None else locate_targets(graph, targets)
        width = 3 * max(k, 100) if pool is None else len(pool)
        check_list_size(len(sources) * min(k, width, graph.n_nodes))
        bounds = blocks_by_cost(
            np.full(len(sources), width + 1), max(chunk_pairs(graph), _LISTED_PAIRS)
        )
        parts = []
        with stage("recommending", len(bounds) - 1) as advance:
            for start, stop in pairwise(bounds):
                chunk = sources[start:stop]
                queries, candidates = (
                    self._candidates(chunk, k)
                    if pool is None
                    else first_unlinked(graph, chunk, pool, len(pool))
                )
                scores = self._score(chunk[queries], candidates)
                parts.append(Ranked(queries + start, candidates, scores).best(k))
                advance()
        return Ranked.joined(parts).as_chances().to_frame(graph.index.ids, ids)

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        raise NotImplementedError

    def _pool(self, k: int) -> Ids | None:
        """The targets to score for every source, or None to ask `_candidates`."""
        raise NotImplementedError

    def _candidates(self, sources: Ids, k: int) -> tuple[Counts, Ids]:
        """Distinct pairs that are no edge: the positions of their sources, and their targets."""
        raise NotImplementedError


def as_links(edges: Any) -> Graph:
    """A graph in which every edge is a link, and none a labelled example of a non-link."""
    check_all_links(graph := as_graph(edges))
    return graph


def check_all_links(network: Graph | Events) -> None:
    if network.link_label is not None:
        raise ValueError(
            f"column {network.link_label!r} may mark some rows as non-links: keep only the links "
            "or, if every row is one, say so with weight=False"
        )
