"""Signs within a network and across networks."""

from functools import cache
from itertools import permutations, product

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fastrust as fr

NETWORKS = ("alpha", "otc", "wiki-elec", "slashdot", "epinions")
TIMED = NETWORKS[:3]
SEEDS = range(5)


@cache
def network(name):
    return fr.read_graph(fr.datasets.fetch(name))


def events(name):
    return fr.Events(fr.read_edges(fr.datasets.fetch(name)))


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


def transfer(seeds=SEEDS):
    """AUC on up to 30,000 arcs whose signs are not shown, the other four networks as sources"""
    runs = []
    for target, seed in product(NETWORKS, seeds):
        graph, sources = network(target), [network(x) for x in NETWORKS if x != target]
        order = np.random.default_rng(seed).permutation(graph.n_edges)
        for share in (0, 0.001, 0.01, 0.1):
            unshown = order[round(share * graph.n_edges) :]
            partly, edges = graph.without_signs(unshown), unshown[-30_000:]
            pairs, signs = graph.to_frame().iloc[edges], graph.signs[edges]
            model = fr.TrustPredictor(random_state=seed).fit(partly, sources)
            scores = {"with sources": model.decision_function(pairs)}
            if not share:
                scores["is it returned?"] = is_returned(graph, edges)
            elif len(set(partly.signs)) == 3:
                alone = fr.TrustPredictor(random_state=seed).fit(partly)
                scores["signs alone"] = alone.decision_function(pairs)
            else:
                scores["signs alone"] = np.zeros(len(edges))
            runs += [(share, name, target, roc_auc_score(signs, x)) for name, x in scores.items()]
    table = pd.DataFrame(runs, columns=["signs shown", "model", "target", "auc"])
    table = table.pivot_table("auc", ["signs shown", "model"], "target")[list(NETWORKS)]
    return table.assign(mean=table.mean(axis=1))


def audit(seeds=SEEDS):
    """1% of signs are flipped: their share of the audit's top 1%; chance is 0.01"""
    runs = []
    for name, seed in product(TIMED, seeds):
        edges = network(name).to_frame()
        flipped = fr.evaluation.hold_out(len(edges), 0.01, seed)
        edges.loc[flipped, "weight"] *= -1
        top = fr.TrustPredictor(random_state=seed).fit(edges).audit().head(flipped.sum())
        runs.append((name, len(top.merge(edges[flipped], on=["source", "target"])) / len(top)))
    return pd.DataFrame(runs, columns=["network", "found"]).groupby("network").mean()


def forecast(seeds=SEEDS):
    """fitted on the first 80% by time; each later day is scored before it is added"""
    models = [fr.TrustForecaster(), fr.TrustPredictor()]
    tables = {x: fr.evaluation.compare(models, events(x), seeds, split="time") for x in TIMED}
    return pd.concat(tables)[["auc", "macro_f1", "calibration_error"]]


def ranking(seeds=SEEDS):
    """AUC of a ranking made at 80% of the history, among the accounts that are rated later"""
    runs = []
    for name, seed in product(TIMED, seeds):
        past, days = fr.evaluation.split_events(events(name))
        for model, data in ((fr.TrustForecaster, past), (fr.TrustPredictor, past.to_graph())):
            ranks = model(random_state=seed).fit(data).rank_nodes()
            later = pd.concat(days).merge(ranks, left_on="target", right_on="node")
            once = 1 / later.groupby("node").sign.transform("size")  # accounts weigh the same
            ever = later.groupby("node").sign.transform("min")
            for label, column in ((model.__name__, "risk"), ("plain share", "distrust_share")):
                for event, signs in (("a later rating distrusts", later.sign), ("any does", ever)):
                    auc = roc_auc_score(signs < 0, later[column], sample_weight=once)
                    runs.append((event, name, label, auc))
    table = pd.DataFrame(runs, columns=["event", "network", "ranking", "auc"])
    return table.pivot_table("auc", ["event", "network"], "ranking")


TABLES = {
    "trust-within": within,
    "trust-elm": elm_tri_training,
    "trust-transfer": transfer,
    "trust-audit": audit,
    "trust-forecast": forecast,
    "trust-ranking": ranking,
}
