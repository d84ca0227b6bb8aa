"""Reports on standard output, and progress on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .options import ReportOptions, check_output


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the library's stages as bars that vanish, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    from .._compute import report_progress

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def show(name: str, steps: int | None) -> Iterator[Callable[[], None]]:
        task = bars.add_task(name, total=steps)
        try:
            yield lambda: bars.advance(task)
        finally:
            bars.remove_task(task)

    with bars, report_progress(show):
        yield


def run_evaluation(
    models: Mapping[str, Any],
    read: Callable[[], tuple[Any, dict[str, Any]]],
    inputs: Iterable[Path | None],
    options: ReportOptions,
) -> None:
    """The body of every `evaluate`. `read` returns the data and the experiment's options."""
    from ..evaluation.comparison import evaluate
    from ..evaluation.plots import new_figure, save_plot

    check_output(options.plot, inputs)
    figure = new_figure(options.plot) if options.plot else None
    seeds = list(range(options.seed, options.seed + options.repeats))
    with progress_bars():
        data, protocol = read()
        report = evaluate(models, data, seeds, **protocol)
    if options.plot:
        save_plot(report, figure, options.plot)
    facts, means = report.experiment.facts() | {"seeds": seeds}, report.means()
    if options.as_json:
        metrics = json.loads(means.to_json(orient="index"))  # NaN becomes null
        print(json.dumps({"data": facts, "metrics": metrics}))
    else:
        print_facts(facts)
        print()
        table = means.T.rename(index=lambda name: name.replace("_", " ")).rename_axis(columns=None)
        print(table.to_string(float_format="{:.3f}".format, na_rep="-", col_space=8))


def print_facts(facts: Mapping[str, Any]) -> None:
    width = max(map(len, facts))
    for name, value in facts.items():
        if text := _plainly(value):
            print(f"{name.replace('_', ' '):{width}}  {text}")


def _plainly(value: Any) -> str:
    from ..io.output import printable

    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:g}"
        case dict():
            return ", ".join(f"{_plainly(name)}: {_plainly(part)}" for name, part in value.items())
        case list() | tuple():
            return ", ".join(map(_plainly, value))
    return "" if value is None else printable(str(value))
