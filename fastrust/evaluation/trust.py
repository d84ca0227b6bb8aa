"""The trust experiment: hide random edges, or the latest, and predict their signs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from .._compute.contract import Doubles
from .._core.checks import check_between, check_choice
from ..graph import Graph
from ..graph.events import Events
from ..graph.graph import as_graph
from ..trust.base import has_both_signs, require_both_signs
from ..trust.forecaster import TrustForecaster
from .comparison import Experiment, Outcome, timed
from .facts import sign_facts
from .metrics import calibration_error, sign_metrics
from .plots import Scored, draw_curves
from .splits import hold_out, split_edges, split_events


class TrustExperiment(Experiment):
    """Hidden edges leave the graph altogether. `sources` are passed to every model's `fit`.

    With `split="time"` the latest edges are hidden. A `TrustForecaster` then scores them a day at a
    time, and is given each day afterwards; other models keep their snapshot. With `signs_kept`,
    only that share of the remaining signs is shown to the models.
    """

    def __init__(
        self,
        edges: Any,
        *,
        split: str = "random",
        test_share: float = 0.2,
        signs_kept: float = 1,
        sources: Sequence[Any] = (),
    ) -> None:
        check_choice("split", split, ("random", "time"))
        if signs_kept not in (0, 1):
            check_between("signs_kept", signs_kept, 0, 1)
        self.network: Graph | Events
        if split == "time":
            self.network = edges if isinstance(edges, Events) else Events(edges)
        else:
            self.network = as_graph(edges)
        self.test_share, self.signs_kept = test_share, signs_kept
        self.fit_options = {"sources": sources} if len(sources) else {}
        require_both_signs(self.network)
        self._is_answer = (
            _mirrors_of_earlier(self.network) if isinstance(self.network, Events) else None
        )

    def facts(self) -> dict[str, Any]:
        if isinstance(self.network, Events):
            hidden = f"the latest {self.test_share:.0%} of the ratings"
            if self._is_answer is not None:
                hidden += "; nearly all have a mirror, so only the first of the two is scored"
        else:
            hidden = f"a random {self.test_share:.0%} of the signed edges, removed from the graph"
        if self.signs_kept < 1:
            hidden += f"; of the other signs, {100 * self.signs_kept:g}% are shown"
        return sign_facts(self.network) | {"hidden": hidden}

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        past, days = None, []  # type: ignore[var-annotated]
        if isinstance(self.network, Events):
            past, days = split_events(self.network, self.test_share)
            train, hidden = past.to_graph(), pd.concat(days, ignore_index=True)
        else:
            train, hidden = split_edges(self.network, self.test_share, seed, signed_only=True)
        is_signed = hidden["sign"].to_numpy() != 0
        if self._is_answer is not None:
            is_signed &= ~self._is_answer[-len(hidden) :]
        signs = hidden["sign"].to_numpy()[is_signed]
        if not has_both_signs(signs) or not has_both_signs(train.signs):
            rarer = min((self.network.signs == sign).sum() for sign in (-1, 1))
            raise ValueError(
                f"the rarer sign has {rarer} edges, and this split leaves one side without any"
            )
        if self.signs_kept < 1:
            shown = hold_out(train.n_edges, self.signs_kept, seed) if self.signs_kept else None
            train = train.without_signs(None if shown is None else ~shown)

        for name, model in models.items():
            if not isinstance(model, TrustForecaster):
                _, fit_seconds = timed(model.fit, train, **self.fit_options)
                scores, seconds = timed(model.decision_function, hidden)
            elif past is None or self.fit_options or self.signs_kept < 1:
                raise ValueError("TrustForecaster needs the time split, all signs and no sources")
            else:
                _, fit_seconds = timed(model.fit, past)
                scores, seconds = timed(_forecast, model, days)
            outcome = _outcome(signs, scores[is_signed], hasattr(model, "predict_proba"))
            outcome.metrics.update(fit_seconds=fit_seconds, predict_seconds=seconds)
            yield name, outcome

        majority = 1.0 if self.network.signs.sum() >= 0 else -1.0
        name = "always trust" if majority > 0 else "always distrust"
        yield name, _outcome(signs, np.full(len(signs), majority))
        shares = _ratee_shares(past or train, days or [hidden])
        yield "ratee's share of trust", _outcome(signs, logit(shares[is_signed]), True)

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        draw_curves(figure, {name: x.detail for name, x in outcomes.items()}, "distrust")


def _mirrors_of_earlier(log: Events) -> NDArray[np.bool_] | None:
    """In a log that is stored both ways, the events whose reverse came first; else None."""
    graph = log.to_graph()
    if (mirrors := graph.mirrors()) is None:
        return None
    edges = graph.adjacency.find_edges(*graph.locate(log.to_frame()[["source", "target"]]))
    first = np.full(graph.n_edges + 1, np.inf)
    np.minimum.at(first, edges, log.times)
    return first[mirrors[edges]] < log.times


def _forecast(model: TrustForecaster, days: list[pd.DataFrame]) -> Doubles:
    scores = []
    for day in days:
        scores.append(model.decision_function(day, time=day["time"].iloc[0]))
        model.update(day)
    return np.concatenate(scores)


def _ratee_shares(known: Graph | Events, batches: list[pd.DataFrame]) -> Doubles:
    """Each ratee's smoothed share of trust, in what is known and in the batches before its own."""
    trust, rated = np.zeros((2, known.n_nodes + 1))
    overall = ((known.signs > 0).sum() + 1) / (np.count_nonzero(known.signs) + 2)

    def count(sources: Any, targets: Any, signs: Any) -> None:
        for ratees in (targets,) if known.directed else (sources, targets):
            np.add.at(trust, ratees, signs > 0)
            np.add.at(rated, ratees, signs != 0)

    count(known.sources, known.targets, known.signs)
    shares = []
    for batch in batches:
        sources, targets = known.locate(batch)
        shares.append((trust[targets] + overall) / (rated[targets] + 1))
        count(sources, targets, batch["sign"].to_numpy())
    return np.concatenate(shares)


def _outcome(signs: np.ndarray, scores: Doubles, is_log_odds: bool = False) -> Outcome:
    chances = expit(-scores) if is_log_odds else None
    error = np.nan if chances is None else calibration_error(signs < 0, chances)
    metrics = sign_metrics(signs, scores) | {"calibration_error": error}
    return Outcome(metrics, Scored(signs < 0, -scores, chances))


EXPERIMENT = TrustExperiment
