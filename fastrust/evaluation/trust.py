"""The trust experiment: hide some signed edges and predict their signs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._compute.contract import Doubles
from ..graph.graph import as_graph
from ..trust.base import CalibratedTrustModel, require_both_signs
from .comparison import Experiment, Outcome, timed
from .facts import sign_facts
from .metrics import calibration_error, sign_metrics
from .plots import Scored, draw_curves
from .splits import split_edges


class TrustExperiment(Experiment):
    """Hidden edges leave the graph altogether. `sources` are passed to every model's `fit`."""

    def __init__(self, graph: Any, *, test_share: float = 0.2, sources: Sequence[Any] = ()) -> None:
        self.graph, self.test_share = as_graph(graph), test_share
        self.fit_options = {"sources": list(sources)} if len(sources) else {}
        require_both_signs(self.graph)

    def facts(self) -> dict[str, Any]:
        split = f"a random {self.test_share:.0%} of the signed edges, removed from the graph"
        return sign_facts(self.graph) | {"hidden": split}

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        train, hidden = split_edges(self.graph, self.test_share, seed, signed_only=True)
        signs = hidden["sign"].to_numpy()
        if signs.min() == signs.max() or np.ptp(train.signs[train.signs != 0]) == 0:
            rarer = min((self.graph.signs == sign).sum() for sign in (-1, 1))
            raise ValueError(
                f"the rarer sign has {rarer} edges, and this split left one side without any: "
                "evaluation needs more of them"
            )
        for name, model in models.items():
            _, fit_seconds = timed(model.fit, train, **self.fit_options)
            scores, predict_seconds = timed(model.decision_function, hidden[["source", "target"]])
            outcome = _outcome(signs, scores, isinstance(model, CalibratedTrustModel))
            outcome.metrics.update(fit_seconds=fit_seconds, predict_seconds=predict_seconds)
            yield name, outcome

        share = (train.signs > 0).sum() / np.count_nonzero(train.signs)
        majority = "always trust" if self.graph.signs.sum() >= 0 else "always distrust"
        yield (
            majority,
            _outcome(signs, np.full(len(signs), 1.0 if majority == "always trust" else -1.0)),
        )
        ratees = train.locate(hidden)[1]
        trust, rated = (
            np.bincount(train.targets, mask, train.n_nodes)
            + (0 if train.directed else np.bincount(train.sources, mask, train.n_nodes))
            for mask in (train.signs > 0, train.signs != 0)
        )
        shares = (trust[ratees] + share) / (rated[ratees] + 1)
        yield "ratee's share of trust", _outcome(signs, logit(shares), True)

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        draw_curves(
            figure, {name: outcome.detail for name, outcome in outcomes.items()}, "distrust"
        )


def _outcome(signs: np.ndarray, scores: Doubles, is_log_odds: bool = False) -> Outcome:
    metrics = sign_metrics(signs, scores)
    chances = expit(-scores) if is_log_odds else None
    metrics["calibration_error"] = (
        np.nan if chances is None else calibration_error(signs < 0, chances)
    )
    return Outcome(metrics, Scored(signs < 0, -scores, chances))


EXPERIMENT = TrustExperiment
