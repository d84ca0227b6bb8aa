import networkx as nx
import pytest

import fastrust as fr
from fastrust.evaluation import link_metrics, split_links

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
