import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastrust as fr
from fastrust._compute import kernels

RNG = np.random.default_rng(0)
X = RNG.normal(3, [1, 5, 0.1], (9001, 3))
Y = np.sin(X[:, 0]) + X[:, 1] / 5
LABELS = np.array(["low", "mid", "high"])[np.digitize(Y, [-1, 2])]


def hidden(model):
    return expit((X - model.layer_.center) @ model.layer_.weights + model.layer_.biases)


@pytest.mark.one_backend
@parametrize_with_checks([fr.ELMClassifier(), fr.ELMRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 3e-6), (np.float64, 1e-14)])
@pytest.mark.parametrize("n_rows", [1, 8, 203])
def test_the_hidden_layer_equals_numpy(dtype, tolerance, n_rows):
    x, weights = (RNG.normal(size=shape).astype(dtype) for shape in ((n_rows, 5), (5, 32)))
    biases, scales = np.linspace(-5, 5, 32, dtype=dtype), RNG.random(n_rows).astype(dtype)
    biases[:2] = -1e6, 1e6
    out = np.empty((n_rows, 32), dtype)
    kernels.hidden_layer(x, weights, biases, scales, out)
    expected = (expit(x.astype(float) @ weights + biases) - 0.5) * scales[:, None]
    np.testing.assert_allclose(out, expected, atol=tolerance)


def test_the_regressor_is_a_ridge_on_its_hidden_layer():
    weights = RNG.random(len(X))
    model = fr.ELMRegressor(31, alpha=0.1, random_state=0).fit(X, Y, weights)
    expected = Ridge(0.1).fit(hidden(model), Y, weights).predict(hidden(model))
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-7)


def test_the_classifier_is_a_balanced_ridge_on_one_hot_targets():
    model = fr.ELMClassifier(16, alpha=0.1, random_state=0).fit(X, LABELS)
    weights = compute_sample_weight("balanced", LABELS)
    ridge = Ridge(0.1).fit(hidden(model), LABELS[:, None] == model.classes_, weights)
    np.testing.assert_allclose(model.decision_function(X), ridge.predict(hidden(model)), atol=1e-7)


def test_float32_is_nearly_as_accurate():
    single = fr.ELMRegressor(300, random_state=0).fit(X.astype(np.float32), Y + 1e4)
    assert single.score(X, Y + 1e4) > 0.995


@pytest.mark.parametrize(("kind", "y"), [(fr.ELMClassifier, LABELS), (fr.ELMRegressor, Y)])
def test_batches_across_a_save_equal_one_fit(kind, y, tmp_path):
    order = np.argsort(Y)  # so that classes appear one after another
    model = kind(20, standardize=False, random_state=0)
    for batch in np.array_split(order, 4):
        model.partial_fit(X[batch], y[batch]).save(tmp_path / "m")
        model = fr.load(tmp_path / "m")
    whole = kind(20, standardize=False, random_state=0).fit(X, y)
    scores = "decision_function" if kind is fr.ELMClassifier else "predict"
    np.testing.assert_allclose(getattr(model, scores)(X), getattr(whole, scores)(X), atol=1e-6)


def test_threads_change_nothing():
    fits = []
    for n_threads in (1, 2, 4):
        with fr.config_context(n_threads=n_threads):
            fits.append(fr.ELMRegressor(random_state=0).fit(X, Y).predict(X).tobytes())
    assert len(set(fits)) == 1


@pytest.mark.one_backend
def test_a_refused_fit_leaves_the_model_as_it_was():
    model = fr.ELMClassifier(random_state=0).fit(X, LABELS)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(X[:, :2], LABELS, sample_weight=[1])
    with pytest.raises(MemoryError, match="lower n_hidden"):
        model.set_params(n_hidden=10**7).fit(X, LABELS)
    np.testing.assert_array_equal(model.decision_function(X), before)
