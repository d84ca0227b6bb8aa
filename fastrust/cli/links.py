"""`fastrust links`."""

from collections.abc import Collection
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
    TableOptions,
    check_output,
    command_group,
    make_model,
    make_models,
    with_option_groups,
)

MODELS = ("LinkPredictor", "LinkForecaster", "SegmentedBP")

app = command_group("Which links are missing, and which come next.")

Edges = Annotated[Path, Argument(help="An edge list, or a GML, GraphML, GEXF, Pajek or .mtx file.")]


@app.command()
@with_option_groups
def evaluate(
    edges: Edges,
    reading: GraphOptions,
    report: ReportOptions,
    model: Annotated[
        list[str] | None, Option(help=f"One of {', '.join(MODELS)}. May be repeated.")
    ] = None,
    split: SplitOption = None,
    test_share: Annotated[float, Option(help="The share of edges or events to hide.")] = 0.1,
    non_links: Annotated[int, Option(min=1, help="How many to draw for each hidden edge.")] = 10,
    negatives: Annotated[
        str | None,
        Option(metavar="uniform|hard|historical", help="Default: each that the split allows."),
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="For the precision, and hits, at k.")] = 100,
) -> None:
    """Hide some edges, or the latest events, and report how well they are found."""
    protocol = {"test_share": test_share, "non_links": non_links, "k": k, "negatives": negatives}
    chosen = make_models(model, MODELS)
    timed = chosen if model else make_models(MODELS[1::-1], MODELS)
    _check_attributes(reading, timed.values())

    def read() -> list[Part]:
        file = reading.read(edges)

        def part(name: str) -> Part:
            kind, models = (fastrust.Events, timed) if name == "time" else (fastrust.Graph, chosen)
            return Part(
                name, models, partial(reading.build, file, kind), protocol | {"split": name}
            )

        needs_times = negatives == "historical" or any(map(_forecasts, chosen.values()))
        asked = split or ("time" if needs_times or reading.edge_attributes else None)
        return split_parts(asked, "time" in file.edges.columns, part)

    run_evaluations(read, [edges, *reading.inputs], report)


@app.command()
@with_option_groups
def fit(
    edges: Edges,
    output: ModelFile,
    reading: GraphOptions,
    model: Annotated[str, Option(help=f"One of {', '.join(MODELS)}.")] = MODELS[0],
    known: Annotated[Path | None, Option(help="SegmentedBP: a list of the known nodes.")] = None,
    targets: Annotated[Path | None, Option(help="SegmentedBP: a list of the targets.")] = None,
    seed: SeedOption = 0,
) -> None:
    """Fit a model on the whole graph and save it."""
    from ..evaluation.facts import graph_facts
    from ..io.interactions import read_list

    check_output(output, [edges, known, targets, *reading.inputs])
    learner = make_model(model, MODELS, seed)
    _check_attributes(reading, [learner])
    layout = reading.for_other_file(*EDGE_COLUMNS)
    lists = {
        "known": known and read_list(known, "user", **layout),
        "targets": targets and read_list(targets, "item", **layout),
    }
    nodes = {name: ids for name, ids in lists.items() if ids is not None}
    if nodes and type(learner).__name__ != "SegmentedBP":
        raise ValueError("--known and --targets are for --model SegmentedBP")
    with progress_bars():
        graph = reading.build(
            reading.read(edges), fastrust.Events if _forecasts(learner) else fastrust.Graph
        )
        learner.fit(graph, **nodes).save(output)
    print_facts(graph_facts(graph) | {"saved": f"{type(learner).__name__} to {output}"})


def predict(model: Any, path: Path, reading: TableOptions, explain: bool) -> Any:
    """`fastrust predict` for a link model."""
    from scipy.special import expit

    from ..data.roles import EDGES

    network, schema = model._network, EDGES.timed_pairs if _forecasts(model) else EDGES.pairs
    pairs, table = reading.read_pairs(path, schema, network.columns, network.bipartite)
    scores = model.decision_function(pairs)
    table = table.assign(score=scores, p_link=expit(scores))
    if _forecasts(model):
        table["p_joint"] = model.predict_proba(pairs, joint=True)[:, 1]
    table["known"] = model.is_known(pairs)
    return table.join(model.explain(pairs).summary()) if explain else table


def recommend(model: Any, k: int, nodes: Any, targets: Any, **as_of: Any) -> Any:
    """`fastrust recommend` for a link model."""
    return model.recommend(nodes, k, targets=targets, **as_of)


def _forecasts(model: Any) -> bool:
    return type(model).__name__ == "LinkForecaster"


def _check_attributes(reading: GraphOptions, models: Collection[Any]) -> None:
    reading.check_used_by(models)
    if reading.edge_attributes and not any(map(_forecasts, models)):
        raise ValueError(
            "a missing link has no attributes: --edge-attributes is for LinkForecaster"
        )
