import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

import fastrust as fr
from fastrust.kernel_space import neighbors

AWKWARD = {
    "plain": lambda X: X,
    "offset": lambda X: X + 1000,
    "duplicates": lambda X: X[np.arange(len(X)) % 90],
    "identical": lambda X: X * 0 + 3,
    "grid": np.round,
    "far clusters": lambda X: X + 1e4 * (np.arange(len(X)) % 2)[:, None],
    "outlier": lambda X: np.vstack([X[1:], X[:1] * 1e9]),
    "tiny": lambda X: X * 1e-25,
}


def brute_force(squares, k, skip_own):
    if skip_own:
        np.fill_diagonal(squares, np.inf)
    order = np.argsort(squares, axis=1, kind="stable")[:, :k]
    return np.sqrt(np.take_along_axis(squares, order, 1)), order


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("case", AWKWARD)
def test_equals_float64_brute_force(case, dtype):
    X = AWKWARD[case](np.random.default_rng(0).normal(size=(830, 19))).astype(dtype)
    for queries in (None, X[:101]):
        distances, indices = neighbors(X, 6, queries, kernel="linear")
        squares = cdist(X if queries is None else queries, X, "sqeuclidean")
        expected = brute_force(squares, 6, queries is None)
        assert_allclose(distances, expected[0], rtol=1e-12)
        assert_array_equal(indices, expected[1])


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
def test_distances_are_those_of_feature_space(kernel, form):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(600, 30)) * (rng.random((600, 30)) < 0.5)
    K = pairwise_kernels(X, metric=kernel)
    expected = brute_force(np.add.outer(K.diagonal(), K.diagonal()) - 2 * K, 4, True)
    data = {"dense": X, "sparse": sp.csr_array(X), "precomputed": K}[form]
    found = neighbors(data, 4, kernel=form if form == "precomputed" else kernel)
    assert_allclose(found[0], expected[0], atol=1e-9)
    assert_array_equal(found[1], expected[1])


def test_any_thread_count_and_every_other_row():
    X = np.random.default_rng(2).normal(size=(3300, 3))
    found = []
    for n_threads in (1, 2, 4):
        with fr.config_context(n_threads=n_threads):
            found.append(neighbors(X, 3)[1])
    assert_array_equal(found[1:], found[:2])
    assert neighbors([[0], [5], [1]], 2)[1].tolist() == [[2, 1], [2, 0], [0, 1]]
    with pytest.raises(ValueError, match="only 2 rows"):
        neighbors([[0], [5], [1]], 3)
