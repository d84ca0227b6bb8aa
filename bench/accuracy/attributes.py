"""What attributes add to the trust models, and what useless ones cost."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fastrust as fr
from fastrust.evaluation import compare, split_edges, split_events

SEEDS = range(5)


def auc(network, seed):
    """Of the forecaster on the latest fifth of `Events`, or else of `TrustPredictor`."""
    if isinstance(network, fr.Events):
        return compare(fr.TrustForecaster(), network, [seed], split="time")["auc"].iloc[0]
    return compare(fr.TrustPredictor(), network, [seed])["auc"].iloc[0]


def best_auc(network, seed):
    if isinstance(network, fr.Events):
        hidden = pd.concat(split_events(network)[1])
    else:
        hidden = split_edges(network, seed=seed, signed_only=True)[1]
    return roc_auc_score(hidden["sign"], hidden["true_log_odds"])


def generated():
    """AUC on `make_marketplace`; means over five seeds"""
    rows = []
    for seed in SEEDS:
        trades, accounts = fr.datasets.make_marketplace(random_state=seed)
        for kind in (fr.Graph, fr.Events):
            networks = {
                "without attributes": kind(trades),
                "with them": kind(trades, node_attributes=accounts, edge_attributes=["amount"]),
            }
            row = {name: auc(network, seed) for name, network in networks.items()}
            odds = best_auc(kind(trades, edge_attributes=["true_log_odds"]), seed)
            rows.append({"kind": kind.__name__, **row, "the generator's odds": odds})
    return pd.DataFrame(rows).groupby("kind").mean()


def noise(n_rows, rng):
    """A column of each kind."""
    words = np.array([f"w{n}" for n in range(2000)])
    return pd.DataFrame(
        {
            "number": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
            "count": rng.poisson(3, n_rows),
            "flag": rng.random(n_rows) < 0.3,
            "since": pd.to_datetime(rng.integers(10**9, 1.5e9, n_rows), unit="s"),
            "few levels": rng.choice(words[:5], n_rows),
            "many levels": rng.choice(words[:200], n_rows),
            "tags": ["|".join(x) for x in rng.choice(words[:20], (n_rows, 3))],
            "text": [" ".join(x) for x in words[rng.zipf(1.3, (n_rows, 12)) % len(words)]],
        }
    )


def noisy():
    """AUC with eight attributes of noise on the nodes, and eight on the edges"""
    rows = []
    for name in ("alpha", "otc"):
        edges = fr.read_edges(fr.datasets.fetch(name))
        ids = np.unique(edges[["source", "target"]])
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            nodes, more = noise(len(ids), rng).set_axis(ids), noise(len(edges), rng)
            for kind in (fr.Graph, fr.Events):
                network = kind(edges.join(more), node_attributes=nodes, edge_attributes=list(more))
                row = {"without": auc(kind(edges), seed), "with noise": auc(network, seed)}
                rows.append({"kind": kind.__name__, "network": name, **row})
    return pd.DataFrame(rows).groupby(["kind", "network"]).mean()


TABLES = {"attributes-generated": generated, "attributes-noise": noisy}
