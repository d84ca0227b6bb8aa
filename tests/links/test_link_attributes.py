"""LinkPredictor with the attributes of nodes, and with weights."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import fastrust as fr
from fastrust._pairs.features import Pairs
from fastrust._pairs.matching import matches
from fastrust.evaluation import link_metrics, split_links
from fastrust.links.evidence import LinkEvidence
from fastrust.links.profiles import Profiles
from fastrust.links.sampling import NonLinks
from fastrust.links.weights import grade_cuts

N, SIZE, N_COLD = 800, 20, 40
KINDS = {
    "directed": {"directed": True},
    "undirected": {"directed": False},
    "two-sided": {"bipartite": True},
}
one_backend = pytest.mark.one_backend


def people(n=N):
    """Each of the first four columns tells a node's circle. Ids count up through the circles."""
    rng, circles = np.random.default_rng(0), np.arange(n) % (n // SIZE)
    words = np.c_[
        5 * circles[:, None] + rng.integers(5, size=(n, 4)), rng.integers(200, size=(n, 3))
    ]
    return pd.DataFrame(
        {
            "town": [f"town{x}" for x in circles],
            "income": 1000.0 * circles + rng.normal(0, 100, n),
            "bio": [" ".join(f"w{x}" for x in row) for row in words],
            "tags": ["|".join(f"t{x}" for x in row) for row in words[:, :5]],
            "noise": rng.random(n),
        }
    ).rename_axis("node")


def edges(n=N, n_edges=1200):
    """Too few to tell the circles. The last nodes have none."""
    rng, n_circles = np.random.default_rng(1), n // SIZE
    sources = rng.integers(n - N_COLD, size=n_edges)
    return np.c_[sources, sources % n_circles + n_circles * rng.integers(SIZE - 1, size=n_edges)]


def graph_of(kind, table):
    return fr.Graph(
        edges(), node_attributes=(table, table) if kind == "two-sided" else table, **KINDS[kind]
    )


@cache
def fitted(kind, column):
    train, test = split_links(graph_of(kind, people()[[column, "noise"]]))
    return fr.LinkPredictor(random_state=0).fit(train), test


def auc(model, test):
    return link_metrics(test["is_link"], model.decision_function(test))["auc"]


def test_cosines_equal_dense_products():
    rng = np.random.default_rng(0)
    dense = (rng.random((40, 30)) * (rng.random((40, 30)) < 0.3)).astype(np.float32)
    dense[[3, -1]] = 0
    rows = sp.csr_array(dense)
    rows.indptr, rows.indices = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
    nodes, others = (
        np.sort(rng.integers(45, size=200, dtype=np.int32)),
        rng.integers(-1, 45, (3, 200), np.int32),
    )
    dense[[3, -1]] = np.nan
    expected = (dense[nodes.clip(max=39)] * dense[others.clip(max=39)]).sum(axis=2)
    np.testing.assert_allclose(matches(rows, nodes, others), expected, rtol=1e-5)


@one_backend
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("column", ["town", "income", "bio", "tags"])
def test_each_kind_of_attribute_finds_links_and_serves_new_nodes(kind, column):
    model, test = fitted(kind, column)
    assert auc(model, test) > 0.93
    found = model.recommend(range(N - N_COLD, N), 5)
    assert (
        len(found) == 5 * N_COLD
        and ((found.source - found.target) % (N // SIZE) == 0).mean() > 0.75
    )
    lists = model.recommend(range(100))
    assert lists.merge(model.graph_.to_frame(), on=["source", "target"]).empty
    assert (lists.target >= N - N_COLD).any()
    chances = pd.Series(model.predict_proba(test)[:, 1]).groupby(test["is_link"]).mean()
    assert chances @ [1 - model.base_rate_, model.base_rate_] == pytest.approx(
        model.base_rate_, rel=0.5
    )


@one_backend
def test_shuffled_attributes_neither_help_nor_harm():
    shuffled = people().sample(frac=1, random_state=0).set_axis(people().index)
    scores = []
    for table in (None, shuffled):
        train, test = split_links(fr.Graph(edges(n_edges=2500), node_attributes=table), 0.2)
        scores.append(auc(fr.LinkPredictor(random_state=0).fit(train), test))
    assert scores[1] == pytest.approx(scores[0], abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_features_depend_on_neither_hidden_edges_nor_the_batch(kind):
    table = pd.DataFrame(edges(), columns=["source", "target"]).assign(weight=np.arange(1200) % 7)
    graph = fr.Graph(
        table, node_attributes=(None, people()) if kind == "two-sided" else people(), **KINDS[kind]
    )
    learnt, visible = (
        (grade_cuts(graph.weights), Profiles(graph, np.random.default_rng(0))),
        np.arange(graph.n_edges) % 5 > 0,
    )
    pairs = Pairs(graph.sources[~visible], graph.targets[~visible])
    evidence = LinkEvidence(graph, visible, *learnt)
    rest = LinkEvidence(graph.edge_subgraph(visible), visible[visible], *learnt).describe(pairs)
    whole, first = evidence.describe(pairs), evidence.describe(pairs.take(slice(1)))
    for name in evidence.names:
        np.testing.assert_allclose(whole[name], rest[name], rtol=1e-12, err_msg=name)
        np.testing.assert_allclose(whole[name][:1], first[name], rtol=1e-5, err_msg=name)


@one_backend
@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_alike_pairs_are_drawn_at_the_rate_that_scores_undo(kind):
    model, rng = fitted(kind, "bio")[0], np.random.default_rng(0)
    absent, graph = NonLinks(model.graph_), model.graph_
    *drawn, rate = absent.draw_alike(model.profiles_.alike, 2_000_000, rng)
    counts = np.zeros((graph.n_nodes,) * 2)
    np.add.at(counts, tuple(drawn if graph.directed else np.sort(drawn, axis=0)), 1)
    pairs = absent.draw(50_000, rng)
    known = model._features.without(-1).describe(Pairs(*pairs))
    others = model.draw_rates_[0] + model.draw_rates_[1] * known["resource_allocation"]
    expected = rate * np.round((np.exp(model._log_rates(known)) - others) / model.alike_rate_)
    assert expected.any() and (np.abs(counts[pairs] - expected) <= 5 * np.sqrt(expected)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_contributions_sum_to_the_score_under_the_attributes_names(kind, tmp_path):
    model, test = fitted(kind, "bio")
    pairs = [*test.iloc[::9, :2].to_numpy().tolist(), (1, 1), (1, -5), *edges()[:20].tolist()]
    model.save(tmp_path / "m")
    table = fr.load(tmp_path / "m").explain(pairs).contributions
    np.testing.assert_allclose(table.sum(axis=1), model.decision_function(pairs), rtol=1e-6)
    effects = table.std()
    assert effects.filter(like=": bio").sum() > 3 * effects.filter(like=": noise").sum()
    if kind == "undirected":
        np.testing.assert_array_equal(
            *(model.decision_function(x) for x in (pairs, np.fliplr(pairs)))
        )


@one_backend
def test_explain_lists_the_shared_neighbours():
    graph = fr.Graph(edges(200, 1000))
    explanation = fr.LinkPredictor(random_state=0).fit(graph).explain(max_neighbors=99)
    listed = np.bincount(explanation.neighbors["pair"], minlength=graph.n_edges)
    np.testing.assert_array_equal(listed, fr.graph.common_neighbors(graph))
    assert len(explanation.summary()) == graph.n_edges


@one_backend
def test_alike_nodes_need_no_matrix_of_all_pairs(monkeypatch):
    monkeypatch.setattr("fastrust.links.alike._BLOCK_NODES", 2000)
    n = 20_000
    graph = fr.Graph(edges(n, n), node_attributes=people(n)[["town", "income", "noise"]])
    tracemalloc.start()
    alike = Profiles(graph, np.random.default_rng(0)).alike[:-1, :10]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    circles = graph.nodes.to_numpy() % (n // SIZE)
    assert peak < n**2 / 4 and (circles[alike] == circles[:, None]).mean() > 0.9


@one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_heavy_edges_tell_more_than_light_ones(kind):
    rng = np.random.default_rng(0)
    ties = np.r_[edges(400, 1500), rng.integers(360, size=(6000, 2))]
    table = pd.DataFrame(ties, columns=["source", "target"])
    table["weight"] = np.where(table.index < 1500, 50, 1) + rng.integers(2, size=7500) * (
        table.index < 1500
    )
    test = pd.DataFrame(np.r_[ties[:300], rng.integers(360, size=(1000, 2))]).assign(
        is_link=lambda x: x.index < 300
    )
    scores = [
        auc(
            fr.LinkPredictor(random_state=0).fit(fr.Graph(table[300:], weight=x, **KINDS[kind])),
            test.set_axis([*table.columns[:2], "is_link"], axis=1),
        )
        for x in (False, "weight")
    ]
    assert scores[1] > scores[0] + 0.05


@one_backend
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wild", [3.4e38, -1e300])
def test_a_wild_number_harms_no_other_node(wild):
    table = people()[["income"]]
    table.iloc[:8, 0] = wild
    train, test = split_links(graph_of("directed", table))
    assert auc(fr.LinkPredictor(random_state=0).fit(train), test) > 0.92
