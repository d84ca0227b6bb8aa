"""Options that several commands share, each declared once."""

import errno
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import fastrust

ModelFile = Annotated[
    Path, Option("-o", "--output", help="Where to write the model. It holds your data.")
]
TableFile = Annotated[
    Path | None,
    Option("-o", "--output", help="A .csv, .tsv, .jsonl or .parquet file; else standard output."),
]
NodeFiles = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="A table with a row for each node, or the graph file itself. For two sides give it "
        "twice, with - for none.",
    ),
]
EDGE_COLUMNS = ("source", "target", "weight", "time")
SeedOption = Annotated[int, Option("--seed", min=0, help="Fixes the split and the models.")]


def command_group(summary: str | None = None) -> typer.Typer:
    # Plain help: rich's formatting would triple the start-up time.
    return typer.Typer(
        help=summary,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one parameter; typer sees its fields."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {x.name: x.annotation for x in own if is_dataclass(x.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        part.replace(kind=part.KEYWORD_ONLY)
        for whole in own
        for part in (fields[whole.name].values() if whole.name in groups else [whole])
    ]

    @wraps(command)
    def regrouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    regrouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {part.name: part.annotation for part in flat}
    return regrouped


@dataclass(frozen=True)
class LayoutOptions:
    columns: Annotated[
        str | None,
        Option(
            metavar="A,B,C",
            help="The columns to read, in their usual order, by name or by position from 0. "
            "Leave one empty to have it found, or write - for none.",
        ),
    ] = None
    sep: Annotated[str | None, Option(help="The separator, if it is not found.")] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
    ] = None

    encoding: Annotated[
        str | None, Option(help="Of text files that are not in UTF-8, such as cp1252 or utf-16.")
    ] = None
    sheet: Annotated[str | None, Option(help="Of a workbook that has several.")] = None

    def for_reader(self, *roles: str) -> dict[str, Any]:
        """The keywords of a reader of the command's main file, whose columns play these roles."""
        layout = {"sep": self._sep, "header": self.header, "sheet": self.sheet}
        return self._chosen(roles) | layout | self._spelling

    def for_other_file(self, *roles: str, found: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """--sep and --columns hold for another file where they fit it. So do the names `found`."""
        chosen = {role: name for role, name in self._chosen(roles).items() if name}
        return {"remembered": {**(found or {}), **chosen}, "likely_sep": self._sep} | self._spelling

    def read_ids(self, users: Path | None, items: Path | None) -> list[Any]:
        """The lists that are given. --columns names the column of each, in that order."""
        from ..io.interactions import read_list

        layout = self.for_reader("user", "item")
        columns = {what: layout.pop(what, None) or None for what in ("user", "item")}
        return [
            path and read_list(path, what, columns[what], **layout)
            for what, path in (("user", users), ("item", items))
        ]

    @property
    def _sep(self) -> str | None:
        return "\t" if self.sep in (r"\t", "tab") else self.sep

    @property
    def _spelling(self) -> dict[str, Any]:
        """How values are written, which holds for all of a command's files."""
        return {"encoding": self.encoding}

    def _chosen(self, roles: Sequence[str]) -> dict[str, Any]:
        names = [name.strip() for name in self.columns.split(",")] if self.columns else []
        if len(names) > len(roles):
            raise ValueError(f"--columns takes at most {len(roles)}: {','.join(roles)}")
        pairs = zip(roles, names, strict=False)
        return {role: False if name == "-" else name for role, name in pairs if name}


@dataclass(frozen=True)
class TableOptions(LayoutOptions):
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, to settle 1,000 and 1.000.")
    ] = None
    dayfirst: Annotated[
        bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.")
    ] = None
    time_unit: Annotated[
        str | None,
        Option(
            metavar="UNIT",
            help="What a time that is a number counts: spreadsheet (days), ms, us or ns since "
            "1970, or number to keep it as it is.",
        ),
    ] = None

    @property
    def _spelling(self) -> dict[str, Any]:
        values = {"decimal": self.decimal, "dayfirst": self.dayfirst, "time_unit": self.time_unit}
        return super()._spelling | values

    def read_pairs(
        self, path: Path, schema: Any, columns: Any, bipartite: bool = True, known: Any = None
    ) -> tuple[Any, Any]:
        """The pairs to score, and the start of the result: the file's own keys, then the pairs."""
        from ..io.interactions import read_pairs

        options = self.for_reader(*(role.name for role in schema.roles))
        return read_pairs(path, schema, columns, bipartite, known, **options)


@dataclass(frozen=True)
class RowOptions(TableOptions):
    label: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="A stream's labels. Default: label, class, target, y or the last.",
        ),
    ] = None
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A stream's column that is no feature. May be repeated."),
    ] = None

    def for_stream(self) -> dict[str, Any]:
        layout = self.for_reader("label") | {"ignore": self.ignore or ()}
        del layout["dayfirst"], layout["time_unit"]
        return layout | ({"label": self.label} if self.label else {})


@dataclass(frozen=True)
class GraphOptions(TableOptions):
    threshold: Annotated[
        float | None,
        Option(help="Above it is trust, below it distrust. Default 0, or 0.5 for 0/1."),
    ] = None
    directed: Annotated[
        bool | None, Option("--directed/--undirected", help="Default: as the file says or shows.")
    ] = None
    bipartite: Annotated[
        bool | None,
        Option(
            "--bipartite/--one-sided",
            help="Keep the two columns' ids apart. Default: if the file says so.",
        ),
    ] = None
    node_attributes: NodeFiles = None
    edge_attributes: Annotated[
        list[str] | None,
        Option(
            metavar="A,B", help="Further columns to learn from. For trust, pairs then need them."
        ),
    ] = None

    @property
    def inputs(self) -> list[Path]:
        return self.node_attributes or []

    def read(self, path: Path) -> Any:
        """The `NetworkFile`, of which `build` makes a `Graph` or `Events`."""
        from .._compute import stage
        from ..io.edges import NetworkFile

        names = [x.strip() for part in self.edge_attributes or () for x in part.split(",")]
        options = self.for_reader(*EDGE_COLUMNS) | {"edge_attributes": names or None}
        with stage("reading"):
            return NetworkFile(path, self.bipartite, by_side(self.node_attributes), **options)

    def build(self, file: Any, kind: Any) -> Any:
        return file.build(kind, self.directed, self.threshold)

    def read_graph(self, path: Path) -> "fastrust.Graph":
        return self.build(self.read(path), fastrust.Graph)

    def check_used_by(self, models: Iterable[Any]) -> None:
        """Refuse attributes that none of the models would read."""
        is_given = self.node_attributes or self.edge_attributes
        if is_given and not any(model.uses_attributes for model in models):
            raise ValueError(
                "this model does not use attributes: the recommended predictors and forecasters do"
            )


def ids_in(text: str) -> Any:
    """A list with commas, whose ids match by spelling as a file's do."""
    import csv

    from ..data.columns import FROM_FILES, Column
    from ..data.ids import IdColumn

    cells = [cell.strip() for cell in next(csv.reader([text], skipinitialspace=True), ())]
    return IdColumn.of(Column.of(list(filter(None, cells)), origin=FROM_FILES), "item")


def by_side(files: Sequence[Path] | None) -> Any:
    """--node-attributes as the library takes it: one path, or a path or None for each side."""
    paths = tuple(None if str(path) == "-" else path for path in files or ())
    return paths if paths[1:] else paths[0] if paths else None


SplitOption = Annotated[
    str | None, Option(metavar="random|time", help="Default: both, if the file has times.")
]


@dataclass(frozen=True)
class ReportOptions:
    seed: SeedOption = 0
    repeats: Annotated[int, Option(min=1, help="Average over this many seeds, from --seed.")] = 1
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False
    plot: Annotated[Path | None, Option(help="Draw the curves to a .png, .svg or .pdf.")] = None


def make_model(name: str, choices: Sequence[str], seed: int | None = None) -> Any:
    """The public class that `name` means, in any letter case and with or without dashes."""
    wanted = name.replace("-", "").replace("_", "").casefold()
    for choice in choices:
        if choice.casefold() == wanted:
            model = getattr(fastrust, choice)()
            return (
                model.set_params(random_state=seed)
                if "random_state" in model.get_params()
                else model
            )
    raise ValueError(f"there is no model {name!r} here: choose {', '.join(choices)}")


def make_models(names: Sequence[str] | None, choices: Sequence[str]) -> Mapping[str, Any]:
    """The models named, or the first choice, which is the recommended one."""
    models = [make_model(name, choices) for name in names or choices[:1]]
    return {type(model).__name__: model for model in models}


def check_table_output(output: Path | None, inputs: Iterable[Path | None]) -> None:
    from ..io.output import check_table_name

    check_output(output, inputs)
    if output:
        check_table_name(output)


def check_output(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if output is None:
        return
    if output.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(output))
    if not output.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(output.parent))
    if output.is_file() and any(
        path and path.exists() and output.samefile(path) for path in inputs
    ):
        raise ValueError(f"{output} is also an input: write to another file")
