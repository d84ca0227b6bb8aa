import numpy as np
import pytest
from scipy.special import expit

from fastrust._compute import kernels


@pytest.mark.parametrize("n_ratings", [0, 1, 255, 777])
def test_residuals_and_their_sums_equal_numpys(n_ratings):
    rng = np.random.default_rng(n_ratings)
    ends, other_ends = rng.integers(20, size=(2, n_ratings), dtype=np.int32)
    trusts, (own, other) = (
        rng.integers(2, size=n_ratings, dtype=np.uint8),
        rng.normal(0, 3, (2, 20)),
    )
    sums, residuals = np.zeros((20, 2)), np.empty(n_ratings, np.float32)
    for start, stop in ((0, n_ratings // 3), (n_ratings // 3, n_ratings)):
        kernels.sum_residuals(ends, other_ends, trusts, own, other, sums, residuals, start, stop)

    chances = expit(own[ends] + other[other_ends])
    np.testing.assert_allclose(residuals, trusts - chances, atol=1e-7)
    expected = [np.bincount(ends, x, 20) for x in (trusts - chances, chances * (1 - chances))]
    np.testing.assert_allclose(sums.T, expected, atol=1e-12)
