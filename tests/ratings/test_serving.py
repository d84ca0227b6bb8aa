"""recommend, similar_items and update."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from fastrust.evaluation.ranking import ranking_metrics
from fastrust.ratings.baselines import Popularity

one_backend = pytest.mark.one_backend


def pairs_of(table):
    return set(zip(table["user"], table["item"], strict=True))


@pytest.mark.parametrize("by", ["relevance", "rating"])
def test_lists_are_unseen_ordered_and_nested(als, split, by):
    likes, clicks = split.hidden[:500].assign(rating=0), split.hidden[500:1000]
    long = als.fit(split.ratings, likes, clicks).recommend(k=50, by=by)
    assert list(long.columns) == ["user", "item", "rank", "score", "rating"]
    assert not pairs_of(long) & (pairs_of(split.ratings) | pairs_of(likes) | pairs_of(clicks))
    assert (long.groupby("user")["score"].diff().dropna() <= 0).all()
    assert np.array_equal(long["rating"], als.predict(long))
    assert als.recommend(k=3, by=by).equals(long.query("rank <= 3").reset_index(drop=True))
    if by == "rating":
        np.testing.assert_allclose(long["score"].clip(1, 5), long["rating"], atol=1e-5)


@one_backend
def test_default_lists_beat_popularity_and_the_plain_order(predictor, split):
    relevant = split.hidden.query("rating >= 4")
    lists = predictor.fit(split.ratings).recommend(), predictor.recommend(by="rating")
    popular = Popularity().fit(split.ratings).recommend(by="rating")
    ours, *others = (ranking_metrics(x, relevant)["ndcg@10"] for x in (*lists, popular))
    assert ours > max(others)


@pytest.mark.parametrize("by", ["relevance", "rating"])
def test_filters_equal_filtering_the_full_list(als, split, by):
    users = [5, 9999, 3]
    full = als.fit(split.ratings).recommend(users, k=999, by=by)
    some = full.groupby("user").head(2)[["user", "item"]]
    odd = range(1, 400, 2)
    for options, kept in [
        ({"items": [*odd, 1]}, full["item"] % 2 == 1),
        ({"items": []}, full["item"] < 0),
        ({"exclude": odd}, full["item"] % 2 == 0),
        ({"exclude": []}, full["item"] >= 0),
        ({"exclude": some[["item", "user"]]}, ~full.index.isin(some.index)),
        (
            {"exclude": pairs_of(some), "items": odd},
            ~full.index.isin(some.index) & (full["item"] % 2 == 1),
        ),
    ]:
        found = als.recommend(users, k=5, by=by, **options)[["user", "item"]]
        expected = full[kept].groupby("user").head(5)[["user", "item"]]
        assert found.to_numpy().tolist() == expected.to_numpy().tolist()


def test_short_lists_are_not_padded(als):
    als.fit([("all", "x", 1), ("all", "y", 5), ("most", "x", 2)])
    assert pairs_of(als.recommend(k=5)) == {("most", "y")}
    assert als.recommend([]).empty and als.predict([]).shape == (0,)


@one_backend
def test_unseen_ids_get_a_marked_fallback(predictor, split):
    pairs = [(0, 0), (-1, 0), (0, -1), (-1, -1)]
    stars, std = predictor.fit(split.ratings).predict(pairs, return_std=True)
    assert predictor.is_known(pairs).tolist() == [True, False, False, False]
    assert abs(stars[3] - split.ratings["rating"].mean()) < 0.4
    assert std[0] < min(std[1:3]) and max(std[1:3]) < std[3]
    popular = split.ratings["item"].value_counts().index[:20]
    assert predictor.recommend(-1, k=3)["item"].isin(popular).all()


def test_similar_items_are_the_nearest_by_cosine(als, split):
    factors = als.fit(split.ratings).item_factors_
    units = factors.div(np.linalg.norm(factors, axis=1), axis=0)
    expected = (units @ units.loc[7]).drop(7).nlargest(5)
    found = als.similar_items(7, k=5)
    assert found["similar"].tolist() == expected.index.tolist()
    np.testing.assert_allclose(found["score"], expected, atol=1e-5)
    with pytest.raises(ValueError, match="999 is not in the model"):
        als.similar_items([7, 999])


@one_backend
def test_recommend_never_holds_users_by_items(als):
    ids = np.arange(6000)
    als.set_params(n_iter=1).fit(pd.DataFrame({"user": ids, "item": ids, "rating": ids % 5}))
    als.recommend(0)
    tracemalloc.start()
    als.recommend(k=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(ids) ** 2 / 4


@one_backend
@pytest.mark.parametrize("end", ["user", "item"])
def test_newcomers_are_predicted_nearly_as_after_a_refit(model, split, rmse, end):
    is_late, hidden = split.ratings[end] < 30, split.hidden[split.hidden[end] < 30]
    refitted = rmse(model.fit(split.ratings), hidden)
    unseen = rmse(model.fit(split.ratings[~is_late]), hidden)
    late = split.ratings[is_late]
    for part in range(3):
        model.update(late[part::3])
    assert rmse(model, hidden) < min(refitted + 0.06, unseen - 0.05)
    assert not pairs_of(model.recommend(k=999)) & pairs_of(split.ratings)


@one_backend
@pytest.mark.parametrize("end", ["user", "item"])
def test_newcomers_are_ranked(als, split, end):
    is_late = split.ratings[end] < 30
    relevant = split.hidden[(split.hidden[end] < 30) & (split.hidden["rating"] >= 4)]
    refitted = ranking_metrics(als.fit(split.ratings).recommend(), relevant)["recall@10"]
    als.fit(split.ratings[~is_late]).update(split.ratings[is_late])
    assert ranking_metrics(als.recommend(), relevant)["recall@10"] > 0.7 * refitted


def test_one_more_rating_keeps_the_old_ones(model, split):
    user = split.ratings["user"].value_counts().index[0]
    item = model.fit(split.ratings).recommend(user)["item"][0]
    grid = [(u, i) for u in (user, user + 1) for i in range(150)]
    before = model.predict(grid).reshape(2, -1)
    after = model.update([(user, item, 1)]).predict(grid).reshape(2, -1)
    assert after[0, item] < before[0, item]
    assert np.abs(after[0] - before[0]).mean() < 0.15
    assert np.array_equal(after[1], before[1])
    seen = {item, *split.ratings["item"][split.ratings["user"] == user]}
    assert set(model.recommend(user, k=999)["item"]) == set(range(150)) - seen


@one_backend
def test_a_new_rating_replaces_the_old_and_outranks_likes_and_clicks(predictor, split):
    grid = [(-1, item) for item in range(150)]
    direct = predictor.fit(split.ratings).update([(-1, 0, 5)]).predict(grid, return_std=True)
    predictor.fit(split.ratings).update(clicks=[(-1, 0)]).update(likes=[(-1, 0, 0)])
    predictor.update([(-1, 0, 2)]).update([(-1, 0, 5)]).update([(-1, 0, 5)])
    predictor.update(likes=[(-1, 0, 0)], clicks=[(-1, 0)]).update([])
    np.testing.assert_allclose(predictor.predict(grid, return_std=True), direct, atol=1e-4)


@one_backend
def test_intervals_narrow_as_a_newcomer_rates(predictor, split):
    predictor.fit(split.ratings)
    widths = [
        predictor.update([(-1, item, 3) for item in range(n)]).predict([(-1, 99)], True)[1][0]
        for n in (0, 3, 30)
    ]
    assert widths[0] > widths[1] > widths[2]


@one_backend
def test_one_wild_rating_does_not_spoil_the_lists(als, split):
    wild = pd.concat([split.ratings, pd.DataFrame({"user": [-1], "item": [-1], "rating": [9000]})])
    relevant = split.hidden.query("rating >= 4")
    clean, spoilt = (
        ranking_metrics(als.fit(rows).recommend(), relevant)["ndcg@10"]
        for rows in (split.ratings, wild)
    )
    assert spoilt > 0.7 * clean
