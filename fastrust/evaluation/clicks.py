"""The clicks experiment: hide some clicks, and look for them in each user's list."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._compute.grouping import latest_rows
from .._core.checks import check_choice, check_count
from .._lists.scale import high_threshold
from ..data.id_index import IdIndex
from ..data.interactions import Interactions, as_interactions
from ..data.roles import RATINGS, WEIGHTED_CLICKS
from ..recommend.baselines import ItemNeighbors, MostPopular
from ..recommend.clicks import holds_ratings
from .comparison import Experiment, Outcome, timed
from .facts import column_facts
from .ranking import list_metrics, ranking_metrics
from .ratings import reusable
from .splits import hold_out, time_cut

SPLITS = ("random", "last", "time")


def split_clicks(
    clicks: Any,
    test_share: float = 0.2,
    seed: int | None = 0,
    *,
    split: str = "random",
    repeats: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The clicks to learn from, and those to find.

    "random" hides a share of the pairs, with all their repeats; "time" the latest share of the
    clicks; "last" each user's latest instant, if they have an earlier one. Of the hidden, only
    high ratings are to be found and, without `repeats`, only pairs that are new.

    >>> rows = {"user": [1, 1, 2], "item": [7, 8, 7], "time": [1, 2, 3]}
    >>> split_clicks(rows, split="last")[1]["item"].tolist()
    [8]
    """
    check_choice("split", split, SPLITS)
    rows = as_interactions(clicks, WEIGHTED_CLICKS)
    has_ratings = holds_ratings(rows, clicks)
    (_, [users]), (_, [items]) = map(IdIndex.factorize, (rows.sources, rows.targets))
    distinct, pairs = np.unique(users.astype(np.int64) << 32 | items, return_inverse=True)
    if split == "random":
        hidden = hold_out(len(distinct), test_share, seed)[pairs]
    elif split == "time":
        times = rows.require_times()
        hidden = times >= (ordered := np.sort(times))[time_cut(ordered, test_share)]
    else:
        by_user = pd.Series(times := rows.require_times()).groupby(users)
        hidden = (
            (times == by_user.transform("max")) & (times > by_user.transform("min"))
        ).to_numpy()
    sought = hidden & (repeats | ~np.isin(pairs, pairs[~hidden]))
    if rows.values is not None and not hidden.all():
        sought &= rows.values >= (high_threshold(rows.values[~hidden]) if has_ratings else 1e-300)
    if not sought.any():
        raise ValueError("this split leaves no click to find")
    table = rows.to_frame(RATINGS if has_ratings else WEIGHTED_CLICKS)
    return table[~hidden], table[sought]


class ClickExperiment(Experiment):
    """Options are those of `split_clicks` and `Recommender.fit`, and the length `k` of a list."""

    def __init__(
        self,
        clicks: Any,
        *,
        split: str = "random",
        test_share: float = 0.2,
        repeats: bool = False,
        k: int = 10,
        item_attributes: Any = None,
        friends: Any = None,
    ) -> None:
        self.clicks, self.k = reusable(clicks), check_count("k", k)
        self.split, self.test_share, self.repeats = split, test_share, repeats
        self.more = {"item_attributes": reusable(item_attributes), "friends": reusable(friends)}

    def facts(self) -> dict[str, Any]:
        hidden = {
            "random": f"a random {self.test_share:.0%} of the pairs, and all times",
            "time": f"the latest {self.test_share:.0%} of the clicks",
            "last": "each user's latest clicks",
        }[self.split]
        sought = "all of them" if self.repeats else "those on an item that is new to the user"
        return click_facts(as_interactions(self.clicks, WEIGHTED_CLICKS)) | {
            "hidden": hidden,
            "sought": sought,
        }

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        train, test = split_clicks(
            self.clicks, self.test_share, seed, split=self.split, repeats=self.repeats
        )
        if self.split == "random":  # it asks what is missing, and times would ask what comes next
            train = train.drop(columns="time", errors="ignore")
        users, n_items = test["user"].unique(), train["item"].nunique()
        baselines = {"item-kNN": ItemNeighbors(), "popularity": MostPopular()}
        for name, model in (dict(models) | baselines).items():
            _, fit_seconds = timed(model.fit, train, **self.more if name in models else {})
            lists, seconds = timed(model.recommend, users, self.k, repeats=self.repeats)
            metrics = list_metrics(lists, test, self.k) | {
                "coverage": min(lists["item"].nunique() / n_items, 1)
            }
            yield (
                name,
                Outcome(
                    metrics | {"fit_seconds": fit_seconds, "predict_seconds": seconds},
                    (lists, test),
                ),
            )

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        sizes = np.unique(np.linspace(1, self.k, 20).astype(int)).tolist()
        for axes, metric in zip(figure.subplots(1, 2), ("recall", "ndcg"), strict=True):
            for name, outcome in outcomes.items():
                lists, test = outcome.detail
                values = [ranking_metrics(lists, test, k)[f"{metric}@{k}"] for k in sizes]
                axes.plot(sizes, values, label=name)
            axes.set(xlabel="length of the list", ylabel=metric)
            axes.grid(alpha=0.25)
        axes.legend(fontsize="small")


def click_facts(clicks: Interactions) -> dict[str, Any]:
    """What was read."""
    (users, [rows]), (items, [columns]) = map(IdIndex.factorize, (clicks.sources, clicks.targets))
    kind = "rating" if holds_ratings(clicks) else "count"
    return {
        "columns": column_facts(
            {kind if x == "count" else x: label for x, label in clicks.columns.items()}
        ),
        "ignored_columns": list(map(str, clicks.ignored)),
        "users": len(users),
        "items": len(items),
        "clicks": len(clicks),
        "repeats": len(clicks) - len(latest_rows(rows, columns, max(len(users), len(items)))),
    }


EXPERIMENT = ClickExperiment
