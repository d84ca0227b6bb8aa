"""From a file to a graph."""

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest

import fastrust as fr

from .. import inputs

WORK = "read_graph, a million rows with text ids and ISO dates"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    edges = inputs.with_text_ids(inputs.signed_edges(1_000_000))
    path = tmp_path_factory.mktemp("reading") / "edges.csv"
    edges.assign(time=pd.to_datetime(edges["time"], unit="s")).to_csv(path, index=False)
    return path


def parse_and_number(path):
    table = pyarrow.csv.read_csv(path)
    ids = pyarrow.chunked_array([*table["source"].chunks, *table["target"].chunks])
    return table, *pd.factorize(pd.Series(pd.arrays.ArrowExtensionArray(ids)))


@pytest.mark.parametrize("backend", ["cpp", "numba"])
def test_ours(race, path, backend):
    graph = race(WORK, backend, lambda: fr.read_graph(path), rounds=9)
    table, codes, _ = parse_and_number(path)
    np.testing.assert_array_equal(np.r_[graph.sources, graph.targets], codes)
    np.testing.assert_array_equal(graph.times, table["time"].cast("int64"))
    np.testing.assert_array_equal(graph.weights, table["weight"])


def test_floor(race, path):
    """It builds no graph, and we must come within twice its time."""
    floor = "floor: pyarrow's read_csv, then pd.factorize"
    race(WORK, floor, lambda: parse_and_number(path), rounds=9, must=0.5)
