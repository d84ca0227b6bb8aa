"""What could not finish is refused at once, with its size and the way out."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import fastrust as fr
from fastrust._core import cgroups
from tests.cases.capped import ANSWERED, REFUSED

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.one_backend


@pytest.fixture(scope="module")
def endings():
    if sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("needs a cap on address space")
    command = [sys.executable, "-m", "tests.cases.capped"]
    serial = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=serial, timeout=600))


@pytest.mark.parametrize("name", REFUSED)
def test_too_much_is_refused_before_it_is_allocated(endings, name):
    error, growth = endings[0][name]
    assert re.match(rf"(Memory|Value)Error: .*\d.*: .*{REFUSED[name][1]}", error)
    assert growth < 200


@pytest.mark.parametrize("name", ANSWERED)
def test_a_huge_ceiling_costs_only_what_the_data_needs(endings, name):
    assert endings[1][name][0] == ""


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/pod/job",
            {"memory.max": 2**31, "pod/memory.max": 2**29, "pod/job/memory.max": "max"}
            | {"pod/cpu.max": "150000 100000", "pod/job/cpu.max": "max 100000"},
        ),
        (
            "4:memory:/pod/job\n1:cpu,cpuacct:/pod",
            {"memory/pod/job/memory.limit_in_bytes": 2**29, "cpu/cpu.cfs_quota_us": -1}
            | {"cpu/cpu.cfs_period_us": 100, "cpu/pod/cpu.cfs_quota_us": 150}
            | {"cpu/pod/cpu.cfs_period_us": 100},
        ),
    ],
)
def test_the_limits_of_nested_containers_count(tmp_path, monkeypatch, membership, files):
    for name, content in (files | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr("fastrust._compute.backend._cpu_quota", cgroups.cpu_limit)
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(64), raising=False)
    for name in ("OMP_NUM_THREADS", "FASTRUST_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    assert fr.backend_info()["n_threads"] == 2
    with pytest.raises(MemoryError, match=r"needs 0\.7 GiB and this process can have 0\.5 GiB"):
        fr.kernel_space.gram(np.zeros((10_000, 1)))


@pytest.mark.parametrize(
    "node, dtype, shape",
    [
        ({"array": 0}, "<f8", (10**12,)),
        ({"array": 0}, "<U0", (10**12,)),
        ({"array": 0}, "<f8", (-(10**6), -(10**6))),
        *(({tag: {"array": 0}}, "<f8", (10**12, 0)) for tag in ("tuple", "objects", "dict", "csr")),
    ],
)
def test_a_model_file_cannot_declare_more_than_it_holds(tmp_path, node, dtype, shape):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(array := io.BytesIO(), header)
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 1, "model": node}))
        archive.writestr("0.npy", array.getvalue())
    with pytest.raises(ValueError, match=r"damaged: .*(more than it holds|not a list)"):
        fr.load(tmp_path / "model")
