"""Builds the kernels once per instruction set. Without a compiler the install still succeeds."""

import copy
import platform
from pathlib import Path

from pybind11.setup_helpers import Pybind11Extension
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# A module each: in one binary the linker could hand AVX code to a baseline caller.
INSTRUCTION_SETS = {"baseline": []}
if platform.machine().lower() in {"x86_64", "amd64"}:
    AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"]
    AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
    INSTRUCTION_SETS |= {"avx2": AVX2, "avx512": AVX512}


class BuildSideBySide(build_ext):
    """The modules share one source file, so each needs its own folder for objects."""

    def build_extension(self, ext: Extension) -> None:
        builder = copy.copy(self)
        builder.build_temp = str(Path(self.build_temp, ext.name))
        build_ext.build_extension(builder, ext)


setup(
    ext_modules=[
        Pybind11Extension(
            f"fastrust._compute.native.{name}",
            ["csrc/bindings.cpp"],
            depends=sorted(str(header) for header in Path("csrc").rglob("*.hpp")),
            include_dirs=["csrc"],
            define_macros=[("FASTRUST_MODULE", name)],
            extra_compile_args=[
                "-O3",
                "-fno-wrapv",
                "-fno-math-errno",
                "-ffp-contract=fast",
                *flags,
            ],
            cxx_std=17,  # Left out, pybind11 probes the compiler outside the `optional` guard.
            optional=True,
        )
        for name, flags in INSTRUCTION_SETS.items()
    ],
    cmdclass={"build_ext": BuildSideBySide},
    options={"build_ext": {"parallel": len(INSTRUCTION_SETS)}},
)
