"""Signs within a network and across networks."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fastrust as fr

NETWORKS = ("alpha", "otc", "wiki-elec", "slashdot", "epinions")
SEEDS = range(5)


@cache
def network(name):
    return fr.read_graph(fr.datasets.fetch(name))


def scored_edges(graph, seed):
    """Up to 30,000 random edges of a graph, as positions."""
    return np.random.default_rng(seed).permutation(graph.n_edges)[:30_000]


def is_returned(graph, edges):
    return graph.adjacency.find_edges(graph.targets[edges], graph.sources[edges]) >= 0


def within(seeds=SEEDS):
    """a random 20% of arcs hidden and removed; means over five seeds"""
    tables = {x: fr.evaluation.compare(fr.TrustPredictor(), network(x), seeds) for x in NETWORKS}
    return pd.concat(tables)[["auc", "macro_f1", "calibration_error"]]


def elm_tri_training(seeds=SEEDS):
    """AUC by target (rows) and source, on 30,000 of its arcs; means over five seeds"""
    runs = []
    for (source, target), seed in ((x, s) for x in permutations(NETWORKS, 2) for s in seeds):
        graph = network(target)
        edges = scored_edges(graph, seed)
        model = fr.ELMTriTraining(random_state=seed).fit(graph, sources=[network(source)])
        scores = model.decision_function(graph.to_frame().iloc[edges])
        for name, values in ((source, scores), ("is it returned?", is_returned(graph, edges))):
            runs.append((target, name, roc_auc_score(graph.signs[edges], values)))
    table = pd.DataFrame(runs, columns=["target", "source", "auc"])
    table = table.pivot_table("auc", "target", "source").loc[list(NETWORKS)]
    table = (
        table[list(NETWORKS)].assign(mean=lambda x: x.mean(axis=1)).join(table["is it returned?"])
    )
    table.loc["mean"] = table.mean()
    return table


TABLES = {"trust-within": within, "trust-elm": elm_tri_training}
