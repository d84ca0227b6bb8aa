"""`fastrust demo` and `fastrust info`."""

import json
import platform
from importlib.metadata import version
from typing import Annotated, Any

from typer import Option

import fastrust

from .display import Part, print_facts, run_evaluations
from .options import ReportOptions, command_group, with_option_groups

app = command_group()


@app.command()
@with_option_groups
def demo(
    report: ReportOptions,
    dataset: Annotated[
        str | None, Option(help="Download and use alpha, otc, slashdot or epinions instead.")
    ] = None,
) -> None:
    """Predict trust in a generated network. Needs no files and no connection."""

    def read() -> Any:
        if dataset:
            return fastrust.read_graph(fastrust.datasets.fetch(dataset))
        return fastrust.datasets.make_signed_network(random_state=report.seed)

    models = {"TrustPredictor": fastrust.TrustPredictor()}
    run_evaluations(lambda: [Part("", models, read, {})], [], report)
    if not report.as_json:
        origin = f"{dataset} is public data" if dataset else "This network was generated"
        print(f"\n{origin}. For your own: fastrust trust evaluate EDGES.csv")


@app.command()
def info(as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False) -> None:
    """Show the version, the back end and the thread count."""
    libraries = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "lightgbm")
    facts = {
        "version": fastrust.__version__,
        **fastrust.backend_info(),
        "python": platform.python_version(),
        "libraries": {name: version(name) for name in libraries},
    }
    if as_json:
        print(json.dumps(facts))
    else:
        print_facts(facts)
