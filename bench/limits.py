"""How near each hot C++ kernel runs to the machine's limit, and what a second thread adds.

The limits are measured on one core: OpenBLAS's float32 product, and NumPy reading or writing a
large array. A kernel's work is what its job needs, counted from its arguments.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from timeit import repeat
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd

import fastrust as fr
from fastrust._compute import serial_blas

from . import inputs


class Probe(NamedTuple):
    kernel: str
    call_name: str
    call: Callable
    limit: str
    #: Of the kernel's arguments: its operations or bytes.
    work: Callable


def best(call):
    return min(repeat(call, number=1, repeat=3))


def measure_limits():
    square, long = np.ones((1500, 1500), np.float32), np.ones(2**27, np.float32)
    with serial_blas():
        flops = 2 * len(square) ** 3 / best(partial(np.matmul, square, square.copy()))
        read = long.nbytes / best(partial(np.dot, long, long))
    write = long.nbytes / best(partial(long.fill, 2))
    lanes = {"float32": 1, "float64": 0.5, "int16": 2, "int8": 2}  # int8 has no fused pair
    return {name: flops * share for name, share in lanes.items()} | {"read": read, "write": write}


def row_bytes(starts, ends, nodes):
    return 4 * (ends[nodes] - starts[nodes]).sum()


def solving(offsets, *a):
    n, start, stop = len(a[4]), *a[-2:]
    return (offsets[stop] - offsets[start]) * n * (n + 3) + (stop - start) * (n**3 / 3 + 2 * n * n)


def searching(*a):
    top, bottom, left, right = a[-4:]
    return 2 * a[0].shape[1] * (bottom - top) * (right - left) / (2 if top == left else 1)


def probes():
    rng, edges = np.random.default_rng(0), inputs.signed_edges(1_000_000)
    graph, stars = fr.Graph(edges), inputs.ratings(1_000_000)
    pairs = edges[["source", "target"]].to_numpy()[:200_000]
    als, trust = fr.ALS().fit(stars), fr.TrustPredictor().fit(graph)
    trees = trust.parts_[0][1].forest
    features = {name: rng.normal(size=200_000).astype(np.float32) for name in trees.names}
    X, y = inputs.dense_rows(200_000, 16)
    wide = rng.normal(size=(19_200, 64)).astype(np.float32)
    square, picks = np.ones((6000, 6000)), rng.integers(6000, size=(2, 4800))
    nets = fr.BPClassifier(32, max_iter=300, n_starts=8, tol=0)

    yield Probe("solve_rows", "ALS.fit", partial(fr.ALS().fit, stars), "float32", solving)
    yield Probe(
        "multiply_rows", "NLF.fit", partial(fr.NLF(n_iter=10).fit, stars), "float32",
        lambda offsets, *a: 2 * a[2].shape[1] * (offsets[a[-1]] - offsets[a[-2]]),
    )  # fmt: skip
    yield Probe(
        "top_items", "ALS.recommend", als.recommend, "float32",
        lambda _, panels, *a: 2 * panels.size * (a[-1] - a[-2]),
    )  # fmt: skip
    yield Probe(  # a sigmoid is about 20 operations
        "hidden_layer", "ELMClassifier.fit", partial(fr.ELMClassifier(300).fit, np.float32(X), y),
        "float32", lambda x, *a: a[-1].size * (2 * x.shape[1] + 20),
    )  # fmt: skip
    yield Probe(
        "train_nets", "BPClassifier.fit", partial(nets.fit, X[:3000], y[:3000]), "float32",
        lambda x, *a: len(x) * len(a[2]) * (4 * x.shape[1] + 30) * (a[7] - a[6]) * (a[-1] - a[-2]),
    )  # fmt: skip
    neighbors = partial(fr.kernel_space.neighbors, wide, 5)
    yield Probe("nearest_in_block", "neighbors", neighbors, "int16", searching)
    yield Probe(
        "gaussian_in_place", "gram", partial(fr.kernel_space.gram, wide[:8000]), "float32",
        lambda block, *a: 24 * block.size,
    )  # fmt: skip
    yield Probe(
        "augment_rows", "augment_gram",
        partial(fr.kernel_space.augment_gram, square, *picks, rng.random(4800)), "write",
        lambda *a: a[-3][a[-2] : a[-1]].nbytes,
    )  # fmt: skip
    yield Probe(  # a cut takes two operations on four bytes, and a split five on one
        "forest_sum", "scoring trees", partial(trees.score, features), "int8",
        lambda _, cuts, __, splits, *a: (8 * len(cuts) + 5 * len(splits)) * (a[-1] - a[-2]),
    )  # fmt: skip
    yield Probe(
        "count_shared", "common_neighbors of pairs",
        partial(fr.graph.common_neighbors, graph, pairs), "read",
        lambda starts, ends, _, hubs, others, *a: row_bytes(starts, ends, others[a[-2] : a[-1]])
        + 2 * row_bytes(starts, ends, np.unique(hubs[a[-2] : a[-1]])),
    )  # fmt: skip
    yield Probe(
        "count_link_triangles", "common_neighbors of every edge",
        partial(fr.graph.common_neighbors, graph), "read",
        lambda offsets, highs, *a: 2
        * row_bytes(offsets, offsets[1:], highs[offsets[a[-2]] : offsets[a[-1]]]),
    )  # fmt: skip
    yield Probe(
        "sum_shared", "TrustPredictor.predict", partial(trust.predict, pairs[:, ::-1] + 1), "read",
        lambda starts, ends, _, __, hubs, others, *a: row_bytes(starts, ends, others[a[-2] : a[-1]])
        + 2 * row_bytes(starts, ends, np.unique(hubs[a[-2] : a[-1]])),
    )  # fmt: skip
    yield Probe(
        "sum_three_steps", "similarity, three steps",
        partial(fr.graph.similarity, graph, pairs, "three_steps"), "read",
        lambda starts, ends, _, __, hubs, others, *a: row_bytes(starts, ends, others[a[-2] : a[-1]])
        + 13 * graph.adjacency.two_step_counts[np.unique(hubs[a[-2] : a[-1]])].sum(),
    )  # fmt: skip
    yield Probe(  # as if it read every middle's row, though it skips some
        "rank_candidates", "top_k", partial(fr.graph.top_k, graph), "read",
        lambda _, firsts, middles, __, offsets, *a: row_bytes(
            offsets, offsets[1:], middles[firsts[a[-2]] : firsts[a[-1]]]
        ),
    )  # fmt: skip


def measure(probe, limits):
    module = import_module(f"fastrust._compute.native.{fr.backend_info()['isa']}")
    kernel, totals = getattr(module, probe.kernel), np.zeros(2)

    def counted(*arguments):
        start = time.perf_counter()
        kernel(*arguments)
        totals[:] += time.perf_counter() - start, probe.work(*arguments)

    with fr.config_context(n_threads=2):
        on_two = best(probe.call)
    with fr.config_context(n_threads=1):
        on_one = best(probe.call)
        with mock.patch.object(module, probe.kernel, counted):
            probe.call()
    return {
        "call": probe.call_name,
        "kernel's share of it": totals[0] / on_one,
        "limit": probe.limit,
        "share of the limit": totals[1] / totals[0] / limits[probe.limit],
        "call's gain from a second thread": on_one / on_two,
    }


if __name__ == "__main__":
    found = measure_limits()
    print("billions a second:", {name: round(rate / 1e9, 1) for name, rate in found.items()})
    with fr.config_context(backend="cpp"):
        table = pd.DataFrame({probe.kernel: measure(probe, found) for probe in probes()}).T
    print(table.infer_objects().to_string(float_format="{:.2f}".format))
