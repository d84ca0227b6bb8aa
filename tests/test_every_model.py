"""Promises that hold for every model."""

import copy
import inspect
import io
import pickle
import re
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fastrust as fr
from fastrust._core.model import Model
from tests import zoo
from tests.test_threads import SERVICES
from tests.zoo import ZOO, answers, fitted

FORMATS = Path(__file__).parent / "formats"
#: No release has written a file of these yet.
UNRELEASED = {"LinkForecaster", "Recommender"}


@pytest.mark.one_backend
def test_the_zoo_is_complete():
    classes = [x for x in fr.__all__ if isinstance(getattr(fr, x), type)]
    assert {name for name in classes if issubclass(getattr(fr, name), Model)} == set(ZOO)
    assert set(ZOO) - {path.stem for path in FORMATS.glob("*/*.model")} == UNRELEASED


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


def interrupted_at_its_last_step(method, model):
    """Ctrl-C comes just as the method's own code returns, when it has set everything."""
    code = inspect.unwrap(getattr(type(model), method)).__code__

    def on_return(frame, event, value):
        if event == "return" and frame.f_code is code:
            raise KeyboardInterrupt

    def call(*arguments, **options):
        sys.setprofile(on_return)
        try:
            with pytest.raises(KeyboardInterrupt):
                getattr(model, method)(*arguments, **options)
        finally:
            sys.setprofile(None)

    return call


@pytest.mark.one_backend
@pytest.mark.parametrize("name", ZOO)
def test_an_interrupted_fit_leaves_the_model_as_it_was(name, monkeypatch):
    model, refit = fitted(name), ZOO[name][1]
    expected = answers(name, copy.deepcopy(model))
    monkeypatch.setattr(zoo, "SEED", 2)
    assert answers(name, refit(copy.deepcopy(model))) != expected
    refit(SimpleNamespace(fit=interrupted_at_its_last_step("fit", model)))
    assert answers(name, model) == expected


@pytest.mark.one_backend
@pytest.mark.parametrize("name", SERVICES)
def test_an_interrupted_update_leaves_the_model_as_it_was(name):
    teach, ask = SERVICES[name]
    model, untroubled = (teach(fitted(name), 0) for _ in range(2))
    method = "update" if hasattr(model, "update") else "partial_fit"
    teach(SimpleNamespace(**{method: interrupted_at_its_last_step(method, model)}), 1)
    np.testing.assert_array_equal(ask(model), ask(untroubled))
    np.testing.assert_array_equal(ask(teach(model, 2)), ask(teach(untroubled, 2)))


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
def test_an_altered_file_is_refused_on_loading_or_else_answers(name, tmp_path):
    """A stray access ends this process; `make sanitize` notices even the smallest."""
    fitted(name).save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    changes, refused = list(alterations(entries)), 0
    for at in np.random.default_rng(0).permutation(len(changes))[:250]:
        with zipfile.ZipFile(tmp_path / "m", "w") as archive:
            for entry, content in (entries | changes[at]).items():
                archive.writestr(entry, content)
        try:
            model = fr.load(tmp_path / "m")
        except ValueError as error:
            assert "is damaged" in str(error) or "upgrade fastrust" in str(error)
            refused += 1
        else:
            try:
                answers(name, model)
            except (ValueError, MemoryError) as error:  # as `set_params` could also have caused
                assert re.match(r"(budget|horizon|batch_size) must be|a budget of", str(error))
    assert refused
