"""Every test runs on numba and on each instruction set of this CPU, unless marked `one_backend`."""

import subprocess
import sys

import pytest

import fastrust as fr
from fastrust._compute.native import usable_isas
from fastrust.cli import main


def pytest_generate_tests(metafunc):
    if not metafunc.definition.get_closest_marker("one_backend"):
        metafunc.parametrize("backend", [*usable_isas(), "numba"], indirect=True)


@pytest.fixture(autouse=True)
def backend(request):
    name = getattr(request, "param", None)
    choice = {"backend": "numba"} if name == "numba" else {"backend": name and "cpp", "isa": name}
    with fr.config_context(**choice):
        yield name


@pytest.fixture
def cli(capsys):
    """`cli(*arguments)` runs a command here and returns its status, output and errors."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def python(monkeypatch):
    """`python(code, *arguments, **variables)` runs code in a new process and returns its output."""

    def run(code, *arguments, **variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(value))
            command = [sys.executable, "-c", code, *map(str, arguments)]
            done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
