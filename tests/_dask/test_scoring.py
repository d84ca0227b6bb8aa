import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from tests import zoo

pytestmark = pytest.mark.one_backend

PAIRS = pd.DataFrame(zoo.PAIRS * 3, np.arange(15) * 10)
METHODS = ("decision_function", "predict", "predict_proba", "is_known")
OF_PAIRS = [name for name in zoo.ZOO if getattr(getattr(fr, name), "job", "") in ("trust", "links")]


@pytest.mark.parametrize("name", [*OF_PAIRS, "RatingPredictor"])
def test_lazy_answers_are_the_eager_ones(dd, name):
    model, frame = zoo.fitted(name), dd.from_pandas(PAIRS, 3)
    for method in (getattr(model, x) for x in METHODS if hasattr(model, x)):
        lazy = method(frame.map_partitions(lambda part: part[part.index > 50]))
        answers = lazy.compute()
        assert answers.index.tolist() == PAIRS.index[6:].tolist()
        np.testing.assert_allclose(answers, method(PAIRS[6:]))
        assert np.all(lazy.dtypes == answers.dtypes) if answers.ndim > 1 else lazy.name


def test_nothing_is_read_until_it_is_computed(dd):
    def unreadable(_):
        raise OSError("read")

    lazy = zoo.fitted("TrustPredictor").predict_proba(dd.from_map(unreadable, [0], meta=PAIRS[:0]))
    assert list(lazy.columns) == ["distrust", "trust"]
    with pytest.raises(OSError, match="read"):
        lazy.compute()


def test_other_arguments_are_passed_on(dd):
    model, frame = zoo.fitted("RatingPredictor"), dd.from_pandas(PAIRS, 2)
    table = model.predict(pairs=frame, return_std=True).compute()
    np.testing.assert_array_equal(table[["rating", "std"]].T, model.predict(PAIRS, True))


def test_a_later_update_does_not_change_a_lazy_answer(dd):
    model = zoo.fitted("TrustForecaster")
    before, lazy = model.decision_function(PAIRS), model.decision_function(dd.from_pandas(PAIRS, 2))
    model.update([(1, 2, -1, 2e9)] * 5)
    assert (model.decision_function(PAIRS) != before).any()
    np.testing.assert_array_equal(lazy.compute(), before)


def test_a_cluster_scores_beside_the_pairs(dd, cluster):
    frame = dd.from_pandas(PAIRS.set_axis(["from", "to"], axis=1)[["to", "from"]], 4)
    with cluster():
        for model in map(zoo.fitted, ("TrustPredictor", "LinkPredictor")):
            table = frame.assign(score=model.decision_function(frame)).compute()
            np.testing.assert_allclose(table["score"], model.decision_function(PAIRS))


def test_ids_match_by_spelling_in_every_partition():
    dask, dd = map(pytest.importorskip, ("dask", "dask.dataframe"))
    stars = fr.datasets.make_ratings(30, 25, 200, random_state=0)[["user", "item", "rating"]]
    parts = [stars[:100], stars[100:].astype({"user": str})]
    mixed = dd.from_delayed(list(map(dask.delayed, parts)), meta=stars[:0], verify_meta=False)
    with dask.config.set(scheduler="sync"):
        local, remote = (fr.ALS(n_factors=3, random_state=0).fit(x) for x in (stars, mixed))
        for model in (local, remote):
            found = model.predict(mixed).compute()
            np.testing.assert_allclose(found, local.predict(stars), rtol=1e-4)


def test_lists_for_all_users(dd):
    model = zoo.fitted("Recommender")
    users = dd.from_pandas(pd.Series(range(32)), 3)
    lists = model.recommend(users, k=3).compute().reset_index(drop=True)
    pd.testing.assert_frame_equal(lists, model.recommend(range(32), k=3), rtol=1e-4)
