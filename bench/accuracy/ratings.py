"""Rating error, intervals and ranking on MovieLens."""

from functools import cache

import numpy as np
import pandas as pd

import fastrust as fr
from fastrust.evaluation.rating_splits import RatingSplit, split_ratings
from fastrust.evaluation.ratings import score_model
from fastrust.ratings.baselines import Biases

SEEDS = range(5)
METRICS = ["rmse", "mae", "coverage_90", "ndcg@10", "recall@10"]


@cache
def movielens(name="ml-1m"):
    return fr.read_ratings(fr.datasets.fetch(name))


def official_split(seeds=SEEDS):
    """MovieLens 100K, split u1; means over five seeds of the models"""
    split = RatingSplit(movielens("ml-100k-train"), None, None, movielens("ml-100k-test"))
    runs = {
        (name, seed): score_model(getattr(fr, name)(random_state=seed), split).metrics
        for name in ("RatingPredictor", "ALS", "TLNNLF")
        for seed in seeds
    }
    runs["biases", 0] = score_model(Biases(), split).metrics
    return pd.DataFrame(runs).T.groupby(level=0, sort=False).mean()[METRICS]


def random_split(seeds=SEEDS):
    """MovieLens 1M, a random 10% hidden; means over five seeds"""
    models = [fr.RatingPredictor(), fr.ALS(), fr.TLNNLF()]
    return fr.evaluation.compare(models, movielens(), seeds)[METRICS]


def scarce_stars(seeds=SEEDS):
    """the same, with a tenth of the training rows as stars and the others as likes"""
    models = [fr.RatingPredictor(), fr.TLNNLF(), fr.CMF(), fr.ALS()]
    return fr.evaluation.compare(models, movielens(), seeds, star_share=0.1)[METRICS]


def intervals(seed=0):
    """MovieLens 1M, seed 0: hidden ratings in fifths by their predicted standard deviation"""
    split = split_ratings(movielens(), seed=seed)
    model = fr.RatingPredictor(random_state=seed).fit(split.ratings)
    stars, std = model.predict(split.hidden, return_std=True)
    errors = stars - split.hidden["rating"]
    rows = pd.DataFrame({"std": std, "rmse": errors**2, "coverage_90": errors.abs() <= 1.645 * std})
    fifths = rows.groupby(pd.qcut(std, 5, labels=False) + 1).mean()
    return fifths.assign(rmse=np.sqrt(fifths["rmse"]))


TABLES = {
    "ratings-100k": official_split,
    "ratings-1m": random_split,
    "ratings-scarce": scarce_stars,
    "ratings-intervals": intervals,
}
