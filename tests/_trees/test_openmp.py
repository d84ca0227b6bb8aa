import numpy as np
import pytest

from fastrust._trees.boosting import BoostingParameters, Examples, grow
from fastrust._trees.openmp import Throttle

pytestmark = pytest.mark.one_backend


class Machine:
    """An OpenMP runtime and a clock, on which a tree takes 1 on one thread."""

    def __init__(self):
        self.now, self.levels = 0.0, 1

    def omp_get_max_active_levels(self):
        return self.levels

    def omp_set_max_active_levels(self, levels):
        self.levels = levels

    def time_of(self, threaded_costs):
        throttle, start = Throttle(self, lambda: self.now), self.now
        for cost in threaded_costs:
            with throttle.step():
                self.now += cost if self.levels else 1
        return self.now - start


def test_threads_are_used_while_they_pay(monkeypatch):
    monkeypatch.setattr(Throttle, "resting_until", 0)
    machine = Machine()
    assert machine.time_of([0.5] * 1000) < 501
    assert machine.time_of([20] * 1000) < 1150
    assert machine.time_of([0.5] * 1000) < 620 and machine.levels == 1


def test_resting_changes_no_tree(monkeypatch):
    x = np.random.default_rng(0).normal(size=(8000, 6)).astype(np.float32)
    examples = Examples(list("abcdef"), x, x[:, 0] * x[:, 1] > x[:, 2], np.ones(len(x)))
    values = []
    for until in (-np.inf, np.inf):
        monkeypatch.setattr(Throttle, "resting_until", until)
        values.append(grow(examples, BoostingParameters(20, 0.1), np.random.default_rng(0)).values)
    np.testing.assert_array_equal(*values)
