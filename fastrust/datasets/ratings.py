"""A generator of star ratings."""

import numpy as np
import pandas as pd

from .._core.checks import check_count, check_memory

_START, _SPAN = 1_577_836_800, 3 * 365 * 86_400  # three years from 2020
_N_TASTES = 6
_BLOCK_PAIRS = 1_000_000
_MAX_PAIRS = 10**11


def make_ratings(
    n_users: int = 2_000,
    n_items: int = 1_000,
    n_ratings: int = 100_000,
    *,
    random_state: int | None = None,
) -> pd.DataFrame:
    """Ratings of 1 to 5 by users 0 to n_users - 1: user, item, rating and time.

    A rating is two biases, a match of hidden tastes and noise. Activity and popularity are
    heavy-tailed, and users mostly meet items that suit them. No pair repeats, and the rows are in
    order of time, in seconds. The work grows with users x items.

    >>> make_ratings(50, 40, 500, random_state=0).shape
    (500, 4)
    """
    n_users, n_items = check_count("n_users", n_users), check_count("n_items", n_items)
    n_bytes = 160 * check_count("n_ratings", n_ratings) + 100 * (n_users + n_items)
    check_memory("generating these ratings", n_bytes, "ask for fewer")
    if n_users * n_items > _MAX_PAIRS:
        raise ValueError(
            f"n_users x n_items is {n_users * n_items:,} and the limit is {_MAX_PAIRS:,}: "
            "ask for fewer"
        )
    if n_ratings > n_users * n_items:
        raise ValueError(f"these users and items allow at most {n_users * n_items:,} ratings")
    rng = np.random.default_rng(random_state)
    tastes = rng.normal(size=(n_users, _N_TASTES)) / np.sqrt(_N_TASTES)
    traits = rng.normal(size=(n_items, _N_TASTES))
    activity, generosity = rng.normal(size=(2, n_users))
    fame, quality = rng.normal(size=(2, n_items))

    # The largest of log-weights plus Gumbel noise are a weighted draw without replacement.
    pairs, keys = np.empty(0, np.int64), np.empty(0)
    step = max(_BLOCK_PAIRS // n_items, 1)
    for first in range(0, n_users, step):
        block = slice(first, first + step)
        odds = tastes[block] @ traits.T + 0.8 * activity[block, None] + fame + 0.3 * quality
        keys = np.append(keys, odds + rng.gumbel(size=odds.shape))
        pairs = np.append(pairs, first * n_items + np.arange(odds.size))
        best = np.argpartition(-keys, min(n_ratings, len(keys)) - 1)[:n_ratings]
        pairs, keys = pairs[best], keys[best]

    users, items = np.divmod(rng.permutation(np.sort(pairs)), n_items)
    match = np.einsum("ij,ij->i", tastes[users], traits[items])
    stars = 3 + 0.4 * (generosity[users] + quality[items]) + 0.6 * match
    stars = np.rint(stars + rng.normal(0, 0.6, n_ratings)).clip(1, 5)
    times = _START + np.sort(rng.integers(_SPAN, size=n_ratings))
    return pd.DataFrame({"user": users, "item": items, "rating": stars, "time": times})
