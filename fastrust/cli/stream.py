"""`fastrust stream`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option

from .display import Part, print_facts, progress_bars, run_evaluations
from .options import (
    ModelFile,
    ReportOptions,
    RowOptions,
    SeedOption,
    check_output,
    command_group,
    make_model,
    make_models,
    with_option_groups,
)

MODELS = ("OnlineTransferClassifier", "OTLMS", "HomOTLMS", "KernelPA")

app = command_group("Rare events in a stream, with help from related domains.")

Target = Annotated[Path, Argument(help="Rows of features and a label: a table or svmlight.")]


@dataclass(frozen=True)
class StreamOptions(RowOptions):
    sources: Annotated[
        list[Path] | None,
        Option("--source", help="Labelled rows of a related domain. May be repeated."),
    ] = None

    def read(self, target: Path) -> tuple[Any, list[tuple[Any, Any]], dict[str, Any]]:
        """The target's (X, y) in order of any times, the sources', and which columns were used."""
        import numpy as np

        from ..evaluation.facts import column_facts
        from ..io.streams import read_domains

        first, *others = read_domains([target, *(self.sources or ())], **self.for_stream())
        about: dict[str, Any] = {
            "columns": {} if first.label is None else column_facts({"label": first.label}),
            "ignored_columns": list(map(str, first.ignored)),
        }
        X, y = cast(Any, first[:2])
        if first.times is not None:
            order = np.argsort(first.times, kind="stable")
            X, y = X.take(order, axis=0), y.take(order)
            about["order"] = "by time"
        return (X, y), [other[:2] for other in others], about


@app.command()
@with_option_groups
def evaluate(
    target: Target,
    reading: StreamOptions,
    report: ReportOptions,
    model: Annotated[
        list[str] | None, Option(help=f"One of {', '.join(MODELS)}. May be repeated.")
    ] = None,
    shuffle: Annotated[bool, Option("--shuffle", help="Take the rows in a random order.")] = False,
) -> None:
    """Predict each row before learning it, and report how well that went."""

    models = make_models(model, MODELS)

    def read() -> list[Part]:
        data, sources, about = reading.read(target)
        protocol = {"sources": sources, "shuffle": shuffle, "about": about}
        return [Part("", models, lambda: data, protocol)]

    run_evaluations(read, [target, *(reading.sources or ())], report)


@app.command()
@with_option_groups
def fit(
    target: Target,
    output: ModelFile,
    reading: StreamOptions,
    model: Annotated[str, Option(help=f"One of {', '.join(MODELS)}.")] = MODELS[0],
    seed: SeedOption = 0,
) -> None:
    """Learn the sources, then the target's rows in order, and save the model."""
    from ..evaluation.stream import stream_facts

    check_output(output, [target, *(reading.sources or ())])
    learner = make_model(model, MODELS, seed)
    with progress_bars():
        (X, y), sources, about = reading.read(target)
        learner.fit(X, y, sources=sources)
        learner.label_column_ = about["columns"].get("label", "").removeprefix("column ") or None
        learner.save(output)
    saved = {"saved": f"{type(learner).__name__} to {output}"}
    print_facts(about | stream_facts(X, y, sources) | saved)


def predict(model: Any, path: Path, reading: RowOptions, explain: bool) -> Any:
    """`fastrust predict` for a stream model."""
    import pandas as pd

    rows = _read_for(model, path, reading, labelled=False)
    table = {"prediction": model.predict(rows.X)}
    has_chances = hasattr(model, "predict_proba")
    values = model.predict_proba(rows.X) if has_chances else model.decision_function(rows.X)
    if values.ndim == 1:
        table["score"] = values
    else:
        prefix = "p" if has_chances else "score"
        table |= {f"{prefix}_{label}": x for label, x in zip(model.classes_, values.T, strict=True)}
    return pd.concat([rows.ids, pd.DataFrame(table)], axis=1)


def update(model: Any, path: Path, reading: RowOptions) -> dict[str, Any]:
    """`fastrust update` for a stream model."""
    from ..evaluation.stream import stream_facts

    X, y, *_ = _read_for(model, path, reading, labelled=True)
    model.partial_fit(X, y)
    return stream_facts(X, y) | {"rows_in_all": int(model.class_counts_.sum())}


def _read_for(model: Any, path: Path, reading: RowOptions, labelled: bool) -> Any:
    from ..io.streams import read_stream

    features = getattr(model, "feature_names_in_", model.n_features_in_)
    layout: dict[str, Any] = {"label": getattr(model, "label_column_", None)}
    layout |= reading.for_stream()
    return read_stream(path, features=features, labelled=labelled, classes=model.classes_, **layout)
