"""Calls that ask for too much. `python -m tests.cases.capped` makes each in a child of its own,
under a cap on memory and on CPU time, and prints how each ended."""

import json
import os
import resource
import sys
import warnings
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import fastrust as fr
from tests.cases.families import RATINGS, SOURCE, STREAMS, TRUST, fit, make
from tests.zoo import ZOO, matrix, network

HUGE, HEADROOM, CPU_SECONDS = 10**12, 2**30, 10
X, y = matrix()
space, graph, evaluation, datasets = fr.kernel_space, fr.graph, fr.evaluation, fr.datasets


def column(n_rows):
    return np.arange(float(n_rows))[:, None]


def tall(n_rows):
    return np.zeros((n_rows, 1))


def wide(n_rows, n_features):
    """One value in each row, and two classes."""
    rows = np.arange(n_rows)
    return sp.csr_array((1.0 + rows, (rows, rows % 50)), (n_rows, n_features)), rows % 2


def star(n_leaves):
    return fr.Graph(np.column_stack([np.zeros(n_leaves, int), 1 + np.arange(n_leaves)]), False)


def ratings(size):
    ids = np.arange(size)
    return np.column_stack([ids, ids, ids % 5])


def with_setting(name, **settings):
    return lambda: ZOO[name][2](ZOO[name][1](make(name, **settings)))


def on(name, data, **settings):
    return lambda: make(name, **settings).fit(*data())


def mostly_unlinked(n_nodes):
    return sp.coo_array((np.ones(SOURCE.n_edges), (SOURCE.sources, SOURCE.targets)), (n_nodes,) * 2)


def signed_star(n_leaves):
    leaves = 1 + np.arange(n_leaves)
    return np.column_stack([0 * leaves, leaves, np.where(leaves % 4, 1, -1), leaves])


_SIZES = {
    "n_hidden": ("ELMClassifier ELMRegressor BPClassifier ELMTriTraining BPTriTraining", "hidden"),
    "n_starts": ("BPClassifier SegmentedBP", "starts"),
    "max_iter": ("BPClassifier SegmentedBP BPTriTraining", "lower max_iter"),
    "n_samples": ("ELMTriTraining", "lower n_samples"),
    "budget": ("OnlineTransferClassifier", "lower it"),
    "n_factors": (" ".join(RATINGS), "fewer factors"),
}
_CLASSIFIERS = [*STREAMS, "KernelSMOTESVC", "ELMClassifier", "BPClassifier"]
_CLASSIFIERS += ["TriTrainingClassifier", "ModelSynthesisClassifier"]

#: By name: the call, and the way out that its refusal must give.
REFUSED = {
    **{
        f"{name} {setting}={size!r}": (with_setting(name, **{setting: size}), way_out)
        for setting, (names, way_out) in _SIZES.items()
        for name in names.split()
        for size in (HUGE, np.int32(2**30))
    },
    **{
        f"{name} on ids for labels": (
            on(name, lambda: (column(9000), np.arange(9000) // 2)),
            "merge",
        )
        for name in _CLASSIFIERS
    },
    **{
        f"{name} on 2^30 features": (on(name, lambda: wide(60, 2**30)), "features")
        for name in [*STREAMS, "KernelSMOTESVC", "SegmentEncoder"]
    },
    "linear weights for many classes": (
        on("KernelPA", lambda: (wide(900, 2**21)[0], np.arange(900)), kernel="linear"),
        "hash",
    ),
    "pairs of many classes": (
        on("KernelSMOTESVC", lambda: (column(4000), np.arange(4000) % 1000)),
        "merge",
    ),
    **{
        f"{name} on many rows and classes": (
            on(name, lambda: (column(10**6), np.arange(10**6) % 1000)),
            "fewer rows",
        )
        for name in [*STREAMS, "BPClassifier"]
    },
    **{
        f"{name} asked about many rows": (
            lambda name=name: make(name).fit(column(40), np.arange(40) // 2).predict(tall(2**24)),
            "fewer rows",
        )
        for name in _CLASSIFIERS
    },
    "comparing on many rows and classes": (
        lambda: evaluation.compare(fr.KernelPA(), (column(10**6), np.arange(10**6) % 1000)),
        "fewer rows",
    ),
    "an ELM on many features": (
        on("ELMClassifier", lambda: (np.eye(2, 10**6), [0, 1]), n_hidden=1000),
        "fewer features",
    ),
    "an ELM on many targets": (on("ELMRegressor", lambda: (X[:2], np.eye(2, 10**5))), "outputs"),
    "an ELM that meets many classes later": (
        lambda: fr.ELMClassifier(600).fit(X, y).partial_fit(X, y, classes=np.arange(2000)),
        "outputs",
    ),
    "sparse rows for a dense model": (
        lambda: fr.KernelPA().fit(np.eye(2, 10**5), [0, 1]).predict(wide(10**5, 10**5)[0]),
        "fewer rows",
    ),
    "every node a target": (
        lambda: fr.SegmentedBP().fit(star(70_000), range(30_000), range(30_000, 70_000)),
        "fewer known",
    ),
    "gram": (lambda: space.gram(column(10**5)), "fewer rows"),
    "gram on 2^30 features": (lambda: space.gram(wide(60, 2**30)[0]), "hash"),
    "augment_gram": (lambda: space.augment_gram([[1]], *np.zeros((3, 10**5), int)), "never"),
    "neighbors in memory": (lambda: space.neighbors(column(10**6), np.int32(5000)), "fewer"),
    "neighbors in time": (lambda: space.neighbors(column(10**6), 10**6, column(9)), "at most"),
    "k_neighbors": (
        on("KernelSMOTESVC", lambda: (column(10**5), np.arange(10**5) % 3 > 0), k_neighbors=HUGE),
        "fewer",
    ),
    "non_links": (lambda: evaluation.split_links(star(70_000), non_links=HUGE), "lower non_links"),
    "top_k of a star": (lambda: graph.top_k(star(70_000), k=HUGE), "smaller k"),
    "top_k by degree": (
        lambda: graph.top_k(star(70_000), "preferential_attachment", k=HUGE),
        "smaller k",
    ),
    "recommend links": (
        lambda: make("LinkPredictor").fit(mostly_unlinked(70_000)).recommend(k=HUGE),
        "smaller k",
    ),
    "recommend items": (lambda: make("ALS").fit(ratings(30_000)).recommend(k=HUGE), "smaller k"),
    "similar_items": (lambda: make("ALS").fit(ratings(30_000)).similar_items(k=HUGE), "smaller k"),
    "make_signed_network": (lambda: datasets.make_signed_network(HUGE), "smaller"),
    "make_stream": (lambda: datasets.make_stream(HUGE), "fewer"),
    "make_ratings in memory": (lambda: datasets.make_ratings(10**5, 10**5, 10**9), "fewer"),
    "make_ratings in time": (lambda: datasets.make_ratings(10**6, 10**6), "fewer"),
}

_CEILINGS = {
    "budget": "KernelPA HomOTLMS OTLMS",
    "batch_size": "OTLMS",
    "horizon": "HomOTLMS OTLMS",
    "n_samples": "BPTriTraining TranFG TrustClassifier",
    "n_triads": "TranFG",
    "n_segments": "SegmentEncoder",
    "max_rounds": "TriTrainingClassifier",
    "max_iter": "KernelSMOTESVC",
    "k_neighbors": "KernelSMOTESVC",
}

#: A huge value that only says "all of them" costs what the data does.
ANSWERED = {
    **{
        f"{name} {setting}": with_setting(name, **{setting: HUGE})
        for setting, names in _CEILINGS.items()
        for name in names.split()
    },
    **{
        f"{name} max_neighbors": lambda name=name: (
            make(name).fit(network()).explain([(1, 2)], max_neighbors=HUGE)
        )
        for name in TRUST
        if hasattr(getattr(fr, name), "explain")
    },
    "cache_size": on(
        "KernelSMOTESVC",
        lambda: (column(30_000), np.arange(30_000) % 2),
        cache_size=HUGE,
        max_iter=1,
    ),
    "top_k": lambda: graph.top_k(SOURCE, k=HUGE),
    "recommend links": lambda: make("LinkPredictor").fit(SOURCE).recommend(k=HUGE),
    "recommend items": lambda: make("ALS").fit(ratings(50)).recommend(k=HUGE),
    "link_metrics": lambda: evaluation.link_metrics([0, 1], [0, 1], k=HUGE),
    "non_links": lambda: evaluation.split_links(SOURCE, non_links=HUGE),
    "wide nets on many rows": lambda: (
        fr.BPClassifier(800, max_iter=1).fit(column(2), [0, 1]).predict(column(10**5))
    ),
    **{
        f"{name} on a star": lambda name=name: fit(name, signed_star(70_000)).predict([(1, 2)] * 9)
        for name in TRUST
    },
    "SegmentedBP on a star": lambda: make("SegmentedBP").fit(star(70_000)).recommend(k=5),
}


def ending(call):
    """The error of a call in a child, if any, and the most that the child grew by, in MiB."""
    reader, writer = os.pipe()
    if not os.fork():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        error, start = "", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            call()
        except Exception as raised:
            error = f"{type(raised).__name__}: {raised}"
        growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - start) // 1024
        os.write(writer, json.dumps([error, growth]).encode())
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        said = pipe.read()
    os.wait()
    return json.loads(said or '["killed", 0]')


if __name__ == "__main__":
    make("TrustPredictor").fit(SOURCE)  # so that no child has libraries to load
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    warnings.simplefilter("ignore")
    refused = {name: ending(call) for name, (call, _) in REFUSED.items()}
    json.dump([refused, {name: ending(call) for name, call in ANSWERED.items()}], sys.stdout)
