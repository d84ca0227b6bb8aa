"""The ratings experiment: hide some ratings, predict them, and look for the high ones in lists."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._compute.contract import Doubles
from .._lists.scale import high_threshold, usual_ratings
from ..data.roles import RATINGS
from ..ratings.baselines import Biases, Popularity
from ..ratings.feedback import read_feedback
from ..ratings.inputs import as_feedback, values_of
from ..ratings.predictor import RatingPredictor
from .comparison import Experiment, Outcome, timed
from .facts import column_facts
from .ranking import ranking_metrics
from .rating_splits import RatingSplit, split_ratings

_K = 10
_Z_90 = 1.645


class Detail(NamedTuple):
    truth: Doubles
    predicted: Doubles | None
    lists: pd.DataFrame
    relevant: pd.DataFrame


class RatingExperiment(Experiment):
    """Options are those of `split_ratings`. A hidden rating is relevant if it is high."""

    def __init__(
        self, ratings: Any, *, test_share: float = 0.1, split: str = "random", **options: Any
    ) -> None:
        self.ratings, self.test_share, self.split = reusable(ratings), test_share, split
        self.options = {name: reusable(value) for name, value in options.items()}

    def facts(self) -> dict[str, Any]:
        which = "the latest" if self.split == "time" else "a random"
        hidden = f"{which} {self.test_share:.0%} of the ratings, with their likes and clicks"
        facts = rating_facts(self.ratings, self.options.get("likes"), self.options.get("clicks"))
        return facts | {"hidden": hidden, "share_kept_as_stars": self.options.get("star_share")}

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        split = split_ratings(self.ratings, self.test_share, seed, split=self.split, **self.options)
        for name, model in models.items():
            yield name, score_model(model, split)
        for name, baseline in (("biases", Biases()), ("popularity", Popularity())):
            yield name, score_model(baseline, split)

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        errors, calibration, recall = figure.subplots(1, 3)
        sizes = range(1, _K + 1)
        for number, (name, outcome) in enumerate(outcomes.items()):
            truth, predicted, lists, relevant = outcome.detail
            style = {"color": f"C{number}", "label": name}
            found = [ranking_metrics(lists, relevant, k)[f"recall@{k}"] for k in sizes]
            recall.plot(sizes, found, **style)
            if predicted is not None:
                shares = np.linspace(0, 0.99, 100)
                errors.plot(np.quantile(np.abs(predicted - truth), shares), shares, **style)
                tenths = np.array_split(np.argsort(predicted), min(10, len(truth)))
                means = ([x[rows].mean() for rows in tenths] for x in (predicted, truth))
                calibration.plot(*means, "o-", markersize=4, **style)
        for axes, title, across, up in (
            (errors, "Errors", "absolute error", "share of ratings within it"),
            (calibration, "Calibration", "predicted rating, by tenths", "mean hidden rating"),
            (recall, "Recall", "length of the list", "share of high ratings found"),
        ):
            axes.set(title=title, xlabel=across, ylabel=up)
            axes.grid(alpha=0.25)
        recall.legend(loc="upper left", fontsize="small")


def reusable(data: Any) -> Any:
    """Every seed reads the data again, which would find an iterator spent."""
    return list(data) if isinstance(data, Iterator) else data


def score_model(model: Any, split: RatingSplit) -> Outcome:
    """Fit on the split's training part, and score on its hidden part."""
    _, fit_seconds = timed(model.fit, *split.training)
    truth, known = split.hidden["rating"].to_numpy(), split.ratings["rating"]
    truth = truth.clip(*usual_ratings(np.append(known, truth)))  # one slip would decide the RMSE
    relevant = split.hidden[truth >= high_threshold(known.to_numpy())]
    order = "rating" if isinstance(model, Biases) else "relevance"
    lists = model.recommend(relevant["user"].unique(), _K, by=order)
    metrics = dict.fromkeys(("rmse", "mae", "coverage_90"), np.nan) | ranking_metrics(
        lists, relevant, _K
    )
    if isinstance(model, Popularity):
        return Outcome(metrics, Detail(truth, None, lists, relevant))
    predicted, predict_seconds = timed(model.predict, split.hidden)
    errors = np.abs(predicted - truth)
    metrics |= {"rmse": float(np.sqrt(np.mean(errors**2))), "mae": float(errors.mean())}
    if isinstance(model, RatingPredictor):
        std = model.predict(split.hidden, return_std=True)[1]
        metrics["coverage_90"] = float(np.mean(errors <= _Z_90 * std))
    metrics["unseen_share"] = float(1 - model.is_known(split.hidden).mean())
    metrics |= {"fit_seconds": fit_seconds, "predict_seconds": predict_seconds}
    return Outcome(metrics, Detail(truth, predicted, lists, relevant))


def rating_facts(ratings: Any, likes: Any = None, clicks: Any = None) -> dict[str, Any]:
    """What was read and cleaned."""
    given = values_of(ratings := as_feedback(ratings, RATINGS))
    users, items, feedback, columns = read_feedback(ratings, likes, clicks)
    scale, (n_dislikes, n_likes) = feedback.scale, feedback.n_votes().tolist()
    return {
        "columns": column_facts(columns),
        "users": len(users),
        "items": len(items),
        "ratings": len(feedback.stars.values),
        "repeats_merged": feedback.n_merged,
        "scale": {"lowest": scale.lowest, "highest": scale.highest},
        "wild_ratings_bounded": int(((given < scale.lowest) | (given > scale.highest)).sum())
        or None,
        "high_from": float(f"{scale.mean + scale.level * scale.spread:.6g}"),
        "likes": n_likes,
        "dislikes": n_dislikes,
        "clicks": len(feedback.clicks.values),
    }


EXPERIMENT = RatingExperiment
