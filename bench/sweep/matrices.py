"""Kernel space, streams and the plain estimators, on float64 and sparse rows."""

from functools import partial

import hpelm
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from river import linear_model
from sklearn.linear_model import SGDClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import fastrust as fr
from fastrust.online.river import RiverClassifier

from .. import inputs
from . import Case


def cases(scale, folder):
    n_rows = 307 if scale == 1 else 41 * scale
    for kind, make in (("dense", inputs.dense_rows), ("sparse", inputs.sparse_rows)):
        yield from in_kernel_space(kind, *make(n_rows))
        yield from on_streams(kind, *make(n_rows))
    yield from estimators(*inputs.dense_rows(307 * scale))
    yield from row_by_row(*inputs.dense_rows(min(n_rows, 1009)))


def in_kernel_space(kind, X, y):
    yield Case(
        f"gram, {kind}", partial(fr.kernel_space.gram, X), "scikit-learn", partial(rbf_kernel, X)
    )
    for k in (5, 101):
        yield Case(
            f"neighbors, k = {k}, {kind}",
            partial(fr.kernel_space.neighbors, X, k),
            "scikit-learn",
            lambda k=k: NearestNeighbors(n_neighbors=k, algorithm="brute").fit(X).kneighbors(),
        )
    ours, peer = fr.KernelSMOTESVC(random_state=0), make_pipeline(SMOTE(random_state=0), SVC())
    yield from fit_and_predict(f"KernelSMOTESVC, {kind}", ours, "SMOTE and SVC", peer, X, y)


def fit_and_predict(name, ours, peer_name, peer, X, y):
    yield Case(f"{name}, fit", partial(ours.fit, X, y), peer_name, partial(peer.fit, X, y))
    ours, peer = ours.fit(X, y), peer.fit(X, y)
    yield Case(f"{name}, predict", partial(ours.predict, X), peer_name, partial(peer.predict, X))


def on_streams(kind, X, y):
    """The peer predicts and then learns 20 rows at a time."""
    half = len(y) // 2
    sources, X, y = [(X[:half], y[:half])], X[half:], y[half:]

    def peer():
        model = SGDClassifier(random_state=0).fit(*sources[0])
        for start in range(0, len(y), 20):
            rows = X[start : start + 20]
            model.predict(rows)
            model.partial_fit(rows, y[start : start + 20])

    def ours(model):
        return model.fit_sources(sources).predict_then_learn(X, y)

    for model in (fr.OnlineTransferClassifier(), fr.OTLMS(), fr.HomOTLMS(), fr.KernelPA()):
        name = f"{type(model).__name__}, {kind}"
        yield Case(name, partial(ours, model), "floor: a linear SGDClassifier", peer)


def row_by_row(X, y):
    rows = [dict(enumerate(row)) for row in X.tolist()]

    def stream(make):
        model = make()
        for row, label in zip(rows, y.astype(bool).tolist(), strict=True):
            model.predict_proba_one(row)
            model.learn_one(row, label)

    ours, peer = partial(stream, RiverClassifier), partial(stream, linear_model.PAClassifier)
    yield Case("river adapter", ours, "floor: river's linear PA", peer)


def estimators(X, y):
    class Hpelm:
        def fit(self, X, y):
            self.net = hpelm.ELM(X.shape[1], 1)
            self.net.add_neurons(101, "sigm")
            self.net.train(X, y[:, None].astype(float))
            return self

        def predict(self, X):
            return self.net.predict(X)

    yield from fit_and_predict("ELMClassifier", fr.ELMClassifier(101), "hpelm", Hpelm(), X, y)
    yield from fit_and_predict("ELMRegressor", fr.ELMRegressor(101), "hpelm", Hpelm(), X, y)
    peer = MLPClassifier((21,), max_iter=50, batch_size=len(X), n_iter_no_change=50)
    ours = fr.BPClassifier(21, max_iter=50)
    yield from fit_and_predict("BPClassifier", ours, "MLPClassifier", peer, X, y)
