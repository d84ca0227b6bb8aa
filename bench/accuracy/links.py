"""Hidden links against non-links, and among each node's recommendations."""

import pandas as pd

import fastrust as fr
from fastrust.evaluation.links import split_links

SEEDS = range(5)
NETWORKS = ("polblogs", "celegans")


def network(name):
    return fr.read_graph(fr.datasets.fetch(name))


def hidden_links(seeds=SEEDS):
    """10% of arcs hidden, 10 non-arcs for each among linked nodes; means over five seeds"""
    tables = {x: fr.evaluation.compare(fr.LinkPredictor(), network(x), seeds) for x in NETWORKS}
    return pd.concat(tables).drop(columns=["fit_seconds", "predict_seconds"])


def recommendations(seeds=SEEDS):
    """the share of hidden arcs that are in their source's top 10; means over five seeds"""
    runs = []
    for name, seed in ((x, seed) for x in NETWORKS for seed in seeds):
        train, test = split_links(network(name), seed=seed)
        hidden = test[test["is_link"]]
        nodes = hidden["source"]
        lists = {x: fr.graph.top_k(train, x, 10, nodes) for x in fr.graph.INDICES}
        lists["LinkPredictor"] = fr.LinkPredictor(random_state=seed).fit(train).recommend(nodes)
        runs += [(name, x, len(top.merge(hidden)) / len(hidden)) for x, top in lists.items()]
    table = pd.DataFrame(runs, columns=["network", "model", "recall"])
    return table.pivot_table("recall", "model", "network").sort_values("polblogs", ascending=False)


TABLES = {"links-hidden": hidden_links, "links-recommend": recommendations}
