import lightgbm
import numpy as np
import pytest

from fastrust._edge_learning.forest import Forest


@pytest.mark.parametrize("n_leaves", [2, 40])
@pytest.mark.parametrize("n_rows", [3, 3001])
def test_scores_equal_lightgbm_and_contributions_sum_to_them(n_leaves, n_rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, 4)).round(1).astype(np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=n_rows) > 0
    settings = {"objective": "binary", "num_leaves": n_leaves, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(x * np.float32([1, 1, 1, 0]), y), 20)
    forest = Forest.from_lightgbm(list("abcd"), booster.dump_model()["tree_info"])
    forest._check_state()

    np.testing.assert_allclose(forest.score(x), booster.predict(x, raw_score=True), atol=1e-12)
    parts = forest.contributions(x)
    np.testing.assert_allclose(forest.base + parts.sum(axis=1), forest.score(x), atol=1e-12)
    assert not parts[:, 3].any()
