import numpy as np
import pytest

from fastrust._compute.grouping import group_rows, latest_rows


@pytest.mark.parametrize("size", [0, 1, 500])
def test_grouping_is_a_stable_sort(size):
    keys = np.random.default_rng(size).integers(0, 20, size, np.int32)
    keys.flags.writeable = False
    order, offsets = group_rows(keys, 22)
    np.testing.assert_array_equal(order, np.argsort(keys, kind="stable"))
    np.testing.assert_array_equal(offsets, np.searchsorted(keys[order], np.arange(23)))


@pytest.mark.parametrize("n_keys", [12, 100_000])
def test_latest_rows(n_keys):
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, 12, (2, 300), np.int32)
    time = rng.integers(0, 4, 300).astype(float)
    latest = {(first[row], second[row]): row for row in np.argsort(time, kind="stable")}
    assert latest_rows(first, second, n_keys, time).tolist() == sorted(latest.values())
