"""Awkward ratings and short lists, for every rating model."""

import pickle
from itertools import count

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from fastrust._compute import threads
from fastrust.evaluation import ranking_metrics
from tests.cases.families import RATINGS, make, rows_of, table_for

every_model = pytest.mark.parametrize("name", RATINGS)


@every_model
def test_a_stored_zero_is_a_rating_or_a_dislike(name):
    table = table_for(name).iloc[:, :3].sort_values(["user", "item"])
    users, items, stars = table.to_numpy().T
    sparse_stars = sp.csr_array((stars - 1, (users, items)))
    sparse_likes = sp.csr_array((stars // 4, (items, users))).tocoo()
    likes = np.column_stack([*sparse_likes.coords, 2 * sparse_likes.data - 1])
    assert (sparse_stars.data == 0).any() and (sparse_likes.data == 0).any()
    listed = make(name).fit(table.assign(rating=stars - 1), likes)
    assert_array_equal(
        make(name).fit(sparse_stars, sparse_likes).predict(table), listed.predict(table)
    )


@every_model
@pytest.mark.parametrize("by", ["relevance", "rating"])
def test_lists_are_nested_and_unpadded_even_when_all_is_tied(name, by):
    rows = [("all", item, 4) for item in range(9)] + [("most", item, 4) for item in range(8)]
    model = make(name, n_factors=20).fit([*rows, ("one", 0, 4)])
    long = model.recommend(k=50, by=by)
    assert long.groupby("user")["item"].agg(set).to_dict() == {"most": {8}, "one": {*range(1, 9)}}
    assert (long["rating"] == 4).all() and np.isfinite(long["score"]).all()
    assert model.recommend(k=3, by=by).equals(long.query("rank <= 3").reset_index(drop=True))
    assert len(model.similar_items([0], k=50)) == 8


@pytest.mark.one_backend
@every_model
def test_a_missing_rating_is_named_and_the_batch_is_refused_whole(name):
    table = table_for(name)
    model = make(name).fit(table)
    before = model.predict(table)
    for call in (model.fit, model.update):
        with pytest.raises(ValueError, match="row 1: the rating is missing"):
            call([(*rows_of(table)[0][:2], 1), (2, 2, np.nan)])
    assert_array_equal(model.predict(table), before)


@pytest.mark.one_backend
@every_model
def test_an_update_interrupted_at_any_kernel_leaves_the_model_as_it_was(name, monkeypatch):
    table = table_for(name)
    model, drive = make(name).fit(table), threads._drive
    before = pickle.dumps(model)

    def counted(*arguments):
        if next(calls) == fatal:
            raise KeyboardInterrupt
        drive(*arguments)

    monkeypatch.setattr(threads, "_drive", counted)
    for fatal in count():
        calls = count()
        try:
            model.update([(1, 2, 5), (1, 99, 1), (99, 2, 9)])
            break
        except KeyboardInterrupt:
            assert pickle.dumps(model) == before, fatal
    assert fatal


@pytest.mark.one_backend
def test_ranking_metrics_match_ids_as_models_do():
    lists = pd.DataFrame({"rank": [1, 2, 3], "item": [1, "1", (1, 2)], "user": 2**70})
    assert ranking_metrics(lists, [(2**70, "1"), (2**70, (1, 2))], k=2)["recall@2"] == 0.5
    with pytest.raises(TypeError, match="has type"):
        ranking_metrics(lists.assign(user=7), [("7", 1)])
    with pytest.raises(ValueError, match="count from 1"):
        ranking_metrics(lists.assign(rank=[0, 1, 2]), lists)
