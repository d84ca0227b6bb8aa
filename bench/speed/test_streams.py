"""Passive-aggressive learning, and streams that run for ever."""

import pickle
import time

import numpy as np
import pytest
import scipy.sparse as sp

import fastrust as fr
from bench.accuracy.streams import NEWS, domains
from fastrust.datasets.streams import make_stream

OURS = ["cpp", "numba"]


def numpy_pa(X, signs, gamma, C=5):
    """One product a row, against a preallocated support set."""
    support, (norms, coefs, space) = np.empty_like(X), np.empty((3, len(X)), X.dtype)
    own_norms, said, size = gamma * np.einsum("ij,ij->i", X, X), np.empty(len(X)), 0
    for row, (x, sign) in enumerate(zip(X, signs.tolist(), strict=True)):
        values = np.dot(support[:size], x, out=space[:size])
        values -= norms[:size]
        values -= own_norms[row]
        said[row] = score = float(np.exp(values, out=values) @ coefs[:size])
        if sign * score < 1:
            support[size], norms[size] = 2 * gamma * x, own_norms[row]
            coefs[size] = sign * min(C, 1 - sign * score)
            size += 1
    return np.where(said > 0, 1, -1)


@pytest.mark.parametrize("contender", [*OURS, "numpy"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gaussian_pa(race, dtype, contender):
    X, y, _ = make_stream(20_000, 64, n_sources=0, rare_share=0.3, random_state=0)
    X, signs = X.astype(dtype), 2 * y - 1

    def learn():
        if contender == "numpy":
            return numpy_pa(X, signs, 1 / 64)
        return fr.KernelPA(gamma=1 / 64, budget=None).predict_then_learn(X, signs)

    said = race(f"Gaussian PA, 20,000 x 64, {dtype}", contender, learn, must=2.5, rounds=3)
    assert (said[:3000] == numpy_pa(X[:3000], signs[:3000], 1 / 64)).mean() > 0.999


@pytest.mark.parametrize("contender", [*OURS, "river"])
def test_linear_pa(race, real_data, contender):
    for name in NEWS:
        real_data(f"20news-{name}.svmlight.gz")
    matrices, labels = zip(*domains("20news", NEWS).values(), strict=True)
    order = np.random.default_rng(0).permutation(sum(map(len, labels)))
    X, y = sp.vstack(matrices, format="csr")[order], np.concatenate(labels)[order] > 0
    if contender == "river":
        linear_model = pytest.importorskip("river.linear_model")
        cuts = X.indptr[1:-1]
        rows = [
            dict(zip(names.tolist(), values.tolist(), strict=True))
            for names, values in zip(np.split(X.indices, cuts), np.split(X.data, cuts), strict=True)
        ]

        def learn():
            model, said = linear_model.PAClassifier(C=5, mode=1, learn_intercept=False), []
            for x, label in zip(rows, y.tolist(), strict=True):
                said.append(model.predict_one(x))
                model.learn_one(x, label)
            return said
    else:

        def learn():
            return fr.KernelPA(kernel="linear").predict_then_learn(X, y)

    assert (race("linear PA, 20 Newsgroups", contender, learn, must=20) == y).mean() > 0.88


@pytest.mark.parametrize(
    "model", [fr.OnlineTransferClassifier(), fr.KernelPA(), fr.OTLMS()], ids=repr
)
def test_a_million_rows(note, benchmark, model):
    X, y, sources = make_stream(1_000_000, random_state=0)
    model.fit_sources(sources)
    seconds, sizes = [], []
    for rows, labels in zip(np.split(X, 10), np.split(y, 10), strict=True):
        start = time.perf_counter()
        model.partial_fit(rows, labels)
        seconds.append(time.perf_counter() - start)
        sizes.append(len(pickle.dumps(model)) / 2**20)
    timing = "" if benchmark.disabled else f"{seconds[1]:.2f} and {seconds[-1]:.2f} s, "
    note(f"{model!r}, 2nd and 10th 100,000 rows: {timing}{sizes[1]:.2f} and {sizes[-1]:.2f} MiB")
    benchmark(model.predict, X[:1])
    assert sizes[-1] < 1.25 * sizes[1]
