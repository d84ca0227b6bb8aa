"""Imbalanced streams with sources: 20 Newsgroups, Office-Caltech and generated data."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import SGDClassifier

import fastrust as fr
from fastrust.datasets.streams import make_stream
from fastrust.evaluation.stream import g_mean
from fastrust.io.streams import read_domains

NEWS = ("os_vs_crypt", "ibm_vs_electronics", "mac_vs_med", "x_vs_space")
OFFICE = ("amazon", "caltech", "dslr", "webcam")
RATIO = 0.3
SEEDS = range(3)


@cache
def domains(collection, names):
    """Each domain's (X, y), as sublinear tf-idf. The document frequencies use no label."""
    folder = Path(os.environ.get("FASTRUST_DATA", "."))
    read = read_domains([folder / f"{collection}-{name}.svmlight.gz" for name in names])
    tfidf = TfidfTransformer(sublinear_tf=True).fit(sp.vstack([domain.X for domain in read]))
    return {name: (tfidf.transform(x.X), x.y) for name, x in zip(names, read, strict=True)}


def imbalanced(X, y, rare, usual, rng):
    """Two classes, the rare one cut to RATIO of the other and labelled +1, shuffled."""
    usual_rows = np.flatnonzero(y == usual)
    rare_rows = rng.permutation(np.flatnonzero(y == rare))[: round(RATIO * len(usual_rows))]
    rows = rng.permutation(np.concatenate([rare_rows, usual_rows]))
    return X[rows], np.where(y[rows] == rare, 1, -1)


def news_task(target, seed):
    """(X, y, sources)."""
    rng = np.random.default_rng(seed)
    cut = {name: imbalanced(*data, 1, -1, rng) for name, data in domains("20news", NEWS).items()}
    return *cut.pop(target), list(cut.values())


def office_task(target, rare, usual, seed):
    rng = np.random.default_rng(seed)
    whole = domains("office-caltech", OFFICE)
    cut = {name: imbalanced(*data, rare, usual, rng) for name, data in whole.items()}
    return *cut.pop(target), list(cut.values())


def predictions(model, X, y, sources):
    return (model.fit_sources(sources) if sources else model).predict_then_learn(X, y)


def warmed_sgd(X, y, sources, seed, batch=10):
    """Fitted on the sources, then updated. Its loss was the best of those tried on seed 100."""
    rows, labels = sp.vstack([x for x, _ in sources]), np.concatenate([x for _, x in sources])
    weights = {label: len(labels) / 2 / (labels == label).sum() for label in (-1, 1)}
    model = SGDClassifier("modified_huber", class_weight=weights, random_state=seed).fit(
        rows, labels
    )
    predicted = []
    for start in range(0, len(y), batch):
        span = slice(start, start + batch)
        predicted.append(model.predict(X[span]))
        model.partial_fit(X[span], y[span])
    return np.concatenate(predicted)


def _contenders(X, y, sources, seed):
    ours = fr.OnlineTransferClassifier
    yield "OnlineTransferClassifier", predictions(ours(), X, y, sources)
    yield "  without sources", predictions(ours(), X, y, [])
    flipped = [(rows, labels.max() + labels.min() - labels) for rows, labels in sources]
    yield "  with flipped sources", predictions(ours(), X, y, flipped)
    yield "OTLMS", predictions(fr.OTLMS(random_state=seed), X, y, sources)
    if sp.issparse(X):
        yield "warmed SGDClassifier", warmed_sgd(X, y, sources, seed)
    yield "always the majority", np.full(len(y), y.min())


def _table(tasks):
    runs = [
        (name, g_mean(y, said), g_mean(y[:100], said[:100]), (said == y).mean())
        for (X, y, sources), seed in tasks
        for name, said in _contenders(X, y, sources, seed)
    ]
    table = pd.DataFrame(runs, columns=["model", "G-mean", "first 100 rows", "accuracy"])
    return table.groupby("model", sort=False).mean()


def news(seeds=SEEDS):
    """comp cut to 0.3 of sci in every domain; means over four targets and three seeds"""
    return _table((news_task(target, seed), seed) for target in NEWS for seed in seeds)


def generated(seeds=range(5)):
    """make_stream with its defaults; means over five seeds"""
    return _table((make_stream(random_state=seed), seed) for seed in seeds)


TABLES = {"stream-news": news, "stream-generated": generated}
