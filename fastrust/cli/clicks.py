"""`fastrust clicks`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fastrust

from .display import Part, print_facts, progress_bars, run_evaluations, split_parts
from .options import (
    ModelFile,
    ReportOptions,
    SeedOption,
    TableOptions,
    check_output,
    command_group,
    with_option_groups,
)

COLUMNS = ("user", "item", "count", "time")

app = command_group("What to show a user.")

Clicks = Annotated[Path, Argument(help="A list of user, item[, count or rating][, time].")]


@dataclass(frozen=True)
class ClickOptions(TableOptions):
    item_attributes: Annotated[
        Path | None, Option(metavar="FILE", help="A table with a row for each item.")
    ] = None
    friends: Annotated[Path | None, Option(metavar="FILE", help="A list of pairs of users.")] = None

    def read(self, path: Path) -> tuple[Any, dict[str, Any]]:
        """The clicks, and by keyword what else `fit` takes."""
        from ..data.roles import EDGES
        from ..io.interactions import read_interactions

        clicks, items = _read(path, self, self.item_attributes)
        layout = {
            x: value for x, value in self.for_other_file(*COLUMNS).items() if x not in COLUMNS
        }
        friends = self.friends and read_interactions(self.friends, EDGES.pairs, **layout)
        return clicks, {"item_attributes": items, "friends": friends}


@app.command()
@with_option_groups
def evaluate(
    clicks: Clicks,
    reading: ClickOptions,
    report: ReportOptions,
    split: Annotated[
        str | None,
        Option(metavar="random|last|time", help="Default: time and random, if the file has times."),
    ] = None,
    test_share: Annotated[float, Option(help="The share to hide.")] = 0.2,
    k: Annotated[int, Option("-k", min=1, help="The length of each list.")] = 10,
    again: Annotated[
        bool, Option("--again", help="Also look for items that are clicked again.")
    ] = False,
) -> None:
    """Hide some clicks and report how often the lists find them."""
    from ..evaluation.clicks import SPLITS

    def read() -> list[Part]:
        rows, more = reading.read(clicks)
        models = {"Recommender": fastrust.Recommender()}
        protocol = more | {"test_share": test_share, "k": k, "repeats": again}
        return split_parts(
            split,
            "time" in rows.columns,
            lambda name: Part(name, models, lambda: rows, protocol | {"split": name}),
            SPLITS,
        )

    run_evaluations(read, [clicks, reading.item_attributes, reading.friends], report)


@app.command()
@with_option_groups
def fit(clicks: Clicks, output: ModelFile, reading: ClickOptions, seed: SeedOption = 0) -> None:
    """Fit a Recommender on all the clicks and save it."""
    from ..evaluation.clicks import click_facts

    check_output(output, [clicks, reading.item_attributes, reading.friends])
    with progress_bars():
        rows, more = reading.read(clicks)
        model = fastrust.Recommender(random_state=seed).fit(rows, **more)
        model.save(output)
    kinds = {name: attribute.kind for name, attribute in model.item_attributes_.items()}
    print_facts(click_facts(rows) | {"item_attributes": kinds, "saved": f"Recommender to {output}"})


def predict(model: Any, path: Path, reading: TableOptions, explain: bool) -> Any:
    """`fastrust predict` for a Recommender."""
    from ..data.roles import RATINGS

    pairs, table = reading.read_pairs(path, RATINGS.pairs, model.columns_)
    table = table.assign(score=model.decision_function(pairs), known=model.is_known(pairs))
    return _with_reasons(table, model.explain(pairs)) if explain else table


def recommend(
    model: Any,
    k: int,
    users: Any,
    items: Any,
    history: Any = None,
    explain: bool = False,
    again: bool = False,
) -> Any:
    """`fastrust recommend` for a Recommender."""
    from .ratings import tell_of_unseen

    if history is None:
        table = model.recommend(users, k, items, repeats=again)
        tell_of_unseen(model, table)
        return _with_reasons(table, model.explain(table)) if explain else table
    if (model.items_.locate(history) < 0).all():
        raise ValueError("none of the items of --history is in the model")
    table = model.recommend_for(history, k, items, repeats=again)
    return _with_reasons(table, model.explain(table, history=history)) if explain else table


def update(
    model: Any, path: Path | None, reading: TableOptions, item_attributes: Path | None = None
) -> dict[str, Any]:
    """`fastrust update` for a Recommender."""
    clicks, items = _read(path, reading, item_attributes, model.columns_)
    n_users, n_items = len(model.users_), len(model.items_)
    model.update(clicks, items)
    return {
        "clicks": len(clicks or ()),
        "new_users": len(model.users_) - n_users,
        "new_items": len(model.items_) - n_items,
    }


def _read(
    path: Path | None, reading: TableOptions, item_attributes: Path | None, remembered: Any = None
) -> tuple[Any, Any]:
    from .._compute import stage
    from ..data.roles import WEIGHTED_CLICKS
    from ..io.edges import node_tables
    from ..io.interactions import read_interactions
    from ..io.options import ReadOptions

    with stage("reading"):
        options = reading.for_reader(*COLUMNS)
        if path is None:
            return None, node_tables(item_attributes, ReadOptions.taken_from(options))
        clicks = read_interactions(path, WEIGHTED_CLICKS, remembered=remembered, **options)
        return clicks, node_tables(
            item_attributes, ReadOptions.taken_from(options).for_files_beside(path)
        )


def _with_reasons(table: Any, reasons: Any) -> Any:
    from ..data.ids import spelling

    listed = reasons["because"].map(spelling).groupby(reasons["pair"]).agg("; ".join)
    return table.assign(because=listed.astype(object).reindex(table.index, fill_value=""))
