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


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "some").write_text(f"{2**29}\n")
    files = [tmp_path / name for name in ("none", "some", "absent")]
    monkeypatch.setattr("fastrust._core.checks._CONTAINER_LIMITS", files)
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
