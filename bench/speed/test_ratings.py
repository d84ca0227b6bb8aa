"""Fitting and recommending on MovieLens 1M, with a random tenth hidden.

Our fits start from a table of ids. Peers get the sparse matrices that they want ready made.
"""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

import fastrust as fr
from fastrust.evaluation.ranking import ranking_metrics
from fastrust.evaluation.rating_splits import split_ratings

OURS = ("cpp", "numba")
CMFREC = {"cmfrec, conjugate gradient": True, "cmfrec, Cholesky": False}


@pytest.fixture(scope="module")
def ratings(real_data):
    return fr.read_ratings(real_data("ml-1m-ratings.csv.gz"))


@pytest.fixture(scope="module")
def split(ratings):
    return split_ratings(ratings)


@pytest.fixture(scope="module")
def as_matrix(ratings):
    shape = ratings["user"].max() + 1, ratings["item"].max() + 1
    return lambda rows, values: sp.coo_matrix(
        (np.asarray(values, np.float32), (rows["user"], rows["item"])), shape
    )


def rmse(predicted, hidden):
    return float(np.sqrt(np.mean((np.clip(predicted, 1, 5) - hidden["rating"]) ** 2)))


def fit_cmfrec(stars, attributes=None, **settings):
    """In float32, without its final exact sweep or anything that only serving needs."""
    from cmfrec import CMF

    model = CMF(
        k=40,
        use_float=True,
        finalize_chol=False,
        precompute_for_predictions=False,
        nthreads=fr.backend_info()["n_threads"],
        **settings,
    )
    return model.fit(stars, U=attributes)


def cmfrec_rmse(model, hidden):
    return rmse(model.predict(hidden["user"].to_numpy(), hidden["item"].to_numpy()), hidden)


@pytest.mark.parametrize("contender", [*OURS, *CMFREC])
def test_als(race, note, split, as_matrix, contender):
    work = "ALS.fit, 40 factors, 15 sweeps"
    model = fr.ALS(random_state=0)
    if contender in OURS:
        race(work, contender, lambda: model.fit(split.ratings))
        error = rmse(model.predict(split.hidden), split.hidden)
        assert error < 0.849
    else:
        pytest.importorskip("cmfrec")
        stars, use_cg = as_matrix(split.ratings, split.ratings["rating"]), CMFREC[contender]
        settings = {"niter": 15, "lambda_": 0.05, "scale_lam": True, "use_cg": use_cg}
        must = 3 if use_cg else None
        peer = race(work, contender, lambda: fit_cmfrec(stars, **settings), rounds=3, must=must)
        error = cmfrec_rmse(peer, split.hidden)
        assert rmse(model.fit(split.ratings).predict(split.hidden), split.hidden) <= error < 0.87
    note(f"{work}: RMSE {error:.4f} by {contender}")


def test_als_memory(note, split):
    fr.ALS(n_iter=1).fit(split.hidden)  # loads the kernels
    tracemalloc.start()
    model = fr.ALS(n_iter=2).fit(split.ratings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    each = (peak - model.users_.vectors.nbytes - model.items_.vectors.nbytes) / len(split.ratings)
    note(f"ALS.fit peaks at {each:.1f} bytes a rating above its input and factors (must: 40)")
    assert each <= 40


@pytest.mark.parametrize("contender", [*OURS, "myFM"])
def test_rating_predictor(race, note, slow_peer, ratings, split, contender):
    work = "RatingPredictor.fit"
    model = fr.RatingPredictor(random_state=0)
    if contender in OURS:
        race(work, contender, lambda: model.fit(split.ratings), rounds=2)
        error = rmse(model.predict(split.hidden), split.hidden)
        assert error < 0.821
    else:
        slow_peer()
        myfm = pytest.importorskip("myfm")
        sizes = [int(ratings[end].max()) + 1 for end in ("user", "item")]

        def one_hot(rows):
            ends = zip(sizes, ("user", "item"), strict=True)
            return sp.hstack([sp.eye(n, format="csr")[rows[end].to_numpy()] for n, end in ends])

        x, y = one_hot(split.ratings).tocsr(), split.ratings["rating"].to_numpy()
        peer, settings = myfm.MyFMRegressor(rank=40), {"n_iter": 60, "n_kept_samples": 55}
        race(
            work,
            contender,
            lambda: peer.fit(x, y, group_shapes=sizes, **settings),
            rounds=1,
            must=10,
        )
        error = rmse(peer.predict(one_hot(split.hidden).tocsr()), split.hidden)
        assert rmse(model.fit(split.ratings).predict(split.hidden), split.hidden) < error < 0.86
    note(f"{work}: RMSE {error:.4f} by {contender}")


@pytest.mark.parametrize("contender", [*OURS, "cmfrec, likes as user attributes"])
def test_tlnnlf(race, note, ratings, as_matrix, contender):
    work, scarce = "TLNNLF.fit, a tenth as stars", split_ratings(ratings, star_share=0.1)
    if contender in OURS:
        model = race(work, contender, lambda: fr.TLNNLF(random_state=0).fit(*scarce.training))
        error = rmse(model.predict(scarce.hidden), scarce.hidden)
    else:
        pytest.importorskip("cmfrec")
        stars = as_matrix(scarce.ratings, scarce.ratings["rating"])
        likes = as_matrix(scarce.likes, 2 * scarce.likes["like"] - 1)
        peer = race(work, contender, lambda: fit_cmfrec(stars, likes, lambda_=15), rounds=3, must=3)
        error = cmfrec_rmse(peer, scarce.hidden)
    note(f"{work}: RMSE {error:.4f} by {contender}")
    assert error < 0.932


@pytest.mark.parametrize("contender", [*OURS, "implicit"])
@pytest.mark.parametrize("by, must", [("rating", 4), ("relevance", 2)])
def test_recommend(race, note, split, as_matrix, by, must, contender):
    """The model has served one user before, so the tables that it builds once are there."""
    work = f"ALS.recommend by {by}, top 10 for every user"
    if contender in OURS:
        model = fr.ALS(random_state=0).fit(split.ratings)
        model.recommend(1, by=by)
        lists = race(work, contender, lambda: model.recommend(by=by))
    else:
        implicit = pytest.importorskip("implicit")
        met = as_matrix(split.ratings, np.ones(len(split.ratings))).tocsr()
        users, threads = np.unique(split.ratings["user"]), fr.backend_info()["n_threads"]
        rows = met[users]
        with threadpool_limits(1, "blas"):  # as implicit asks
            peer = implicit.als.AlternatingLeastSquares(40, num_threads=threads, random_state=0)
            peer.fit(met, show_progress=False)
            items, _ = race(work, contender, lambda: peer.recommend(users, rows, N=10), must=must)
        ranks = np.tile(np.arange(1, 11), len(users))
        lists = pd.DataFrame({"user": users.repeat(10), "item": items.ravel(), "rank": ranks})
    assert len(lists) == 10 * split.ratings["user"].nunique()
    assert lists.merge(split.ratings, on=["user", "item"]).empty
    ndcg = ranking_metrics(lists, split.hidden.query("rating >= 4"))["ndcg@10"]
    note(f"{work}: NDCG@10 {ndcg:.3f} by {contender}")
    assert ndcg > (0.03 if by == "rating" else 0.2)
