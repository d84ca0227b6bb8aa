import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import fastrust as fr
from fastrust._compute import Scratch, Workspace, even_blocks, run_blocks, serial_blas, sum_blocks

pytestmark = pytest.mark.one_backend


@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_sums_are_added_in_block_order(n_threads):
    terms = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-25, 25).repeat(10)[::-1]
    with fr.config_context(n_threads=n_threads):
        total = sum_blocks(lambda start, stop: terms[start], even_blocks(500, 1))
    assert total == np.cumsum(terms)[-1]


def test_each_thread_has_its_own_scratch_and_the_callers_choice():
    seen, together = {}, threading.Barrier(3)

    def work(scratch, start, stop):
        together.wait(30)
        seen[start] = scratch, fr.backend_info()

    with fr.config_context(n_threads=3, backend="numba"):
        run_blocks(work, even_blocks(3, 1), Scratch(2, float))
    assert len({id(scratch) for scratch, _ in seen.values()}) == 3
    assert {(info["backend"], info["n_threads"]) for _, info in seen.values()} == {("numba", 1)}


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failure_or_ctrl_c_stops_the_other_blocks(request, n_threads, error):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    done = []

    def work(start, stop):
        if start == 3:
            signal.raise_signal(signal.SIGINT) if error is KeyboardInterrupt else 1 / 0
        threading.Event().wait(0.001)
        done.append(start)

    with fr.config_context(n_threads=n_threads), pytest.raises(error):
        run_blocks(work, even_blocks(10_000, 1))
    assert len(done) < 5_000


def test_any_thread_holds_blas_and_the_last_one_out_restores_it():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = serial_blas(), serial_blas()
    with serial_blas():
        pass  # loads every pool
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        second.__enter__()
        other.submit(first.__exit__, None, None, None).result()
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == {2}


def test_a_workspace_lasts_between_calls_unless_a_block_failed():
    workspace, seen = Workspace(Scratch(1, int), Scratch(2, float)), []

    def count(calls, other, divisor, start, stop):
        calls += 1
        seen.append(int(calls[0]) // divisor)

    run_blocks(count, [0, 1], workspace, 1)
    run_blocks(count, [0, 1], workspace, 1)
    with pytest.raises(ZeroDivisionError):
        run_blocks(count, [0, 1], workspace, 0)
    run_blocks(count, [0, 1], workspace, 1)
    assert seen == [1, 2, 1]
