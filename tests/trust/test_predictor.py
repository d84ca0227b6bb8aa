import copy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fastrust as fr
from fastrust._pairs.features import Pairs
from fastrust._trees.boosting import as_matrix
from fastrust.datasets import make_signed_network
from fastrust.trust import effects, signed_trees
from fastrust.trust.constants import EvidenceConstants
from tests.oracles import all_pairs, random_graph

EDGES = make_signed_network(400, 6000, random_state=0)


def marketplace():
    """Buyers 0-299 give stars to sellers 0-39, of which 0-4 are bad."""
    rng = np.random.default_rng(0)
    buyers, sellers = rng.integers(300, size=3000), rng.integers(40, size=3000)
    stars = np.clip(np.where(sellers < 5, 1.5, 4.5) + rng.normal(0, 0.7, 3000), 1, 5).round()
    return pd.DataFrame({"buyer": buyers, "seller": sellers, "stars": stars})


@pytest.mark.parametrize("directed", [True, False])
def test_beats_the_baseline_with_calibrated_chances(directed):
    """On a thousand hidden edges, one split's calibration error is mostly chance."""
    table = fr.evaluation.compare(fr.TrustPredictor(), fr.Graph(EDGES, directed), range(5))
    assert table.auc["TrustPredictor"] > table.auc["ratee's share of trust"] + 0.05
    assert table.calibration_error["TrustPredictor"] < 0.04


@pytest.mark.parametrize("directed", [True, False])
def test_random_signs_score_at_chance(directed):
    noise = EDGES.assign(weight=np.random.default_rng(0).choice([-1, 1], len(EDGES)))
    train, hidden = fr.evaluation.split_edges(fr.Graph(noise, directed))
    chances = fr.TrustPredictor(random_state=0).fit(train).predict_proba(hidden)
    assert roc_auc_score(hidden.sign, chances[:, 1]) == pytest.approx(0.5, abs=0.05)
    assert np.abs(chances - 0.5).mean() < 0.05


@pytest.mark.one_backend
def test_a_directed_graph_of_mirrors_does_not_teach_that_the_mirror_is_there():
    once = fr.Graph(EDGES, directed=False).to_frame()
    twice = pd.concat([once, once.rename(columns={"source": "target", "target": "source"})])
    table = fr.evaluation.compare(fr.TrustPredictor(), fr.Graph(twice, directed=True), [0])
    assert 0.9 > table.auc["TrustPredictor"] > table.auc["ratee's share of trust"] + 0.03
    assert table.calibration_error["TrustPredictor"] < 0.04


@pytest.mark.one_backend
def test_sampling_rows_keeps_the_chances_calibrated(monkeypatch):
    monkeypatch.setattr(signed_trees, "_MAX_ROWS", 2000)
    train, hidden = fr.evaluation.split_edges(make_signed_network(1000, 15_000, random_state=0))
    chances = fr.TrustPredictor(random_state=0).fit(train).predict_proba(hidden)
    assert chances[:, 1].mean() == pytest.approx((hidden.sign > 0).mean(), abs=0.025)


@pytest.mark.parametrize("directed", [True, False])
def test_an_edges_features_ignore_its_own_sign(directed):
    graph = fr.Graph(EDGES[:1500], directed)
    flipped = graph.without_signs([])
    flipped.weights[7] *= -1
    trees = [signed_trees.SignedTrees(x, np.random.default_rng(0)) for x in (graph, flipped)]
    pairs, names = Pairs(graph.sources, graph.targets), trees[0].forest.names
    first, second = (x.features.apply(partial(as_matrix, names=names), pairs) for x in trees)
    np.testing.assert_array_equal(first[7], second[7])
    assert (first != second).any()


@pytest.mark.parametrize("reach", [1000, 3])
def test_collaborative_terms_equal_dense_products(reach):
    graph = random_graph(0)
    ratings = graph.sources, graph.targets, graph.signs > 0
    model = effects.Effects(*ratings, graph.n_nodes + 1, EvidenceConstants(reach=reach))

    def within_reach(side):
        values, present = np.zeros((2, graph.n_nodes + 1, graph.n_nodes + 1))
        for row, start in enumerate(side.offsets[:-1]):
            slots = slice(start, min(side.offsets[row + 1], start + reach))
            values[row, side.other_ends[slots]] = side.residuals[slots]
            present[row, side.other_ends[slots]] = 1
        return values, present

    (given, gave), (received, got) = within_reach(model.given), within_reach(model.received)
    overlap = gave @ got * (1 - np.eye(len(gave)))
    agreement = given @ received / (overlap + 3) * (1 - np.eye(len(gave)))
    u, v = (ends.astype(np.int32) for ends in all_pairs(graph)[:2])
    columns = model.opinions(u, v)
    np.testing.assert_allclose(
        columns["agreeing_raters_vote"], (agreement @ received.T)[u, v], atol=1e-5
    )
    np.testing.assert_allclose(
        columns["similar_raters"], (overlap / (overlap + 3) @ got.T)[u, v], atol=1e-4
    )


@pytest.mark.one_backend
def test_the_prior_sets_the_share_of_trust_without_signs():
    blank = make_signed_network(400, 4000, random_state=1)[["source", "target"]]
    for prior, share in ((None, 0.85), (0.4, 0.4)):
        model = fr.TrustPredictor(prior=prior, random_state=0).fit(blank, [EDGES])
        assert model.predict_proba()[:, 1].mean() == pytest.approx(share, abs=0.005)


@pytest.mark.one_backend
@pytest.mark.parametrize("n_signs", [150, 1500])
def test_a_misleading_source_does_little_harm(n_signs):
    graph = fr.Graph(make_signed_network(400, 6000, random_state=1))
    unshown = np.random.default_rng(0).permutation(graph.n_edges)[n_signs:]

    def auc(sources):
        model = fr.TrustPredictor(random_state=0).fit(graph.without_signs(unshown), sources)
        return roc_auc_score(graph.signs[unshown], model.decision_function()[unshown])

    assert auc([EDGES.assign(weight=-EDGES.weight)]) > auc([]) - 0.03


def test_contributions_sum_to_the_score():
    model = fr.TrustPredictor(random_state=0).fit(EDGES[:1000], [EDGES[3000:]])
    pairs = pd.concat([EDGES[:20], EDGES[-20:]])
    explanation = model.explain(pairs)
    np.testing.assert_allclose(
        explanation.contributions.sum(axis=1), model.decision_function(pairs)
    )
    assert not explanation.contributions.columns.str.contains("_").any()
    assert model.explain([]).summary().empty


def test_shared_neighbours_are_listed_with_distrust_first():
    graph = [("u", "a", 1), ("a", "v", 1), ("b", "u", -1), ("v", "b", None), ("u", "c", 1)]
    explanation = fr.TrustPredictor().fit(graph).explain([("c", "v"), ("u", "v")])
    assert explanation.neighbors.to_numpy().tolist() == [
        [1, "b", "", "distrust", "unsigned", ""],
        [1, "a", "trust", "", "", "trust"],
    ]
    assert explanation.summary().shared_neighbors.tolist() == ["", "b; a"]


def test_audit_and_ranking_of_a_marketplace():
    ratings = marketplace().drop_duplicates(["buyer", "seller"], ignore_index=True)
    planted = ratings.index[ratings.seller < 5][:5]
    ratings.loc[planted, "stars"] = 5
    model = fr.TrustPredictor(random_state=0).fit(fr.Graph(ratings, bipartite=True, threshold=3))
    audit = model.audit()
    assert len(audit) == (ratings.stars != 3).sum()
    top = set(zip(audit.source[:60], audit.target[:60], strict=True))
    assert set(zip(ratings.buyer[planted], ratings.seller[planted], strict=True)) <= top
    ranks = model.rank_nodes().set_index("node")
    assert (len(ranks), set(ranks.index[:5])) == (40, set(range(5)))
    assert ranks.distrust_received[0] == ((ratings.seller == 0) & (ratings.stars < 3)).sum()


@pytest.mark.one_backend
def test_an_audit_never_sees_the_sign_that_it_judges():
    flipped = EDGES[:1500].copy()
    flipped.loc[9, "weight"] *= -1
    audits = [fr.TrustPredictor(random_state=0).fit(x).audit() for x in (EDGES[:1500], flipped)]
    first, second = (x.merge(EDGES.loc[[9], ["source", "target"]]).surprise[0] for x in audits)
    assert first + second == pytest.approx(1, abs=1e-12)


@pytest.mark.one_backend
@pytest.mark.parametrize(
    "edges", [[(0, 1, 1), (1, 2, -1)], [(n, n + 1, 1 if n else -1) for n in range(30)]]
)
def test_tiny_graphs(edges):
    model = fr.TrustPredictor(random_state=0).fit(edges)
    np.testing.assert_allclose(model.predict_proba().sum(axis=1), 1)
    assert np.isfinite(model.audit().surprise).all() and np.isfinite(model.rank_nodes().risk).all()


def test_a_forked_child_can_fit(python, backend):
    code = """
import os, signal, fastrust as fr
edges = fr.datasets.make_signed_network(300, 3000, random_state=0)
def scores():
    return fr.TrustPredictor(random_state=0).fit(edges).decision_function(edges[:9]).tolist()
before = scores()
if not os.fork():
    signal.alarm(100)
    os._exit(scores() != before)
print(os.wait()[1])
"""
    choice = {"FASTRUST_BACKEND": "numba"} if backend == "numba" else {"FASTRUST_ISA": backend}
    assert python(code, FASTRUST_NUM_THREADS=2, **choice) == "0"


@pytest.mark.one_backend
def test_alpha(real_data):
    graph = fr.read_graph(real_data("soc-sign-bitcoinalpha.csv.gz"))
    assert fr.evaluation.compare(fr.TrustPredictor(), graph, [0]).auc.iloc[0] > 0.95


@pytest.mark.parametrize("kind", [fr.Graph, fr.Events])
def test_which_way_round_an_undirected_edge_is_listed_teaches_nothing(kind):
    edges = fr.datasets.make_signed_network(100, 900, random_state=0)
    network = kind(edges, directed=False)
    flipped = copy.deepcopy(network)
    ends = flipped.sources, flipped.targets
    ends[0][:], ends[1][:] = network.targets, network.sources
    model = fr.TrustPredictor if kind is fr.Graph else fr.TrustForecaster
    first, second = (
        model(random_state=0).fit(x).decision_function(edges) for x in (network, flipped)
    )
    assert np.corrcoef(first, second)[0, 1] > 0.99
