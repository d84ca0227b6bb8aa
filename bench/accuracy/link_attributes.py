"""Citeseer's citations, with HeaRT's split and its 500 hard negatives for each link."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import fastrust as fr
from fastrust.evaluation.comparison import timed

SEEDS = range(3)


def citeseer():
    folder = Path(os.environ.get("FASTRUST_DATA", ""))
    links, nodes = (pd.read_csv(folder / f"citeseer-{x}.csv.gz") for x in ("links", "nodes"))
    return links, nodes, np.load(folder / "citeseer-negatives.npz")


def ranks(score, links, negatives):
    """Ties count half."""
    own, others = score(links), score(negatives.reshape(-1, 2)).reshape(len(links), -1)
    return 1 + (np.sign(others - own[:, None]) + 1).sum(axis=1) / 2


def hard_negatives(seeds=SEEDS, part="test"):
    """fitted on the training links alone; means over three seeds"""
    links, nodes, negatives = citeseer()
    train, test = (links[links["split"] == x].iloc[:, :2].to_numpy() for x in ("train", part))
    runs = {}
    for seed in seeds:
        shuffled = nodes.assign(node=np.random.default_rng(seed).permutation(nodes["node"]))
        for name, table in (("words", nodes), ("shuffled words", shuffled), ("none", None)):
            graph = fr.Graph(train, directed=False, node_attributes=table)
            model, seconds = timed(fr.LinkPredictor(random_state=seed).fit, graph)
            runs[name, seed] = (
                ranks(model.decision_function, test, negatives[f"{part}_hard"]),
                seconds,
            )
    found = ranks(
        lambda pairs: fr.graph.similarity(graph, pairs, "resource_allocation"),
        test,
        negatives[f"{part}_hard"],
    )
    runs["resource allocation", 0] = found, np.nan
    table = {
        key: {"MRR": np.mean(1 / x), "hits at 10": np.mean(x <= 10), "seconds to fit": seconds}
        for key, (x, seconds) in runs.items()
    }
    return pd.DataFrame(table).T.groupby(level=0, sort=False).mean()


TABLES = {"links-attributes": hard_negatives}
