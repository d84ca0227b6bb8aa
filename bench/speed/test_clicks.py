"""Lists from clicks on Gowalla, beside implicit's ALS."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

import fastrust as fr
from fastrust.evaluation import ranking_metrics

CONTENDERS = ["cpp", "numba", "implicit"]
_fitted = {}


@pytest.fixture(scope="module")
def gowalla(real_data):
    return [pd.read_csv(real_data(f"gowalla-{part}.csv.gz")) for part in ("train", "test")]


def ours(train):
    model = _fitted["ours"] = fr.Recommender(random_state=0).fit(train)
    return model.recommend(k=20)


def theirs(train):
    from implicit.als import AlternatingLeastSquares

    met = sp.csr_matrix((np.ones(len(train), np.float32), (train["user"], train["item"])))
    threads, users = fr.backend_info()["n_threads"], np.arange(met.shape[0])
    with threadpool_limits(1, "blas"):  # as implicit asks
        peer = AlternatingLeastSquares(
            256, 30, 20, iterations=15, num_threads=threads, random_state=0
        )
        peer.fit(met, show_progress=False)
    _fitted["implicit"], items = (peer, met), peer.recommend(users, met, N=20)[0]
    ranks = np.tile(np.arange(1, 21), len(users))
    return pd.DataFrame({"user": users.repeat(20), "item": items.ravel(), "rank": ranks})


@pytest.mark.parametrize("contender", CONTENDERS)
def test_fit_and_recommend(race, note, gowalla, contender):
    work, (train, test) = "Recommender, fit and top 20 for every user of Gowalla", gowalla
    run = theirs if contender == "implicit" and pytest.importorskip("implicit") else ours
    lists = race(work, contender, lambda: run(train), rounds=2, must=2)
    assert len(lists) == 20 * train["user"].nunique() and lists.merge(train).empty
    note(f"{work}: recall {ranking_metrics(lists, test, 20)['recall@20']:.4f} by {contender}")


@pytest.mark.parametrize("contender", CONTENDERS)
def test_one_user(race, gowalla, contender):
    """A thousand users one at a time, and others in each round."""
    name, starts = "implicit" if contender == "implicit" else "ours", count()
    if name not in _fitted:
        (ours if name == "ours" else theirs)(gowalla[0])
    model = _fitted[name]

    def serve():
        users = range(next(starts), 29_000, 29)
        if name == "ours":
            return [len(model.recommend([user], k=20)) for user in users]
        return [len(model[0].recommend(user, model[1][user], N=20)[0]) for user in users]

    assert set(race("1,000 lists there, one at a time", contender, serve, rounds=3, must=3)) == {20}
