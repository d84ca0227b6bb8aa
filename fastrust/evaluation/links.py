"""The link experiment: hide some edges and tell them from pairs that are no edge."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score

from .._compute.contract import Doubles
from .._core.checks import check_choice, check_count
from ..graph import INDICES, Graph
from ..graph.events import Events
from ..graph.indices import score_pairs
from ..links.base import as_links
from ..links.sampling import NonLinks
from .comparison import Experiment, Outcome, timed
from .facts import graph_facts
from .metrics import auc, calibration_error, paired
from .plots import Scored, draw_curves
from .splits import split_edges, time_cut

BEST_INDEX = "best single index"


def link_metrics(is_link: ArrayLike, scores: ArrayLike, k: int = 100) -> dict[str, float]:
    """AUC, average precision, and the share of links among the best `k`. Ties share their places.

    >>> link_metrics([True, False, True, False], [3, 2, 2, 0], k=2)["precision_at_2"]
    0.75
    """
    truth, scores = paired(is_link, np.asarray(scores, float))
    truth = truth > 0
    n_best = min(check_count("k", k), len(scores))
    bar = np.partition(scores, -n_best)[-n_best]
    above = scores > bar
    hits = truth[above].sum() + (n_best - above.sum()) * truth[scores == bar].mean()
    return {
        "auc": auc(truth, scores),
        "average_precision": float(average_precision_score(truth, scores)),
        f"precision_at_{k}": float(hits / n_best),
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
    rng = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])  # not a model's stream
    drawn = absent.draw(check_count("non_links", non_links) * len(hidden), rng)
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
    """Beside the models stand chance, and whichever index has the best AUC on each test split.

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
    ) -> None:
        self.graph, self.split, self.k = _as_network(graph, split), split, check_count("k", k)
        self.test_share, self.non_links = test_share, non_links
        self.best_indices: list[str] = []
        #: By model, the least share of a split's pairs that it had nets or nodes for.
        self.coverage: dict[str, float] = {}

    def facts(self) -> dict[str, Any]:
        share = f"{self.test_share * 100:g}% of the edges"
        hidden = (
            f"the latest {share}, by first meeting" if self.split == "time" else f"a random {share}"
        )
        return graph_facts(self.graph) | {
            "hidden": f"{hidden}, removed from the graph",
            "non_links": f"up to {self.non_links} for each hidden edge, drawn uniformly without "
            "repeats among the nodes that have an edge",
            "best_single_index": list(dict.fromkeys(self.best_indices)),
            "share_of_pairs_covered": {name: x for name, x in self.coverage.items() if x < 1},
        }

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        train, test = split_links(
            self.graph, self.test_share, self.non_links, seed, split=self.split
        )
        pairs, truth = test[["source", "target"]], test["is_link"].to_numpy()
        ways = [pairs]
        if self.graph.may_be_undirected:
            ways.append(pairs.rename(columns={"source": "target", "target": "source"}))

        def best_way(score: Callable[[pd.DataFrame], Doubles]) -> Doubles:
            return np.max(list(map(score, ways)), axis=0)

        for name, model in models.items():
            _, fit_seconds = timed(model.fit, train)
            scores, predict_seconds = timed(best_way, model.decision_function)
            chances = None
            if hasattr(model, "base_rate_"):  # moved to the test's own share of links
                chances = expit(scores - logit(model.base_rate_) + logit(truth.mean()))
            covered = round(float(model.is_known(pairs).mean()), 3)
            self.coverage[name] = min(covered, self.coverage.get(name, 1))
            outcome = self._outcome(truth, scores, chances)
            outcome.metrics.update(fit_seconds=fit_seconds, predict_seconds=predict_seconds)
            yield name, outcome

        ends = list(map(train.locate, ways))
        by_index = {
            name: np.max([score_pairs(train, index, *way) for way in ends], axis=0)
            for name, index in INDICES.items()
        }
        self.best_indices.append(max(by_index, key=lambda name: auc(truth, by_index[name])))
        yield BEST_INDEX, self._outcome(truth, by_index[self.best_indices[-1]])
        yield "chance", self._outcome(truth, np.zeros(len(truth)))

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        draw_curves(figure, {name: outcome.detail for name, outcome in outcomes.items()}, "links")

    def _outcome(
        self, truth: NDArray[np.bool_], scores: Doubles, chances: Doubles | None = None
    ) -> Outcome:
        error = np.nan if chances is None else calibration_error(truth, chances)
        metrics = link_metrics(truth, scores, self.k) | {"calibration_error": error}
        return Outcome(metrics, Scored(truth, scores, chances))


EXPERIMENT = LinkExperiment
