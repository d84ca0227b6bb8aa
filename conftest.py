"""Fixtures that the tests and the benchmarks share."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """`real_data(file)` is its path in FASTRUST_DATA. The test skips if it is not there."""

    def find(file):
        folder = os.environ.get("FASTRUST_DATA")
        if not folder or not Path(folder, file).is_file():
            pytest.skip(f"{file} is not in FASTRUST_DATA")
        return Path(folder, file).resolve()

    return find
