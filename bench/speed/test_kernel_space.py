"""Neighbours, Gram matrices and KernelSMOTESVC."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import fastrust as fr
from fastrust.kernel_space import augment_gram, gram, neighbors

OURS = ["cpp", "numba"]


def peak_mib(call):
    """Every array here comes from NumPy, which tracemalloc sees."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("contender", [*OURS, "sklearnex", "sklearn"])
@pytest.mark.parametrize("shape", [(19_200, 16), (19_200, 64), (9_600, 512)], ids=str)
def test_neighbors(race, shape, contender):
    X = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    work = "5 neighbours, float32, {:,} x {}".format(*shape)
    if contender in OURS:
        indices = race(work, contender, lambda: neighbors(X, 5)[1])
    else:
        search = pytest.importorskip(f"{contender}.neighbors").NearestNeighbors(
            n_neighbors=6, algorithm="brute"
        )
        must = 2 if contender == "sklearnex" else None
        indices = race(work, contender, lambda: search.fit(X).kneighbors(X)[1], must=must)[:, 1:]
    expected = np.argsort(cdist(X[:200], X), axis=1)[:, 1:6]
    assert (indices[:200] == expected).mean() >= (1 if contender in OURS else 0.99)


def blocks_by_scipy(K, seeds, ends, steps):
    places = np.tile(np.arange(len(steps)), 2), np.concatenate([seeds, ends])
    B = sp.csr_array((np.concatenate([1 - steps, steps]), places), (len(steps), len(K)))
    mixed = B @ K
    return np.block([[K, mixed.T], [mixed, B @ mixed.T]])


@pytest.mark.parametrize("contender", [*OURS, "scipy"])
@pytest.mark.parametrize("with_gram", [False, True])
def test_augment_gram(race, with_gram, contender):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 512))
    rare = rng.permutation(6000)[:600]
    seeds, ends, steps = *rng.choice(rare, (2, 4800)), rng.random(4800)
    K = rbf_kernel(X)
    kernel, augment = (gram, augment_gram) if contender in OURS else (rbf_kernel, blocks_by_scipy)
    work = "augment_gram, 6,000 + 4,800" + (", with the Gram matrix" if with_gram else "")
    found = race(
        work,
        contender,
        lambda: augment(kernel(X) if with_gram else K, seeds, ends, steps),
        must=1.5 if with_gram else 3,
    )
    row = (1 - steps[-1]) * K[seeds[-1]] + steps[-1] * K[ends[-1]]
    assert np.allclose(found[-1], np.append(row, (1 - steps) * row[seeds] + steps * row[ends]))


def rare_tenth(n_rows, n_features):
    X, y = make_classification(
        n_rows + 2000, n_features, n_informative=16, weights=[0.9], random_state=0
    )
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


@pytest.mark.parametrize("contender", [*OURS, "SMOTE, SVC"])
@pytest.mark.parametrize(
    ("n_rows", "n_features", "must"), [(6000, 512, 12), (6000, 32, 3), (50_000, 32, 4)]
)
def test_smote_svc(race, slow_peer, n_rows, n_features, must, contender):
    X, y, test_rows, test_labels = rare_tenth(n_rows, n_features)
    if contender in OURS:
        model = fr.KernelSMOTESVC(C=5, random_state=0)
    else:
        if n_rows > 10_000:
            slow_peer()
        smote = pytest.importorskip("imblearn.over_sampling").SMOTE(random_state=0)
        model = pytest.importorskip("imblearn.pipeline").make_pipeline(
            smote, SVC(C=5, cache_size=2000)
        )
    work = f"KernelSMOTESVC.fit, {n_rows:,} x {n_features}"
    race(work, contender, lambda: model.fit(X, y), must=must, rounds=1 if n_rows > 10_000 else 3)
    assert balanced_accuracy_score(y[:2000], model.predict(X[:2000])) > 0.93
    assert balanced_accuracy_score(test_labels, model.predict(test_rows)) > 0.5


def test_memory(note):
    X, y, *_ = rare_tenth(50_000, 32)
    fitting = peak_mib(lambda: fr.KernelSMOTESVC(C=5, random_state=0).fit(X, y))
    searching = peak_mib(lambda: neighbors(X, 5))
    note(f"peak MiB at 50,000 x 32: SVC {fitting:.0f} (must: 2,048), neighbors {searching:.0f}")
    assert fitting < 2048 and searching < 100
