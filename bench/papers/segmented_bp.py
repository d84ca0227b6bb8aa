"""Ma and Wan's experiment: single nets against their synthesis, and against the indices.

First on the 150 best connected blogs, of which the first 100 are known; then on every linked node
of polblogs and of C. elegans, with a random two thirds known, as the least connected third have
hardly a link among them. Of the other columns, 5 random ones validate and 10 are predicted. All
links among the other nodes are hidden, except in the validation columns.
"""

import argparse

import numpy as np
import pandas as pd

import fastrust as fr
from bench.accuracy.links import network
from fastrust.evaluation.links import link_metrics


def measures(truth, scores, is_probability=True):
    found = {"auc": link_metrics(truth, scores)["auc"]}
    if is_probability:
        said = np.asarray(scores) > 0.5
        found |= {"accuracy": np.mean(said == truth), "recall": said[truth].mean()}
    return found


def run(graph, n_nodes, n_starts, seed):
    degrees, rng = graph.adjacency.degrees, np.random.default_rng(seed)
    nodes = np.argsort(-degrees, kind="stable")[: n_nodes or np.count_nonzero(degrees)]
    known, others = np.split(nodes if n_nodes else rng.permutation(nodes), [2 * len(nodes) // 3])
    validation, targets = np.split(rng.permutation(others)[:15], [5])
    is_inside = np.isin(graph.sources, nodes) & np.isin(graph.targets, nodes)
    in_v = np.isin(graph.sources, others) & np.isin(graph.targets, np.setdiff1d(others, validation))
    train, ids = graph.edge_subgraph(is_inside & ~in_v), graph.nodes
    pairs = [(u, v) for u in ids[others] for v in ids[targets] if u != v]
    truth = graph.adjacency.find_edges(*graph.locate(pairs)) >= 0

    model = fr.SegmentedBP(n_starts=n_starts, random_state=seed)
    model.fit(train, ids[known], ids[targets], ids[validation])
    singles = model.predict_by_setting(pairs).items()
    rows = {f"net k={k} s={s} c={c}": measures(truth, chances) for (k, s, c), chances in singles}
    rows["mean of single nets"] = pd.DataFrame(rows).mean(axis=1).to_dict()
    rows["synthesis"] = measures(truth, model.predict_proba(pairs)[:, 1])
    rows["never a link"] = measures(truth, np.zeros(len(truth)))
    predictor = fr.LinkPredictor(random_state=seed).fit(train)
    rows["LinkPredictor"] = measures(truth, predictor.decision_function(pairs), False)
    for index in fr.graph.INDICES:
        rows[index] = measures(truth, fr.graph.similarity(train, pairs, index), False)
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--starts", type=int, default=50, help="random starts on the 150 blogs")
    parser.add_argument("--whole-starts", type=int, default=1, help="and on the whole networks")
    parser.add_argument("--only", choices=["150", "whole"])
    options = parser.parse_args()
    for name, n_nodes in (("polblogs", 150), ("polblogs", None), ("celegans", None)):
        if options.only not in (None, "150" if n_nodes else "whole"):
            continue
        graph, n_starts = network(name), options.starts if n_nodes else options.whole_starts
        runs = [run(graph, n_nodes, n_starts, seed) for seed in range(options.seeds)]
        table = pd.concat(runs).groupby(level=0, sort=False).mean()
        print(f"\n{name}, {n_nodes or 'all'} nodes, {n_starts} starts, {options.seeds} seeds\n")
        print(table.to_string(float_format="{:.3f}".format, na_rep="-"), flush=True)


if __name__ == "__main__":
    main()
