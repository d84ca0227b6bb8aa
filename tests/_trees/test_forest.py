import lightgbm
import numpy as np
import pytest

from fastrust._trees.forest import FeatureKinds, Forest


@pytest.mark.parametrize("n_leaves", [2, 40])
@pytest.mark.parametrize("n_rows", [3, 129, 4601])
def test_scores_equal_lightgbm_and_contributions_sum_to_them(n_leaves, n_rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, 4)).round(1).astype(np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=n_rows) > 0
    settings = {"objective": "binary", "num_leaves": n_leaves, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(x * np.float32([1, 1, 1, 0]), y), 20)
    forest = check_against(booster, x, FeatureKinds())
    assert not forest.contributions(by_name(x))[:, 3].any()


def by_name(x):
    """In reverse, and beside a stranger, as neither may matter."""
    return dict(zip("edcba", [x[:, 0], *x.T[::-1]], strict=True))


def check_against(booster, x, kinds):
    forest = Forest.from_lightgbm(list("abcd"), booster.dump_model()["tree_info"], kinds)
    forest._check_state()
    scores = forest.score(by_name(x))
    np.testing.assert_allclose(scores, booster.predict(x, raw_score=True), atol=1e-12)
    parts = forest.contributions(by_name(x))
    np.testing.assert_allclose(forest.base + parts.sum(axis=1), scores, atol=1e-12)
    return forest


@pytest.mark.parametrize("n_levels", [3, 40, 126])
def test_gaps_and_categories_score_as_in_lightgbm(n_levels):
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=(9000, 2)), rng.integers(n_levels, size=(9000, 2))].astype(np.float32)
    x[rng.random(x.shape) < 0.2] = np.nan
    levels = np.nan_to_num(x[:, 2:], nan=1).astype(int)
    odds = np.nan_to_num(x[:, 0], nan=2) - 2 * np.isnan(x[:, 1]) + (levels % 3).prod(axis=1) - 1
    rows = lightgbm.Dataset(x, odds + rng.logistic(size=9000) > 0, categorical_feature=[2, 3])
    settings = {"objective": "binary", "max_bin": 63, "verbosity": -1, "num_threads": 1}
    x = np.r_[x, [[np.nan, 3e38, 500, n_levels]]].astype(np.float32)  # levels never seen
    forest = check_against(lightgbm.train(settings, rows, 20), x, FeatureKinds("abcd", "cd"))
    assert forest.gap_splits and forest.category_splits


def test_a_gap_that_training_never_saw_follows_most_rows():
    x = np.arange(1, 1001.0)[:, None]
    settings = {"objective": "binary", "num_leaves": 2, "max_bin": 63, "verbosity": -1}
    for cut, usual in ((200, 900), (800, 100)):
        booster = lightgbm.train(
            settings | {"num_threads": 1}, lightgbm.Dataset(x, x[:, 0] > cut), 1
        )
        forest = Forest.from_lightgbm(["a"], booster.dump_model()["tree_info"], FeatureKinds("a"))
        gap, like_most = forest.score({"a": np.array([np.nan, usual])})
        assert gap == like_most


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
    np.testing.assert_array_equal(forest.score({"a": x}), np.ceil(x).clip(0, 127))


@pytest.mark.one_backend
@pytest.mark.parametrize("shape, cause", [((128, 1), "many nodes"), ((64, 2), "many thresholds")])
def test_a_forest_beyond_the_kernels_bytes_is_refused(shape, cause):
    with pytest.raises(ValueError, match=cause):
        comb(*shape)._check_state()
