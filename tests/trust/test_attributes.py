import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import fastrust as fr
from fastrust._pairs.features import Pairs
from fastrust._trees.boosting import as_matrix

TRADES, ACCOUNTS = fr.datasets.make_marketplace(500, 8000, random_state=0)
PAST, LATER = TRADES[:6400], TRADES[6400:]
MODELS = {"TrustPredictor": fr.Graph, "TrustForecaster": fr.Events}
both_models = pytest.mark.parametrize("name", MODELS)


def fitted(name, edges=PAST, nodes=ACCOUNTS, columns=("amount",), **options):
    network = MODELS[name](edges, node_attributes=nodes, edge_attributes=columns, **options)
    return getattr(fr, name)(random_state=0).fit(network)


@both_models
def test_the_generators_odds_are_learnt_named_and_saved(name, tmp_path):
    model = fitted(name)
    scores = model.decision_function(LATER)
    best = roc_auc_score(LATER["weight"], LATER["true_log_odds"])
    assert roc_auc_score(LATER["weight"], scores) > best - 0.02

    parts = model.explain(LATER).contributions
    assert_allclose(parts.sum(axis=1), scores, atol=1e-9)
    weightiest = parts.drop(columns="baseline").abs().mean().nlargest(2).index
    assert set(weightiest) == {"amount", "source and target: segment"}
    assert not parts["source: age"].any()

    model.save(tmp_path / "model")
    for twin in (fr.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.decision_function(LATER.iloc[:, ::-1]), scores)


@pytest.mark.one_backend
@both_models
def test_tags_text_dates_and_two_sides(name):
    rng, words = np.random.default_rng(0), np.array([f"w{n}" for n in range(200)])
    tags, since, memos = rng.random((500, 6)) < 0.3, rng.random(500), rng.choice(words, (8000, 5))
    memos[is_scam := rng.random(8000) < 0.2, 2] = "SCAM"
    odds = 2 - 3 * is_scam - 2 * tags[TRADES["target"], 3] + 3 * (since[TRADES["source"]] - 0.5)
    edges = TRADES.assign(
        weight=np.sign(odds + rng.logistic(size=8000)), memo=list(map(" ".join, memos))
    )
    buyers = pd.DataFrame({"since": pd.to_datetime(since * 1e9, unit="s")})
    sellers = pd.DataFrame({"sells": [list(words[:6][row]) for row in tags]})
    model = fitted(name, edges[:6400], (buyers, sellers), "memo", bipartite=True)
    found, best = (
        roc_auc_score(edges["weight"][6400:], x)
        for x in (model.decision_function(edges[6400:]), odds[6400:])
    )
    assert found > best - 0.03


@pytest.mark.one_backend
@both_models
def test_attributes_that_matter_only_together(name):
    is_even = ACCOUNTS["segment"].factorize()[0][TRADES["target"]] % 2 == 0
    edges = TRADES.assign(weight=np.where(is_even == (TRADES["amount"] > 55), 1, -1))
    scores = fitted(name, edges[:6400]).decision_function(edges[6400:])
    assert roc_auc_score(edges["weight"][6400:], scores) > 0.99


@pytest.mark.one_backend
@both_models
def test_useless_attributes_cost_nothing(name):
    edges = fr.datasets.make_signed_network(500, 8000, random_state=0).assign(
        amount=TRADES["amount"]
    )
    plain = fitted(name, edges[:6400], None, None).decision_function(edges[6400:])
    noisy = fitted(name, edges[:6400], ACCOUNTS.assign(same="x", none=None)).decision_function(
        edges[6400:]
    )
    signs = edges["weight"][6400:] > 0
    assert roc_auc_score(signs, noisy) > roc_auc_score(signs, plain) - 0.005


@pytest.mark.one_backend
@both_models
def test_pairs_bring_the_columns_and_may_have_gaps_and_strangers(name):
    model = fitted(name, PAST[:900].assign(how=["card", "cash"] * 450), columns=["amount", "how"])
    with pytest.raises(ValueError, match="attributes 'amount', 'how'"):
        model.predict([(1, 2)])
    pairs = {"source": [1, 10**6], "target": [2, 3], "Amount": [None, 1e300], "how": ["gold", None]}
    assert np.isfinite(model.decision_function(pairs)).all() and len(model.predict([])) == 0
    assert model.rank_nodes()["risk"].between(0, 1).all()


@pytest.mark.one_backend
def test_an_edge_is_described_without_its_own_sign():
    graph = fr.Graph(PAST[:900], node_attributes=ACCOUNTS)
    trees = fr.TrustPredictor(random_state=0).fit(graph).parts_[0][1]
    names = [name for name in trees.features.without(0).names if name.endswith("effect")]

    def effects():
        pairs = Pairs(graph.sources, graph.targets)
        return trees.features.apply(lambda known: as_matrix(known, names), pairs)

    before = effects()
    graph.weights[7] *= -1
    for part in (graph, trees):
        part.__dict__ = part.__getstate__()
    assert_array_equal(effects()[7], before[7])
    assert (effects() != before).any(axis=0).all()


@pytest.mark.one_backend
def test_a_forecast_knows_no_later_attribute():
    edges = TRADES[:3000].assign(how=np.repeat(["card", "cash", "gold", "gold"], 750))
    then, columns = edges["time"][1500], ["amount", "how"]
    whole, cut = (fitted("TrustForecaster", x, columns=columns) for x in (edges, edges[:1501]))
    assert_array_equal(*(x.decision_function(edges[1500:], time=then) for x in (whole, cut)))


@pytest.mark.one_backend
def test_a_newcomers_attributes_count_once_they_are_given():
    model, pairs = (
        fitted("TrustForecaster"),
        {"source": [1, 1], "target": [900, 901], "amount": [9, 9]},
    )
    assert np.ptp(model.decision_function(pairs)) == 0
    model.update([], {"node": [900, 901], "segment": ["art", "tools"]})
    assert np.ptp(model.decision_function(pairs)) > 0


@pytest.mark.one_backend
def test_the_commands(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in {"past": PAST[:2000], "later": LATER, "accounts": ACCOUNTS}.items():
        table.to_csv(f"{name}.csv", index=False, sep=";", decimal=",")
    given = "--node-attributes", "accounts.csv", "--edge-attributes", "amount"
    status, _, notes = cli(
        "trust", "fit", "past.csv", *given, "--model", "TrustForecaster", "-o", "m"
    )
    assert status == 0 and "amount (number)" in notes and "segment (category)" in notes
    table = pd.read_csv(io.StringIO(cli("predict", "m", "later.csv", "--explain")[1]))
    assert_allclose(table["score"], fitted("TrustForecaster", PAST[:2000]).decision_function(LATER))
    assert "amount" in set(table["reason_1"])
    assert cli("update", "m", "later.csv", *given[:2], "-o", "n")[0] == 0
    assert cli("trust", "fit", "past.csv", *given, "-o", "accounts.csv")[0] == 2
    assert (
        "does not use attributes"
        in cli("trust", "fit", "past.csv", *given, "--model", "TranFG", "-o", "n")[2]
    )


@pytest.mark.one_backend
@pytest.mark.parametrize("bipartite", [False, True])
def test_an_update_by_a_network_brings_its_nodes(bipartite):
    def log(rows, nodes):
        return fr.Events(
            rows, bipartite=bipartite, node_attributes=(nodes, None) if bipartite else nodes
        )

    model = fr.TrustForecaster().fit(log(PAST[:99], ACCOUNTS))
    model.update(log([(9001, 1, 1, 2e9)], {"node": [9001], "age": [77]}))
    ages = model.events_.to_graph().node_frame()["age"]
    assert ages[("source", 9001) if bipartite else 9001] == 77
    assert ages.count() == ACCOUNTS["age"].count() + 1
