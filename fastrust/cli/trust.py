"""`fastrust trust`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fastrust

from .display import print_facts, progress_bars, run_evaluation
from .options import (
    GraphOptions,
    ModelFile,
    ReportOptions,
    SeedOption,
    TableOptions,
    check_output,
    command_group,
    make_model,
    make_models,
    with_option_groups,
)

MODELS = ("TrustPredictor", "ELMTriTraining")

app = command_group("Who trusts whom.")

Edges = Annotated[Path, Argument(help="A list of who rated whom: source, target, rating[, time].")]
Sources = Annotated[
    list[Path] | None,
    Option("--source", help="Another signed network, or a saved model of one. May be repeated."),
]


@app.command()
@with_option_groups
def evaluate(
    edges: Edges,
    reading: GraphOptions,
    report: ReportOptions,
    sources: Sources = None,
    model: Annotated[
        list[str] | None, Option(help=f"One of {', '.join(MODELS)}. May be repeated.")
    ] = None,
    test_share: Annotated[float, Option(help="The share of signed edges to hide.")] = 0.2,
) -> None:
    """Hide some signs and report how well they are predicted."""

    def read() -> tuple[Any, dict[str, Any]]:
        protocol = {"test_share": test_share, "sources": _read_sources(sources)}
        return reading.read_graph(edges), protocol

    run_evaluation(make_models(model, MODELS), read, [edges, *(sources or ())], report)


@app.command()
@with_option_groups
def fit(
    edges: Edges,
    output: ModelFile,
    reading: GraphOptions,
    sources: Sources = None,
    model: Annotated[str, Option(help=f"One of {', '.join(MODELS)}.")] = MODELS[0],
    seed: SeedOption = 0,
) -> None:
    """Fit a model on the whole network and save it."""
    from ..evaluation.facts import sign_facts

    check_output(output, [edges, *(sources or ())])
    learner = make_model(model, MODELS, seed)
    with progress_bars():
        graph = reading.read_graph(edges)
        learner.fit(graph, **({"sources": _read_sources(sources)} if sources else {})).save(output)
    print_facts(sign_facts(graph) | {"saved": f"{type(learner).__name__} to {output}"})


def predict(model: Any, path: Path, reading: TableOptions, explain: bool) -> Any:
    """`fastrust predict` for a trust model."""
    from scipy.special import expit

    from ..io.edges import read_pairs
    from ..trust.base import CalibratedTrustModel, signs_from

    pairs = read_pairs(path, model.graph_, **reading.for_reader("source", "target"))
    scores = model.decision_function(pairs)
    table = pairs.assign(sign=signs_from(scores), score=scores)
    if isinstance(model, CalibratedTrustModel):
        table["p_trust"] = expit(scores)
    return table.assign(known=model.is_known(pairs))


def _read_sources(paths: list[Path] | None) -> list[Any]:
    from .._core.archive import is_model_file

    return [
        fastrust.load(path) if is_model_file(path) else fastrust.read_graph(path)
        for path in paths or ()
    ]
