"""Edges, ratings, likes, clicks, pairs and lists of ids, from a file."""

import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._core.files import PathLike
from ..data.attributes import Attributes
from ..data.ids import IdColumn, id_table
from ..data.interactions import AttributeChoice, Interactions, as_interactions, id_label
from ..data.names import ITEM, SOURCE, TARGET, USER, ColumnChoice, Role, choose_column, is_id
from ..data.networks import Network
from ..data.roles import EDGES, Schema
from ..data.tables import Table
from ..data.written_ids import read_ids
from .delimited import FileTable
from .graph_formats import read_graph_file
from .options import ReadOptions
from .source import Source, naming_file
from .table import expecting, read_table, report

#: How KONECT and SNAP open a file.
_DECLARATIONS = {
    "undirected": r"%\s*sym\b|#\s*undirected graph",
    "directed": r"%\s*asym\b|#\s*directed graph",
    "bipartite": r"%\s*bip\b",
}


def read_interactions(
    path: PathLike,
    schema: Schema,
    *,
    remembered: Mapping[str, Hashable] | None = None,
    bipartite: bool | None = None,
    edge_attributes: AttributeChoice = None,
    known: Attributes | None = None,
    **options: Any,
) -> Interactions:
    """`options` are those of `ReadOptions`, and the choice of a column for any of the roles."""
    return _read(path, schema, remembered, bipartite, edge_attributes, known, options)[0]


def read_pairs(
    path: PathLike,
    schema: Schema,
    remembered: Mapping[str, Hashable],
    bipartite: bool,
    known: Attributes | None,
    **options: Any,
) -> tuple[Interactions, pd.DataFrame]:
    """The pairs to score with the `known` attributes; and a table of their keys and ids."""
    pairs, table = _read(path, schema, remembered, bipartite, None, known, options)
    ends = dict(zip(schema.ends, (pairs.sources.values, pairs.targets.values), strict=True))
    return pairs, key_columns(table, pairs.ignored).join(id_table(**ends))


def _read(
    path: PathLike,
    schema: Schema,
    remembered: Mapping[str, Hashable] | None,
    bipartite: bool | None,
    attributes: AttributeChoice,
    known: Attributes | None,
    options: dict[str, Any],
) -> tuple[Interactions, Table]:
    chosen = dict(options)
    reading = ReadOptions.taken_from(chosen)
    if unknown := chosen.keys() - {role.name for role in schema.roles}:
        raise TypeError(f"there is no option {min(unknown)!r} for reading this file")
    if isinstance(attributes, Iterable) and not isinstance(attributes, str):
        attributes = list(attributes)
    with naming_file(path):
        source = Source(path, reading.encoding)
        network = read_graph_file(source, bool(bipartite), reading.origin)
        if network:
            file = FileTable(network.edges)
        else:
            names = [*chosen.values(), *(remembered or {}).values(), *(known or ())]
            names += attributes if isinstance(attributes, list) else [attributes]
            file = read_table(source, expecting([*schema.roles, USER, ITEM], names), reading)
        said = {
            kind: comment
            for kind, pattern in _DECLARATIONS.items()
            for comment in file.comments
            if schema == EDGES and re.match(pattern, comment, re.IGNORECASE)
        }
        bipartite = True if bipartite is None and "bipartite" in said else bipartite
        directed = True if "directed" in said else False if "undirected" in said else None
        network = network or Network(file.table, [], directed)
        found = as_interactions(network, schema, chosen, remembered, bipartite, attributes, known)
        if found.values is not None and any(x.startswith("%") for x in said.values()):
            found = replace(found, values=np.nan_to_num(found.values, nan=1))  # KONECT's default
    kinds = [f"{name} ({attribute.kind})" for name, attribute in found.attributes.items()]
    ends = {end: found.columns.get(end, "as the format has it") for end in schema.ends}
    report(path, ends | found.columns | {"attributes": kinds}, found.ignored, file.n_comments)
    return found, file.table


def read_list(
    path: PathLike,
    what: str,
    column: ColumnChoice = None,
    remembered: Mapping[str, Hashable] | None = None,
    **options: Any,
) -> IdColumn:
    """The ids of users or items: one to a line, or a table's column of that name."""
    roles = {"user": (USER, SOURCE), "item": (ITEM, TARGET)}[what]
    role = Role(
        what, (*roles[0].aliases[:1], *roles[1].aliases[:1], "id node", *roles[0].aliases[1:])
    )
    reading, name = ReadOptions(**options), (remembered or {}).get(roles[1].name)
    with naming_file(path):
        file = read_table(
            Source(path, reading.encoding), expecting([role], [column, name], 1), reading
        )
        table = file.table
        label = (
            id_label(table, role, {what: name})
            if column is None
            else choose_column(table.labels, column, what)
        )
        [ids] = read_ids({what: table[label]})
    report(path, {what: label}, [x for x in table.labels if x != label], file.n_comments)
    return ids


def key_columns(table: Table, labels: Iterable[Hashable]) -> pd.DataFrame:
    """Those of these columns that hold ids, such as txn_id, as the file spells them."""
    keys = {}
    for label in labels:
        if isinstance(label, str) and is_id(label) and not label.startswith("Unnamed: "):
            column = table[label]
            values, places = column.distinct()
            with suppress(ValueError):  # integers if they all are, and none is blank
                [ids] = read_ids({label: column}, only_plain=True)
                values, places = ids.values, np.arange(len(column), dtype=np.int32)
            keys[label] = values[places]
    return id_table(**keys).reindex(range(len(table)))
