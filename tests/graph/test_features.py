from itertools import product

import numpy as np
import pytest

import fastrust as fr
from fastrust.graph.features import GraphFeatures
from tests.oracles import all_pairs, dense, random_graph


def shapes(first, second):
    return {
        "paths": first @ second,
        "shared_targets": first @ second.T,
        "shared_sources": first.T @ second,
        "reverse_paths": first.T @ second.T,
    }


@pytest.mark.parametrize("seed", range(4))
def test_counts_equal_dense_products(seed):
    graph = random_graph(seed, directed=seed != 3)
    u, v, pairs = all_pairs(graph)
    features = fr.graph.edge_features(graph, pairs)
    arcs = dense(graph)
    ties = arcs | arcs.T
    degrees = ties.sum(axis=1)
    signed = {"pos": dense(graph, graph.signs > 0), "neg": dense(graph, graph.signs < 0)}
    expected = shapes(arcs, arcs) | {
        "embeddedness": ties @ ties,
        "resource_allocation": ties / np.maximum(degrees, 1) @ ties,
        "jaccard": ties @ ties / np.maximum(degrees[:, None] + degrees - ties @ ties, 1),
        "has_reverse": arcs.T,
        "source_out_degree": arcs.sum(axis=1)[:, None] + 0 * arcs,
        "target_in_degree": arcs.sum(axis=0) + 0 * arcs,
        "source_trust_given": signed["pos"].sum(axis=1)[:, None] - signed["pos"],
        "target_distrust_received": signed["neg"].sum(axis=0) - signed["neg"],
        "reverse_sign": (signed["pos"] - signed["neg"]).T * graph.directed,
    }
    for first, second in product(signed, repeat=2):
        for shape, counts in shapes(signed[first], signed[second]).items():
            expected[f"{shape}_{first}_{second}"] = counts
    for name, matrix in expected.items():
        np.testing.assert_allclose(features[name], matrix[u, v], err_msg=name)


@pytest.mark.parametrize("seed", range(4))
def test_linkness_equals_the_induced_subgraph(seed):
    # Many sparse nodes beside a hub reach the kernel's binary search.
    graph = (
        random_graph(seed)
        if seed
        else fr.Graph(
            [(0, n) for n in range(1, 200)]
            + [(1, 2), (2, 3), (3, 4), (2, 300), (0, 300), (1, 301), (2, 301)]
        )
    )
    ties = (dense(graph) | dense(graph).T).astype(bool)
    u, v, pairs = all_pairs(graph)
    chosen = np.flatnonzero(ties[u, v] | (np.arange(len(u)) < 500))
    features = fr.graph.edge_features(graph, pairs[chosen], groups="linkness")
    for row, a, b in zip(features.itertuples(), u[chosen], v[chosen], strict=True):
        unshared = ties[a] ^ ties[b]
        unshared[[a, b]] = False
        nodes, edges = unshared.sum(), ties[unshared][:, unshared].sum() // 2
        common = (ties[a] & ties[b]).sum()
        assert (row.unshared_nodes, row.unshared_edges) == (nodes, edges)
        assert row.linkness == (common + edges) / max(common + nodes, 1)


def test_the_four_directed_shapes():
    arcs = ["ax", "xb", "aw", "wb", "ay", "by", "za", "zb"]
    row = fr.graph.edge_features(map(tuple, arcs), [("a", "b")]).iloc[0]
    assert row[["paths", "shared_targets", "shared_sources", "reverse_paths"]].tolist() == [
        2,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("directed", [True, False])
def test_no_feature_depends_on_the_pairs_own_sign(directed):
    graph = random_graph(0, directed=directed)
    edges = graph.to_frame()
    for row in np.flatnonzero(graph.signs)[:3]:
        flipped = edges.copy()
        flipped.loc[row, "weight"] *= -1
        features = fr.graph.edge_features(fr.Graph(flipped, directed=directed))
        np.testing.assert_allclose(features.iloc[row], fr.graph.edge_features(graph).iloc[row])


@pytest.mark.parametrize("directed", [True, False])
def test_as_edges_counts_a_missing_edge_as_present(directed):
    graph = random_graph(1, directed=directed)
    for row in range(12):
        pair = graph.sources[[row]], graph.targets[[row]]
        without = GraphFeatures(graph.edge_subgraph(np.arange(graph.n_edges) != row))
        present, absent = GraphFeatures(graph).common(*pair), without.common(*pair, as_edges=True)
        for name in present.keys() - {
            "source_relative_embeddedness",
            "target_relative_embeddedness",
        }:
            assert present[name] == pytest.approx(absent[name]), name
