"""The stubs, the C++ modules and the twins offer the same kernels."""

import ast
import inspect
import os
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from fastrust._compute import contract
from fastrust._compute.native import usable_isas
from fastrust._compute.twins import load_twins

pytestmark = pytest.mark.one_backend

STUBS = [
    (node.name, [argument.arg for argument in node.args.posonlyargs])
    for stub in Path(contract.__file__).parent.glob("*.pyi")
    for node in ast.parse(stub.read_text()).body
    if isinstance(node, ast.FunctionDef)
]
DECLARED = dict(STUBS)


def test_no_two_families_share_a_name():
    assert len(DECLARED) == len(STUBS)


def test_twins_have_the_declared_names_and_arguments():
    twins = {name: list(inspect.signature(f).parameters) for name, f in vars(load_twins()).items()}
    assert twins == DECLARED


@pytest.mark.parametrize("isa", usable_isas())
def test_cpp_modules_have_the_declared_names_and_arity(isa):
    module = import_module(f"fastrust._compute.native.{isa}")
    assert {name for name in dir(module) if name[0] != "_"} == {*DECLARED, "cpu_supports"}
    for name, arguments in DECLARED.items():
        doc = getattr(module, name).__doc__
        assert f"arg{len(arguments) - 1}:" in doc and f"arg{len(arguments)}:" not in doc, name


@pytest.mark.parametrize("isa", usable_isas())
@pytest.mark.parametrize("fault", ["type", "stride", "read-only"])
def test_cpp_never_writes_to_a_converted_copy(isa, fault):
    order = {"type": np.zeros(2, np.int32), "stride": np.zeros(4, np.int64)[::2]}.get(
        fault, np.frombuffer(bytes(16), np.int64)
    )
    sort = import_module(f"fastrust._compute.native.{isa}").counting_sort
    with pytest.raises(TypeError):
        sort(np.zeros(2, np.int32), np.zeros(2, np.int64), order)


@pytest.mark.skipif(not os.environ.get("CI"), reason="the C++ module is optional outside CI")
def test_ci_builds_every_instruction_set_of_this_cpu():
    supports = import_module("fastrust._compute.native.baseline").cpu_supports
    assert usable_isas() == tuple(filter(supports, ("baseline", "avx2", "avx512")))
