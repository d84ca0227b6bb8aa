"""The trust, link and rating models, with text ids."""

from functools import cache, partial

import cmfrec
import implicit
import lightgbm
import numpy as np
import pandas as pd
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

import fastrust as fr

from .. import inputs
from . import Case

CMFREC_COLUMNS = ["UserId", "ItemId", "Rating"]
TREES = {"objective": "binary", "max_bin": 63, "num_leaves": 31, "verbosity": -1}


def cases(scale, folder):
    yield from on_graphs(inputs.with_text_ids(inputs.signed_edges(3001 * scale)))
    yield from on_ratings(inputs.with_text_ids(inputs.ratings(10_007 * scale)))


def on_graphs(edges):
    """The floors are LightGBM's 100 trees on features that are already there."""
    n_fitted = len(edges) * 9 // 10
    past, future = edges[:n_fitted], edges[n_fitted:]
    x = fr.graph.edge_features(edges, groups=("common", "signed")).to_numpy(np.float32)
    y = edges["weight"].to_numpy() > 0

    def grow():
        return lightgbm.train(TREES, lightgbm.Dataset(x[:n_fitted], y[:n_fitted]))

    booster, source = grow(), [inputs.signed_edges(20_011)]

    def trees_on(n_rows, **options):
        rows = np.resize(x, (n_rows, x.shape[1]))
        return "floor: LightGBM's predict", partial(booster.predict, rows, **options)

    fits = {
        "TrustPredictor": lambda: fr.TrustPredictor(random_state=0).fit(past),
        "TrustPredictor with a source": lambda: fr.TrustPredictor(random_state=0).fit(
            past.drop(columns="weight"), source
        ),
        "TrustForecaster": lambda: fr.TrustForecaster(random_state=0).fit(past),
        "ELMTriTraining": lambda: fr.ELMTriTraining(random_state=0).fit(past, source),
        "TranFG": lambda: fr.TranFG(random_state=0).fit(past, source),
        "LinkPredictor": lambda: fr.LinkPredictor(random_state=0).fit(past),
    }
    fitted = cache(lambda name: fits[name]())

    def ask(name, method, *arguments):
        return lambda: getattr(fitted(name), method)(*arguments)

    for name, fit in fits.items():
        yield Case(f"{name}, fit", fit, "floor: LightGBM's train", grow)
        yield Case(f"{name}, predict", ask(name, "predict", future), *trees_on(len(future)))
    some, n_nodes = future[:1009], len(edges) // 10
    yield Case(
        "TrustPredictor, its own edges", ask("TrustPredictor", "predict"), *trees_on(n_fitted)
    )
    for name in ("TrustPredictor", "TrustForecaster"):
        floor = trees_on(len(some), pred_contrib=True)
        yield Case(f"{name}, explain", ask(name, "explain", some), *floor)
        yield Case(f"{name}, rank_nodes", ask(name, "rank_nodes"), *trees_on(12 * n_nodes))
    nodes = future["source"].unique()[:1009]
    ours = ask("LinkPredictor", "recommend", nodes)
    yield Case("LinkPredictor, recommend", ours, *trees_on(250 * len(nodes)))


def on_ratings(table):
    def as_matrix():
        cells = [pd.factorize(table[end])[0].astype(np.int32) for end in ("user", "item")]
        return sp.coo_matrix((table["rating"].to_numpy(np.float32), cells))

    def fit_peer():
        settings = {"use_float": True, "finalize_chol": False, "precompute_for_predictions": False}
        peer = cmfrec.CMF(k=40, niter=15, nthreads=fr.backend_info()["n_threads"], **settings)
        return peer.fit(
            table.astype({"user": object, "item": object}).set_axis(CMFREC_COLUMNS, axis=1)
        )

    for name in ("ALS", "RatingPredictor", "TLNNLF", "NLF"):
        fit = partial(getattr(fr, name)(random_state=0).fit, table)
        yield Case(f"{name}, fit", fit, "cmfrec's ALS", fit_peer)

    model, peer = fr.ALS(random_state=0).fit(table), fit_peer()
    ends = table["user"].to_numpy(), table["item"].to_numpy()
    yield Case(
        "ALS, predict", partial(model.predict, table), "cmfrec", partial(peer.predict, *ends)
    )

    seen = as_matrix().tocsr()
    with threadpool_limits(1, "blas"):
        ranker = implicit.als.AlternatingLeastSquares(40, iterations=1)
        ranker.fit(seen, show_progress=False)
    users, items = map(np.arange, seen.shape)
    yield Case(
        "ALS, recommend", model.recommend, "implicit", partial(ranker.recommend, users, seen)
    )
    ours = partial(model.recommend, items=table["item"].unique()[::2])
    rival = partial(ranker.recommend, users, seen, items=items[::2])
    yield Case("ALS, recommend among some", ours, "implicit", rival)
    rival = partial(ranker.similar_items, items)
    yield Case("ALS, similar_items", model.similar_items, "implicit", rival)

    newcomers = iter(range(10**6))

    def update():
        user = f"new-{next(newcomers)}"
        model.update([(user, item, 4) for item in ends[1][:20]])

    def update_peer():
        ranker.partial_fit_users([len(ranker.user_factors)], seen[[0]])

    yield Case("ALS, update with one user", update, "implicit", update_peer)
