"""Metrics of recommended lists."""

import numpy as np
import pandas as pd

from .._core.checks import check_count
from ..data.interactions import as_pairs
from ..data.numbers import as_numbers
from ..data.roles import RATINGS
from ..data.tables import TableLike, as_table
from ..ratings.feedback import number_ids


def ranking_metrics(recommended: TableLike, relevant: TableLike, k: int = 10) -> dict[str, float]:
    """NDCG@k and recall@k, as means over the users who have a relevant item.

    `recommended` has user, item and rank, as `recommend` gives them, and `relevant` is (user, item)
    pairs. A user without a list scores 0. The ideal list has at most k hits, but recall is over
    all the user's relevant items.

    >>> lists = pd.DataFrame({"user": 0, "item": [7, 8, 9], "rank": [1, 2, 3]})
    >>> ranking_metrics(lists, [(0, 7), (0, 8), (0, 9), (0, 10)], k=2)
    {'ndcg@2': 1.0, 'recall@2': 0.5}
    """
    metrics = list_metrics(recommended, relevant, k)
    return {name: metrics[name] for name in (f"ndcg@{k}", f"recall@{k}")}


def list_metrics(recommended: TableLike, relevant: TableLike, k: int) -> dict[str, float]:
    """`ranking_metrics`, and the share of the users whose list has a hit."""
    check_count("k", k)
    recommended = as_table(recommended)
    ends = zip(as_pairs(relevant, RATINGS), as_pairs(recommended, RATINGS), strict=True)
    (_, users), (_, items) = (number_ids(list(columns)) for columns in ends)
    wanted = pd.DataFrame({"user": users[0], "item": items[0]}).drop_duplicates()
    if wanted.empty:
        return dict.fromkeys((f"recall@{k}", f"ndcg@{k}", f"hit_rate@{k}"), np.nan)
    if "rank" not in recommended:
        raise ValueError("the recommended rows need a column rank")
    ranks = as_numbers(recommended["rank"], "rank")
    listed = pd.DataFrame({"user": users[1], "item": items[1], "rank": ranks})
    if not (listed["rank"] >= 1).all():
        raise ValueError("ranks must count from 1")
    listed = listed[listed["rank"] <= k].sort_values("rank").drop_duplicates(["user", "item"])
    hits = listed.merge(wanted)
    n_wanted = np.bincount(wanted["user"])
    gains = np.bincount(hits["user"], 1 / np.log2(hits["rank"].to_numpy(float) + 1), len(n_wanted))
    ideals = np.cumsum(1 / np.log2(np.arange(min(k, n_wanted.max())) + 2))
    found = np.bincount(hits["user"], minlength=len(n_wanted))
    return {
        f"recall@{k}": float(np.mean(found / n_wanted)),
        f"ndcg@{k}": float(np.mean(gains / ideals[np.minimum(n_wanted, k) - 1])),
        f"hit_rate@{k}": float(np.mean(found > 0)),
    }
