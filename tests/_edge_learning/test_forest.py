import lightgbm
import numpy as np
import pytest

from fastrust._edge_learning.forest import Forest


@pytest.mark.parametrize("n_leaves", [2, 40])
@pytest.mark.parametrize("n_rows", [3, 129, 4601])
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


def comb(n_splits, n_trees=1):
    """Trees that each test one feature against ever higher thresholds."""
    nodes = []
    for tree in range(n_trees):
        for split in range(n_splits):
            at = len(nodes)
            nodes += [[0, at + 1, tree * n_splits + split, 0], [0, at + 1, np.inf, split]]
        nodes.append([0, len(nodes), np.inf, n_splits])
    return Forest(["a"], list(range(0, len(nodes), 2 * n_splits + 1)), nodes)


def test_the_largest_tree_that_loads_is_scored_right():
    forest, x = comb(127), np.arange(-1, 129, 0.5)
    forest._check_state()
    np.testing.assert_array_equal(forest.score(x[:, None]), np.ceil(x).clip(0, 127))


@pytest.mark.one_backend
@pytest.mark.parametrize("shape, cause", [((128, 1), "many nodes"), ((64, 2), "many thresholds")])
def test_a_forest_beyond_the_kernels_bytes_is_refused(shape, cause):
    with pytest.raises(ValueError, match=cause):
        comb(*shape)._check_state()
