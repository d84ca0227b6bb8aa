"""The link experiment: hide some edges and tell them from pairs that are no edge."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from .._compute.contract import Counts, Doubles, Ids
from .._core.checks import check_choice, check_count
from .._pairs.attributes import AttributeFeatures
from .._pairs.matching import matches
from ..data.ids import id_table
from ..data.interactions import Interactions, as_interactions
from ..data.roles import EDGES
from ..graph import INDICES, Graph
from ..graph.events import Events
from ..graph.indices import score_pairs, step_degrees
from ..graph.ranked import distinct_pairs
from ..graph.ranker import Ranker
from ..graph.ranking import by_falling_degree, first_unlinked, unreturned
from ..graph.walks import ANY, IN
from ..links.base import as_links
from ..links.forecaster import LinkForecaster
from ..links.sampling import NonLinks
from .comparison import Experiment, Outcome, timed
from .facts import graph_facts
from .link_events import EventExperiment
from .link_tests import (
    NEGATIVES,
    Asked,
    Contest,
    LinkTest,
    at_chance,
    best_of,
    describe_negatives,
    draw_from,
)
from .metrics import calibration_error
from .plots import draw_curves
from .splits import own_stream, split_edges, time_cut

BEST_INDEX = "best single index"
_Score = Callable[[Ids, Ids], Doubles]
#: Each heuristic lists so many targets for hard non-links, and so many for a sampled contest.
_N_HARD, _N_FAVOURITES = 50, 300
#: Hard non-links are drawn for at most so many hidden edges.
_MOST_HARD = 5000
_DRAWN = {
    "uniform": "uniformly without repeats among the nodes that have an edge",
    "hard": "among the source's best targets by walks, popularity and arcs to it, so that even a "
    "sound score can fall below chance",
}


def split_links(
    graph: Any,
    test_share: float = 0.1,
    non_links: int = 10,
    seed: int | None = 0,
    *,
    split: str = "random",
) -> tuple[Graph, pd.DataFrame]:
    """The graph without a random share of its edges, and pairs to test: source, target, is_link.

    For each hidden edge come `non_links` distinct pairs that are no edge of the whole graph, drawn
    uniformly among the nodes that have any edge; fewer if there are not so many. With
    `split="time"` the hidden edges are the pairs that met for the first time last.

    >>> train, test = split_links([(n, n + 1) for n in range(20)])
    >>> train.n_edges, len(test), int(test["is_link"].sum())
    (18, 22, 2)
    """
    graph = _as_network(graph, split)
    absent = NonLinks(graph, either_way=graph.may_be_undirected)
    if split == "time":
        assert graph.times is not None
        times = np.sort(graph.times)
        is_late = graph.times >= times[time_cut(times, test_share)]
        train, hidden = graph.edge_subgraph(~is_late), graph.edge_subgraph(is_late).to_frame()
    else:
        train, hidden = split_edges(graph, test_share, seed)
    drawn = absent.draw(check_count("non_links", non_links) * len(hidden), own_stream(seed, 0))
    ends = dict(zip(("source", "target"), map(graph.index.ids, drawn), strict=True))
    parts = (
        hidden[["source", "target"]].assign(is_link=True),
        pd.DataFrame(ends).assign(is_link=False),
    )
    return train, pd.concat(parts, ignore_index=True)


def _as_network(edges: Any, split: str) -> Graph:
    """For a split by time, each edge has the time at which its pair first met."""
    check_choice("split", split, ("random", "time"))
    if split == "random":
        return as_links(edges)
    log = edges if isinstance(edges, Events) else Events(edges)
    graph = copy(as_links(edges if isinstance(edges, Graph) else log))
    ends = graph.locate(log.to_frame()[["source", "target"]])
    graph.times = first = np.full(graph.n_edges, np.inf)
    np.minimum.at(first, graph.adjacency.find_edges(*ends), log.times)
    if (mirrors := graph.mirrors(by_sign=False)) is not None:
        graph.times = np.where(mirrors < 0, first, np.minimum(first, first[mirrors]))
    return graph


class LinkExperiment(Experiment):
    """Beside the models stand chance, and whichever index does best in each metric on each split.

    Where the graph may be undirected, a pair gets the higher of its two ways' scores. Otherwise
    the order in which a list happens to write its ends would tell links from non-links.
    """

    def __init__(
        self,
        graph: Any,
        *,
        split: str = "random",
        test_share: float = 0.1,
        non_links: int = 10,
        k: int = 100,
        negatives: str | None = None,
    ) -> None:
        self.graph, self.split, self.k = _as_network(graph, split), split, check_count("k", k)
        self.test_share, self.non_links = test_share, non_links
        self.kinds = tuple(_DRAWN) if negatives is None else (negatives,)
        self.best_indices: list[str] = []
        self.ranks = ""
        self.leaders: dict[str, str] = {}
        #: By model, the least share of a split's pairs that it had nets or nodes for.
        self.coverage: dict[str, float] = {}

    @classmethod
    def of(cls, models: Mapping[str, Any], data: Any, **options: Any) -> Experiment:
        """Times decide the split, unless `split` does. A forecaster is tried on single events."""
        split, negatives = options.pop("split", None), options.get("negatives")
        check_choice("split", split, ("random", "time", None))
        check_choice("negatives", negatives, (*NEGATIVES, None))
        forecasters = [x for x in models.values() if isinstance(x, LinkForecaster)]
        if forecasters or negatives == "historical":
            if split == "random":
                raise ValueError("LinkForecaster and historical negatives need a split by time")
            settings = [(x.directed, x.bipartite) for x in forecasters] or [(None, None)]
            log = data if isinstance(data, Events) else Events(data, *settings[0])
            return EventExperiment(log, **options)
        if split is None:
            if not isinstance(data, Graph | Events):
                data = as_interactions(data, EDGES)
            split = "time" if _is_parted_by_time(data, options.get("test_share", 0.1)) else "random"
        return cls(data, split=split, **options)

    def facts(self) -> dict[str, Any]:
        share = f"{self.test_share * 100:g}% of the edges"
        hidden = (
            f"the latest {share}, by first meeting" if self.split == "time" else f"a random {share}"
        )
        return graph_facts(self.graph) | {
            "hidden": f"{hidden}, removed from the graph",
            **describe_negatives({x: _DRAWN[x] for x in self.kinds}, self.non_links, "hidden edge"),
            "ranks": self.ranks,
            "best_single_index": list(dict.fromkeys(self.best_indices)),
            "best_by_metric": self.leaders,
            "share_of_pairs_covered": {name: x for name, x in self.coverage.items() if x < 1},
        }

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        train, pairs = split_links(
            self.graph, self.test_share, self.non_links, seed, split=self.split
        )
        test = self._test(train, pairs, own_stream(seed, 1))
        self.ranks = test.contest.describe("hidden edges")
        for name, model in models.items():
            _, fit_seconds = timed(model.fit, train)
            metrics, curve = test.outcomes(partial(self._by_model, model), self.k)[""]
            metrics["calibration_error"] = np.nan
            if hasattr(model, "base_rate_") and self.kinds[0] == "uniform":
                shift = logit(curve.truth.mean()) - logit(model.base_rate_)  # to the test's share
                curve = curve._replace(chances=expit(curve.scores + shift))
                metrics["calibration_error"] = calibration_error(curve.truth, curve.chances)
            ends = pairs[["source", "target"]]
            covered = round(float(model.is_known(ends).mean()), 3)
            self.coverage[name] = min(covered, self.coverage.get(name, 1))
            _, predict_seconds = timed(model.decision_function, ends)
            metrics.update(fit_seconds=fit_seconds, predict_seconds=predict_seconds)
            yield name, Outcome(metrics, curve)

        by_index: dict[str, Outcome] = {}
        for name, score in _heuristics(train).items():
            by_index |= test.outcomes(partial(self._best_way, name, score), self.k)
        best, names = best_of(by_index)
        self.best_indices.append(names["auc"])
        self.leaders = names
        yield BEST_INDEX, best
        yield from test.outcomes(at_chance, self.k).items()

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        draw_curves(figure, {name: outcome.detail for name, outcome in outcomes.items()}, "links")

    def _test(self, train: Graph, pairs: pd.DataFrame, rng: np.random.Generator) -> LinkTest:
        listed, is_link = (
            Asked(*train.locate(pairs[["source", "target"]])),
            pairs["is_link"].to_numpy(),
        )
        links, non_links = listed.take(is_link), {"uniform": listed.take(~is_link)}
        links, favourites = links.take(rng.permutation(is_link.sum())), partial(_favourites, train)
        if "hard" in self.kinds:
            some = links.take(np.arange(min(len(links.sources), _MOST_HARD)))
            queries, targets = favourites(some, _N_HARD)
            is_open = self._are_open(near := Asked(some.sources[queries], targets))
            drawn = draw_from(queries[is_open], self.non_links, rng)
            non_links["hard"] = near.take(is_open).take(drawn)
        targets = NonLinks(self.graph).targets
        contest = Contest.of(
            links, targets, partial(favourites, k=_N_FAVOURITES), self._are_open, rng
        )
        return LinkTest(
            links, {kind: non_links[kind] for kind in self.kinds}, contest, n_hard=_MOST_HARD
        )

    def _are_open(self, asked: Asked) -> NDArray[np.bool_]:
        return (asked.sources != asked.targets) & ~self.graph._has_ties(
            asked.sources, asked.targets
        )

    def _by_model(self, model: Any, asked: Asked, joint: bool) -> dict[str, Doubles]:
        def score(sources: Ids, targets: Ids) -> Doubles:
            ids = self.graph.index.ids
            return model.decision_function(id_table(source=ids(sources), target=ids(targets)))

        return self._best_way("", score, asked, joint)

    def _best_way(self, name: str, score: _Score, asked: Asked, joint: bool) -> dict[str, Doubles]:
        scores = score(asked.sources, asked.targets)
        if self.graph.may_be_undirected:
            scores = np.maximum(scores, score(asked.targets, asked.sources))
        return {name: scores}


def _is_parted_by_time(data: Graph | Events | Interactions, test_share: float) -> bool:
    """Whether every row has a time, and the latest share does not all tie with the first."""
    if data.times is None or not len(data.times) or not 0 < test_share < 1:
        return False
    return bool(np.quantile(data.times, 1 - test_share) > data.times.min())


def _favourites(graph: Graph, links: Asked, k: int) -> tuple[Counts, Ids]:
    """For each link's source, its best `k` unlinked targets by each of a few heuristics."""
    found = [first_unlinked(graph, links.sources, by_falling_degree(graph, IN), k)]
    found.append(unreturned(graph, links.sources))
    for name in ("bifan_normalized", "resource_allocation")[: 2 - graph.bipartite]:
        found.append(Ranker.of(graph).by_index(INDICES[name], links.sources, k)[:2])
    return distinct_pairs(found)


def _heuristics(graph: Graph) -> dict[str, _Score]:
    """The indices that differ on this kind of graph; popularity; each attribute's likeness."""
    scores: dict[str, _Score] = {}
    for name, index in INDICES.items():
        steps = index.walk.steps if index.walk else (ANY,)
        if graph.bipartite and len(steps) == 2:
            continue
        if set(steps) == {ANY} or (graph.directed and not graph.bipartite):
            scores[name] = partial(score_pairs, graph, index)
    popularity = step_degrees(graph)[IN].astype(np.float64)
    scores["popularity"] = lambda sources, targets: popularity[targets]
    if graph.directed and not graph.bipartite:
        scores["arc back, then popularity"] = lambda sources, targets: (
            popularity[targets]
            + graph.n_nodes * (graph.adjacency.find_edges(targets, sources) >= 0)
        )
    if graph.node_attributes and not graph.bipartite:
        features = AttributeFeatures(graph.node_attributes, {}, graph.sources, graph.targets)
        for name, values in features.encoded_nodes(graph.node_attributes).items():
            scores[f"likeness in {name}"] = partial(_likeness, values)
    return scores


def _likeness(values: Any, sources: Ids, targets: Ids) -> Doubles:
    return np.nan_to_num(matches(values, sources, targets[None])[0], nan=-1e38).astype(np.float64)


EXPERIMENT = LinkExperiment
