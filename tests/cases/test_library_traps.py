"""Inputs and files that pass a dependency's own checks, yet mean something else to a kernel."""

import copy
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import config_context

import fastrust as fr
from fastrust.online.ridge import Ridge
from tests import zoo

pytestmark = pytest.mark.one_backend


def repeat_an_edge(model):
    graph = model.graph_
    graph.sources[1], graph.targets[1] = graph.sources[0], graph.targets[0]


def swap_the_index(model):
    model.graph_.index = model.graph_.index.first


def widen(model):
    model.n_features_in_ = 10**6


def swap_the_function(model):
    stand_in = object.__new__(Ridge)
    stand_in.function = model.function_
    model.function_ = stand_in


def disorder_offsets(model):
    model.function_.support = rows = sp.csr_array(model.function_.support)
    rows.indptr[1:-1], rows.indptr[-1] = 10**8, 0


@pytest.mark.parametrize(
    ("name", "alter", "cause"),
    [
        ("LinkPredictor", repeat_an_edge, "an edge is repeated"),
        ("LinkPredictor", swap_the_index, "nodes have the wrong type"),
        ("ELMClassifier", widen, "the centre"),
        ("KernelPA", swap_the_function, "function has the wrong type"),
        ("KernelPA", disorder_offsets, "out of order"),
    ],
)
def test_a_well_formed_but_impossible_model_is_refused(tmp_path, name, alter, cause):
    alter(model := zoo.fitted(name))
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match=cause):
        fr.load(tmp_path / "model")


def test_a_random_state_past_its_end_is_refused(tmp_path):
    state = {"dict": [["key", [1] * 624], ["pos", 2 * 10**9]]}
    model = {"random_state": {"dict": [["bit_generator", "MT19937"], ["state", state]]}}
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 1, "model": model}))
    with pytest.raises(ValueError, match="random state is out of range"):
        fr.load(tmp_path / "model")


def test_offsets_that_scipy_lets_through_are_refused():
    empty = np.empty(0), np.empty(0, np.int32)
    with pytest.raises(ValueError, match="out of order"):
        fr.kernel_space.gram(sp.csr_array((*empty, np.int32([0, 10**8, 0])), shape=(2, 3)))


def test_a_block_matrixs_padding_is_no_data():
    matrix = sp.csr_array([[0, 2, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [5, 0, 0, 0]]).tobsr((2, 2))
    assert fr.Graph(matrix).to_frame()["weight"].tolist() == [2, 5]
    assert fr.ALS(n_factors=1).fit(matrix).scale_.lowest == 2


def test_updating_a_shallow_copy_of_a_forecaster_leaves_the_original():
    model = zoo.fitted("TrustForecaster")
    before = model.decision_function(zoo.PAIRS)
    copy.copy(model).update([(10**6 + n, 2, -1, 2e9) for n in range(1300)])
    np.testing.assert_array_equal(model.decision_function(zoo.PAIRS), before)


@pytest.mark.parametrize("no", [False, np.False_, 0])
def test_any_false_value_makes_events_undirected(no):
    assert fr.Events([(1, 2, 1, 5)], directed=no).directed is False


def test_dates_as_ids_come_back_as_dates():
    days = pd.Series(pd.to_datetime(["2024-01-01", "2024-01-02"]).as_unit("ns"))
    edges = fr.Graph(pd.DataFrame({"source": days, "target": ["a", "b"]})).to_frame()
    assert edges["source"].tolist() == days.tolist()


def test_scikit_learns_table_output_does_not_reach_segmented_bp():
    expected = zoo.answers("SegmentedBP", zoo.fitted("SegmentedBP"))
    with config_context(transform_output="pandas"):
        assert zoo.answers("SegmentedBP", zoo.fitted("SegmentedBP")) == expected


def test_trees_grow_after_the_main_thread_has_returned(python):
    code = """
import threading, lightgbm, fastrust as fr
model, edges = fr.TrustPredictor(), fr.datasets.make_signed_network(40, 240, random_state=0)
def fit():
    threading.main_thread().join()
    print(len(model.fit(edges).predict()))
threading.Thread(target=fit).start()
"""
    assert python(code) == "240"


def test_tiny_weights_and_odd_ids_survive_pandas(tmp_path):
    (tmp_path / "edges.csv").write_text("a,b,-0.000000000000000001\nb,c,1\n")
    assert fr.read_graph(tmp_path / "edges.csv").signs.tolist() == [-1, 1]
    assert fr.Graph([("a\0x", "a\0y"), ("\ud800", "\ud801")]).n_nodes == 4


def test_a_time_in_another_unit_than_the_history_is_refused():
    with pytest.raises(ValueError, match="not in the unit of the history"):
        zoo.fitted("TrustForecaster").predict(zoo.PAIRS, time=20240301)
    ratings = fr.datasets.make_ratings(30, 25, 200, random_state=0)
    clicks = ratings[["user", "item"]].assign(time=1000 * ratings["time"])
    with pytest.raises(ValueError, match="not in the unit of the history"):
        fr.evaluation.split_ratings(ratings, clicks=clicks, split="time")
