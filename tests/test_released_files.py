"""A file that a release wrote opens, and answers as it did."""

import inspect
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import fastrust as fr
from fastrust._core.upgrades import FORMAT
from fastrust._pairs.features import FeatureGroup
from fastrust.links.evidence import LinkEvidence
from fastrust.trust import forecast_trees, portable, transfer
from fastrust.trust.constants import EvidenceConstants, HistoryConstants
from fastrust.trust.evidence import Evidence
from fastrust.trust.history import RatingHistory
from tests import format_cases, zoo

FORMATS = Path(__file__).parent / "formats"
FILES = sorted(FORMATS.rglob("*.model"))


def check_answers(path):
    expected = json.loads((path.parent / "answers.json").read_text())[path.stem]
    if path.parent.name != "cases":
        # A forecaster's first update grows its trees again, so only the answers before it hold.
        kept = slice(len(zoo.PAIRS) if path.stem == "TrustForecaster" else None)
        found, expected = {"": zoo.answers(path.stem, fr.load(path))[kept]}, {"": expected[kept]}
    else:
        found = format_cases.answers(path.stem, fr.load(path))
    for question, values in expected.items():
        assert found[question] == pytest.approx(values, rel=1e-3, abs=1e-4), question


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(FORMATS)))
def test_a_released_file_gives_its_old_answers(path):
    check_answers(path)


@pytest.mark.one_backend
def test_every_case_has_its_file():
    assert {path.stem for path in FORMATS.glob("1/cases/*.model")} == set(format_cases.CASES)


def with_a_new_first_feature(monkeypatch, describer, compute):
    groups = describer.feature_groups

    def more_groups(self):
        return [FeatureGroup(["novelty"], compute), *reversed(list(groups(self)))]

    monkeypatch.setattr(describer, "feature_groups", more_groups)


def with_a_new_parameter(monkeypatch, model):
    plain, ready = model.__init__, model._require_fitted

    def __init__(self, *arguments, novelty="default", **settings):
        plain(self, *arguments, **settings)
        self.novelty = novelty

    def read_it_on_each_call(self):
        assert self.novelty == "default"
        ready(self)

    signature = inspect.signature(plain)
    novelty = inspect.signature(__init__).parameters["novelty"]
    __init__.__signature__ = signature.replace(parameters=[*signature.parameters.values(), novelty])
    monkeypatch.setattr(model, "__init__", __init__)
    monkeypatch.setattr(model, "_require_fitted", read_it_on_each_call)


@pytest.fixture
def later_release(monkeypatch):
    """New features ahead of the reordered old ones, other constants, and a new parameter.

    Returns the list to which each computing of a new feature adds.
    """
    computed, describe = [], RatingHistory.describe
    names = ["novelty", *reversed(forecast_trees.HISTORY_FEATURES)]
    monkeypatch.setattr(forecast_trees, "HISTORY_FEATURES", names)

    def novelty(known):
        computed.append(known)
        return {"novelty": np.ones(len(known.pairs.sources))}

    def describe_more(self, sources, *rest):
        old = describe(self, sources, *rest)
        return {"novelty": np.ones(len(sources))} | dict(reversed(old.items()))

    for describer in (Evidence, LinkEvidence, portable.Standardised):
        with_a_new_first_feature(monkeypatch, describer, novelty)
    monkeypatch.setattr(RatingHistory, "describe", describe_more)
    monkeypatch.setattr(transfer, "COMMON", ("novelty", *reversed(portable.COMMON)))
    monkeypatch.setattr(EvidenceConstants.__init__, "__defaults__", (1, 9.0, 0.1, 3, 0.1, 5))
    monkeypatch.setattr(HistoryConstants.__init__, "__defaults__", ([0.1, 0.2, 0.3], 0.1, 5))
    for model in (fr.TrustPredictor, fr.TrustForecaster, fr.LinkPredictor, fr.ALS):
        with_a_new_parameter(monkeypatch, model)
    return computed


@pytest.mark.one_backend
def test_old_files_outlive_new_features_constants_and_parameters(later_release):
    for path in FILES:
        check_answers(path)
    assert not later_release, "a model computed a group that its trees do not use"
    assert fr.load(FORMATS / "1/ALS.model").get_params()["novelty"] == "default"

    trees = zoo.fitted("TrustPredictor").parts_[0][1]
    assert (trees.forest.names[0], trees.constants.reach) == ("novelty", 3)
    assert zoo.fitted("LinkPredictor").forest_.names[0] == "novelty"
    assert zoo.fitted("TrustForecaster").forest_.names[0] == "novelty"


@pytest.mark.one_backend
def test_an_old_model_still_serves_as_a_source(request):
    def scores():
        source = fr.load(FORMATS / "1/cases/TrustPredictor-no-signs.model")
        target = zoo.network()[["source", "target"]]
        model = fr.TrustPredictor(random_state=0).fit(target, [source, zoo.network(2)])
        return model.decision_function()

    before = scores()
    request.getfixturevalue("later_release")
    assert np.corrcoef(before, scores())[0, 1] > 0.9


@pytest.mark.one_backend
def test_an_upgraded_model_is_saved_in_todays_format(tmp_path):
    for path in FORMATS.glob("*/cases/*.model"):
        fr.load(path).save(tmp_path / "model")
        with zipfile.ZipFile(tmp_path / "model") as archive:
            assert json.loads(archive.read("model.json"))["format"] == FORMAT
        again, first = (
            format_cases.answers(path.stem, fr.load(x)) for x in (tmp_path / "model", path)
        )
        assert again == first
