"""What each model learns, and that it survives a file, a fork and any thread count."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import fastrust as fr
from fastrust._compute import report_progress
from fastrust.datasets.ratings import make_ratings
from fastrust.evaluation.rating_splits import split_ratings
from fastrust.ratings.baselines import Biases
from fastrust.ratings.posterior import MeanProduct

one_backend = pytest.mark.one_backend


def test_error_against_the_biases(model, split, rmse):
    biases = rmse(Biases().fit(split.ratings), split.hidden)
    margin = {"NLF": -0.01, "TLNNLF": 0.01}.get(type(model).__name__, 0.02)  # NLF has no biases
    assert rmse(model.fit(split.ratings), split.hidden) < biases - margin


@one_backend
@pytest.mark.parametrize(
    "name, gain", [("RatingPredictor", 0.02), ("CMF", 0.02), ("TLNNLF", 0.003)]
)
def test_likes_help_when_stars_are_scarce(name, gain, ratings, rmse):
    scarce = split_ratings(ratings, star_share=0.2)
    model = getattr(fr, name)(n_factors=8, random_state=0)
    alone = rmse(model.fit(scarce.ratings), scarce.hidden)
    assert rmse(model.fit(*scarce.training), scarce.hidden) < alone - gain


@one_backend
def test_likes_without_dislikes_do_not_lift_predictions(predictor, ratings, rmse):
    scarce = split_ratings(ratings, star_share=0.2)
    alone = rmse(predictor.fit(scarce.ratings), scarce.hidden)
    predictor.fit(scarce.ratings, scarce.likes.query("like == 1")[["user", "item"]])
    assert rmse(predictor, scarce.hidden) < alone
    assert abs(predictor.predict(scarce.hidden).mean() - scarce.hidden["rating"].mean()) < 0.1


@one_backend
def test_clicks_inform_the_prior_and_never_the_stars(predictor, ratings, rmse):
    scarce = split_ratings(ratings, star_share=0.2)
    alone = rmse(predictor.fit(scarce.ratings), scarce.hidden)
    assert rmse(predictor.fit(scarce.ratings, clicks=scarce.likes), scarce.hidden) < alone
    before = predictor.predict(scarce.hidden)
    predictor.fit(scarce.ratings, clicks=scarce.likes.assign(like=1 - scarce.likes["like"]))
    assert np.array_equal(predictor.predict(scarce.hidden), before)


@one_backend
def test_intervals_on_movielens(real_data):
    train, test = (fr.read_ratings(real_data(f"ml-100k-u1.{x}.gz")) for x in ("base", "test"))
    stars, std = fr.RatingPredictor(random_state=0).fit(train).predict(test, return_std=True)
    errors = (stars - test["rating"].to_numpy())[np.argsort(std)]
    assert np.sqrt(np.mean(errors**2)) < 0.886
    assert 0.87 < np.mean(np.abs(errors) <= 1.645 * np.sort(std)) < 0.93
    narrowest, *_, widest = (np.mean(fifth**2) for fifth in np.array_split(errors, 5))
    assert widest > narrowest


@one_backend
def test_the_running_mean_is_exact_within_its_rank():
    rng = np.random.default_rng(0)
    basis, total = rng.normal(size=(25, 6)), 0
    mean = MeanProduct([np.arange(40), np.arange(25)], n_factors=3, rank=6)
    for _ in range(23):
        users = rng.normal(size=(40, 4)).astype(np.float32)
        items = (basis @ rng.normal(size=(6, 4))).astype(np.float32)
        mean.add(users, items)
        total += users[:, :3] @ items[:, :3].T + users[:, 3:] + items[:, 3]
    users, items = mean.vectors()
    found = users[:, :-1] @ items[:, :-1].T + users[:, -1:] + items[:, -1]
    np.testing.assert_allclose(found, total / 23, atol=2e-3)


@one_backend
@pytest.mark.parametrize("unit", [0.2, 1e6])
def test_predictions_scale_with_the_ratings(model, split, unit):
    expected = model.fit(split.ratings).predict(split.hidden)
    model.fit(split.ratings.assign(rating=split.ratings["rating"] * unit))
    np.testing.assert_allclose(model.predict(split.hidden) / unit, expected, atol=0.01)


@pytest.mark.parametrize(
    "stars", [[1, 9000, 1, 1], [4, 4, 4, 4], [0, 0, 0, 0], [-3, 0, 2, -1], [5]]
)
def test_tiny_and_odd_ratings_stay_on_their_scale(model, stars):
    rows = list(zip("aabc", "xyxz", stars, strict=False))
    model.set_params(n_factors=20).fit(rows).update([("d", "w", stars[0])])
    found = model.predict([(user, item) for user in "abde" for item in "xyzwv"])
    assert min(stars) <= found.min() <= found.max() <= max(stars)
    assert np.isfinite(model.recommend(["a", "e"])[["score", "rating"]]).all(axis=None)
    assert np.isfinite(model.similar_items()["score"]).all()


@one_backend
def test_save_and_pickle_continue_alike(model, split, tmp_path):
    first, second = split.hidden[:100], split.hidden[100:].assign(item=lambda x: x["item"] + 3)
    model.fit(split.ratings).save(tmp_path / "fresh")
    model.update(first).save(tmp_path / "updated")
    copies = [fr.load(tmp_path / "updated"), pickle.loads(pickle.dumps(model))]
    copies.append(fr.load(tmp_path / "fresh").update(first))
    expected = model.update(second).recommend()
    for other in copies:
        pd.testing.assert_frame_equal(other.update(second).recommend(), expected, check_exact=True)


@one_backend
@pytest.mark.parametrize(
    "part, name, damage",
    [
        ("history_", "columns", lambda x: x + 10**6),
        ("history_", "columns", lambda x: x[::-1].copy()),
        ("history_", "offsets", lambda x: x[::-1].copy()),
        ("history_", "weights", lambda x: np.ones(3, np.float32)),
        ("history_", "n_columns", lambda x: x + 1),
        ("users_", "vectors", lambda x: x[:-1]),
        ("items_", "precision", lambda x: x[:-1]),
        ("taste_", "users", lambda x: x[:-1]),
        ("taste_", "items", lambda x: x[:, :-1].copy()),
        ("user_doubt_", "variances", lambda x: x[:-1]),
    ],
)
def test_a_damaged_file_is_refused(predictor, split, tmp_path, part, name, damage):
    owner = getattr(predictor.set_params(n_iter=1).fit(split.ratings), part)
    setattr(owner, name, damage(getattr(owner, name)))
    predictor.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        fr.load(tmp_path / "model")


@pytest.fixture(scope="module")
def large():
    """Enough for several blocks in every loop."""
    return split_ratings(make_ratings(2500, 600, 130_000, random_state=1), star_share=0.6)


@pytest.mark.parametrize("name", ["RatingPredictor", "ALS"])
def test_results_do_not_depend_on_threads(name, large):
    lists = []
    for n_threads in (1, 2, 4):
        with fr.config_context(n_threads=n_threads):
            model = getattr(fr, name)(n_factors=4, n_iter=2, random_state=0)
            lists.append(model.fit(*large.training).recommend())
    assert lists[0].equals(lists[1]) and lists[0].equals(lists[2])


@one_backend
@pytest.mark.filterwarnings("ignore:.*fork")
def test_calls_from_threads_and_from_a_forked_child(als, large):
    with fr.config_context(n_threads=2):
        expected = clone(als).fit(large.ratings).recommend()
        als.fit(large.ratings)
        with ThreadPoolExecutor(3) as pool:
            assert all(pool.map(lambda _: als.recommend().equals(expected), range(3)))
        if not (child := os.fork()):
            try:
                os._exit(int(not als.fit(large.ratings).recommend().equals(expected)))
            finally:
                os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


@one_backend
def test_results_do_not_depend_on_the_hash_seed(python):
    code = """
import fastrust as fr
rows = [(f"u{n % 7}", f"i{n % 11}", n % 5) for n in range(40)]
print(fr.RatingPredictor(n_iter=5, random_state=0).fit(rows).recommend().to_csv())
"""
    assert python(code, PYTHONHASHSEED=1) == python(code, PYTHONHASHSEED=2)


@one_backend
def test_an_interrupted_fit_leaves_the_model_as_it_was(model, split):
    def interrupt():
        raise KeyboardInterrupt

    @contextmanager
    def listener(name, steps):
        yield interrupt

    before = pickle.dumps(model.fit(split.hidden))
    with report_progress(listener), pytest.raises(KeyboardInterrupt):
        model.fit(split.ratings)
    assert pickle.dumps(model) == before


@one_backend
def test_settings_are_checked_and_an_unfitted_model_says_so(model, split):
    for name in model.get_params().keys() - {"random_state"}:
        with pytest.raises(ValueError, match=name):
            clone(model).set_params(**{name: 0}).fit(split.ratings)
    with pytest.raises(MemoryError, match="fewer factors"):
        clone(model).set_params(n_factors=10**7).fit(split.ratings)
    for call in (model.predict, model.recommend, model.similar_items, model.update):
        with pytest.raises(NotFittedError):
            call([])
