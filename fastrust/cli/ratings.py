"""`fastrust ratings`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fastrust

from .display import Part, print_facts, progress_bars, run_evaluations, split_parts
from .messages import tell
from .options import (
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

MODELS = ("RatingPredictor", "TLNNLF", "ALS", "CMF", "MLF", "NLF")

app = command_group("Ratings and recommendations.")

Ratings = Annotated[Path, Argument(help="A list of ratings: user, item, rating[, time].")]
Likes = Annotated[Path | None, Option(help="A list of user, item and 1 (like) or 0 (dislike).")]
Clicks = Annotated[Path | None, Option(help="A list of user and item: who met what.")]


@app.command()
@with_option_groups
def evaluate(
    ratings: Ratings,
    reading: TableOptions,
    report: ReportOptions,
    likes: Likes = None,
    clicks: Clicks = None,
    model: Annotated[
        list[str] | None, Option(help=f"One of {', '.join(MODELS)}. May be repeated.")
    ] = None,
    split: SplitOption = None,
    test_share: Annotated[float, Option(help="The share of ratings to hide.")] = 0.1,
    star_share: Annotated[
        float | None, Option(help="Keep this share of the stars; turn the others into likes.")
    ] = None,
) -> None:
    """Hide some ratings and report how well they are predicted and ranked."""

    models = make_models(model, MODELS)

    def read() -> list[Part]:
        stars, others = _read(ratings, likes, clicks, reading)
        protocol = others | {"test_share": test_share, "star_share": star_share}
        return split_parts(
            split,
            "time" in stars.columns,
            lambda name: Part(name, models, lambda: stars, protocol | {"split": name}),
        )

    run_evaluations(read, [ratings, likes, clicks], report)


@app.command()
@with_option_groups
def fit(
    ratings: Ratings,
    output: ModelFile,
    reading: TableOptions,
    likes: Likes = None,
    clicks: Clicks = None,
    model: Annotated[str, Option(help=f"One of {', '.join(MODELS)}.")] = MODELS[0],
    seed: SeedOption = 0,
) -> None:
    """Fit a model on all the ratings and save it."""
    from ..evaluation.ratings import rating_facts

    check_output(output, [ratings, likes, clicks])
    learner = make_model(model, MODELS, seed)
    with progress_bars():
        stars, others = _read(ratings, likes, clicks, reading)
        learner.fit(stars, **others).save(output)
    print_facts(rating_facts(stars, **others) | {"saved": f"{type(learner).__name__} to {output}"})


def predict(model: Any, path: Path, reading: TableOptions, explain: bool) -> Any:
    """`fastrust predict` for a rating model."""
    from ..data.roles import RATINGS

    pairs, table = reading.read_pairs(path, RATINGS.pairs, model.columns_)
    if isinstance(model, fastrust.RatingPredictor):
        stars, std = model.predict(pairs, return_std=True)
        return table.assign(rating=stars, std=std, known=model.is_known(pairs))
    return table.assign(rating=model.predict(pairs), known=model.is_known(pairs))


def recommend(model: Any, k: int, users: Any, items: Any) -> Any:
    """`fastrust recommend` for a rating model."""
    table = model.recommend(users, k, items)
    tell_of_unseen(model, table)
    return table


def tell_of_unseen(model: Any, lists: Any) -> None:
    if n_unseen := lists["user"][~model.is_known(lists)].nunique():
        tell(f"unseen users get popular items ({n_unseen:,} here)")


def update(
    model: Any,
    path: Path,
    reading: TableOptions,
    likes: Path | None = None,
    clicks: Path | None = None,
) -> dict[str, Any]:
    """`fastrust update` for a rating model. The file holds ratings."""
    ratings, others = _read(path, likes, clicks, reading, model.columns_)
    n_users, n_items, n_merged = len(model.users_), len(model.items_), model.n_merged_
    model.update(ratings, **others)
    return {
        "rows": len(ratings),
        "repeats_merged": model.n_merged_ - n_merged,
        "new_users": len(model.users_) - n_users,
        "new_items": len(model.items_) - n_items,
    }


def _read(
    ratings: Path,
    likes: Path | None,
    clicks: Path | None,
    reading: TableOptions,
    remembered: Any = None,
) -> tuple[Any, dict[str, Any]]:
    """The ratings, and by keyword the likes and the clicks that are given."""
    from .._compute import stage
    from ..data.roles import CLICKS, LIKES, RATINGS
    from ..io.interactions import read_interactions

    with stage("reading"):
        options = reading.for_reader("user", "item", "rating", "time")
        stars = read_interactions(ratings, RATINGS, remembered=remembered, **options)
        options = reading.for_other_file("user", "item", "like", "time", found=stars.columns)
        return stars, {
            name: read_interactions(path, schema, **options)
            for name, schema, path in (("likes", LIKES, likes), ("clicks", CLICKS, clicks))
            if path
        }
