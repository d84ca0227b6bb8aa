"""Lists from clicks, on the field's benchmarks. Every item that the user has not met is ranked.

With `validation`, a fixed split's test part is left out, and its like is cut from the rest.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.preprocessing import SplineTransformer

import fastrust as fr
from fastrust.evaluation import hold_out, ranking_metrics

SEEDS = range(3)
PAIR = ["user", "item"]


def read(name, reader=fr.read_clicks):
    return reader(Path(os.environ.get("FASTRUST_DATA", ""), name))


def means(run, seeds):
    """`run(seed)` gives, by name, lists with their relevant pairs and k."""
    runs = [{name: ranking_metrics(*x) for name, x in run(seed).items()} for seed in seeds]
    return pd.concat(pd.DataFrame(x).T for x in runs).groupby(level=0, sort=False).mean()


def popular(train, users, k, items=None):
    best = train["item"].value_counts().index if items is None else items
    own = train.groupby("user")["item"].agg(set)
    rows = [
        (user, item, rank)
        for user in users
        for seen in [own.get(user, ())]
        for rank, item in enumerate([x for x in best[: k + len(seen)] if x not in seen][:k], 1)
    ]
    return pd.DataFrame(rows, columns=[*PAIR, "rank"])


def for_sessions(model, history, k, **options):
    lists = {
        user: model.recommend_for(x, k, **options) for user, x in history.groupby("user")["item"]
    }
    return pd.concat(lists, names=["user"]).reset_index("user")


def common(train, least):
    """Items at or above the benchmark's floor. A lower count in training betrays a test event."""
    counts = train["item"].value_counts()
    return counts.index[counts >= least]


def gowalla(seeds=SEEDS, validation=False):
    """LightGCN's split of Gowalla; means over three seeds"""
    train, test = read("gowalla-train.csv.gz"), read("gowalla-test.csv.gz")
    if validation:
        hidden = hold_out(len(train), 0.15, 0)
        train, test = train[~hidden], train[hidden]

    def run(seed):
        model = fr.Recommender(random_state=seed).fit(train)
        return {
            "Recommender": (model.recommend(k=20), test, 20),
            "only items with 10 clicks": (model.recommend(k=20, items=common(train, 10)), test, 20),
            "popularity": (popular(train, test["user"].unique(), 20), test, 20),
        }

    return means(run, seeds)


def beauty(seeds=SEEDS, validation=False):
    """each user's last purchase on Amazon Beauty; means over three seeds"""
    clicks, tags = (
        read("amazon-beauty.csv.gz"),
        read("amazon-beauty-items.csv.gz", fr.read_attributes),
    )
    ages = clicks.groupby("user")["time"].rank(ascending=False) - 1 - validation
    test, known, fitted = clicks[ages == 0], clicks[ages > 0], clicks[ages > 1]

    def run(seed):
        plain = fr.Recommender(random_state=seed).fit(fitted)
        full = fr.Recommender(random_state=seed).fit(known, tags)
        return {
            "without the last two": (for_sessions(plain, known, 10), test, 10),
            "all but the last, with attributes": (full.recommend(), test, 10),
            "that, only items with 5 clicks": (full.recommend(items=common(known, 5)), test, 10),
            "popularity": (popular(known, test["user"], 10), test, 10),
        }

    return means(run, seeds)


def movielens(seeds=SEEDS):
    """MovieLens 1M, a random tenth hidden, 4 stars or more; means over three seeds"""
    ratings = read("ml-1m-ratings.csv.gz")

    def run(seed):
        hidden = hold_out(len(ratings), 0.1, seed)
        train, test = ratings[~hidden], ratings[hidden & (ratings["rating"] >= 4)]
        return {
            "Recommender": (fr.Recommender(random_state=seed).fit(train).recommend(), test, 10),
            "popularity": (popular(train, test["user"].unique(), 10), test, 10),
        }

    return means(run, seeds)


def lastfm(seeds=SEEDS):
    """Last.fm, with a fifth of the plays or of the users hidden; means over three seeds"""
    plays, friends = (
        read("lastfm-user-artists.dat.gz"),
        read("lastfm-user-friends.dat.gz", fr.read_edges),
    )

    def run(seed):
        def fit(clicks, **more):
            return fr.Recommender(random_state=seed).fit(clicks, **more)

        hidden, users = hold_out(len(plays), 0.2, seed), plays["user"].unique()
        unseen = users[hold_out(len(users), 0.2, seed)]
        rest, theirs = (plays[plays["user"].isin(unseen) == x] for x in (False, True))
        three = theirs.sample(frac=1, random_state=seed).groupby("user").head(3)
        return {
            "a random fifth": (fit(plays[~hidden]).recommend(), plays[hidden], 10),
            "popularity there": (popular(plays[~hidden], users, 10), plays[hidden], 10),
            "three items": (for_sessions(fit(rest), three, 10), theirs.drop(three.index), 10),
            "friends alone": (fit(rest, friends=friends).recommend(unseen), theirs, 10),
            "popularity for those": (popular(rest, unseen, 10), theirs, 10),
        }

    return means(run, seeds)


def ridge_lists(train, items, cold):
    """From an item's genres and year to each user's high ratings."""
    items = items.set_index("node")
    years = pd.to_numeric(items["year"]).to_frame()
    ranges = SplineTransformer(8, 1, knots="quantile").fit_transform(years.fillna(years.median()))
    design = pd.DataFrame(np.c_[items["genres"].str.get_dummies(), ranges], items.index)
    liked = pd.crosstab(train["item"], train["user"], train["rating"] >= 4, aggfunc="max")
    ridge = Ridge(10).fit(design.loc[liked.index], liked.astype(float).fillna(0))
    best = np.argsort(-ridge.predict(design.loc[cold]), axis=0, kind="stable")[:10].T
    users, ranks = liked.columns.repeat(10), np.tile(np.arange(1, 11), len(best))
    return pd.DataFrame({"user": users, "item": cold.to_numpy()[best.ravel()], "rank": ranks})


def cold_items(seeds=SEEDS):
    """a fifth of MovieLens 100K's items, known by genres and year, ranked among themselves"""
    ratings = pd.concat(map(read, ("ml-100k-u1.base.gz", "ml-100k-u1.test.gz")))
    items = read("ml-100k-items.csv.gz", fr.read_attributes).drop(columns="title")

    def run(seed):
        cold = items["node"][hold_out(len(items), 0.2, seed)]
        is_cold = ratings["item"].isin(cold)
        train, test = ratings[~is_cold], ratings[is_cold & (ratings["rating"] >= 4)]
        model, shuffled = (
            fr.Recommender(random_state=seed).fit(train, items),
            np.random.default_rng(seed).permutation(cold),
        )
        return {
            "Recommender": (model.recommend(items=cold), test, 10),
            "a ridge": (ridge_lists(train, items, cold), test, 10),
            "chance": (popular(train, test["user"].unique(), 10, shuffled), test, 10),
        }

    return means(run, seeds)


TABLES = {
    "clicks-gowalla": gowalla,
    "clicks-beauty": beauty,
    "clicks-movielens": movielens,
    "clicks-lastfm": lastfm,
    "clicks-cold": cold_items,
}
