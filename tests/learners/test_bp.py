import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import check_estimator

import fastrust as fr
from fastrust.learners.nets import Nets, Training


def problem(n_rows=130, n_inputs=9, seed=0):
    x = np.random.default_rng(seed).normal(size=(n_rows, n_inputs))
    return x, x[:, 0] * x[:, -1] > 0.2


def train(x, y, **settings):
    training = Training(20, 3.0, 0.01, 25, 1, 0)._replace(**settings)
    return Nets(x, y[:, None], np.ones(len(y)), training, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("n_rows", "n_inputs", "n_hidden"), [(130, 9, 20), (5, 1, 3), (601, 25, 33)]
)
def test_training_matches_plain_back_propagation(n_rows, n_inputs, n_hidden):
    x, y = problem(n_rows, n_inputs)
    start = train(x, y, n_hidden=n_hidden, learning_rate=1e-30, max_iter=1)
    parameters = [
        part[0].astype(float)
        for part in (start.hidden_weights, start.output_weights, start.output_biases)
    ]
    means, squares = [0, 0, 0], [0, 0, 0]
    inputs, weights = np.c_[x, np.ones(n_rows)], np.where(y, 3, 1) / np.where(y, 3, 1).sum()
    for step in range(1, 27):
        hidden = expit(inputs @ parameters[0])
        logits = (2 * hidden - 1) @ parameters[1] + parameters[2]
        miss = weights * (expit(logits) - y)
        back = np.outer(miss, 2 * parameters[1]) * hidden * (1 - hidden)
        for at, gradient in enumerate([inputs.T @ back, miss @ (2 * hidden - 1), miss.sum()]):
            means[at] = 0.9 * means[at] + 0.1 * gradient
            squares[at] = 0.999 * squares[at] + 0.001 * gradient**2
            size = np.sqrt(squares[at] / (1 - 0.999**step))
            parameters[at] = parameters[at] - 0.01 * means[at] / (1 - 0.9**step) / size
    nets = train(x, y, n_hidden=n_hidden)
    np.testing.assert_allclose(nets.logits(x, 0), logits, atol=2e-3)
    expected = log_loss(y, expit(logits), sample_weight=weights, labels=[False, True])
    assert nets.errors[0] == pytest.approx(expected, abs=1e-4) and nets.n_iterations[0] == 25


def test_it_stops_once_the_error_settles_and_keeps_the_best_start():
    x, y = problem()
    stopped = train(x, y, tol=1e-2, max_iter=1000).n_iterations[0]
    assert 0 < stopped < 1000 and stopped % 10 == 0
    errors = [train(x, y, n_starts=n, max_iter=60).errors[0] for n in (1, 4, 40)]
    assert errors == sorted(errors, reverse=True) and errors[-1] < errors[0]


def test_blocks_and_threads_change_nothing(monkeypatch):
    x, y = problem()
    whole = train(x, y, n_starts=5).logits(x, 0)
    monkeypatch.setattr("fastrust.learners.nets._PRODUCTS_PER_BLOCK", 5e5)
    with fr.config_context(n_threads=4):
        np.testing.assert_array_equal(train(x, y, n_starts=5).logits(x, 0), whole)


def test_one_start_learns_many_real_valued_rows():
    x, y = problem(12_000, 21)
    x = 1e4 + x * np.logspace(-3, 3, 21)
    model = fr.BPClassifier(max_iter=150, random_state=0).fit(x[:10_000], y[:10_000])
    assert model.score(x[10_000:], y[10_000:]) > 0.9


def test_columns_train_together(monkeypatch):
    monkeypatch.setattr("fastrust.learners.nets._MAX_PARAMETERS", 1500)
    x = problem()[0]
    assert (
        fr.BPClassifier(max_iter=200, n_starts=2, random_state=0)
        .fit(x, x[:, :3] > 0)
        .score(x, x[:, :3] > 0)
        == 1
    )


@pytest.mark.one_backend
def test_saving_one_class_and_bad_settings(tmp_path):
    x, y = problem()
    model = fr.BPClassifier(max_iter=20).fit(x, y)
    expected = model.predict_proba(x)
    for name in ("n_hidden", "n_starts", "max_iter", "learning_rate", "positive_weight", "tol"):
        with pytest.raises(ValueError, match=name):
            fr.BPClassifier(**{name: -1}).fit(x, y)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((4, 2), np.nan), y[:4])
    model.save(tmp_path / "m")
    for copy in (fr.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(x), expected)
    assert model.fit(x, ["only"] * len(x)).predict_proba(x[:1]).tolist() == [[1]]


@pytest.mark.one_backend
@pytest.mark.parametrize(
    "model",
    [
        fr.BPClassifier(max_iter=100),
        fr.SegmentEncoder(),
        fr.ModelSynthesisClassifier([fr.BPClassifier(max_iter=100)]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learn_checks(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert {x["check_name"]: x["exception"] for x in results if x["status"] == "failed"} == {}
