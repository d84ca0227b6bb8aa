"""Reports on standard output, and progress on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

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


class Part(NamedTuple):
    """One split of an evaluation."""

    name: str
    models: Mapping[str, Any]
    data: Callable[[], Any]
    protocol: dict[str, Any]
    #: Nobody asked for it, so if the data does not allow it the report only says why.
    is_extra: bool = False


def split_parts(
    split: str | None,
    has_times: bool,
    part: Callable[[str], Part],
    choices: Sequence[str] = ("random", "time"),
) -> list[Part]:
    """The split that was asked for. Else, as a random split sees the future, times lead."""
    from .._core.checks import check_choice

    if split is not None:
        check_choice("--split", split, choices)
        return [part(split)]
    return [part("time")._replace(is_extra=True), part("random")] if has_times else [part("random")]


def run_evaluations(
    read: Callable[[], list[Part]], inputs: Iterable[Path | None], options: ReportOptions
) -> None:
    """Evaluate each part and print it. The first is plotted, and tops the JSON."""
    from ..evaluation.comparison import evaluate
    from ..evaluation.plots import new_figure, save_plot

    check_output(options.plot, inputs)
    figure = new_figure(options.plot) if options.plot else None
    seeds = list(range(options.seed, options.seed + options.repeats))
    results: dict[str, dict[str, Any]] = {}
    with progress_bars():
        for part in read():
            try:
                report = evaluate(part.models, part.data(), seeds, **part.protocol)
            except ValueError as error:
                if not part.is_extra:
                    raise
                results[part.name] = {"data": {f"no_{part.name}_split": str(error)}}
                continue
            if options.plot and not any("metrics" in x for x in results.values()):
                save_plot(report, figure, options.plot)
            facts = report.experiment.facts() | {"seeds": seeds}
            results[part.name] = {"data": facts, "metrics": report.means()}
    (_, main), *others = sorted(results.items(), key=lambda item: "metrics" not in item[1])
    if options.as_json:
        whole = main | {f"{name}_split": result for name, result in results.items() if others}
        # Through pandas' own writer, NaN becomes null.
        print(json.dumps(whole, default=lambda table: json.loads(table.to_json(orient="index"))))
        return
    _print_result(main, {})
    for _, result in others:
        print()
        _print_result(result, main["data"])


def _print_result(result: Mapping[str, Any], told: Mapping[str, Any]) -> None:
    print_facts({name: fact for name, fact in result["data"].items() if told.get(name) != fact})
    if "metrics" in result:
        table = result["metrics"].T.rename(index=lambda name: name.replace("_", " "))
        text = table.rename_axis(columns=None).to_string(float_format="{:.3f}".format, na_rep="-")
        print(f"\n{text}")


def print_facts(facts: Mapping[str, Any]) -> None:
    lines = {name.replace("_", " "): _plainly(value) for name, value in facts.items()}
    width = max((len(name) for name, text in lines.items() if text), default=0)
    for name, text in lines.items():
        if text:
            print(f"{name:{width}}  {text}")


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
