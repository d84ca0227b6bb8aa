"""What every stream model promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import fastrust as fr
from fastrust.datasets.streams import make_stream

MODELS = {
    "pa": fr.KernelPA(gamma=0.2, budget=40, random_state=0),
    "linear": fr.KernelPA(kernel="linear", random_state=0),
    "hom": fr.HomOTLMS(gamma=0.2, random_state=0),
    **{x: fr.OTLMS(x, gamma=0.2, batch_size=20, random_state=0) for x in ("sto", "fo", "io")},
    "transfer": fr.OnlineTransferClassifier(budget=60),
}
X, y, SOURCES = make_stream(600, 4, n_sources=2, n_source_rows=80, rare_share=0.25, random_state=0)
THREE = np.where((np.arange(len(y)) > 40) & (X[:, 0] > 1), -1, y)
once = pytest.mark.one_backend


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def in_batches(model, rows, labels, size):
    spans = (slice(at, at + size) for at in range(0, len(labels), size))
    return np.concatenate([model.predict_then_learn(rows[span], labels[span]) for span in spans])


@once
@pytest.mark.parametrize("labels", [y, THREE], ids=["two", "three"])
@pytest.mark.parametrize("sources", [SOURCES, []], ids=["sources", "alone"])
def test_the_size_of_batches_does_not_matter(model, labels, sources):
    runs = []
    for size, n_rows in ((100, 100), (7, 100), (1, 100), (600, 600), (77, 600)):
        fresh = clone(model).fit_sources(sources) if sources else clone(model)
        said = in_batches(fresh, X[:n_rows], labels[:n_rows], size)
        runs.append((said[1:], fresh.decision_function(X)))
    for first, second in ((0, 1), (0, 2), (3, 4)):
        assert_array_equal(runs[first][0], runs[second][0])
        assert_allclose(runs[first][1], runs[second][1], atol=1e-8)


@once
def test_each_prediction_is_what_predict_would_have_said(model):
    together = clone(model).fit_sources(SOURCES).predict_then_learn(X[:90], THREE[:90])
    model.fit_sources(SOURCES)
    for row in range(90):
        assert model.predict(X[[row]])[0] == together[row]
        model.partial_fit(X[[row]], THREE[[row]])


@once
def test_shuffled_labels_score_at_chance(model):
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(2000, 4)) * 3, rng.random(2000) < 0.3
    said = model.fit_sources(SOURCES).predict_then_learn(rows, labels.astype(int))
    assert abs(said[labels].mean() - said[~labels].mean()) < 0.08


def test_sparse_and_dense_rows_give_one_model(model):
    dense = clone(model).fit(X[:150], THREE[:150], sources=SOURCES)
    sources = [(sp.coo_array(rows), labels) for rows, labels in SOURCES]
    sparse = model.fit(sp.csr_matrix(X[:150]), THREE[:150], sources=sources)
    for rows in (X, sp.csr_array(X[:3])):
        assert (sparse.predict(rows) == dense.predict(rows)).mean() > 0.99


@once
def test_refused_batches_and_predictions_change_nothing(model):
    model.fit(X[:50], y[:50], sources=SOURCES)
    before = pickle.dumps(model)
    spoilt = X[:30].copy()
    spoilt[17, 1] = np.nan
    for rows, labels, message in (
        (spoilt, y[:30] + 5, "row 17"),
        (X[:2], [1, np.nan], "row 1"),
        (X[:2], ["1", "0"], "another type"),
        (X[:2], [1, "0"], "all numbers or all text"),
        (X[:2, :3], y[:2], "features"),
        (X[:2], y[:3], "3 labels"),
    ):
        with pytest.raises(ValueError, match=message):
            model.partial_fit(rows, labels)
    model.predict(X)
    assert len(model.predict_then_learn(X[:0], [])) == len(model.predict([])) == 0
    assert pickle.dumps(model) == before


@once
def test_an_interruption_leaves_the_model_as_it_was(model, monkeypatch):
    before = pickle.dumps(model.fit(X[:30], y[:30]))

    def interrupt(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(model), "_add_slot", interrupt)
        model.partial_fit(X, THREE)
    assert pickle.dumps(model) == before


def test_one_class_an_empty_batch_and_rows_of_zeros(model):
    assert not model.partial_fit(X[:0], []).__sklearn_is_fitted__()
    assert model.partial_fit(X[:60] * 0, ["a"] * 60).predict(X[:2]).tolist() == ["a", "a"]
    model.partial_fit(X[:60] * 0, ["b", "a"] * 30, classes=["a", "b", "longer"])
    assert np.isfinite(model.decision_function(X)).all() and "longer" not in model.predict(X)
    model.fit(X[:9], y[:9] * 0, sources=[(X[:5], [1] * 5), SOURCES[0]])
    assert np.isfinite(model.decision_function(X * 0)).all()


@once
def test_saving_midway_changes_nothing(model, tmp_path):
    model.fit_sources(SOURCES).partial_fit(X[:110], THREE[:110]).save(tmp_path / "model")
    copies = [model, fr.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    scores = [copy.score_then_learn(X[110:], THREE[110:]) for copy in copies]
    assert_array_equal(scores[1:], scores[:2])


@once
def test_a_new_process_carries_on(tmp_path, python):
    expected = []
    for name in ("sto", "transfer"):
        model = clone(MODELS[name]).fit(X[:110], y[:110], sources=SOURCES)
        model.save(tmp_path / name)
        expected.append(model.partial_fit(X, y).decision_function(X).sum())
    np.savez(tmp_path / "rows", X=X, y=y)
    code = """
import sys, numpy as np, fastrust as fr
X, y = np.load(sys.argv[1]).values()
print(*(fr.load(path).partial_fit(X, y).decision_function(X).sum() for path in sys.argv[2:]))
assert "river" not in sys.modules"""
    found = python(code, *(tmp_path / x for x in ("rows.npz", "sto", "transfer")), PYTHONHASHSEED=7)
    assert list(map(float, found.split())) == expected


@once
def test_an_altered_file_is_refused(model, tmp_path):
    model.fit(X[:50], y[:50]).n_features_in_ = 9
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        fr.load(tmp_path / "model")


@once
def test_columns_match_by_name_and_arguments_stay_as_they_are(model):
    frame = pd.DataFrame(X[:90], columns=list("abcd"))
    expected = clone(model).partial_fit(frame, y[:90]).decision_function(frame)
    model.partial_fit(frame[:40], y[:40])
    model.partial_fit(frame[40:][list("dcab")].astype("Float64"), pd.array(y[40:90], "Int64"))
    assert_allclose(model.decision_function(frame[list("badc")]), expected, atol=1e-8)

    messy = sp.csr_matrix(([1, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), (2, 3))
    model.fit(messy, [0, 1], sources=[(messy, [0, 1])])
    assert (messy.data.tolist(), messy.indices.tolist()) == ([1, 2, 3, 4], [2, 0, 2, 1])


@once
def test_a_caller_may_reuse_its_buffer(model):
    expected = clone(model)
    for start in range(0, 60, 10):
        buffer, labels = X[start : start + 10].copy(), y[start : start + 10].copy()
        expected.partial_fit(buffer.copy(), labels.copy())
        model.partial_fit(buffer, labels)
        buffer[:], labels[:] = 0, 0
    assert_array_equal(model.decision_function(X), expected.decision_function(X))


@once
@pytest.mark.parametrize("name", ["KernelPA", "HomOTLMS", "OTLMS", "OnlineTransferClassifier"])
def test_scikit_learn_checks(name):
    check_estimator(getattr(fr, name)(), on_skip=None)


@once
@pytest.mark.parametrize("name", ["pa", "fo", "transfer"])
def test_a_budget_bounds_the_state(name):
    rng = np.random.default_rng(0)
    model, sizes = clone(MODELS[name]).set_params(budget=60), []
    for _ in range(3):
        model.partial_fit(rng.normal(size=(4096, 3)), rng.random(4096) < 0.3)
        sizes.append(len(pickle.dumps(model)))
    assert sizes[2] < 1.1 * sizes[0]
