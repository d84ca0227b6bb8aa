"""Fitting an extreme learning machine."""

import contextlib
import io

import numpy as np
import pytest

import fastrust as fr


@pytest.mark.parametrize("contender", ["cpp", "numba", "hpelm"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_fit(race, dtype, contender):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 16)).astype(dtype)
    y = X[:, 0] + np.sin(X[:, 1]) - X[:, 2] > 0
    work = f"ELM fit, 200,000 x 16, 300 units, {dtype}"
    if contender == "hpelm":
        hpelm = pytest.importorskip("hpelm")
        targets = np.eye(2, dtype=dtype)[y.astype(int)]

        def fit():
            precision = {"float32": "single", "float64": "double"}[dtype]
            model = hpelm.ELM(16, 2, precision=precision, batch=20_000)
            model.add_neurons(300, "sigm")
            with contextlib.redirect_stdout(io.StringIO()):
                model.train(X, targets, "c")
            return model

        predicted = race(work, contender, fit, must=3, rounds=3).predict(X).argmax(axis=1)
    else:
        predicted = race(work, contender, lambda: fr.ELMClassifier(300).fit(X, y)).predict(X)
    assert (predicted == y).mean() > 0.93
