"""The zoo's models by the kind of input that they take, and one way to drive each kind."""

import numpy as np
from sklearn.base import clone

import fastrust as fr
from tests.zoo import ZOO, network

TRUST, LINKS, STREAMS, RATINGS, LEARNERS = (
    [name for name in ZOO if getattr(fr, name).job == job]
    for job in ("trust", "links", "stream", "ratings", None)
)
FORECASTERS = ["TrustForecaster", "LinkForecaster"]
ON_GRAPHS, ON_PAIRS, ON_MATRICES = TRUST + LINKS, TRUST + LINKS + RATINGS, STREAMS + LEARNERS
#: Those that cannot learn without another network.
NEED_SOURCES = ["ELMTriTraining", "BPTriTraining"]
SOURCE = fr.Graph(network(1))
_QUICKER = {"SegmentedBP": {"settings": [(3, 4, 2), (5, 4, 3)]}, "NLF": {"n_iter": 10}}


def make(name, **settings):
    model = clone(getattr(fr, name)(**ZOO[name][0] | _QUICKER.get(name, {}) | settings))
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def fit(name, *data):
    return make(name).fit(*data, **{"sources": [SOURCE]} if name in NEED_SOURCES else {})


def outputs(model, asked):
    """The finest answer that a model has, for pairs or for rows."""
    methods = ("decision_function", "predict_proba", "predict", "transform")
    return next(getattr(model, name) for name in methods if hasattr(model, name))(asked)


def table_for(name):
    """Two ends, a value and a time: 100 rows over the ids 0 to 24. Ratings take stars."""
    edges = fr.datasets.make_signed_network(25, 100, distrust_share=0.3, random_state=0)
    if name not in RATINGS:
        return edges
    stars = 3 + edges["weight"] * np.resize([1, 2, 2], len(edges))
    return edges.assign(weight=stars).set_axis(["user", "item", "rating", "time"], axis=1)


def rows_of(table):
    return list(table.itertuples(index=False, name=None))
