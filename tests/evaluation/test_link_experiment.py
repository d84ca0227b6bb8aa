from collections import defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust.evaluation import link_metrics, split_links
from fastrust.evaluation.comparison import evaluate

pytestmark = pytest.mark.one_backend


def test_a_ring_of_six_has_nine_non_links_and_none_is_hidden():
    ring = nx.cycle_graph(6)
    train, test = split_links([*ring.edges, *((v, u) for u, v in ring.edges)], 0.3)
    pairs = list(map(frozenset, test[["source", "target"]].to_numpy().tolist()))
    assert train.n_edges == 4 and len(pairs) == len(set(pairs)) == 2 + 9
    assert [ring.has_edge(*pair) for pair in pairs] == test["is_link"].tolist()


def test_a_complete_graph_is_refused():
    with pytest.raises(ValueError, match="complete"):
        split_links(nx.complete_graph(5))


def test_ties_do_not_favour_the_rows_listed_first():
    assert link_metrics([1, 1, 0, 0, 0, 0, 0, 0], [0] * 8, k=2) == {
        "auc": 0.5,
        "average_precision": 0.25,
        "precision_at_2": 0.25,
    }


def test_the_predictor_beats_the_best_index_on_c_elegans(real_data):
    table = fr.evaluation.compare(
        fr.LinkPredictor(), fr.read_graph(real_data("celegansneural.gml.gz")), [7]
    )
    assert list(table.index) == ["LinkPredictor", "best single index", "chance"]
    assert table["auc"].is_monotonic_decreasing and table["auc"].iloc[0] > 0.92
    assert table["calibration_error"].iloc[0] < 0.03


EVENTS, PEOPLE = fr.datasets.make_contacts(120, 2500, random_state=0)


class Oracle(fr.LinkPredictor):
    """Knows every pair that ever meets."""

    def decision_function(self, pairs):
        met = pd.MultiIndex.from_frame(EVENTS[["source", "target"]])
        return pd.MultiIndex.from_frame(pairs).isin(met).astype(float)


@pytest.mark.parametrize("split", ["random", "time"])
def test_no_rival_or_hard_non_link_is_an_edge(split):
    table = fr.evaluation.compare(Oracle(), EVENTS, [0], split=split)
    assert (table.loc["Oracle", ["mrr", "hits_at_10", "auc_hard", "auc"]].round(9) == 1).all()
    chance = [np.mean(1 / np.arange(1, 111)), 10 / 110]  # a source has met about ten of 120
    assert table.loc["chance", ["mrr", "hits_at_10"]].tolist() == pytest.approx(chance, rel=0.15)


def test_popularity_is_a_heuristic_too():
    sellers = np.random.default_rng(0).zipf(2, 1500).clip(max=50)
    report = evaluate(
        fr.LinkPredictor(), fr.Graph(np.c_[range(1500), sellers], bipartite=True), [0]
    )
    assert report.experiment.facts()["best_by_metric"]["mrr"] == "popularity"
    assert report.runs["mrr"].iloc[1] == pytest.approx(report.runs["mrr"].iloc[0], abs=0.05)


def test_times_decide_the_split():
    def split(data):
        return evaluate(fr.LinkPredictor(), data, [0], negatives="hard").experiment.split

    assert split(EVENTS) == split(fr.Graph(EVENTS)) == "time"
    assert split(EVENTS[["source", "target"]]) == split(EVENTS.assign(time=5)) == "random"
    for options in ({"split": "random"}, {"negatives": "easy"}):
        with pytest.raises(ValueError, match=r"by time|must be one of"):
            fr.evaluation.compare(fr.LinkForecaster(), EVENTS, [0], **options)


@pytest.mark.parametrize("settings", [{}, {"directed": False}, {"bipartite": True}])
def test_next_events_are_reported_by_kind_beside_the_best_heuristic(settings):
    models = [fr.LinkForecaster(**settings), fr.LinkPredictor()]
    table = fr.evaluation.compare(models, EVENTS, [0], test_share=0.2)
    ours, static, heuristic, chance = (row for _, row in table.iterrows())
    assert list(table.index[2:]) == ["best heuristic", "chance"]
    assert ours[["auc", "auc_hard", "auc_historical"]].min() > 0.6
    assert ours["mrr_repeated"] > ours["mrr"] > static["mrr"] > chance["mrr"]
    assert ours["mrr_new"] < 0.3 and ours["mrr"] > heuristic["mrr"] - 0.02
    alone = fr.evaluation.compare(models[0], EVENTS, [0], test_share=0.2, negatives="historical")
    assert alone["auc"].iloc[0] == pytest.approx(ours["auc_historical"], abs=0.02)


def test_the_latest_partner_ranks_as_a_plain_loop_says():
    log = EVENTS.assign(time=EVENTS.index)
    report = evaluate(fr.LinkForecaster(), log, [0], negatives="uniform")
    latest, ranks = defaultdict(list), []
    for u, v, time in log.to_numpy().tolist():
        if time >= 2250 and v in latest[u]:
            ranks.append(latest[u].index(v) + 1)
        for a, b in ((u, v), (v, u)):
            latest[a] = [b, *(x for x in latest[a] if x != b)]
    assert report.runs["mrr_repeated"].iloc[1] == pytest.approx(np.mean(1 / np.array(ranks)))


def test_sampled_ranks_estimate_the_exact_ones(monkeypatch):
    def ranks():
        graph = fr.Graph(fr.datasets.make_contacts(900, 6000, random_state=0)[0].iloc[:, :2])
        return fr.evaluation.compare(fr.LinkPredictor(), graph, [0], negatives="uniform")

    exact = ranks()
    monkeypatch.setattr("fastrust.evaluation.link_tests._RANKED_PAIRS", 1)
    monkeypatch.setattr("fastrust.evaluation.link_tests._SAMPLED_TARGETS", 200)
    monkeypatch.setattr("fastrust.evaluation.links._N_FAVOURITES", 20)
    pd.testing.assert_series_equal(ranks()["mrr"], exact["mrr"], rtol=0.1)


def test_an_attribute_is_a_heuristic_too():
    graph = fr.Graph(EVENTS[:400].iloc[:, :2], directed=False, node_attributes=PEOPLE)
    facts = evaluate(fr.LinkPredictor(), graph, [0], test_share=0.3).experiment.facts()
    assert facts["best_single_index"][0] == "likeness in team"
