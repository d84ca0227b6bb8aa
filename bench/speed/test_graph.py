"""Common neighbours, on graphs already built on both sides."""

import gc
import tracemalloc
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp

import fastrust as fr

FILES = {"Epinions": "soc-sign-epinions.txt.gz", "Slashdot": "soc-sign-Slashdot090221.txt.gz"}


@cache
def load(path):
    """The graph, and its symmetric 0/1 matrix by id, built without our kernels."""
    graph = fr.read_graph(path)
    arcs = graph.to_frame()[["source", "target"]].to_numpy()
    size = arcs.max() + 1
    matrix = sp.csr_array((np.ones(len(arcs), np.int32), arcs.T), shape=(size, size))
    return graph, arcs, (matrix + matrix.T).sign()


def shared(matrix, pairs):
    return matrix[pairs[:, 0]].multiply(matrix[pairs[:, 1]]).sum(axis=1)


@pytest.mark.parametrize("contender", ["cpp", "numba", "TriangleEdgeScore", "ChibaNishizeki"])
@pytest.mark.parametrize("name", FILES)
def test_every_edge(race, real_data, name, contender):
    graph, arcs, matrix = load(real_data(FILES[name]))
    work, checked = f"common neighbours of every edge, {name}", slice(None, None, 40)
    if contender in ("cpp", "numba"):
        found = race(work, contender, lambda: fr.graph.common_neighbors(graph), rounds=15)[checked]
    else:
        nk = pytest.importorskip("networkit")
        peer = nk.Graph(matrix.shape[0])
        peer.addEdges(tuple(ends.astype(np.uint64) for ends in sp.triu(matrix).nonzero()))
        peer.indexEdges()
        prefix = "" if contender == "TriangleEdgeScore" else contender
        score = getattr(nk.sparsification, f"{prefix}TriangleEdgeScore")
        scores = race(work, f"NetworKit {contender}", lambda: score(peer).run(), must=3).scores()
        found = [scores[peer.edgeId(u, v)] for u, v in arcs[checked]]
    np.testing.assert_array_equal(found, shared(matrix, arcs[checked]))


@pytest.mark.parametrize("contender", ["cpp", "numba", "GraphBLAS", "igraph"])
def test_pairs(race, real_data, contender):
    """Half of the pairs are edges and half are random, in random order."""
    graph, arcs, matrix = load(real_data(FILES["Epinions"]))
    rng = np.random.default_rng(0)
    edges = arcs[rng.choice(len(arcs), 100_000, replace=False)]
    strangers = rng.choice(np.unique(arcs), (100_000, 2))
    pairs = rng.permutation(np.concatenate([edges, strangers]))
    work, expected = "common neighbours of 200,000 pairs, Epinions", shared(matrix, pairs)

    if contender == "GraphBLAS":
        gb = pytest.importorskip("graphblas")
        peer, size = gb.io.from_scipy_sparse(matrix), matrix.shape[0]
        # The mask is the peer's form of the pairs, so making it is left out of its time.
        mask = gb.Matrix.from_coo(*pairs.T, True, nrows=size, ncols=size)

        def product():
            return gb.semiring.plus_pair(peer @ peer.T).new(mask=mask.S).wait()

        counts = gb.io.to_scipy_sparse(race(work, "GraphBLAS masked product", product, must=3))
        found = counts[pairs[:, 0], pairs[:, 1]]
    elif contender == "igraph":
        ig = pytest.importorskip("igraph")
        peer = ig.Graph(matrix.shape[0], np.transpose(sp.triu(matrix).nonzero()))
        listed = pairs.tolist()
        jaccard = race(
            work,
            "igraph Jaccard",
            lambda: peer.similarity_jaccard(pairs=listed, loops=False),
            must=10,
        )
        degrees = matrix.sum(axis=1)[pairs].sum(axis=1)
        found = np.rint(degrees * np.array(jaccard) / (1 + np.array(jaccard)))
    else:
        found = race(work, contender, lambda: fr.graph.common_neighbors(graph, pairs), rounds=15)
    np.testing.assert_array_equal(found, expected)


def test_memory(note, real_data):
    """With weights, times and every index that a graph builds on demand."""
    edges = fr.read_edges(real_data(FILES["Epinions"])).assign(time=0.0)
    fr.graph.common_neighbors(edges.head())
    tracemalloc.start()
    graph = fr.Graph(edges)
    fr.graph.common_neighbors(graph)
    graph.adjacency.find_edges(graph.sources[:1], graph.targets[:1])
    assert graph.signs.any()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0] - graph.index.first.ids.nbytes
    tracemalloc.stop()
    per_edge = (held - 32 * graph.n_nodes) / graph.n_edges
    note(f"Graph, Epinions with times: {per_edge:.1f} bytes an edge beyond 32 a node (limit 56)")
    assert per_edge <= 56
