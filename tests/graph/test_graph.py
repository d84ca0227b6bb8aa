import pickle
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import fastrust as fr

pytestmark = pytest.mark.one_backend


def rows(graph):
    return graph.to_frame()[["source", "target", "weight"]].astype(object).to_numpy().tolist()


def test_ids_of_any_type_stay_distinct_and_unchanged():
    ids = [1, "1", (1, 2), 2**53, 2**53 + 1, 10**18, -5, 2**70, "NA", 1.5]
    edges = [[u, v, 0.5] for u, v in pairwise(ids)]
    graph = fr.Graph(edges)
    assert list(graph.nodes) == ids
    assert rows(graph) == edges
    assert fr.graph.common_neighbors(graph, [(1, (1, 2)), ("1", (1, 2))]).tolist() == [1, 0]


def test_large_ids_beside_a_float_column():
    assert list(fr.Graph([(2**53, 2**53 + 1, 0.5)]).nodes) == [2**53, 2**53 + 1]
    unsigned = np.array([[2**64 - 1, 2**64 - 2]], np.uint64)
    assert list(fr.Graph(unsigned).nodes) == [2**64 - 1, 2**64 - 2]
    with pytest.raises(ValueError, match="lose digits"):
        fr.Graph(np.array([[2**53, 2**53 + 1, 0.5]]))


@pytest.mark.parametrize(("known", "asked"), [((1, 2), ("1", "2")), (("1", "2"), (1, 2))])
def test_an_id_of_another_type_is_not_a_newcomer(known, asked):
    with pytest.raises(TypeError, match="has type"):
        fr.graph.common_neighbors([known], [asked])


@pytest.mark.parametrize(
    "edges",
    [
        [(0, 1, 1), (0, 1, -1)],
        [(0, 1, -1, 9), (0, 1, 1, 5)],
        pd.DataFrame({"Rating": [1, -1], "TO": [1, 1], " from ": [0, 0]}),
        pd.DataFrame({"from": [0, 0], "to": [1, 1], "sign": [1, -1]}).convert_dtypes(),
        pd.DataFrame(
            {"a": [0, 0], "b": [1, 1], "sign": [-1, 1], "date": ["2020-02-01", "5 Jan 2020"]}
        ),
        sp.coo_array(([1, -1], ([0, 0], [1, 1])), shape=(2, 2)),
        nx.MultiDiGraph([(0, 1, {"sign": 1}), (0, 1, {"sign": -1})]),
    ],
)
def test_the_latest_repeat_wins(edges):
    graph = fr.Graph(edges)
    assert (rows(graph), graph.n_merged) == ([[0, 1, -1]], 1)


def test_direction():
    mirrored = [(0, 1, 1), (1, 0, 1), (1, 2, -1), (2, 1, -1)]
    assert (fr.Graph(mirrored).directed, fr.Graph(mirrored).n_edges) == (False, 2)
    assert fr.Graph(mirrored, directed=True).n_edges == 4
    assert fr.Graph([*mirrored[:3], (2, 1, 1)]).directed
    assert fr.Graph([(0, 1), (1, 2), (2, 0)]).directed
    assert fr.Graph(nx.DiGraph([(0, 1), (1, 0)])).directed
    assert not fr.Graph(nx.path_graph(3)).directed
    assert rows(fr.Graph([(0, 1, 1), (1, 0, -1)], directed=False)) == [[1, 0, -1]]


@pytest.mark.parametrize(
    ("weights", "threshold", "signs"),
    [
        ([1, 0, None], None, [1, -1, 0]),
        ([1, 0, -1], None, [1, 0, -1]),
        ([True, False, True], None, [1, -1, 1]),
        ([5, 3, 1], 3, [1, 0, -1]),
    ],
)
def test_signs(weights, threshold, signs):
    edges = [(0, end, weight) for end, weight in enumerate(weights, 1)]
    assert fr.Graph(edges, threshold=threshold).signs.tolist() == signs


def test_an_unknown_column_is_not_the_weight():
    table = pd.DataFrame({"id": [0], "a": [1], "b": [2], "price": [-3.0]})
    assert (fr.Graph(table).signs.tolist(), fr.Graph(table).ignored_columns) == (
        [0],
        ["id", "price"],
    )
    assert rows(fr.Graph(table, weight="price", source="b")) == [[2, 1, -3]]
    with pytest.raises(ValueError, match="could each be the weight"):
        fr.Graph(table.assign(sign=1, rating=2))


def test_pairs_are_matched_by_the_names_seen_before():
    graph = fr.Graph(pd.DataFrame({"fan": [1, 2], "idol": [2, 3]}))
    features = fr.graph.edge_features(graph, pd.DataFrame({"idol": [3], "fan": [1]}))
    assert features.paths.tolist() == [1]


def test_bipartite_ids_are_kept_apart():
    graph = fr.Graph([(1, 1, 5), (2, 1, 4)], bipartite=True)
    assert (graph.n_nodes, graph.n_loops, rows(graph)) == (3, 0, [[1, 1, 5], [2, 1, 4]])
    assert list(graph.nodes) == [("source", 1), ("source", 2), ("target", 1)]
    assert fr.Graph(sp.csr_array(np.ones((2, 3)))).bipartite
    sides = fr.Graph(nx.complete_bipartite_graph(2, 3), bipartite=True).to_frame()
    assert set(sides.source) == {0, 1}


def test_isolated_nodes_and_stored_zeros_are_kept():
    assert fr.Graph(nx.empty_graph(4)).n_nodes == 4
    graph = fr.Graph(sp.csr_array(([0, 1], ([0, 1], [1, 2])), shape=(5, 5)))
    assert (graph.n_nodes, graph.signs.tolist()) == (5, [-1, 1])


def test_arguments_are_neither_altered_nor_shared():
    matrix = sp.csr_array(([1.0, 2.0, 3.0], [2, 1, 2], [0, 3, 3, 3]), shape=(3, 3))
    before = pickle.dumps(matrix)
    graph = fr.Graph(matrix)
    assert pickle.dumps(matrix) == before
    matrix.data[:] = 9
    assert rows(graph) == [[0, 1, 2], [0, 2, 3]]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(1, 2), (None, 3)], "row 1: the source is blank"),
        ([("a", "b"), ("c", "")], "row 1: the target is blank"),
        ([(1, 2, 1), (2, 3, "good")], "row 1: the weight 'good' is not a number"),
        ([(1, 2, np.inf)], "row 0: the weight 'inf' is not finite"),
        (["ab", "cd"], "row 0 is 'ab'"),
        (np.ones((6, 6)), "scipy.sparse"),
    ],
)
def test_bad_edges_are_refused(edges, message):
    with pytest.raises(ValueError, match=message):
        fr.Graph(edges)
