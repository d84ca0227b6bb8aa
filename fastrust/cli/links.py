"""`fastrust links`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fastrust

from .display import Part, print_facts, progress_bars, run_evaluations, split_parts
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

MODELS = ("LinkPredictor", "SegmentedBP")

app = command_group("Which links are missing.")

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
    test_share: Annotated[float, Option(help="The share of edges to hide.")] = 0.1,
    non_links: Annotated[int, Option(min=1, help="How many to draw for each hidden edge.")] = 10,
    k: Annotated[int, Option("-k", min=1, help="Report the precision of the best k pairs.")] = 100,
) -> None:
    """Hide some edges and report how well they are told from non-links."""
    protocol = {"test_share": test_share, "non_links": non_links, "k": k}
    reading.check_used_by((models := make_models(model, MODELS)).values())

    def read() -> list[Part]:
        file = reading.read(edges)

        def part(name: str) -> Part:
            kind = fastrust.Events if name == "time" else fastrust.Graph
            return Part(
                name, models, partial(reading.build, file, kind), protocol | {"split": name}
            )

        return split_parts(split, "time" in file.edges.columns, part)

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
    reading.check_used_by([learner])
    layout = reading.for_other_file(*EDGE_COLUMNS)
    lists = {
        "known": known and read_list(known, "user", **layout),
        "targets": targets and read_list(targets, "item", **layout),
    }
    nodes = {name: ids for name, ids in lists.items() if ids is not None}
    if nodes and type(learner).__name__ != "SegmentedBP":
        raise ValueError("--known and --targets are for --model SegmentedBP")
    with progress_bars():
        graph = reading.read_graph(edges)
        learner.fit(graph, **nodes).save(output)
    print_facts(graph_facts(graph) | {"saved": f"{type(learner).__name__} to {output}"})


def predict(model: Any, path: Path, reading: TableOptions, explain: bool) -> Any:
    """`fastrust predict` for a link model."""
    from scipy.special import expit

    from ..data.roles import EDGES

    pairs, table = reading.read_pairs(
        path, EDGES.pairs, model.graph_.columns, model.graph_.bipartite
    )
    scores = model.decision_function(pairs)
    return table.assign(score=scores, p_link=expit(scores), known=model.is_known(pairs))


def recommend(model: Any, k: int, nodes: Any, targets: Any) -> Any:
    """`fastrust recommend` for a link model."""
    return model.recommend(nodes, k, targets)
