"""Awkward batches, for the models on matrices that tests/online does not cover."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

import fastrust as fr
from tests.cases.families import LEARNERS, ON_MATRICES, make, outputs
from tests.zoo import matrix

X, y = matrix()
CLASSIFIERS = [name for name in ON_MATRICES if is_classifier(make(name))]


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("rare", [[20], [20, 20, 20], [19, 20]], ids=["one", "identical", "two"])
def test_a_few_rare_rows_of_bytes_are_read_as_numbers(name, rare):
    rows = np.array([*range(5, 15), *rare], np.uint8)[:, None] * np.uint8(10)
    labels = np.arange(len(rows)) >= 10
    narrow, wide = (make(name).fit(rows.astype(x), labels) for x in (np.uint8, float))
    scores = outputs(narrow, rows)
    assert np.isfinite(scores).all()
    assert_allclose(scores, outputs(wide, rows.astype(float)), atol=1e-9)


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("case", ["one class", "all zeros"])
def test_one_class_or_rows_of_zeros_give_probabilities_that_sum_to_one(name, case):
    rows, labels = (X, y * 0 + 7) if case == "one class" else (X * 0, y)
    if (name, case) == ("KernelSMOTESVC", "one class"):  # as SVC does
        with pytest.raises(ValueError, match="only one class"):
            make(name).fit(rows, labels)
        return
    model, asked = make(name).fit(rows, labels), np.vstack([X, np.zeros(4)])
    assert set(model.predict(asked)) <= set(labels)
    assert np.isfinite(outputs(model, asked)).all()
    if hasattr(model, "predict_proba"):
        assert_allclose(model.predict_proba(asked).sum(axis=1), 1)


@pytest.mark.parametrize("name", LEARNERS)
def test_an_empty_batch_a_prediction_or_a_nan_changes_nothing(name):
    model = make(name).fit(X, y)
    before, spoilt = pickle.dumps(model), X.copy()
    spoilt[17, 1] = np.nan
    for nothing in (X[:0], []):
        assert outputs(model, nothing).shape == outputs(model, X)[:0].shape
    learn = getattr(model, "partial_fit", model.fit)
    for call in (lambda: learn(spoilt, y + 5), lambda: outputs(model, spoilt)):
        with pytest.raises(ValueError, match="NaN"):
            call()
    if hasattr(model, "partial_fit"):
        model.partial_fit(X[:0], [])
        assert not make(name).partial_fit(X[:0], []).__sklearn_is_fitted__()
    assert pickle.dumps(model) == before


@pytest.mark.one_backend
def test_learning_carries_on_in_a_new_process(tmp_path, python):
    names = [name for name in ON_MATRICES if hasattr(make(name), "partial_fit")]
    np.savez(tmp_path / "later", X=X[40:], y=y[40:])
    models = [make(name).partial_fit(X[:40], y[:40]) for name in names]
    for name, model in zip(names, models, strict=True):
        model.save(tmp_path / name)
    code = """
import sys, numpy as np, fastrust as fr
X, y = np.load(sys.argv[1]).values()
for path in sys.argv[2:]:
    fr.load(path).partial_fit(X, y).save(path)"""
    python(code, tmp_path / "later.npz", *(tmp_path / name for name in names))
    for name, model in zip(names, models, strict=True):
        model.partial_fit(X[40:], y[40:])
        assert_array_equal(outputs(fr.load(tmp_path / name), X), outputs(model, X))
