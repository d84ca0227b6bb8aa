"""A file that a release wrote opens, and answers as it did."""

import json
from pathlib import Path

import pytest

import fastrust as fr
from tests import format_cases, zoo

FORMATS = Path(__file__).parent / "formats"
FILES = sorted(FORMATS.rglob("*.model"))


def check_answers(path):
    expected = json.loads((path.parent / "answers.json").read_text())[path.stem]
    if path.parent.name != "cases":
        found, expected = {"": zoo.answers(path.stem, fr.load(path))}, {"": expected}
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
