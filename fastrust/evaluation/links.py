"""The link experiment: hide some edges and tell them from pairs that are no edge."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score

from .._compute.contract import Doubles
from .._core.checks import check_count
from ..graph import INDICES, Graph
from ..graph.indices import score_pairs
from ..links.base import as_links
from ..links.sampling import NonLinks
from .comparison import Experiment, Outcome, timed
from .facts import graph_facts
from .metrics import auc, calibration_error, paired
from .plots import Scored, draw_curves
from .splits import split_edges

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
    graph: Any, test_share: float = 0.1, non_links: int = 10, seed: int | None = 0
) -> tuple[Graph, pd.DataFrame]:
    """The graph without a random share of its edges, and pairs to test: source, target, is_link.

    For each hidden edge come `non_links` distinct pairs that are no edge of the whole graph, drawn
    uniformly among the nodes that have any edge; fewer if there are not so many.

    >>> train, test = split_links([(n, n + 1) for n in range(20)])
    >>> train.n_edges, len(test), int(test["is_link"].sum())
    (18, 22, 2)
    """
    graph = as_links(graph)
    absent = NonLinks(graph)
    train, hidden = split_edges(graph, test_share, seed)
    rng = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])  # not a model's stream
    drawn = absent.draw(check_count("non_links", non_links) * len(hidden), rng)
    ends = dict(zip(("source", "target"), map(graph.index.ids, drawn), strict=True))
    parts = (
        hidden[["source", "target"]].assign(is_link=True),
        pd.DataFrame(ends).assign(is_link=False),
    )
    return train, pd.concat(parts, ignore_index=True)


class LinkExperiment(Experiment):
    """Beside the models stand chance, and whichever index has the best AUC on each test split."""

    def __init__(
        self, graph: Any, *, test_share: float = 0.1, non_links: int = 10, k: int = 100
    ) -> None:
        self.graph, self.k = as_links(graph), check_count("k", k)
        self.test_share, self.non_links = test_share, non_links
        self.best_indices: list[str] = []
        #: By model, the least share of a split's pairs that it had nets or nodes for.
        self.coverage: dict[str, float] = {}

    def facts(self) -> dict[str, Any]:
        return graph_facts(self.graph) | {
            "hidden": f"a random {self.test_share * 100:g}% of the edges, removed from the graph",
            "non_links": f"up to {self.non_links} for each hidden edge, drawn uniformly without "
            "repeats among the nodes that have an edge",
            "best_single_index": list(dict.fromkeys(self.best_indices)),
            "share_of_pairs_covered": {name: x for name, x in self.coverage.items() if x < 1},
        }

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        train, test = split_links(self.graph, self.test_share, self.non_links, seed)
        pairs, truth = test[["source", "target"]], test["is_link"].to_numpy()
        for name, model in models.items():
            _, fit_seconds = timed(model.fit, train)
            scores, predict_seconds = timed(model.decision_function, pairs)
            chances = None
            if hasattr(model, "base_rate_"):  # moved to the test's own share of links
                chances = expit(scores - logit(model.base_rate_) + logit(truth.mean()))
            covered = round(float(model.is_known(pairs).mean()), 3)
            self.coverage[name] = min(covered, self.coverage.get(name, 1))
            outcome = self._outcome(truth, scores, chances)
            outcome.metrics.update(fit_seconds=fit_seconds, predict_seconds=predict_seconds)
            yield name, outcome

        ends = train.locate(pairs)
        by_index = {name: score_pairs(train, index, *ends) for name, index in INDICES.items()}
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
