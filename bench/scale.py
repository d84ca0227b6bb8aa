"""`python -m bench.scale [WORD ...]`: time and peak memory at two sizes, ten times apart.

Each fit starts from a table in a new process, whose peak includes that table. It is scored on up
to 100,000 later rows. Inputs are generated once, into build/inputs; that takes 9 GiB.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fastrust as fr

from . import inputs

FOLDER = Path("build/inputs")
#: By model: its generator and its larger size.
RUNS = {
    "TrustPredictor": ("signed_edges", 50_000_000),
    "TrustForecaster": ("signed_edges", 50_000_000),
    "LinkPredictor": ("signed_edges", 50_000_000),
    "LinkForecaster": ("signed_edges", 50_000_000),
    "ALS": ("ratings", 100_000_000),
    "RatingPredictor": ("ratings", 10_000_000),
    "Recommender": ("clicks", 50_000_000),
    "OnlineTransferClassifier": ("stream", 500_000),
    "ALS on Dask": ("ratings", 100_000_000),
}


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def generate(kind, size):
    """The rows to fit, and a hundredth more."""
    paths = [FOLDER / f"{kind}-{size}-{part}.parquet" for part in ("train", "test")]
    if not paths[1].exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        table = getattr(inputs, kind)(size + size // 100)
        table[:size].to_parquet(paths[0], index=False, row_group_size=2_000_000)
        table[size:].to_parquet(paths[1], index=False)
    return paths


def quality(model, test):
    if model.job == "ratings":
        errors = (test["rating"] - x for x in (model.predict(test), test["rating"].mean()))
        return "RMSE {:.4f}, the mean's {:.4f}".format(*(np.sqrt(np.mean(x**2)) for x in errors))
    if model.job == "clicks":
        lists = model.recommend(test["user"].unique(), repeats=True)
        return f"recall@10 {fr.evaluation.ranking_metrics(lists, test)['recall@10']:.3f}"
    if model.job == "stream":
        return f"G-mean {fr.evaluation.g_mean(test['label'], model.predict(test.iloc[:, :-1])):.3f}"
    if model.job == "trust":
        return f"AUC {roc_auc_score(test['weight'], model.decision_function(test)):.3f}"
    if hasattr(model, "update"):
        model.update(test, refit=False)
    pairs = pd.concat([test, test.assign(target=np.roll(test["target"], len(test) // 2))])
    is_link = np.arange(len(pairs)) < len(test)
    return f"AUC {roc_auc_score(is_link, model.decision_function(pairs)):.3f}"


def fit_here(name, train, test):
    model, table = getattr(fr, name)(random_state=0), pd.read_parquet(train)
    arguments = (table.iloc[:, :-1], table["label"]) if model.job == "stream" else (table,)
    start = time.perf_counter()
    model.fit(*arguments)
    seconds, peak = time.perf_counter() - start, peak_gib()
    return seconds, f"{peak:.2f} GiB; {quality(model, pd.read_parquet(test)[:100_000])}"


def fit_on_dask(name, train, test):
    """From the file, on two worker processes of one thread."""
    import dask.dataframe as dd
    from distributed import LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **settings) as cluster, cluster.get_client() as client:
        start = time.perf_counter()
        model = fr.ALS(random_state=0).fit(dd.read_parquet(train, split_row_groups=True))
        seconds, workers = time.perf_counter() - start, max(client.run(peak_gib).values())
    memory = f"{peak_gib():.2f} GiB here and {workers:.2f} a worker"
    return seconds, f"{memory}; {quality(model, pd.read_parquet(test)[:100_000])}"


if __name__ == "__main__":
    for name, (kind, largest) in RUNS.items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        times = []
        for size in (largest // 10, largest):
            paths = in_new_process(generate, kind, size)
            seconds, rest = in_new_process(
                fit_on_dask if "Dask" in name else fit_here, name, *paths
            )
            print(f"{name}, {size:,} rows: {seconds:.1f} s, {rest}", flush=True)
            times.append(seconds)
        print(f"  ten times the input took {times[1] / times[0]:.1f} times as long (limit 13)")
