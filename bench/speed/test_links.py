"""The networkx back end, top-k and the BP nets."""

import tracemalloc
import warnings
from functools import cache

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

import fastrust as fr
from fastrust.links.segmented_bp import PAPER_SETTINGS

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

SLASHDOT = "soc-sign-Slashdot090221.txt.gz"
read = cache(fr.read_graph)


@cache
def epinions_pairs(path):
    """A networkx graph; 100,000 of its edges and as many random pairs, shuffled."""
    arcs, rng = read(path).to_frame()[["source", "target"]].to_numpy(), np.random.default_rng(0)
    edges = arcs[rng.choice(len(arcs), 100_000, replace=False)]
    pairs = rng.permutation(np.concatenate([edges, rng.choice(np.unique(arcs), (100_000, 2))]))
    return nx.Graph(arcs.tolist()), list(map(tuple, pairs.tolist()))


@pytest.mark.parametrize("contender", ["cpp", "numba", "networkx"])
@pytest.mark.parametrize(("state", "must"), [("with conversion", 15), ("cached", 40)])
def test_networkx_jaccard(race, real_data, state, must, contender):
    graph, pairs = epinions_pairs(real_data("soc-sign-epinions.txt.gz"))
    backend = "networkx" if contender == "networkx" else "fastrust"
    found = race(
        f"nx.jaccard_coefficient of 200,000 pairs, Epinions, {state}",
        contender,
        lambda: list(nx.jaccard_coefficient(graph, pairs, backend=backend)),
        rounds=1 if contender == "networkx" else 5,
        must=must,
        setup=None if state == "cached" else graph.__networkx_cache__.clear,
    )
    assert found[::100] == list(nx.jaccard_coefficient(graph, pairs[::100], backend="networkx"))


def scipy_top_scores(links, arcs, rows, k=10):
    """Blocked products, then a partial sort of each row."""
    weighted = (sp.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links).tocsr()
    best, barred = [], (arcs + sp.eye_array(arcs.shape[0])).tocsr()
    is_barred = np.zeros(arcs.shape[0], bool)
    for block in np.array_split(rows, len(rows) // 2000 + 1):
        scores = links[block] @ weighted
        for node, first, last in zip(block, scores.indptr, scores.indptr[1:], strict=False):
            own = barred.indices[barred.indptr[node] : barred.indptr[node + 1]]
            is_barred[own] = True
            values = scores.data[first:last][~is_barred.take(scores.indices[first:last])]
            is_barred[own] = False
            top = values[np.argpartition(values, -k)[-k:]] if len(values) > k else values
            best.append(np.sort(top)[::-1])
    return best


@pytest.mark.parametrize("contender", ["cpp", "numba", "scipy.sparse"])
def test_top_k(race, real_data, contender):
    graph = read(real_data(SLASHDOT))
    ends, shape = (graph.sources, graph.targets), (graph.n_nodes,) * 2
    arcs = sp.csr_array((np.ones(graph.n_edges), ends), shape)
    links, rows = (arcs + arcs.T).sign(), np.arange(graph.n_nodes)
    work = "top 10 by resource allocation for every node, Slashdot"
    if contender == "scipy.sparse":
        best = race(work, contender, lambda: scipy_top_scores(links, arcs, rows), rounds=2, must=8)
        np.testing.assert_allclose(np.concatenate(best), fr.graph.top_k(graph)["score"])
    else:
        found = race(work, contender, lambda: fr.graph.top_k(graph))
        checked = found["score"][graph.locate(found)[0] % 40 == 0]
        np.testing.assert_allclose(
            checked, np.concatenate(scipy_top_scores(links, arcs, rows[::40]))
        )


def test_top_k_memory(note, real_data):
    graph = fr.read_graph(real_data(SLASHDOT))
    fr.graph.top_k([(0, 1), (1, 2)])
    tracemalloc.start()
    fr.graph.top_k(graph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note(f"top 10 for every node, Slashdot: peak {peak / 2**20:.0f} MiB, with the graph's indices")
    assert peak < graph.n_nodes**2 / 40


@pytest.mark.parametrize("contender", ["cpp", "numba", "MLPClassifier"])
def test_bp_nets(race, real_data, slow_peer, contender):
    """Both sides run all 1,000 full-batch Adam iterations in float32, and keep the best start."""
    graph = read(real_data("polblogs.gml.gz"))
    matrix = np.zeros((graph.n_nodes,) * 2)
    matrix[graph.sources, graph.targets] = 1
    order = np.argsort(-graph.adjacency.degrees, kind="stable")
    bits, y = matrix[np.ix_(order[:300], order[:100])], matrix[order[:300], order[100]]
    tasks = [
        (fr.SegmentEncoder(k).fit_transform(bits).astype(np.float32), s, c)
        for k, s, c in PAPER_SETTINGS
    ]

    def ours():
        shared = {"n_starts": 50, "tol": 0, "standardize": False, "random_state": 0}
        return [fr.BPClassifier(s, positive_weight=c, **shared).fit(x, y) for x, s, c in tasks]

    def peer():
        shared = {"alpha": 0, "batch_size": 300, "learning_rate_init": 0.01, "max_iter": 1000}
        shared |= {"activation": "logistic", "shuffle": False, "n_iter_no_change": 1000}
        with warnings.catch_warnings(action="ignore"):
            return [
                min(
                    (
                        MLPClassifier([s], random_state=seed, **shared).fit(x, y, 1 + (c - 1) * y)
                        for seed in range(50)
                    ),
                    key=lambda net: net.loss_,
                )
                for x, s, c in tasks
            ]

    work = "the paper's 11 x 50 BP nets, 300 rows, 1,000 iterations"
    if contender == "MLPClassifier":
        slow_peer()
        nets = race(work, contender, peer, rounds=1, must=10)
    else:
        nets = race(work, contender, ours, rounds=1)
    for net, (x, _, c) in zip(nets, tasks, strict=True):
        weights = 1 + (c - 1) * y
        constant = np.full(len(y), np.average(y, weights=weights))
        errors = [log_loss(y, p, sample_weight=weights) for p in (net.predict_proba(x), constant)]
        assert errors[0] < 0.8 * errors[1]
