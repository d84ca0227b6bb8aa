import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastrust as fr
from fastrust._compute import blas, n_threads, serial_blas

pytestmark = pytest.mark.one_backend

COUNT = "import fastrust as fr; print(*fr.graph.common_neighbors([(1, 2), (2, 3), (1, 3)]))"
WITHOUT_CPP = "import fastrust._compute.native as native; native.usable_isas = tuple\n"


def test_importing_loads_nothing_heavy(python):
    heavy = "{'sklearn', 'numba', 'lightgbm', 'pandas', 'numpy'}"
    assert python(f"import sys, fastrust.cli; print({heavy} & set(sys.modules))") == "set()"


def test_every_public_name_resolves():
    assert all(getattr(fr, name).__doc__ for name in fr.__all__)


def test_without_cpp_numba_steps_in_unless_cpp_is_forced(python):
    report = WITHOUT_CPP + (
        "import fastrust as fr\n"
        "try: print(fr.backend_info()['backend'])\n"
        "except ImportError as error: print(error)"
    )
    assert python(report, FASTRUST_BACKEND="", FASTRUST_ISA="") == "numba"
    assert "not built" in python(report, FASTRUST_BACKEND="cpp")


@pytest.mark.parametrize(
    "choice", [{"backend": "gpu"}, {"n_threads": 0}, {"backend": "cpp", "isa": "mmx"}]
)
def test_an_impossible_choice_raises_at_once(choice):
    with pytest.raises((ValueError, ImportError)), fr.config_context(**choice):
        pytest.fail("entered")


def test_thread_count(monkeypatch):
    monkeypatch.delenv("FASTRUST_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert n_threads() == 1
    monkeypatch.setenv("FASTRUST_NUM_THREADS", "3")
    with fr.config_context(n_threads=5):
        assert n_threads() == 5
    assert n_threads() == 3


def test_a_damaged_or_missing_numba_cache_costs_only_time(python, tmp_path):
    variables = {"FASTRUST_BACKEND": "numba", "NUMBA_CACHE_DIR": tmp_path}
    assert python(COUNT, **variables) == "1 1 1"
    cut = [*tmp_path.rglob("*count_link_triangles*.nbi"), *tmp_path.rglob("*counting_sort*.nbc")]
    assert len(cut) >= 2
    for file in cut:
        file.write_bytes(file.read_bytes()[:100])
    assert python(COUNT, **variables) == "1 1 1"
    assert all(file.stat().st_size > 100 for file in cut)
    nowhere = "import numba.core.caching as c; c.CacheImpl._locator_classes = []\n"
    assert python(nowhere + COUNT, **variables) == "1 1 1"


class SharedPool:
    internal_api, threading_layer, num_threads = "openblas", "pthreads", 4

    def set_num_threads(self, count):
        self.num_threads = count


class MklPool(threading.local, SharedPool):
    internal_api, threading_layer = "mkl", "intel"


class OpenMpPool(threading.local, SharedPool):
    threading_layer = "openmp"


def test_overlapping_callers_hold_and_restore_every_kind_of_blas(monkeypatch):
    pools = [SharedPool(), MklPool(), OpenMpPool()]
    monkeypatch.setattr(blas, "_pools", lambda: pools)

    def counts():
        return [pool.num_threads for pool in pools]

    with ThreadPoolExecutor(1) as other:
        theirs = serial_blas()
        with serial_blas():
            other.submit(theirs.__enter__).result()
            with serial_blas():
                assert other.submit(counts).result() == [1, 1, 1]
            assert counts() == [1, 1, 1]
        assert counts() == [1, 4, 4]
        other.submit(theirs.__exit__, None, None, None).result()
        assert counts() == other.submit(counts).result() == [4, 4, 4]


def test_the_installed_blas_obeys_while_another_thread_has_set_a_limit(python):
    code = """if True:
        from concurrent.futures import ThreadPoolExecutor
        import scipy.linalg, threadpoolctl
        from fastrust._compute import serial_blas
        def counts():
            pools = threadpoolctl.threadpool_info()
            return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}
        with threadpoolctl.threadpool_limits(3, "blas"), ThreadPoolExecutor(1) as other:
            before = counts()
            print(other.submit(serial_blas()(counts)).result() <= {1}, counts() == before)"""
    assert python(code) == "True True"
