"""The back end against networkx itself: values, types and errors."""

import pickle
import re
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from _fastrust_nx_info import get_info
from fastrust.graph import nx_backend

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

CYCLES = {
    "triangles",
    "all_triangles",
    "clustering",
    "average_clustering",
    "transitivity",
    "square_clustering",
    "generalized_degree",
}
LINK_SCORES = sorted(set(get_info()["functions"]) - CYCLES)


def sample(kind=nx.Graph, seed=0, n=24):
    """With loops, leaves, an isolated node, a second component and weights of both signs."""
    rng = np.random.default_rng(seed)
    graph = kind()
    graph.add_nodes_from(rng.permutation(n + 4).tolist())
    for u, v in [
        *rng.integers(n, size=(4 * n, 2)).tolist(),
        (1, 1),
        (2, 2),
        (1, 2),
        (0, n),
        (n + 1, n + 2),
    ]:
        graph.add_edge(u, v, **({"w": rng.normal()} if rng.random() < 0.8 else {}))
    nx.set_node_attributes(graph, {node: "ab"[node % 2] for node in graph}, "community")
    return graph


def outcome(name, *args, **kwargs):
    """What a call gives, item by item, ending in its error if it has one."""
    items = []
    try:
        result = getattr(nx, name)(*args, **kwargs)
        if not hasattr(result, "__next__"):
            return result
        items.append("called")
        for item in result:
            items.append(item)
    except ZeroDivisionError:
        items.append("ZeroDivisionError")
    except Exception as error:
        items.append(repr(error))
    return items


def assert_same(found, expected):
    assert type(found) is type(expected), (found, expected)
    if isinstance(expected, dict) and not isinstance(expected, Counter):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        assert len(found) == len(expected), (found[-1:], expected[-1:])
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


def check(name, *args, ordered=True, **kwargs):
    results = [outcome(name, *args, **kwargs, backend=x) for x in ("fastrust", "networkx")]
    assert_same(*(x if ordered else sorted(x, key=str) for x in results))


@pytest.mark.parametrize("name", LINK_SCORES)
def test_link_scores(name):
    graph = sample()
    distinct = [(u, v) for u in graph for v in graph if u != v]
    for pairs in (distinct, [(0.0, 1), [0, 1]], [], [(0, 1), (0, 99)], [(0, 1, 2)], [([], 1)]):
        check(name, graph, pairs)
    for node in graph:
        check(name, graph, [(3, 4), (node, node)])
    for whole in (
        graph,
        nx.Graph(),
        nx.relabel_nodes(graph, str),
        sample(nx.DiGraph),
        sample(nx.MultiGraph),
    ):
        check(name, whole, ordered=False)


def test_options_and_missing_communities():
    graph = sample()
    del graph.nodes[5]["community"]
    pairs = [(u, v) for u in graph for v in range(4) if u != v]
    for name in (
        "cn_soundarajan_hopcroft",
        "ra_index_soundarajan_hopcroft",
        "within_inter_cluster",
    ):
        for pair in pairs:
            check(name, graph, [pair])
        check(name, graph, pairs, community="absent")
    check("within_inter_cluster", graph, pairs, delta=0)
    check("within_inter_cluster", sample(), pairs, delta=2)
    for alpha in (0, 1, 0.3):
        check("common_neighbor_centrality", graph, pairs, alpha)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("name", sorted(CYCLES & set(dir(nx))))
def test_clustering(name, kind, monkeypatch):
    monkeypatch.setattr("fastrust.graph.nx_backend.cycles._CELLS_PER_CHUNK", 50)
    ordered = name != "all_triangles"
    for graph in (
        sample(kind),
        sample(kind, 1, 60),
        kind(),
        nx.empty_graph(3, kind),
        nx.path_graph(3, kind),
    ):
        check(name, graph, ordered=ordered)
        if name == "transitivity" or not len(graph):
            continue
        for nodes in (1, [2, 0, 99, 2], list(graph)[::-1], 99, "absent"):
            check(name, graph, nodes, ordered=ordered)
            if name in ("clustering", "average_clustering"):
                check(name, graph, nodes, weight="w")


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("weights", [(1, 1, -8), (-1, -1, -1), (0, 0, 0), (1, 1, 1, 10)])
def test_weights_are_scaled_by_the_largest(weights, kind):
    graph = kind(
        (u, v, {"w": w})
        for (u, v), w in zip([(0, 1), (1, 2), (2, 0), (0, 0)], weights, strict=False)
    )
    check("clustering", graph, weight="w")
    check("clustering", graph)  # served by the cached copy, which has weights
    check("average_clustering", nx.path_graph(3, kind), count_zeros=False)


@pytest.mark.one_backend
def test_one_shot_pairs_are_scored_and_graphs_still_pickle():
    graph = sample()
    found = list(
        nx.jaccard_coefficient(graph, zip([0, 1], [2, 3], strict=True), backend="fastrust")
    )
    assert found == list(nx.jaccard_coefficient(graph, [(0, 2), (1, 3)]))
    check("jaccard_coefficient", pickle.loads(pickle.dumps(graph)), [(0, 2)])
    converted = nx_backend.convert_from_nx(
        graph, edge_attrs={"w": 1}, node_attrs={"community": None}
    )
    assert_same(
        nx.clustering(nx_backend.convert_to_nx(converted), weight="w"),
        nx.clustering(graph, weight="w"),
    )


@pytest.mark.one_backend
def test_priority_takes_large_calls_and_leaves_small_ones_and_views():
    def is_taken(graph, call):
        with nx.config.backend_priority(algos=["fastrust"]):
            call(graph)
        return "backends" in graph.__networkx_cache__ and bool(
            graph.__networkx_cache__["backends"].get("fastrust")
        )

    large = nx.gnm_random_graph(300, 3000, seed=0)
    pairs = list(large.edges)
    assert is_taken(large.copy(), nx.clustering)
    assert is_taken(large.copy(), lambda graph: nx.jaccard_coefficient(graph, ebunch=pairs))
    assert not is_taken(large.copy(), lambda graph: nx.jaccard_coefficient(graph, pairs[:150]))
    assert not is_taken(large.copy(), lambda graph: nx.preferential_attachment(graph, pairs))
    assert not is_taken(large.copy(), lambda graph: nx.clustering(graph, 0))
    assert not is_taken(nx.karate_club_graph(), nx.clustering)
    assert not is_taken(large.subgraph(range(200)), nx.clustering)

    path = nx.path_graph(6000)
    nx.triangles(path, backend="fastrust")
    assert nx_backend.should_run("jaccard_coefficient", (path, pairs[:100]), {}) is True
    assert "community" in nx_backend.should_run("within_inter_cluster", (path, pairs[:100]), {})


@pytest.mark.one_backend
def test_a_view_follows_its_parent():
    parent = nx.path_graph(5)
    view = parent.subgraph([0, 1, 2])
    assert nx.triangles(view, 0, backend="fastrust") == 0
    parent.add_edge(0, 2)
    assert nx.triangles(view, 0, backend="fastrust") == 1


@pytest.mark.one_backend
def test_installing_loads_nothing_and_changes_nothing(python):
    code = """if True:
        import sys, networkx as nx
        nx.clustering(nx.path_graph(500))
        print([x for x in sys.modules if x.lstrip("_").startswith("fastrust")])
        print("fastrust" in nx.clustering.backends)"""
    assert python(code) == "['_fastrust_nx_info']\nTrue"
    hooks = {"can_run", "should_run", "convert_from_nx", "convert_to_nx"}
    assert set(nx_backend.__all__) - hooks == set(get_info()["functions"])


@pytest.mark.one_backend
def test_networkx_own_tests_pass_on_our_kernels(python, tmp_path, monkeypatch):
    """Without a fallback, networkx marks a refused call as an expected failure."""
    code = """if True:
        import pytest
        from fastrust._compute import backend
        called, fetch = set(), backend._Kernels.__getattr__
        backend._Kernels.__getattr__ = lambda self, name: called.add(name) or fetch(self, name)
        tests = [f"networkx.algorithms.tests.test_{x}" for x in ("link_prediction", "cluster")]
        assert pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", *tests]) == 0
        print(*sorted(called))"""
    monkeypatch.chdir(tmp_path)
    *_, summary, called = python(
        code, NETWORKX_TEST_BACKEND="fastrust", NETWORKX_FALLBACK_TO_NX=""
    ).splitlines()
    assert int(re.match(r"(\d+) passed", summary)[1]) > 100 and "xfailed" not in summary, summary
    assert {"count_shared", "sum_shared", "list_shared"} <= set(called.split())


@pytest.mark.one_backend
def test_attributes_edited_in_place_are_seen():
    graph = sample()
    pairs = [(u, v) for u in graph for v in range(4) if u != v]
    for step in range(3):
        check("clustering", graph, weight="w")
        check("cn_soundarajan_hopcroft", graph, pairs)
        graph[1][2]["w"] = 9 + step
        graph.nodes[1]["community"] = "abc"[step]
    del graph.nodes[3]["community"]
    check("cn_soundarajan_hopcroft", graph, pairs)


@pytest.mark.one_backend
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("odd", [np.nan, np.inf, np.True_])
def test_priority_leaves_odd_weights_to_networkx(odd):
    graph = nx.gnm_random_graph(120, 900, seed=0)
    graph.add_edge(118, 119, w=odd)
    expected = nx.clustering(graph, weight="w")
    with nx.config.backend_priority(algos=["fastrust"]):
        np.testing.assert_equal(nx.clustering(graph, iter(graph), weight="w"), expected)


@pytest.mark.parametrize("odd", [1.0, True, np.int64(1), 1.5, "1", -1, 2**70, [1]])
def test_one_odd_node_among_many_integers_is_read_as_networkx_reads_it(odd):
    graph, pairs = nx.karate_club_graph(), [(0, 2)] * 1500 + [(odd, 2)]

    def last(backend):
        try:
            return list(nx.jaccard_coefficient(graph, pairs, backend=backend))[-1]
        except nx.NodeNotFound as error:
            return str(error)

    assert last("fastrust") == last("networkx")
