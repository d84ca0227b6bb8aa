import pickle
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust._pairs.features import Pairs
from fastrust.evaluation import link_metrics, split_links
from fastrust.graph.view import View
from fastrust.links.evidence import LinkEvidence, nearness_name
from fastrust.links.sampling import NonLinks

KINDS = ("directed", "undirected", "bipartite")
one_backend = pytest.mark.one_backend


def features(evidence, sources, targets):
    known = evidence.describe(Pairs(sources, targets))
    return {name: known[name] for name in evidence.names}


def circles(kind, n=240, n_edges=2400):
    """Nine edges in ten stay within a circle of 20."""
    rng = np.random.default_rng(0)
    sources, anywhere = rng.integers(n, size=(2, n_edges))
    targets = np.where(rng.random(n_edges) < 0.9, sources // 20 * 20 + anywhere % 20, anywhere)
    return fr.Graph(np.c_[sources, targets], kind != "undirected", kind == "bipartite")


@cache
def fitted(kind):
    train, test = split_links(circles(kind))
    return fr.LinkPredictor(random_state=0).fit(train), test


@pytest.mark.parametrize("kind", KINDS)
def test_features_depend_on_neither_hidden_edges_nor_the_batch(kind):
    graph = circles(kind, 60, 500)
    visible = np.arange(graph.n_edges) % 5 > 0
    pairs = graph.sources[~visible], graph.targets[~visible]
    evidence, rest = LinkEvidence(graph, visible), graph.edge_subgraph(visible)
    found = pd.DataFrame(features(evidence, *pairs))
    pd.testing.assert_frame_equal(
        found, pd.DataFrame(features(LinkEvidence(rest, visible[visible]), *pairs))
    )
    pd.testing.assert_frame_equal(
        found[:1], pd.DataFrame(features(evidence, *(x[:1] for x in pairs)))
    )
    expected = fr.graph.similarity(rest, graph.to_frame()[~visible], "three_steps_normalized")
    np.testing.assert_allclose(found["three_steps_normalized"], expected)


@one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_near_pairs_are_drawn_at_the_stated_rate(kind):
    graph, rng = circles(kind, 40, 150), np.random.default_rng(0)
    visible, absent = np.arange(graph.n_edges) % 5 > 0, NonLinks(graph)
    *drawn, rate = absent.draw_near(View(graph, visible), 400_000, rng)
    if kind == "undirected":
        drawn = np.sort(drawn, axis=0)
    counts = np.zeros((graph.n_nodes,) * 2)
    np.add.at(counts, tuple(drawn), 1)
    pairs = absent.draw(10**9, rng)
    expected = rate * features(LinkEvidence(graph, visible), *pairs)[nearness_name(graph)]
    assert (np.abs(counts[pairs] - expected) <= 5 * np.sqrt(expected)).all()


@one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_it_finds_hidden_links_on_the_true_base_rate(kind):
    model, test = fitted(kind)
    assert link_metrics(test["is_link"], model.decision_function(test))["auc"] > 0.88
    chances = model.predict_proba(test)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    by_class = pd.Series(chances[:, 1]).groupby(test["is_link"]).mean()
    mean = model.base_rate_ * by_class[True] + (1 - model.base_rate_) * by_class[False]
    assert mean == pytest.approx(model.base_rate_, rel=0.3)


@one_backend
def test_missing_share_counts_the_hidden_links():
    train, test = split_links(circles("directed"), non_links=10**6)
    chances = fr.LinkPredictor(missing_share=0.1, random_state=0).fit(train).predict_proba(test)
    assert chances[:, 1].sum() == pytest.approx(test["is_link"].sum(), rel=0.3)


@one_backend
def test_a_random_graph_gives_chance_even_on_its_own_edges():
    graph = fr.Graph(nx.gnm_random_graph(300, 3000, seed=0, directed=True))
    train, test = split_links(graph, 0.2)
    model = fr.LinkPredictor(random_state=0).fit(train)
    assert link_metrics(test["is_link"], model.decision_function(test))["auc"] == pytest.approx(
        0.5, abs=0.05
    )
    assert model.predict_proba()[:, 1].mean() < 1.5 * model.base_rate_


@one_backend
def test_undirected_scores_are_symmetric():
    model, test = fitted("undirected")
    pairs = test[["source", "target"]].to_numpy()
    np.testing.assert_array_equal(
        model.decision_function(pairs), model.decision_function(pairs[:, ::-1])
    )


@pytest.mark.parametrize("kind", KINDS)
def test_candidates_hold_nearly_all_of_the_best(kind, monkeypatch):
    model, nodes = fitted(kind)[0], [*range(0, 240, 20), 999]
    exact = model.recommend(nodes, 5)
    monkeypatch.setattr("fastrust.links.predictor._FEW_TARGETS", 0)
    monkeypatch.setattr("fastrust.links.candidates._N_CANDIDATES", 30)
    found = model.recommend(nodes, 5)
    assert found["rank"].tolist() == [1, 2, 3, 4, 5] * len(nodes)
    assert len(found.merge(exact, on=["source", "target"])) >= 0.85 * len(exact)
    assert found.merge(model.graph_.to_frame(), on=["source", "target"]).empty
    np.testing.assert_allclose(found["score"], model.predict_proba(found)[:, 1], rtol=1e-6)
    longer = model.recommend(nodes, 20)
    pd.testing.assert_frame_equal(found, longer[longer["rank"] <= 5].reset_index(drop=True))


@one_backend
def test_short_lists_newcomers_and_chosen_targets():
    almost = nx.complete_graph(5)
    almost.remove_edge(0, 1)
    found = fr.LinkPredictor(random_state=0).fit(almost).recommend(k=5)
    assert found[["source", "target"]].to_numpy().tolist() == [[0, 1], [1, 0]]
    model = fitted("directed")[0]
    assert set(model.recommend([0], targets=[0, 101, 102, 999])["target"]) == {101, 102}
    assert model.recommend([]).empty and model.recommend([0], targets=[]).empty
    assert model.predict_proba([]).shape == (0, 2)
    assert np.isfinite(model.decision_function([(0, 999), (998, 999)])).all()
    assert model.is_known([(0, 999), (0, 1)]).tolist() == [False, True]
    assert model.predict_proba([(1, 1)])[0, 1] < 1e-100
    with pytest.raises(TypeError, match="type"):
        model.predict([("1", "2")])


@one_backend
def test_hopeless_graphs_are_refused_and_leave_the_model(tmp_path):
    model, test = fitted("bipartite")
    model, expected = pickle.loads(pickle.dumps(model)), model.decision_function(test)
    for graph, cause in (
        (nx.complete_graph(6), "complete"),
        (nx.empty_graph(3), "no edges"),
        ([(1, 2)], "2 edges"),
    ):
        with pytest.raises(ValueError, match=cause):
            model.fit(graph)
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(fr.load(tmp_path / "m").decision_function(test), expected)
    model.folds_ = model.folds_[:-1]
    model.save(tmp_path / "m")
    with pytest.raises(ValueError, match="damaged"):
        fr.load(tmp_path / "m")


@one_backend
def test_threads_change_nothing():
    model, test = fitted("directed")
    with fr.config_context(n_threads=3):
        again = fr.LinkPredictor(random_state=0).fit(model.graph_).decision_function(test)
    np.testing.assert_array_equal(again, model.decision_function(test))


@one_backend
def test_a_large_star_does_not_stall():
    leaves = np.arange(1, 70_001)
    model = fr.LinkPredictor(random_state=0).fit(
        fr.Graph(np.c_[0 * leaves, leaves], directed=False)
    )
    assert len(model.recommend(leaves[:300], 5)) == 1500
    assert model.predict_proba([(1, 2)])[0, 1] < model.predict_proba([(0, 2)])[0, 1]


@one_backend
def test_mirrored_arcs_are_hidden_together():
    arcs = circles("undirected").to_frame()[["source", "target"]].to_numpy()
    train, test = split_links(fr.Graph(np.vstack([arcs, arcs[:, ::-1]]), directed=True))
    scores = fr.LinkPredictor(random_state=0).fit(train).decision_function(test)
    assert link_metrics(test["is_link"], scores)["auc"] > 0.88
