"""The rows that `LinkPredictor` learns from."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._pairs.features import Pairs
from .._pairs.folds import OutOfFold
from .._trees.boosting import Examples, as_matrix
from .evidence import LinkEvidence
from .profiles import Profiles
from .sampling import NonLinks

N_FOLDS = 10
#: Trees learn from at most about this many links.
_MAX_LINKS = 40_000
#: Non-links drawn for each link: uniformly, by short random walks, and among the alike.
_UNIFORM_DRAWS, _NEAR_DRAWS, _ALIKE_DRAWS = 5, 2, 3
#: With attributes, this share of the nodes is also shown without any edge, as a new node would be.
_COLD_SHARE = 0.05


def draw_examples(
    features: OutOfFold[LinkEvidence],
    profiles: Profiles | None,
    non_links: NonLinks,
    rng: np.random.Generator,
) -> tuple[Examples, Sequence[Ids], Doubles]:
    """Hidden links beside non-links; their ends; and the rates at which non-links were drawn.

    Uniform non-links of a sparse graph are almost all far apart, and would teach nothing about
    the near or alike pairs that `recommend` has to rank. Each rate is over that of a link.
    """
    graph = features.graph
    n_used = min(N_FOLDS, graph.n_edges, math.ceil(N_FOLDS * _MAX_LINKS / graph.n_edges))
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
            evidence = features.without(fold)
            edges = rng.permutation(np.flatnonzero(features.folds == fold))[:_MAX_LINKS]
            pairs, found = draw(evidence, edges)
            add(evidence, pairs, np.arange(len(pairs.sources)) < len(edges))
            rates, n_links = rates + found, n_links + len(edges)
            advance()
    is_cold = rng.random(graph.n_nodes) < _COLD_SHARE if profiles else None
    if is_cold is not None and (visible := ~is_cold[graph.sources] & ~is_cold[graph.targets]).any():
        evidence = features.build(graph, visible)
        edges = rng.choice(graph.n_edges, n_links, replace=False)
        pairs = draw(evidence, edges)[0]
        kept = np.flatnonzero(is_cold[pairs.sources] | is_cold[pairs.targets])
        add(evidence, pairs.take(kept), kept < len(edges))
    y = np.concatenate(labels)
    examples = Examples(evidence.names, np.concatenate(rows), y, np.ones(len(y)))
    return examples, list(np.hstack(ends)), rates * (graph.n_edges / n_links)
