"""Generated inputs of any size, unlike the public data that the kernels were tuned on."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

import fastrust as fr


def signed_edges(n_edges):
    """Ten edges a node, with Pareto degrees."""
    return fr.datasets.make_signed_network(n_edges // 10, n_edges, random_state=1)


def ratings(n_ratings):
    """About 100 ratings a user and 1,000 an item, both log-normal. No pair repeats.

    The busiest item has over 50 times the mean. `make_ratings` would need users x items steps.
    """
    rng = np.random.default_rng(1)
    n_users, n_items = n_ratings // 100, max(n_ratings // 1000, 1000)
    activity, fame = rng.lognormal(0, 1.1, n_users), rng.lognormal(0, 1.6, n_items)
    keys = np.empty(0, np.int64)
    while len(keys) < n_ratings:
        size = int(1.2 * (n_ratings - len(keys))) + 1000
        drawn = np.repeat(
            np.arange(n_users) * n_items, rng.multinomial(size, activity / activity.sum())
        )
        drawn += rng.permutation(
            np.repeat(np.arange(n_items), rng.multinomial(size, fame / fame.sum()))
        )
        keys = np.sort(np.concatenate([keys, drawn]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
    users, items = np.divmod(rng.permutation(keys)[:n_ratings], n_items)
    stars = 3.5 + rng.normal(0, 0.7, n_ratings)
    stars += rng.normal(0, 0.4, n_users)[users] + rng.normal(0, 0.4, n_items)[items]
    for _ in range(4):
        stars += rng.normal(0, 0.5, n_users)[users] * rng.normal(0, 0.5, n_items)[items]
    table = {"user": users, "item": items, "rating": np.rint(stars).clip(1, 5)}
    return pd.DataFrame(table, copy=False)


def with_text_ids(table):
    ends = table.columns[:2]
    return table.assign(**{end: "id-" + (table[end] * 7919).astype(str) for end in ends})


def dense_rows(n_rows, n_features=37):
    """float64 rows, a tenth of them of a rare class."""
    return fr.datasets.make_stream(n_rows, n_features, n_sources=0, random_state=1)[:2]


def sparse_rows(n_rows, n_features=30_011):
    """Counts of 60 Zipf words a row. The rare class has words of its own."""
    rng = np.random.default_rng(1)
    y = (rng.random(n_rows) < 0.1).astype(int)
    words = rng.zipf(1.2, (n_rows, 60))
    words[:, :12] += 500 * y[:, None]
    rows, columns = np.repeat(np.arange(n_rows), 60), words.ravel() % n_features
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sp.csr_array((np.ones(words.size), cells), (n_rows, n_features)), y


def stream(n_rows):
    X, y = dense_rows(n_rows)
    return pd.DataFrame(X).add_prefix("x").assign(label=y)


def clicks(n_clicks):
    return fr.datasets.make_clicks(n_clicks // 25, n_clicks // 50, n_clicks, random_state=0)[0]
