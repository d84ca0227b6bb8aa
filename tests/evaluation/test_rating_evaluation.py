import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

import fastrust as fr
from fastrust.datasets.ratings import make_ratings
from fastrust.evaluation.ranking import ranking_metrics
from fastrust.evaluation.rating_splits import split_ratings

pytestmark = pytest.mark.one_backend


@pytest.fixture(scope="module")
def ratings():
    return make_ratings(100, 60, 2500, random_state=0)


def pairs_of(table):
    return set(zip(table["user"], table["item"], strict=True))


def test_the_generator_is_seeded_and_repeats_no_pair(ratings):
    assert ratings.equals(make_ratings(100, 60, 2500, random_state=0))
    assert len(pairs_of(ratings)) == 2500 and set(ratings["rating"]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("star_share", [None, 0.1])
@pytest.mark.parametrize("split", ["random", "time"])
def test_no_hidden_pair_is_left_in_training(ratings, split, star_share):
    repeated = pd.concat([ratings, ratings.sample(900, random_state=0)])
    votes = ratings[["user", "item"]].assign(like=1)
    parts = split_ratings(repeated, split=split, likes=votes, clicks=votes, star_share=star_share)
    hidden = pairs_of(parts.hidden)
    assert len(hidden) == len(parts.hidden) > 200
    assert not any(hidden & pairs_of(table) for table in parts.training)
    assert pairs_of(parts.likes) == pairs_of(parts.clicks) == pairs_of(ratings) - hidden


def test_a_time_split_shows_nothing_from_after_the_cut():
    stars = [(0, 0, 1, 1), (0, 1, 2, 2), (0, 0, 5, 8), (1, 1, 3, 9)]
    others = [(2, 0, 1, 3), (2, 1, 1, 8)]
    clicks = pd.DataFrame(others, columns=["user", "item", "device", "time"])
    parts = split_ratings(stars, 0.5, split="time", likes=others, clicks=clicks)
    assert parts.ratings["rating"].tolist() == [1, 2]
    assert pairs_of(parts.hidden) == {(1, 1)}
    assert pairs_of(parts.likes) == pairs_of(parts.clicks) == {(2, 0)}
    with pytest.raises(ValueError, match="column of times"):
        split_ratings([row[:3] for row in stars], split="time")


def test_likes_that_reveal_every_rating_give_no_advantage(ratings):
    model = fr.RatingPredictor(n_factors=4, n_iter=10)
    likes = ratings.assign(rating=ratings["rating"] >= 4)
    plain, tempted = (fr.evaluation.compare(model, ratings, [0], likes=x) for x in (None, likes))
    assert list(plain.index) == ["RatingPredictor", "biases", "popularity"]
    assert plain["rmse"].equals(tempted["rmse"])


def test_ndcg_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, truth = rng.random((20, 30)), rng.random((20, 30)) < 0.3
    users, items = np.indices(scores.shape).reshape(2, -1)
    ranks = (-scores).argsort().argsort().ravel() + 1
    lists = pd.DataFrame({"user": users, "item": items, "rank": ranks})
    found = ranking_metrics(lists, np.argwhere(truth), k=5)
    assert found["ndcg@5"] == pytest.approx(ndcg_score(truth, scores, k=5))
    recalls = (truth & (ranks.reshape(20, 30) <= 5)).sum(axis=1) / truth.sum(axis=1)
    assert found["recall@5"] == pytest.approx(recalls.mean())
