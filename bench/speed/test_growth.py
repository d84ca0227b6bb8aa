"""Lists in a marketplace, where many buyers surround two huge sellers: time at two sizes."""

import time

import numpy as np
import pandas as pd
import pytest

import fastrust as fr

LIMIT = 13


def marketplace(n_buyers):
    """Four buyers in five use each huge seller, and each also buys twice from small ones."""
    rng, buyers = np.random.default_rng(0), np.arange(n_buyers)
    sellers = np.column_stack(
        [0 * buyers, 0 * buyers + 1, rng.integers(2, n_buyers // 5, (n_buyers, 2))]
    )
    table = pd.DataFrame({"source": buyers.repeat(4), "target": -1 - sellers.ravel()})
    table = table[(table["target"] < -2) | (rng.random(len(table)) < 0.8)]
    return table.assign(weight=rng.lognormal(size=len(table)), time=rng.random(len(table)))


def top_k(index, weighted=False, **kind):
    return lambda table: lambda: fr.graph.top_k(fr.Graph(table, **kind), index, weighted=weighted)


def lists(name, **kind):
    def prepare(table):
        network = (fr.Events if name == "LinkForecaster" else fr.Graph)(table, **kind)
        return getattr(fr, name)(random_state=0).fit(network).recommend

    return prepare


WORK = {
    **{
        f"top_k, {index}{', weighted' * weighted}": top_k(index, weighted, directed=False)
        for index in ("resource_allocation", "jaccard", "salton", "local_path")
        for weighted in (False, True)
    },
    "top_k, bifan_normalized, two sides": top_k("bifan_normalized", bipartite=True),
    "top_k, bifan, weighted, two sides": top_k("bifan", True, bipartite=True),
    "LinkPredictor.recommend, two sides": lists("LinkPredictor", bipartite=True),
    "LinkPredictor.recommend, directed": lists("LinkPredictor", directed=True),
    "LinkPredictor.recommend, undirected": lists("LinkPredictor", directed=False),
    "LinkForecaster.recommend, two sides": lists("LinkForecaster", bipartite=True),
}


@pytest.mark.parametrize("work", WORK)
def test_ten_times_the_buyers(note, work):
    figures = []
    for backend in ("cpp", "numba"):
        seconds = []
        with fr.config_context(backend=backend):
            for n_buyers in (3_000, 10_000, 100_000):  # the first compiles
                call, times = WORK[work](marketplace(n_buyers)), []
                while sum(times) < 2 and len(times) < 5:
                    start = time.perf_counter()
                    assert len(call()) > n_buyers
                    times.append(time.perf_counter() - start)
                seconds.append(np.median(times))
        growth = seconds[2] / seconds[1]
        figures.append(f"{seconds[2]:.2f} s, {growth:.1f}x{' MISS' * int(growth > LIMIT)}")
    note(f"| {work}, 100,000 buyers against 10,000 | {' | '.join(figures)} |")
