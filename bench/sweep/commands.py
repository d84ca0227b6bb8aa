"""The command line, from starting Python to the last byte written."""

import os
import subprocess
import sys
from functools import partial

import fastrust as fr

from .. import inputs
from . import Case

#: What any script would need to do: import scikit-learn, and read the file.
FLOOR = "import sys, pandas, sklearn.linear_model; pandas.read_csv(sys.argv[1])"


def run(*arguments):
    variables = os.environ | {"FASTRUST_BACKEND": fr.backend_info()["backend"]}
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, env=variables, stdout=subprocess.DEVNULL)


def cases(scale, folder):
    size = 3001 * min(scale, 34)
    tables = {
        "trust": inputs.with_text_ids(inputs.signed_edges(size)),
        "links": inputs.signed_edges(size // 3),
        "ratings": inputs.with_text_ids(inputs.ratings(3 * size)),
        "stream": inputs.stream(size // 10),
    }
    model, output = folder / "model", folder / "out.csv"
    for job, table in tables.items():
        table.to_csv(path := folder / f"{job}.csv", index=False)
        commands = {
            f"{job} evaluate": (job, "evaluate", path),
            f"{job} fit": (job, "fit", path, "-o", model),
            f"predict, {job}": ("predict", model, path, "-o", output),
        }
        if job in ("links", "ratings"):
            commands[f"recommend, {job}"] = "recommend", model, "-o", output
        run("-m", "fastrust", *commands[f"{job} fit"])
        for name, arguments in commands.items():
            ours, floor = (
                partial(run, "-m", "fastrust", *arguments),
                partial(run, "-c", FLOOR, path),
            )
            yield Case(f"fastrust {name}", ours, "floor: imports and read_csv", floor)
