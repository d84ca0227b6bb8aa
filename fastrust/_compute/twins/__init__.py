"""A numba twin for each C++ kernel, in a module named after its header."""

import pkgutil
from importlib import import_module
from types import SimpleNamespace

from ._jit import TWINS


def load_twins() -> SimpleNamespace:
    """Every twin, by its kernel's name. Each compiles, or loads from the cache, on first use."""
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        import_module(module.name)
    return SimpleNamespace(**TWINS)
