"""Awkward tables and matrices."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

pytestmark = pytest.mark.one_backend


def stored(model):
    """The ratings that a model holds, by pair."""
    rows = model.history_
    pairs = model.users_.index.ids[rows.row_numbers()], model.items_.index.ids[rows.columns]
    values = model.scale_.decode(rows.values).round(4)
    return dict(zip(zip(*pairs, strict=True), values, strict=True))


@pytest.mark.parametrize(
    "data",
    [
        [(0, 1, 4), (1, 0, 0), (0, 1, 5)],
        np.array([(0, 1, 4), (1, 0, 0), (0, 1, 5.0)]),
        pd.DataFrame({"item": [1, 0, 1], "user": [0, 1, 0], "stars": [5, 0, 4], "ts": [9, 1, 2]}),
        pd.DataFrame({"user": [0, 1, 0], "item": [1, 0, 1], "rating": [4, 0, 5]}).astype("Int64"),
        sp.coo_array(([4, 0, 5], ([0, 1, 0], [1, 0, 1]))),
        sp.csr_matrix(([4.0, 5.0, 0.0], [1, 1, 0], [0, 2, 3])),
    ],
)
def test_the_latest_repeat_wins_a_zero_is_kept_and_the_input_is_untouched(als, data):
    def contents():
        if sp.issparse(data):
            return data.data.tobytes(), (
                data.col if data.format == "coo" else data.indices
            ).tobytes()
        return np.array(data).tolist()

    before = contents()
    assert stored(als.fit(data)) == {(0, 1): 5, (1, 0): 0}
    assert als.n_merged_ == 1
    assert contents() == before


def test_a_stored_zero_or_minus_one_is_a_dislike(predictor):
    stars = [(0, 0, 5), (1, 1, 1)]
    likes = sp.coo_array(([0, 1, -1, 0], ([0, 1, 2, 0], [1, 0, 0, 0])))
    expected = {(0, 0): 5, (1, 1): 1, (0, 1): 1, (1, 0): 5, (2, 0): 1}
    assert stored(predictor.fit(stars, likes)) == expected


@pytest.mark.parametrize(
    "ids", [[1, "1", (1, 2)], [2**53, 2**53 + 1, -5], [10**18, 2**70, -5], ["007", "7", "NA"]]
)
def test_ids_stay_distinct_and_unchanged(als, ids):
    als.fit([(x, x, 1.5 + at) for at, x in enumerate(ids)])
    lists = als.recommend(ids)
    assert set(zip(lists["user"], lists["item"], strict=True)) == {
        (user, item) for user in ids for item in ids if user != item
    }
    assert als.user_factors_.index.tolist() == als.item_factors_.index.tolist() == ids


def test_ids_of_another_type_are_refused(als, split):
    als.fit(split.ratings)
    for call in (
        lambda: als.predict([("1", 1)]),
        lambda: als.recommend(["1"]),
        lambda: als.update([("1", 1, 3)]),
        lambda: als.fit(split.ratings, likes=[("1", 1, 1)]),
    ):
        with pytest.raises(TypeError, match="has type str"):
            call()


def test_names_seen_in_fit_win_over_position(als, split):
    names = {"user": "who", "item": "what"}
    expected = als.fit(split.ratings).predict(split.hidden)
    als.fit(split.ratings.rename(columns=names))
    assert np.array_equal(als.predict(split.hidden.rename(columns=names).iloc[:, ::-1]), expected)


@pytest.mark.parametrize("call", ["fit", "update"])
@pytest.mark.parametrize(
    "data, message",
    [
        ({"ratings": [(1, 1, 3), (2, 2, np.nan)]}, "row 1: the rating is missing"),
        ({"ratings": [(1, 1, 3), (2, 2, np.inf)]}, "row 1: .* not finite"),
        ({"ratings": [(1, 1, 3), (2, 2, "good")]}, "row 1: .* not a number"),
        ({"ratings": [(1, 1, 3), (None, 2, 1)]}, "row 1: the user is blank"),
        ({"ratings": [(1, 1, 3), (2, 2, 1e300)]}, "too large|row 1: .* far outside"),
        ({"ratings": pd.DataFrame({"user": [1], "item": [1], "price": [9]})}, "among 'price'"),
        ({"ratings": np.ones((6, 6))}, "scipy.sparse"),
        (
            {"ratings": [(1, 1, 3)], "likes": [(1, 2, 1), (1, 3, 4)]},
            "row 1: the like '4' is neither 1",
        ),
    ],
)
def test_bad_input_is_named_and_changes_nothing(als, split, call, data, message):
    before = pickle.dumps(als.fit(split.hidden))
    with pytest.raises(ValueError, match=message):
        getattr(als, call)(**data)
    assert pickle.dumps(als) == before


def test_no_ratings(als):
    with pytest.raises(ValueError, match="no ratings"):
        als.fit([], likes=[(1, 1, 1)])
