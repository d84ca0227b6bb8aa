import networkx as nx
import numpy as np
import pytest

import fastrust as fr
from fastrust.graph import counting
from fastrust.graph.motifs import EMBEDDEDNESS, SIGNED, MotifTable
from fastrust.graph.view import View
from tests.oracles import all_pairs, dense, random_graph


def as_networkx(graph):
    peer = nx.empty_graph(graph.nodes)
    peer.add_edges_from(graph.to_frame()[["source", "target"]].to_numpy().tolist())
    return peer


@pytest.mark.parametrize("seed", range(4))
def test_common_neighbors_and_clustering_equal_networkx(seed):
    graph = random_graph(seed, directed=seed % 2 == 0)
    peer = as_networkx(graph)
    edges, pairs = graph.to_frame()[["source", "target"]].to_numpy(), all_pairs(graph)[2][:2000]
    for given, listed in ((None, edges), (pairs, pairs)):
        expected = [len(nx.common_neighbors(peer, u, v)) for u, v in listed]
        assert fr.graph.common_neighbors(graph, given).tolist() == expected
    assert fr.graph.clustering(graph).to_dict() == pytest.approx(nx.clustering(peer))


@pytest.mark.parametrize("degree", [*range(19), 63, 64, 65, 128, 129, 300])
def test_rows_of_every_length_around_a_vector(degree):
    edges = [(0, 1, 1), *((end, 2 + leaf, 1) for end in (0, 1) for leaf in range(degree))]
    assert fr.graph.common_neighbors(edges, [(0, 1)]).tolist() == [degree]
    assert fr.graph.edge_features(edges, [(0, 1)]).shared_targets_pos_pos[0] == degree


def test_hidden_edges_are_not_counted():
    graph = random_graph(1)
    visible = np.random.default_rng(0).random(graph.n_edges) < 0.6
    u, v = (ends.astype(np.int32) for ends in all_pairs(graph)[:2])
    motifs = MotifTable.of(EMBEDDEDNESS | SIGNED)
    hidden = View(graph, visible).shared(u, v, motifs)
    removed = View(graph.edge_subgraph(visible)).shared(u, v, motifs)
    for name, values in removed.items():
        np.testing.assert_allclose(hidden[name], values, err_msg=name)


@pytest.mark.parametrize(("block", "n_threads"), [(32, 1), (32, 4), (640, 2)])
def test_blocks_and_threads_change_nothing(monkeypatch, block, n_threads):
    graph = random_graph(2)
    u, v, pairs = all_pairs(graph)
    whole = fr.graph.edge_features(graph, pairs)
    monkeypatch.setattr(counting, "PAIRS_PER_BLOCK", block)
    with fr.config_context(n_threads=n_threads):
        assert fr.graph.edge_features(graph, pairs).equals(whole)
        ties = dense(graph) | dense(graph).T
        np.testing.assert_array_equal(fr.graph.common_neighbors(graph, pairs), (ties @ ties)[u, v])


def test_a_loop_is_not_a_common_neighbour():
    assert fr.graph.common_neighbors([(0, 1), (1, 2), (1, 1)], [(0, 1), (0, 2)]).tolist() == [0, 1]


def test_unseen_nodes_and_no_pairs():
    triangle = [(0, 1), (1, 2), (2, 0)]
    assert fr.graph.common_neighbors(triangle, [(0, 9), (9, 8), (-1, 2**70)]).tolist() == [0, 0, 0]
    assert fr.graph.common_neighbors(triangle, []).shape == (0,)
    assert fr.graph.edge_features(triangle, []).empty
    assert np.isfinite(fr.graph.edge_features(triangle, [(0, 9), (9, 8)])).all(axis=None)
    assert fr.graph.common_neighbors([]).shape == (0,)


def test_two_adjacent_hubs_of_degree_50_000():
    leaves = np.arange(2, 50_002)
    edges = np.column_stack([np.repeat([0, 1], 50_000), np.tile(leaves, 2)])
    features = fr.graph.edge_features(np.vstack([[0, 1], edges]))
    assert features.embeddedness.tolist() == [50_000] + [1] * 100_000
    assert features.unshared_nodes.tolist() == [0] + [49_999] * 100_000
    assert not features.unshared_edges.any()


@pytest.mark.parametrize("n_threads", [1, 3])
def test_every_edges_count_over_many_blocks(monkeypatch, n_threads):
    monkeypatch.setattr("fastrust.graph.counting._LINKS_PER_BLOCK", 50)
    peer = nx.gnp_random_graph(150, 0.6, seed=0)
    with fr.config_context(n_threads=n_threads):
        counts = fr.graph.common_neighbors(peer)
    assert counts.tolist() == [len(nx.common_neighbors(peer, *edge)) for edge in peer.edges]
