"""Commands that use a saved model. Each job's module supplies a function of the command's name."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fastrust

from .display import print_facts, progress_bars
from .options import (
    LayoutOptions,
    ModelFile,
    NodeFiles,
    RowOptions,
    TableFile,
    check_output,
    check_table_output,
    command_group,
    with_option_groups,
)

app = command_group()

SavedModel = Annotated[Path, Argument(metavar="MODEL", help="A file that `fit` wrote.")]
Input = Annotated[Path, Argument(metavar="INPUT")]


@app.command()
@with_option_groups
def predict(
    model_file: SavedModel,
    rows: Input,
    reading: RowOptions,
    output: TableFile = None,
    explain: Annotated[bool, Option("--explain", help="Add the reasons for each score.")] = False,
) -> None:
    """Score the pairs or rows in a file."""
    from ..io.output import write_table

    check_table_output(output, [model_file, rows])
    model, serve = _load(model_file, "predict", reading)
    if explain and not hasattr(model, "explain"):
        raise ValueError(f"{type(model).__name__} cannot explain its scores")
    with progress_bars():
        table = serve(model, rows, reading, explain)
    write_table(table, output)


@app.command()
@with_option_groups
def recommend(
    model_file: SavedModel,
    reading: LayoutOptions,
    k: Annotated[int, Option("-k", min=1, help="How many for each user or node.")] = 10,
    users: Annotated[Path | None, Option(help="A list of ids to serve; default all.")] = None,
    items: Annotated[Path | None, Option(help="A list of ids that may be recommended.")] = None,
    output: TableFile = None,
) -> None:
    """List the best items for users, or the likeliest missing links of nodes.

    --columns USER,ITEM, --sep and --header describe the two lists.
    """
    from ..io.output import write_table

    check_table_output(output, [model_file, users, items])
    model, serve = _load(model_file, "recommend")
    with progress_bars():
        table = serve(model, k, *reading.read_ids(users, items))
    write_table(table, output)


@app.command()
@with_option_groups
def update(
    model_file: SavedModel,
    rows: Input,
    output: ModelFile,
    reading: RowOptions,
    likes: Annotated[Path | None, Option(help="New likes, for a rating model.")] = None,
    clicks: Annotated[Path | None, Option(help="New clicks, for a rating model.")] = None,
    node_attributes: NodeFiles = None,
) -> None:
    """Add new data to a saved model, and save the result."""
    check_output(output, [model_file, rows, likes, clicks, *(node_attributes or ())])
    model, serve = _load(model_file, "update", reading)
    extra: dict[str, Any] = {"likes": likes, "clicks": clicks} if likes or clicks else {}
    if extra and model.job != "ratings":
        raise ValueError("only a rating model takes --likes and --clicks")
    if node_attributes:
        if not model.uses_attributes:
            raise ValueError(f"a {type(model).__name__} does not use attributes")
        extra["node_attributes"] = node_attributes
    with progress_bars():
        facts = serve(model, rows, reading, **extra)
    model.save(output)
    print_facts(facts | {"saved": f"{type(model).__name__} to {output}"})


def _load(
    path: Path, command: str, reading: RowOptions | None = None
) -> tuple[Any, Callable[..., Any]]:
    model = fastrust.load(path)
    job = getattr(model, "job", None)
    serve = job and getattr(import_module(f".{job}", __package__), command, None)
    if not serve:
        raise ValueError(f"{path}: `fastrust {command}` does not serve a {type(model).__name__}")
    if reading and (reading.label or reading.ignore) and job != "stream":
        raise ValueError("only a stream model takes --label and --ignore")
    return model, serve
