import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel

from fastrust.kernel_space import augment_gram, gram


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("form", [np.float32, np.float64, sp.csc_matrix])
def test_gram_equals_scikit_learn(kernel, form):
    rng = np.random.default_rng(0)
    X, Y = (rng.normal(size=(n, 7)) * (rng.random((n, 7)) < 0.4) for n in (531, 13))
    tolerance = 1e-4 if form is np.float32 else 1e-12
    for other in (None, Y):
        found = gram(form(X), None if other is None else form(other), kernel)
        assert found.dtype == (np.float32 if form is np.float32 else np.float64)
        assert_allclose(found, pairwise_kernels(X, other, kernel), tolerance, tolerance)


def test_an_offset_costs_no_precision():
    X = np.random.default_rng(0).normal(1000, size=(50, 8)).astype(np.float32)
    assert_allclose(gram(X), rbf_kernel(X.astype(float) - 1000), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("degree", [1, 2])
def test_augment_equals_the_gram_of_explicit_points(degree, dtype):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(37, 4))
    mapped = X if degree == 1 else np.einsum("ij,ik->ijk", X, X).reshape(len(X), -1)
    (seeds, ends), steps = rng.integers(37, size=(2, 21)), rng.random(21)
    points = np.vstack([mapped, mapped[seeds] + steps[:, None] * (mapped[ends] - mapped[seeds])])
    K = gram(X.astype(dtype), kernel="poly", gamma=1, degree=degree, coef0=0)
    found = augment_gram(K, seeds, ends, steps)
    assert found.dtype == dtype
    assert_allclose(found, points @ points.T, atol=1e-4 if dtype is np.float32 else 1e-12)
    assert (augment_gram(K, [], [], []) == K).all()


@pytest.mark.one_backend
@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (([3], [0], [0.5]), r"seeds\[0\]"),
        (([0], [-1], [0.5]), r"neighbors\[0\]"),
        (([0], [1], [np.nan]), r"steps\[0\]"),
        (([0, 1], [1], [0.5]), "one length"),
        (([0.5], [1], [0.5]), "whole"),
    ],
)
def test_augment_refuses_a_bad_plan(plan, message):
    with pytest.raises(ValueError, match=message):
        augment_gram(np.eye(3), *plan)


@pytest.mark.one_backend
def test_what_cannot_fit_is_refused_before_allocating():
    many = np.zeros(3_000_000, int)
    with pytest.raises(MemoryError, match=r"GiB.*KernelSMOTESVC"):
        gram(many[:, None])
    with pytest.raises(MemoryError, match=r"GiB.*KernelSMOTESVC"):
        augment_gram(np.eye(2), many, many, many)


@pytest.mark.one_backend
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_bad_value_is_named_by_row(form):
    with pytest.raises(ValueError, match="row 2 holds NaN"):
        gram(form(np.array([[1, 2], [0, 0], [np.nan, 1]])))
