"""`python -m bench.sweep [FAMILY [WORD ...]]` lists the worst gaps first.

Words narrow a family to the cases whose names contain one.
"""

import sys
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import pandas as pd

import fastrust as fr

from . import commands, files, graphs, matrices, models

#: Inputs have about 3,000 rows times the scale.
SCALES = {"small": 1, "large": 101}
FAMILIES = {x.__name__.rpartition(".")[2]: x for x in (files, graphs, models, matrices, commands)}


def best_time(call):
    """The best of two to seven rounds, within about half a second."""
    rounds = []
    while len(rounds) < 2 or (len(rounds) < 7 and sum(rounds[1:]) < 0.4):
        start = time.perf_counter()
        call()
        rounds.append(time.perf_counter() - start)
    return min(rounds)


def measure(case):
    row = {}
    for backend in ("cpp", "numba"):
        with fr.config_context(backend=backend):
            row[backend] = 1000 * best_time(case.ours)
    row |= {"reference": case.reference_name, "its ms": 1000 * best_time(case.reference)}
    return row | {"gap": row["cpp"] / row["its ms"], "numba / C++": row["numba"] / row["cpp"]}


def main(family=None, *words):
    rows = {}
    families = [FAMILIES[family]] if family else FAMILIES.values()
    for module, (size, scale) in product(families, SCALES.items()):
        with tempfile.TemporaryDirectory() as folder:
            for case in module.cases(scale, Path(folder)):
                name = f"{case.name}, {size}"
                if not words or any(word in name for word in words):
                    print(name, file=sys.stderr, flush=True)
                    rows[name] = measure(case)
    table = (
        pd.DataFrame(rows).T.infer_objects().rename(columns={"cpp": "C++ ms", "numba": "numba ms"})
    )
    print(table.sort_values("gap", ascending=False).to_string(float_format="{:.2f}".format))


warnings.simplefilter("ignore")
main(*sys.argv[1:])
