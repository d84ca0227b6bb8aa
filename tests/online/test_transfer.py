import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, make_circles

import fastrust as fr
from fastrust.datasets.streams import make_stream
from fastrust.evaluation.stream import g_mean

pytestmark = pytest.mark.one_backend


def streamed(X, y, sources=()):
    model = fr.OnlineTransferClassifier()
    return model, (model.fit_sources(sources) if sources else model).predict_then_learn(X, y)


@pytest.mark.parametrize("scales", [(1, 1), (1e6, 1e-4)])
def test_it_learns_a_ring_in_any_units(scales):
    X, y = make_circles((900, 100), noise=0.08, factor=0.5, random_state=0)
    said = streamed((X + 50) * scales, y)[1]
    assert g_mean(y[300:], said[300:]) > 0.97


def test_sources_help_at_once_and_a_misleading_one_is_turned_round():
    X, y, (good, other, noise) = make_stream(800, shift=0.2, random_state=0)
    assert g_mean(y, fr.OnlineTransferClassifier().fit_sources([good]).predict(X)) > 0.85
    shuffled = noise[0], np.random.default_rng(0).permutation(noise[1])
    model, said = streamed(X, y, [good, (other[0], 1 - other[1]), shuffled, (X[:4], [0] * 4)])
    helpful, misleading, useless, constant = model.source_weights_
    assert helpful > 0 > misleading and abs(useless) < helpful and constant == 0
    assert g_mean(y, said) > g_mean(y, streamed(X, y)[1]) - 0.01


def test_ten_classes():
    X, y = load_digits(return_X_y=True)
    model, said = streamed(X[:700], y[:700], [(X[700:900], y[700:900] % 5)])
    assert g_mean(y[300:700], said[300:]) > 0.9
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_probabilities_are_calibrated_for_equal_classes():
    rng = np.random.default_rng(0)
    y, even = rng.random(3000) < 0.1, rng.random(20_000) < 0.5
    X, rows = (rng.normal(size=(len(side), 3)) + side[:, None] for side in (y, even))
    chances = fr.OnlineTransferClassifier().fit(X, y).predict_proba(rows)[:, 1]
    assert fr.evaluation.calibration_error(even, chances) < 0.04


def test_it_follows_a_concept_that_turns_round():
    X, y, _ = make_stream(4000, 4, rare_share=0.3, random_state=0)
    y[2000:] = 1 - y[2000:]
    said = fr.OnlineTransferClassifier(budget=200).predict_then_learn(X, y)
    assert g_mean(y[3000:], said[3000:]) > 0.9


def test_newsgroups(real_data):
    from bench.accuracy.streams import NEWS, news_task

    for name in NEWS:
        real_data(f"20news-{name}.svmlight.gz")
    X, y, sources = news_task("mac_vs_med", 100)
    assert g_mean(y, streamed(X, y, sources)[1]) > 0.94
