"""The shape of the package."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import fastrust

pytestmark = pytest.mark.one_backend

PACKAGE = Path(fastrust.__file__).parent
#: A package may import only from later levels.
LEVELS = [
    {"cli"},
    {"evaluation", "datasets"},
    {"io"},
    {"trust", "links", "online", "ratings", "recommend"},
    {"_pairs", "_lists"},
    {"_trees"},
    {"_dask", "graph", "kernel_space", "learners"},
    {"data"},
    {"_compute"},
    {"_core"},
]
LEVEL = {name: level for level, names in enumerate(LEVELS) for name in names}


def imported_modules(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("name", sorted(x.parent.name for x in PACKAGE.glob("*/__init__.py")))
def test_imports_point_one_way(name):
    for path in (PACKAGE / name).rglob("*.py"):
        for module in imported_modules(path):
            top, other, *_ = [*module.split("."), None]
            if top == "fastrust" and other in LEVEL and other != name:
                assert LEVEL[other] > LEVEL[name], f"{path.name} imports {module}"
            assert top != "numba" or name == "_compute", f"{path.name} knows of a back end"
