"""Promises that hold for every model."""

import contextlib
import io
import pickle
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastrust as fr
from fastrust._compute import report_progress
from fastrust._core.model import Model
from tests.zoo import ZOO, answers, fitted

FORMATS = Path(__file__).parent / "formats"


@pytest.mark.one_backend
def test_the_zoo_is_complete():
    classes = [x for x in fr.__all__ if isinstance(getattr(fr, x), type)]
    assert {name for name in classes if issubclass(getattr(fr, name), Model)} == set(ZOO)
    assert {path.stem for path in FORMATS.glob("*/*.model")} == set(ZOO)


@pytest.mark.parametrize("name", ZOO)
def test_threads_callers_and_copies_change_nothing(name, backend):
    choice = {"backend": "numba"} if backend == "numba" else {"backend": "cpp", "isa": backend}

    def run(n_threads):
        with fr.config_context(n_threads=n_threads, **choice):
            model = fitted(name)
            return answers(name, pickle.loads(pickle.dumps(model)) if n_threads > 1 else model)

    with ThreadPoolExecutor(3) as callers:
        first, *others = callers.map(run, (1, 2, 4))
    assert np.isfinite(first).all() and others == [first, first]


@pytest.mark.one_backend
def test_a_fork_or_another_hash_seed_changes_nothing(python, monkeypatch):
    monkeypatch.chdir(FORMATS.parent.parent)
    code = """
import os, signal
from tests.zoo import ZOO, answers, fitted
before = [answers(name, fitted(name)) for name in ZOO]
if not os.fork():
    signal.alarm(200)
    os._exit([answers(name, fitted(name)) for name in ZOO] != before)
assert os.wait()[1] == 0
print(before)
"""
    assert python(code, PYTHONHASHSEED=1) == python(code, PYTHONHASHSEED=2)


@pytest.mark.one_backend
@pytest.mark.parametrize("name", ZOO)
def test_an_interrupted_fit_leaves_the_model_as_it_was(name, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    model = fitted(name)
    expected = answers(name, pickle.loads(pickle.dumps(model)))
    with (
        monkeypatch.context() as patch,
        report_progress(interrupt),
        contextlib.suppress(KeyboardInterrupt),
    ):
        patch.setattr("fastrust._compute.threads._drive", interrupt)
        ZOO[name][1](model)
        assert name == "SegmentEncoder", "only it fits without a kernel"
    assert answers(name, model) == expected


def alterations(entries):
    """Each array cut short or pushed out of range, and each whole number of the tree changed."""
    for entry, content in entries.items():
        if entry.endswith(".npy") and (array := np.load(io.BytesIO(content))).ndim:
            changed = [array[: len(array) // 2], array[..., :1]]
            if array.dtype.kind == "i" and array.itemsize > 1:
                changed += [array + 10**6, array - 10**6, array[::-1]]
            for version in changed:
                np.save(buffer := io.BytesIO(), version)
                yield {entry: buffer.getvalue()}
    tree = entries["model.json"].decode()
    for number in re.finditer(r"(?<=: |, )\d+(?=[,}\]])", tree):
        for value in ("0", "-1", "99999"):
            yield {"model.json": tree[: number.start()] + value + tree[number.end() :]}


@pytest.mark.one_backend
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ZOO)
def test_an_altered_file_never_reaches_outside_an_array(name, tmp_path):
    """A stray access ends this process; `make sanitize` notices even the smallest."""
    with zipfile.ZipFile(FORMATS / "1" / f"{name}.model") as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    changes, refused = list(alterations(entries)), 0
    for at in np.random.default_rng(0).permutation(len(changes))[:250]:
        with zipfile.ZipFile(tmp_path / "m", "w") as archive:
            for entry, content in (entries | changes[at]).items():
                archive.writestr(entry, content)
        try:
            answers(name, fr.load(tmp_path / "m"))
        except Exception:
            refused += 1
    assert refused
