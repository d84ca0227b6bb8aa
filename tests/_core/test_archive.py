import errno
import io
import json
import os
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

import fastrust as fr
from fastrust.datasets import make_signed_network

pytestmark = pytest.mark.one_backend

IDS = [1, "1", (1, 2), UUID(int=7), b"\xff\0", Decimal("1.10"), (date(2024, 1, 2), b"")]
IDS += [datetime(2024, 1, 2, 3, tzinfo=UTC), pd.Timestamp("2024-01-02 03:04:05.000000006")]


@pytest.fixture(scope="module")
def model():
    return fr.TrustPredictor(random_state=0).fit(make_signed_network(60, 400, random_state=0))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    """Alter a model file as someone who knows the format would, with valid checksums."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    tree = json.loads(entries["model.json"])
    change(tree, entries)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (entries | {"model.json": json.dumps(tree)}).items():
            archive.writestr(name, content)


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_every_kind_of_value_comes_back(tmp_path):
    model = fr.ELMRegressor(3).fit([[0], [1]], [0, 1])
    model.plain_ = [
        None,
        True,
        2**70,
        -np.inf,
        "é",
        (1, ("a",)),
        {1: 2, (3, 4): []},
        np.float32(1.5),
    ]
    model.ids_ = np.fromiter(IDS, object)
    model.matrix_ = sp.csr_array(np.eye(2))
    model.rngs_ = [np.random.default_rng(1), np.random.RandomState(1)]
    model.save(tmp_path / "m")
    back = fr.load(tmp_path / "m")
    assert repr(back.plain_) == repr(model.plain_)
    assert repr(back.ids_.tolist()) == repr(IDS)
    assert (back.matrix_ != model.matrix_).nnz == 0
    assert [rng.random() for rng in back.rngs_] == [rng.random() for rng in model.rngs_]


def test_a_new_process_gives_the_same_scores(model, saved, python):
    code = "import sys, fastrust; print(fastrust.load(sys.argv[1]).decision_function().sum())"
    assert float(python(code, saved, PYTHONHASHSEED=7)) == model.decision_function().sum()


def test_what_cannot_be_saved_is_refused(tmp_path):
    with pytest.raises(NotFittedError):
        fr.TrustPredictor().save(tmp_path / "m")
    model = fr.ELMRegressor(3).fit([[0], [1]], [0, 1])
    model.foreign_ = SVC()
    with pytest.raises(TypeError, match="SVC: use pickle"):
        model.save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    (tmp_path / "m").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        model.save(tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_cut_or_flipped_file_is_refused_or_unharmed(model, saved):
    whole, expected = saved.read_bytes(), model.decision_function([(1, 2)])
    refused = 0
    for at in np.random.default_rng(0).integers(len(whole), size=60):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]):
            saved.write_bytes(content)
            try:
                assert fr.load(saved).decision_function([(1, 2)]) == expected
            except ValueError as error:
                refused += "damaged" in str(error)
    assert refused > 100


def test_no_altered_index_reaches_a_kernel(saved):
    whole = saved.read_bytes()
    with np.load(saved) as arrays:
        indices = {name: arrays[name] for name in arrays if name.isdigit()}
    indices = {name: array for name, array in indices.items() if array.dtype == np.int32}
    assert len(indices) >= 5
    for name, array in indices.items():
        for altered in (array + 10**6, array - 10**6, array.astype(np.int64)):
            saved.write_bytes(whole)
            rewrite(saved, lambda _, entries: entries.update({f"{name}.npy": as_npy(altered)}))  # noqa: B023
            with pytest.raises(ValueError, match="damaged"):
                fr.load(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tree, _: tree.update(format=99), "upgrade fastrust"),
        (lambda tree, _: tree.update(model={"object": ["load", {}]}), "no class 'load'"),
        (lambda tree, _: tree["model"]["object"][1].update(predict=1), "cannot have an attribute"),
        (lambda _, entries: entries.update({"0.npy": as_npy(np.array([{}]))}), "allow_pickle"),
    ],
)
def test_a_foreign_file_runs_nothing(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=message):
        fr.load(saved)


def test_a_file_cannot_unpack_to_more_than_its_size(saved):
    rewrite(saved, lambda *_: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed"):
        fr.load(saved)
