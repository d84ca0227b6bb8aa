"""`fastrust trust`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fastrust

from .display import Part, print_facts, progress_bars, run_evaluations, split_parts
from .forecasters import update as update
from .options import (
    EDGE_COLUMNS,
    GraphOptions,
    ModelFile,
    ReportOptions,
    SeedOption,
    SplitOption,
    TableFile,
    TableOptions,
    check_output,
    check_table_output,
    command_group,
    make_model,
    make_models,
    with_option_groups,
)

MODELS = (
    "TrustPredictor",
    "TrustForecaster",
    "ELMTriTraining",
    "BPTriTraining",
    "TranFG",
    "TrustClassifier",
)

app = command_group("Who trusts whom.")

Edges = Annotated[Path, Argument(help="A list of who rated whom: source, target, rating[, time].")]
EdgesOrModel = Annotated[Path, Argument(help="A list of who rated whom, or a saved model.")]
Sources = Annotated[
    list[Path] | None,
    Option(
        "--source",
        help="Another signed network, or a saved model, which holds one. May be repeated.",
    ),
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
    split: SplitOption = None,
    test_share: Annotated[float, Option(help="The share of signed edges to hide.")] = 0.2,
    signs_kept: Annotated[
        float, Option(help="The share of the other signs to show: 0 tries the sources alone.")
    ] = 1,
) -> None:
    """Hide some signs and report how well they are predicted."""
    chosen = make_models(model, MODELS)
    reading.check_used_by(chosen.values())

    def read() -> list[Part]:
        file = reading.read(edges)
        protocol = {
            "test_share": test_share,
            "signs_kept": signs_kept,
            "sources": _read(sources, reading),
        }
        snapshots = {name: x for name, x in chosen.items() if name != "TrustForecaster"}
        # The forecaster is the recommended model for time, but learns from its own signs alone.
        recommended = not model and not sources and signs_kept == 1
        timed = {"TrustForecaster": fastrust.TrustForecaster()} if recommended else chosen

        def part(name: str) -> Part:
            kind = fastrust.Events if name == "time" else fastrust.Graph
            models = timed if name == "time" else chosen if split else snapshots
            return Part(
                name, models, partial(reading.build, file, kind), protocol | {"split": name}
            )

        if split is None and snapshots != chosen:  # a forecaster was asked for, and needs times
            return [part("time"), part("random")] if snapshots else [part("time")]
        return split_parts(split, "time" in file.edges.columns, part)

    run_evaluations(read, [edges, *(sources or ()), *reading.inputs], report)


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

    check_output(output, [edges, *(sources or ()), *reading.inputs])
    learner = make_model(model, MODELS, seed)
    with progress_bars():
        network = _fit(learner, edges, reading, sources)
        learner.save(output)
    print_facts(sign_facts(network) | {"saved": f"{type(learner).__name__} to {output}"})


@app.command()
@with_option_groups
def audit(
    edges: EdgesOrModel,
    reading: GraphOptions,
    output: TableFile = None,
    sources: Sources = None,
    seed: SeedOption = 0,
) -> None:
    """List the ratings, those that the network contradicts first."""
    _tabulate(fastrust.TrustPredictor(random_state=seed), "audit", edges, reading, sources, output)


@app.command()
@with_option_groups
def rank(
    edges: EdgesOrModel,
    reading: GraphOptions,
    output: TableFile = None,
    sources: Sources = None,
    model: Annotated[str, Option(help=f"{MODELS[0]}, or {MODELS[1]} for timed data.")] = MODELS[0],
    seed: SeedOption = 0,
) -> None:
    """List the accounts, the most distrusted first."""
    _tabulate(make_model(model, MODELS[:2], seed), "rank_nodes", edges, reading, sources, output)


def predict(model: Any, path: Path, reading: TableOptions, explain: bool) -> Any:
    """`fastrust predict` for a trust model."""
    from .._pairs.model import chances_from
    from ..data.roles import EDGES
    from ..trust.base import signs_from

    network = model._network
    schema = EDGES.timed_pairs if isinstance(model, fastrust.TrustForecaster) else EDGES.pairs
    known = network.edge_attributes if model.uses_attributes else None
    pairs, table = reading.read_pairs(path, schema, network.columns, network.bipartite, known)
    scores = model.decision_function(pairs)
    table = table.assign(sign=signs_from(scores), score=scores)
    if hasattr(model, "predict_proba"):
        table["p_trust"] = chances_from(scores)[:, 1]
    table["known"] = model.is_known(pairs)
    return table.join(model.explain(pairs).summary()) if explain else table


def _fit(model: Any, edges: Path, reading: GraphOptions, sources: list[Path] | None) -> Any:
    """Fit the model, and return the network that it was given."""
    reading.check_used_by([model])
    if not isinstance(model, fastrust.TrustForecaster):
        model.fit(graph := reading.read_graph(edges), sources=_read(sources, reading))
        return graph
    if sources:
        raise ValueError("TrustForecaster takes no sources")
    return model.fit(reading.build(reading.read(edges), fastrust.Events)).events_


def _tabulate(
    model: Any,
    method: str,
    edges: Path,
    reading: GraphOptions,
    sources: list[Path] | None,
    output: Path | None,
) -> None:
    from .._core.archive import is_model_file
    from ..io.output import write_table

    check_table_output(output, [edges, *(sources or ()), *reading.inputs])
    with progress_bars():
        if not is_model_file(edges):
            _fit(model, edges, reading, sources)
        elif sources or reading != GraphOptions():
            raise ValueError("a saved model takes no options for reading or fitting")
        elif not hasattr(model := fastrust.load(edges), method):
            raise ValueError(f"{edges}: this command does not serve a {type(model).__name__}")
        table = getattr(model, method)()
    write_table(table, output)


def _read(sources: list[Path] | None, reading: TableOptions) -> list[Any]:
    from .._core.archive import is_model_file

    return [
        fastrust.load(path)
        if is_model_file(path)
        else fastrust.read_graph(path, **reading.for_other_file(*EDGE_COLUMNS))
        for path in sources or ()
    ]
