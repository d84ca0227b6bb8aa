"""The row solve and the pair products against dense NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp

from fastrust._lists.rows import NO_VALUES, SparseRows, offsets_from, predict_pairs


def random_rows(rng, lengths, n_columns, weighted=False):
    size = sum(lengths)
    weights = rng.uniform(0, 2, size).astype(np.float32) if weighted else NO_VALUES
    columns = rng.integers(n_columns, size=size, dtype=np.int32)
    values = rng.normal(1, 1, size).astype(np.float32)
    return SparseRows(offsets_from(lengths), columns, values, n_columns, weights)


def equations(rows, row, others, prior, ridge):
    at = np.arange(rows.offsets[row], rows.offsets[row + 1])
    design = others[rows.columns[at]].astype(float)
    targets = rows.values[at] - design[:, -1]
    design[:, -1] = 1
    design = design[:, : len(prior)]
    weighted = design.T * rows.all_weights()[at]
    return prior + ridge * len(at) * np.eye(len(prior)) + weighted @ design, weighted @ targets


@pytest.mark.parametrize("first", [1, 2, 3, 4])
def test_solve_agrees_with_numpy_for_1_to_200_unknowns(first):
    rng = np.random.default_rng(first)
    for size in range(first, 201, 4):
        lengths = [0, 1, 2, 300, 0, 37] * (6 if size < 20 else 1)
        rows = random_rows(rng, lengths, 250, weighted=size % 3 == 0)
        others = rng.normal(size=(250, size + (size % 5 == 0))).astype(np.float32)
        root = rng.normal(size=(size, size))
        prior = root @ root.T / size + np.eye(size)
        pulls, noise = rng.normal(size=(2, len(rows), size)).astype(np.float32)
        deviations = noise.copy()
        found = rows.solve(others, prior, 0.1, pulls, deviations)
        for row in range(len(rows)):
            matrix, right = equations(rows, row, others, prior, 0.1)
            np.testing.assert_allclose(
                found[row], np.linalg.solve(matrix, right + pulls[row]), atol=2e-4
            )
            draw = np.linalg.solve(np.linalg.cholesky(matrix).T, noise[row])
            np.testing.assert_allclose(deviations[row], draw, atol=2e-4)


def test_a_row_of_a_million_entries():
    rng = np.random.default_rng(0)
    rows = random_rows(rng, [3, 1_000_000, 0, 1], 500)
    others = rng.normal(0.5, 1, (500, 12)).astype(np.float32)
    for row, found in enumerate(rows.solve(others, np.eye(12))):
        expected = np.linalg.solve(*equations(rows, row, others, np.eye(12), 0))
        np.testing.assert_allclose(found, expected, atol=2e-4)


def test_a_singular_system_has_a_finite_solution():
    rows = SparseRows(np.array([0, 0, 1]), np.int32([0]), np.float32([6]), 1)
    found = rows.solve(np.float32([[2, 2, 2, 0]]), np.zeros((3, 3)))
    np.testing.assert_allclose(found.sum(axis=1), [0, 3], rtol=1e-5)


@pytest.mark.parametrize("width", [1, 2, 9, 17, 41])
def test_predict_pairs(width):
    rng = np.random.default_rng(width)
    left, right = rng.normal(size=(2, 30, width)).astype(np.float32)
    users, items = rng.integers(30, size=(2, 100), dtype=np.int32)
    expected = (left[:, :-1] @ right[:, :-1].T + left[:, -1:] + right[:, -1])[users, items]
    np.testing.assert_allclose(predict_pairs(left, right, users, items), expected, atol=1e-5)


@pytest.mark.parametrize("width", [1, 3, 7, 8, 9, 17, 41, 80, 81, 163])
def test_products_equal_the_dense_ones(width):
    rng = np.random.default_rng(width)
    dense = rng.normal(size=(40, 30)) * (rng.random((40, 30)) < np.linspace(0, 1, 40)[:, None])
    matrix, table = sp.csr_array(dense.astype(np.float32)), rng.normal(size=(30, width))
    rows = SparseRows(matrix.indptr.astype(np.int64), matrix.indices, matrix.data, 30)
    np.testing.assert_allclose(rows.times(table, rows.values), dense @ table, atol=1e-4)
    np.testing.assert_allclose(rows.times(table), (dense != 0) @ table, atol=1e-4)
