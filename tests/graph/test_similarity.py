"""The indices and top_k against dense matrix algebra."""

import gc
import tracemalloc
import weakref

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust.graph import INDICES, similarity, top_k
from fastrust.graph.measures import ratio
from fastrust.graph.ranker import Ranker


def hubby(directed, n=220, seed=0):
    """A few long rows among short ones, so that every shortcut of the kernels is taken."""
    rng = np.random.default_rng(seed)
    arcs = [*rng.integers(n, size=(n, 2)), *((rng.zipf(1.5, (3 * n, 2)) - 1) % n)]
    arcs += [(0, x) for x in range(0, n, 2)] + [(x, 0) for x in range(n)] + [(0, n), (n + 1, 0)]
    return fr.Graph(np.array(arcs), directed=directed)


def dense_scores(graph):
    arcs = np.zeros((graph.n_nodes,) * 2)
    arcs[graph.sources, graph.targets] = 1
    s = np.maximum(arcs, arcs.T)
    a = arcs if graph.directed else s
    d, shared = s.sum(1), s @ s
    u, v = np.meshgrid(d, d, indexing="ij")
    root, in_root, out_root = (np.maximum(x, 1) ** -0.5 for x in (d, a.sum(0), a.sum(1)))
    return a, {
        "common_neighbors": shared,
        "jaccard": ratio(shared, u + v - shared),
        "salton": ratio(shared, np.sqrt(u * v)),
        "sorensen": ratio(2 * shared, u + v),
        "hub_promoted": ratio(shared, np.minimum(u, v)),
        "hub_depressed": ratio(shared, np.maximum(u, v)),
        "leicht_holme_newman": ratio(shared, u * v),
        "adamic_adar": s * ratio(np.ones(len(d)), np.log(np.maximum(d, 1))) @ s,
        "resource_allocation": s * root**2 @ s,
        "preferential_attachment": u * v,
        "paths": a @ a,
        "shared_targets": a @ a.T,
        "shared_sources": a.T @ a,
        "reverse_paths": a.T @ a.T,
        "local_path": shared + 0.01 * shared @ s,
        "three_steps": shared @ s,
        "three_steps_normalized": (s * root) @ (s * root) @ s,
        "three_step_paths": a @ a @ a,
        "bifan": a @ a.T @ a,
        "bifan_normalized": (a * in_root) @ (a.T * out_root) @ a,
    }


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("n_pairs", [0, 150, 6000])
def test_every_index_matches_dense_algebra(directed, n_pairs):
    graph = hubby(directed)
    expected = dense_scores(graph)[1]
    numbers = np.random.default_rng(1).integers(graph.n_nodes, size=(n_pairs, 2))
    assert set(expected) == set(INDICES)
    for name, matrix in expected.items():
        found = similarity(graph, graph.nodes.to_numpy()[numbers], name)
        np.testing.assert_allclose(found, matrix[tuple(numbers.T)], rtol=1e-12, err_msg=name)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("k", [1, 4, 10**12])
@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize("hub_entries", [64, 8, 0])
def test_top_k_is_exact(directed, k, has_weights, hub_entries, monkeypatch):
    monkeypatch.setattr("fastrust.graph.hubs._ENTRIES_PER_EDGE", hub_entries)
    monkeypatch.setattr("fastrust.graph.ranker._CHUNK_SOURCES", 150)
    graph = weighted(hubby(directed)) if has_weights else hubby(directed)
    arcs, expected = (dense_weighted_scores if has_weights else dense_scores)(graph)
    for name, matrix in expected.items():
        open_scores = matrix * (1 - arcs - np.eye(len(arcs)))
        found = top_k(graph, name, k, weighted=has_weights)
        best = -np.sort(-open_scores, axis=1)[:, :k]
        np.testing.assert_allclose(found["score"], best[best > 0], rtol=1e-12, err_msg=name)
        np.testing.assert_allclose(found["score"], open_scores[graph.locate(found)], rtol=1e-12)
        np.testing.assert_array_equal(found["rank"], np.nonzero(best)[1] + 1)
        assert not found.duplicated(["source", "target"]).any()


@pytest.mark.parametrize("name", INDICES)
def test_a_short_list_begins_a_long_one(name):
    graph = hubby(True, seed=2)
    long = top_k(graph, name, 500)
    pd.testing.assert_frame_equal(
        top_k(graph, name, 3), long[long["rank"] <= 3].reset_index(drop=True)
    )


def weighted(graph):
    edges = graph.to_frame().assign(
        weight=np.random.default_rng(0).choice([0.25, 1, 1, 7], graph.n_edges)
    )
    return fr.Graph(edges, graph.directed)


def dense_weighted_scores(graph):
    arcs = np.zeros((graph.n_nodes,) * 2)
    arcs[graph.sources, graph.targets] = graph.weights
    s = arcs + arcs.T
    a, ties, strengths = arcs if graph.directed else s, s > 0, s.sum(1)
    u, v = np.meshgrid(strengths, strengths, indexing="ij")
    root, in_root, out_root = (np.maximum(x, 1e-9) ** -0.5 for x in (strengths, a.sum(0), a.sum(1)))
    unit = s / np.linalg.norm(s, axis=1, keepdims=True)

    least = np.minimum(s[:, None], s).sum(axis=2)

    def means(by):
        return ((s / by) @ ties + (ties / by) @ s) / 2

    return a > 0, {
        "common_neighbors": means(1),
        "jaccard": least / np.maximum(s[:, None], s).sum(axis=2),
        "salton": unit @ unit.T,
        "sorensen": 2 * least / (u + v),
        "adamic_adar": means(np.log(1 + strengths)),
        "resource_allocation": means(strengths),
        "preferential_attachment": u * v,
        "paths": a @ a,
        "shared_targets": a @ a.T,
        "shared_sources": a.T @ a,
        "reverse_paths": a.T @ a.T,
        "local_path": s @ s + 0.01 * s @ s @ s,
        "three_steps": s @ s @ s,
        "three_steps_normalized": (s * root) @ (s * root) @ s,
        "three_step_paths": a @ a @ a,
        "bifan": a @ a.T @ a,
        "bifan_normalized": (a * in_root) @ (a.T * out_root) @ a,
    }


@pytest.mark.parametrize("directed", [True, False])
def test_weighted_indices_match_dense_algebra(directed, monkeypatch):
    monkeypatch.setattr("fastrust.graph.weighted._SLOTS_PER_CHUNK", 5000)
    graph = weighted(hubby(directed))
    numbers = np.random.default_rng(1).integers(graph.n_nodes, size=(2000, 2))
    for name, matrix in dense_weighted_scores(graph)[1].items():
        found = similarity(graph, graph.nodes.to_numpy()[numbers], name, weighted=True)
        np.testing.assert_allclose(found, matrix[tuple(numbers.T)], rtol=1e-12, err_msg=name)
        assert similarity(graph, [(0, -1)], name, weighted=True).tolist() == [0]
        assert not len(similarity(graph, [], name, weighted=True))


@pytest.mark.one_backend
def test_weights_that_an_index_cannot_use_are_refused():
    for edges, index, cause in (
        ([(1, 2)], "jaccard", "no weights"),
        ([(1, 2, 1), (2, 3, -1)], "jaccard", "from 2 to 3 has -1"),
        ([(1, 2, 1), (2, 3, None)], "paths", "from 2 to 3 has nan"),
        ([(1, 2, 1)], "hub_promoted", "no established"),
    ):
        for function in (similarity, top_k):
            with pytest.raises(ValueError, match=cause):
                function(edges, index=index, weighted=True)


@pytest.mark.parametrize("index", [x for x in INDICES if "three" not in x and "bifan" not in x])
def test_hubs_change_no_list(index, monkeypatch):
    plain = top_k(hubby(True), index, 5)
    monkeypatch.setattr("fastrust.graph.hubs._ENTRIES_PER_EDGE", 0.3)
    if index != "local_path":  # whose sums are then taken in another order
        assert top_k(hubby(True), index, 5).equals(plain)
    np.testing.assert_allclose(top_k(hubby(True), index, 5)["score"], plain["score"])


@pytest.mark.parametrize("name", INDICES)
@pytest.mark.parametrize("step", [1, -1])
def test_hubs_whose_arcs_all_go_one_way(name, step):
    graph = fr.Graph(np.array([*((n, 0) for n in range(2, 200)), (2, 3), (3, 1)])[:, ::step])
    arcs, scores = dense_scores(graph)
    best = (scores[name] * (1 - arcs - arcs.T - np.eye(len(arcs)))).max(axis=1)
    np.testing.assert_allclose(top_k(graph, name, 1)["score"], best[best > 0])
    for plan in Ranker.of(graph)._plans.values():
        assert len(plan.ranking.hubs.places) > graph.n_nodes


def test_ties_go_to_the_lower_degree_then_the_earlier_node():
    edges = [("hub", x) for x in "abcd"] + [("b", "far")]
    assert top_k(edges, "common_neighbors", nodes="a")["target"].tolist() == ["c", "d", "b"]


def test_loops_unseen_nodes_and_directed_motifs():
    assert similarity([(0, 1), (1, 2), (1, 1)], [(0, 1), (0, 2)], "adamic_adar").tolist() == [
        0,
        1 / np.log(2),
    ]
    arcs = [tuple(x) for x in ("ax", "xb", "aw", "wb", "ay", "by", "za", "zb")]
    names = "paths", "shared_targets", "shared_sources", "reverse_paths"
    assert [similarity(arcs, [("a", "b")], name)[0] for name in names] == [2, 1, 1, 0]
    for name in INDICES:
        assert similarity(arcs, [("a", "new"), ("new", "newer")], name).tolist() == [0, 0]
        assert top_k(arcs, name, nodes=["new"]).empty
        assert top_k(arcs, name, nodes=[]).empty
        assert top_k(nx.empty_graph(3), name).empty


def test_bipartite_graphs_need_three_steps():
    graph = fr.Graph([(1, 1), (1, 2), (2, 2), (2, 3)], bipartite=True)
    for name in ("bifan", "local_path", "preferential_attachment"):
        assert top_k(graph, name)[["source", "target"]].to_numpy().tolist() == [[1, 3], [2, 1]]
    with pytest.raises(ValueError, match="three-step"):
        top_k(graph)
    with pytest.raises(ValueError, match="index must be one of"):
        similarity(graph, index="katz")


@pytest.mark.parametrize("shape", ["path", "star"])
def test_long_paths_and_stars_cost_memory_as_their_answer(shape):
    later = np.arange(1, 100_000 if shape == "path" else 70_001)
    graph = fr.Graph(np.c_[later - 1 if shape == "path" else 0 * later, later], directed=False)
    top_k([(0, 1), (1, 2)])  # compiles
    tracemalloc.start()
    found = top_k(graph, k=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == (199_996 if shape == "path" else 350_000)
    assert peak < 200 * len(found)
    assert len(top_k(graph, "jaccard", 5)) == len(found)


def test_two_hubs_and_their_leaves():
    leaves = np.arange(2, 50_002)
    graph = fr.Graph(np.c_[np.repeat([0, 1], 50_000), np.tile(leaves, 2)], directed=False)
    assert similarity(graph, [(0, 1)], "preferential_attachment")[0] == 2_500_000_000
    assert similarity(graph, [(0, 1)], "local_path")[0] == 50_000
    assert (similarity(graph, np.c_[leaves, leaves[::-1]], "local_path") == 2).all()
    assert (similarity(graph, None, "three_steps") == 100_000).all()


def test_threads_do_not_change_results(monkeypatch):
    monkeypatch.setattr("fastrust.graph.ranker._ENTRIES_PER_BLOCK", 3000)
    graph, name = hubby(True), "bifan_normalized"
    whole = top_k(graph, name)
    with fr.config_context(n_threads=4):
        pd.testing.assert_frame_equal(top_k(graph, name), whole, check_exact=True)
        scores = similarity(graph, whole, name)
    with fr.config_context(n_threads=1):
        np.testing.assert_array_equal(similarity(graph, whole, name), scores)
    np.testing.assert_allclose(scores, whole["score"])


@pytest.mark.one_backend
def test_what_is_kept_for_a_graph_goes_with_it():
    graph = hubby(True)
    top_k(graph), similarity(graph, index="bifan"), similarity(graph, index="paths")
    watcher = weakref.ref(graph)
    del graph
    gc.collect()
    assert watcher() is None


@pytest.mark.one_backend
def test_a_tuple_is_one_node_if_the_graph_has_it():
    assert top_k(nx.grid_2d_graph(2, 2), nodes=(0, 0))["target"].tolist() == [(1, 1)]
    assert top_k(nx.path_graph(3), nodes=(0, 2))["target"].tolist() == [2, 0]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("index", fr.graph.INDICES)
def test_lookalikes_get_the_lists_that_each_would_get_alone(monkeypatch, index, directed):
    rng = np.random.default_rng(0)
    edges = [*rng.integers(8, size=(14, 2)).tolist()]
    for node in range(8, 60):
        for hub in range(3):
            edges += [[], [(node, hub)], [(hub, node)]][rng.choice(3, p=[0.3, 0.6, 0.1])]
    alone = [fr.graph.top_k(fr.Graph(edges, directed), index, k) for k in (1, 4, 99)]
    monkeypatch.setattr("fastrust.graph.ranker._MANY_SOURCES", 1)
    monkeypatch.setattr("fastrust.graph.lookalikes._FEWEST", 2)
    for k, expected in zip((1, 4, 99), alone, strict=True):
        assert fr.graph.top_k(fr.Graph(edges, directed), index, k).equals(expected)


@pytest.mark.parametrize("index", ["three_steps", "local_path", "jaccard"])
def test_70_000_leaves_of_two_hubs_do_not_stall(index):
    leaves = np.arange(2, 70_002).repeat(2)
    graph = fr.Graph(np.column_stack([leaves, np.resize([0, 1], len(leaves))]), directed=False)
    found = fr.graph.top_k(graph, index, k=3)
    expected = [] if index == "three_steps" else [2, 3, 5]
    assert found["target"][found["source"] == 4].tolist() == expected
