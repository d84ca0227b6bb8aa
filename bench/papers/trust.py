"""The experiments of Wang and Tong: every source and target among six networks.

Each run scores 3,000 random edges of the target, whose signs no model sees. Figures are means
over seeds, where the paper gives the best of five.
"""

import argparse
import gzip
import os
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import fastrust as fr
from bench.accuracy import trust
from fastrust.evaluation.comparison import timed

NETWORKS = (*trust.NETWORKS, "dblp")
BOTH = ("clustering", "linkness")
#: The special features that the paper gives each target.
SPECIAL = {"alpha": BOTH, "otc": BOTH, "dblp": ("clustering",)}
COLUMNS = ["trust_precision", "trust_recall", "trust_f1", "auc"]


@cache
def network(name):
    if name != "dblp":
        return trust.network(name)
    # Yang and Leskovec 2012. An edge is positive when its ends share a community.
    folder = Path(os.environ["FASTRUST_DATA"])
    edges = fr.read_edges(folder / "com-dblp.ungraph.txt.gz")
    with gzip.open(folder / "com-dblp.all.cmty.txt.gz", "rt") as lines:
        pairs = np.array([(int(x), at) for at, line in enumerate(lines) for x in line.split()])
    size = max(edges.max(axis=None), pairs[:, 0].max()) + 1
    member = sp.csr_array((np.ones(len(pairs)), pairs.T), (size, pairs[-1, 1] + 1))
    together = member[edges.source.to_numpy()].multiply(member[edges.target.to_numpy()]).sum(axis=1)
    return fr.Graph(edges.assign(weight=np.where(together > 0, 1, -1)), directed=False)


def methods(target):
    special = SPECIAL.get(target, ())
    return {
        "ELMTriTraining": fr.ELMTriTraining(special=special),
        "BPTriTraining": fr.BPTriTraining(special=special),
        "TranFG": fr.TranFG(),
        "SVM": fr.TrustClassifier(SVC(class_weight="balanced")),
        "random forest": fr.TrustClassifier(RandomForestClassifier(class_weight="balanced")),
        "TrustPredictor": fr.TrustPredictor(),
    }


def run(models, source, target, seed):
    graph = network(target)
    edges = trust.scored_edges(graph, seed)[:3000]
    blind, pairs, signs = graph.without_signs(), graph.to_frame().iloc[edges], graph.signs[edges]
    fr.graph.common_neighbors(blind, [])  # builds the lists that every method shares
    case = {"source": source, "target": target}
    for name, model in models.items():
        _, seconds = timed(model.set_params(random_state=seed).fit, blind, [network(source)])
        metrics = fr.evaluation.sign_metrics(signs, model.decision_function(pairs))
        yield case | metrics | {"method": name, "fit_seconds": seconds}
    yield case | fr.evaluation.sign_metrics(signs, np.ones(len(signs))) | {"method": "always trust"}


def show(title, table):
    print(f"\n{title}\n\n{table.to_string(float_format='{:.4f}'.format, na_rep='-')}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many; each takes some minutes")
    seeds = range(parser.parse_args().seeds)

    runs = pd.DataFrame(
        row
        for source, target in permutations(NETWORKS, 2)
        for seed in seeds
        for row in run(methods(target), source, target, seed)
    )
    by_pair = runs.groupby(["target", "source", "method"], sort=False)[COLUMNS].mean()
    for target in NETWORKS:
        show(f"Target {target}", by_pair.loc[target])
    spread = by_pair.groupby(["target", "method"], sort=False).var()[["trust_f1", "auc"]]
    summary = runs.groupby("method", sort=False)[[*COLUMNS, "fit_seconds"]].mean()
    show("Variance across sources", spread.unstack("target"))
    show(
        "Means over all pairs",
        summary.join(spread.groupby("method").mean().add_suffix("_variance")),
    )

    ablation = pd.DataFrame(
        row
        for source, target in (("otc", "alpha"), ("alpha", "otc"), ("alpha", "dblp"))
        for seed in seeds
        for row in run(
            {"with": methods(target)["ELMTriTraining"], "without": fr.ELMTriTraining(special=())},
            source,
            target,
            seed,
        )
    )
    by_case = ablation.groupby(["source", "target", "method"], sort=False)[COLUMNS].mean()
    show("ELMTriTraining with and without the special features", by_case)


if __name__ == "__main__":
    main()
