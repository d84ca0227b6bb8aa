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
    ids_in,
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
    history: Annotated[
        str | None, Option(metavar="ITEM,ITEM", help="A session to serve instead, oldest first.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add the user's items that led to each.")
    ] = False,
    again: Annotated[bool, Option("--again", help="A user's own items may be listed too.")] = False,
    new_only: Annotated[
        bool, Option("--new-only", help="LinkForecaster: leave out those already met.")
    ] = False,
    time: Annotated[str | None, Option(help="LinkForecaster: as of this time or date.")] = None,
    output: TableFile = None,
) -> None:
    """List the best items for users, or the likeliest missing or next links of nodes.

    --columns USER,ITEM, --sep and --header describe the two lists.
    """
    from ..io.output import write_table

    check_table_output(output, [model_file, users, items])
    model, serve = _load(model_file, "recommend")
    extra: dict[str, Any] = {"explain": explain, "again": again} if explain or again else {}
    if history is not None:
        if users:
            raise ValueError("--history is one session, so it takes no --users")
        extra["history"] = ids_in(history)
    if extra and model.job != "clicks":
        raise ValueError("only a Recommender takes --history, --explain and --again")
    if new_only or time is not None:
        if type(model).__name__ != "LinkForecaster":
            raise ValueError("only a LinkForecaster takes --new-only and --time")
        extra |= {"new_only": new_only, "time": time}
    with progress_bars():
        table = serve(model, k, *reading.read_ids(users, items), **extra)
    write_table(table, output)


@app.command()
@with_option_groups
def update(
    model_file: SavedModel,
    output: ModelFile,
    reading: RowOptions,
    rows: Annotated[Path | None, Argument(metavar="INPUT")] = None,
    likes: Annotated[Path | None, Option(help="New likes, for a rating model.")] = None,
    clicks: Annotated[Path | None, Option(help="New clicks, for a rating model.")] = None,
    node_attributes: NodeFiles = None,
    item_attributes: Annotated[Path | None, Option(help="New items, for a Recommender.")] = None,
) -> None:
    """Add new data to a saved model, and save the result."""
    check_output(
        output, [model_file, rows, likes, clicks, item_attributes, *(node_attributes or ())]
    )
    if not (rows or item_attributes):
        raise ValueError("there is nothing to add: give INPUT, a file of new rows")
    model, serve = _load(model_file, "update", reading)
    extra: dict[str, Any] = {"likes": likes, "clicks": clicks} if likes or clicks else {}
    if extra and model.job != "ratings":
        raise ValueError("only a rating model takes --likes and --clicks")
    if node_attributes:
        if not model.uses_attributes:
            raise ValueError(f"a {type(model).__name__} does not use attributes of nodes")
        extra["node_attributes"] = node_attributes
    if item_attributes:
        if model.job != "clicks":
            raise ValueError("only a Recommender takes --item-attributes")
        extra["item_attributes"] = item_attributes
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
