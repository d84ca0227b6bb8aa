"""No call alters its arguments, and no model changes when the caller later does."""

import copy

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.naive_bayes import MultinomialNB
from sklearn.utils import get_tags

import fastrust as fr
from tests.cases.families import (
    FORECASTERS,
    NEED_SOURCES,
    ON_MATRICES,
    ON_PAIRS,
    fit,
    make,
    outputs,
    table_for,
)
from tests.zoo import ROWS, matrix


def messy(dtype):
    """A square matrix with each row's columns falling, and a repeat at its end."""
    columns = (np.arange(12)[:, None] + [7, 3, 1, 1]) % 12
    values = np.resize([1, 2, 3, 4, 5], columns.size).astype(dtype)
    return sp.csr_array((values, columns.ravel(), np.arange(0, 49, 4)), (12, 12))


def contents(sparse):
    return [part.tobytes() for part in (sparse.data, sparse.indices, sparse.indptr)]


def test_a_messy_sparse_matrix_is_left_as_it_was():
    labels, space = np.arange(12) % 2, fr.kernel_space
    models = [make(name) for name in ON_MATRICES if get_tags(make(name)).input_tags.sparse]
    models.append(fr.ModelSynthesisClassifier([MultinomialNB()]))
    calls = [lambda X, model=model: outputs(model.fit(X, labels), X) for model in models]
    calls += [space.gram, lambda X: space.neighbors(X, 2, X), fr.evaluation.split_ratings]
    calls += [lambda X: space.neighbors(X, 2, kernel="precomputed")]
    calls += [fr.graph.top_k, fr.graph.clustering, fr.graph.edge_features]
    calls += [fr.evaluation.split_edges, fr.evaluation.split_links]
    for number, call in enumerate(calls):
        for dtype in (np.int64, np.float32, np.float64):
            call(sparse := messy(dtype))
            assert contents(sparse) == contents(messy(dtype)), (number, dtype)


@pytest.mark.parametrize("name", [x for x in ON_PAIRS if x not in FORECASTERS])
def test_a_messy_matrix_of_pairs_is_left_as_it_was(name):
    sparse = messy(float)
    sparse.data -= 2.5
    before = contents(sparse)
    make(name).fit(sparse, *[[table_for(name), sparse]] * (name in NEED_SOURCES))
    assert contents(sparse) == before


@pytest.mark.parametrize("name", ON_PAIRS)
def test_an_array_of_pairs_is_neither_altered_nor_kept(name):
    rows = table_for(name).to_numpy(copy=True)
    pairs = rows[:, :2].copy()
    rows.flags.writeable = pairs.flags.writeable = False
    model = fit(name, rows)
    expected = outputs(model, pairs)
    rows.flags.writeable = True
    rows[:] = 0
    model = copy.copy(model)  # without its caches
    assert_array_equal(outputs(model, pairs), expected)


@pytest.mark.parametrize("name", ON_MATRICES)
def test_an_array_of_features_is_neither_altered_nor_kept(name):
    rows, labels = matrix()
    rows.flags.writeable = labels.flags.writeable = False
    model = make(name).fit(rows, labels)
    expected = outputs(model, ROWS)
    rows.flags.writeable = labels.flags.writeable = True
    rows[:], labels[:] = 0, 0
    assert_array_equal(outputs(model, ROWS), expected)
