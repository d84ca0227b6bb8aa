"""Edges, events, ratings, likes, clicks and pairs: whatever their form, they become one value."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from .._compute import run_together
from .._compute.contract import Doubles
from .._core.caching import cached_property
from .attributes import (
    Attributes,
    attributes_like,
    attributes_of,
    exported,
    labels_for,
    take_rows,
)
from .columns import Column, Origin, matching
from .ids import IdColumn, id_table
from .names import ITEM, ColumnChoice, Role, choose_column, is_record_key, named, plain_name
from .networks import Network, from_matrix, from_networkx
from .numbers import as_numbers
from .roles import EDGES, WEIGHTED_CLICKS, Found, Schema, are_two_sides, find_columns, is_dated
from .tables import FIXED_ENDS, Table, TableLike, as_table, is_frame, listed
from .times import as_times
from .written_ids import read_ids

#: The names or positions of the columns to take as attributes, or True for all that are left.
AttributeChoice = Iterable[Hashable] | Hashable | None

#: The column in which a table says whether it is directed, undirected or bipartite.
GRAPH_TYPE = "graph_type"
_GRAPH_TYPES = {"directed": "directed", "undirected": "undirected|mutual", "bipartite": "bipartite"}
#: From so many rows of text on, the ids are read beside the other columns.
_LONG = 50_000
_NO_USER = "(no user)"
_LINK_LABEL = re.compile(r"label|class|y|(?:is|has)?(?:link|linked|edge|positive)|exists")


@dataclass(frozen=True)
class Interactions:
    """Who met whom or what: a row for each time, repeats and loops included."""

    sources: IdColumn
    targets: IdColumn
    #: The weight, rating or like. NaN is none.
    values: Doubles | None = None
    time_column: Column | None = None
    attributes: Attributes = field(default_factory=dict)
    #: None where the input does not say.
    directed: bool | None = None
    bipartite: bool = False
    #: The nodes, if the input lists them: one table, or one for each side.
    nodes: Sequence[Table] = ()
    #: The label of each role's column, and the labels of the columns that were not used.
    columns: Found = field(default_factory=dict)
    ignored: Sequence[Hashable] = ()
    #: Of pairs that could have times and have none: an unused column that holds some.
    unclaimed_times: Hashable | None = None
    #: A column of 0 and 1, which may mean that some rows are no links at all.
    link_label: Column | None = None

    def __len__(self) -> int:
        return len(self.sources.listed if self.sources.places is None else self.sources.places)

    @cached_property
    def times(self) -> Doubles | None:
        """NaN is none. They are parsed on demand, as ratings need them only for repeats."""
        return None if self.time_column is None else as_times(self.time_column, allow_empty=True)

    def require_times(self) -> Doubles:
        if self.times is None or self.time_column is None:
            raise ValueError("no column of times was found: name it with time=")
        self.time_column.require(np.isnan(self.times), "time")
        return self.times

    def to_frame(self, schema: Schema) -> pd.DataFrame:
        """A table that reads as these interactions again, but for `directed` and `bipartite`."""
        source, target = schema.ends
        columns = {source: self.sources.exported(), target: self.targets.exported()}
        for role, values in ((schema.value, self.values), (schema.time, self.times)):
            if role and values is not None:
                columns[role.name] = np.array(values)
        if self.link_label is not None and isinstance(label := self.link_label.label, str):
            columns[label] = as_numbers(self.link_label, label).astype(np.int64)
        return id_table(**columns | exported(self.attributes, columns))


def as_interactions(
    data: TableLike,
    schema: Schema,
    chosen: Mapping[str, ColumnChoice] | None = None,
    remembered: Mapping[str, Hashable] | None = None,
    bipartite: bool | None = None,
    attributes: AttributeChoice = None,
    known: Attributes | None = None,
) -> Interactions:
    """From a table, rows, a networkx graph or a sparse matrix.

    `chosen` and `remembered` are as in `find_columns`. `bipartite` overrules what the input
    shows. `attributes` picks further columns; `known` ones, from a fit, are required instead.
    """
    if isinstance(data, Interactions):
        return data
    table, nodes, directed = _as_network(data, schema, bool(bipartite))
    reserved = labels_for(known, table, "the rows") if known else _pick(table, attributes)
    columns = find_columns(table, schema, chosen, remembered, frozenset(reserved))
    ignored = [label for label in table.labels if label not in {*columns.values(), *reserved}]
    is_undirected = None
    if schema == EDGES:
        declared, is_undirected = _graph_type(table, ignored)
        directed = declared.get("directed", directed)
        if bipartite is None:
            named_ends = (columns[end] for end in schema.ends)
            bipartite = len(nodes) == 2 or "bipartite" in declared or are_two_sides(*named_ends)
    bipartite = bipartite is not False
    if attributes is True:
        reserved, ignored = ignored, []
    steps: tuple[Callable[[], Any], ...] = (
        lambda: _ends(table, {end: columns[end] for end in schema.ends}, bipartite),
        lambda: _values(table, columns, schema, reserved, ignored),
        lambda: _time_column(table, columns),
    )
    is_long_text = table.origin.is_text and len(table) > _LONG
    (sources, targets), values, time_column = (
        run_together(*steps) if is_long_text else [step() for step in steps]
    )
    found = Interactions(
        sources,
        targets,
        values,
        time_column,
        attributes_like(known, table, "the rows") if known else attributes_of(table, reserved),
        directed,
        bipartite,
        nodes,
        {role: label for role, label in columns.items() if label not in FIXED_ENDS.values()},
        ignored,
        next((x for x in ignored if is_dated(table[x])), None)
        if schema == EDGES.timed_pairs and time_column is None
        else None,
        _link_label(table, columns, ignored)
        if schema == EDGES and (chosen or {}).get("weight") is None
        else None,
    )
    return found if is_undirected is None else _with_mirrors(found, is_undirected)


def as_pairs(
    pairs: TableLike, schema: Schema, remembered: Mapping[str, Hashable] | None = None
) -> tuple[IdColumn, IdColumn]:
    """The two ids of each pair to score."""
    if isinstance(pairs, Interactions):
        return pairs.sources, pairs.targets
    table = as_table(pairs)
    columns = dict(zip(schema.ends, table.labels, strict=False))
    if table.has_header or len(table.labels) != 2:  # the search would cost more than one answer
        columns = find_columns(table, schema.pairs, remembered=remembered)
    return _ends(table, columns, bipartite=True)


def as_timed_pairs(
    pairs: TableLike, remembered: Mapping[str, Hashable], known: Attributes
) -> Interactions:
    """Pairs to score, with any column of times, and the `known` attributes."""
    if not isinstance(pairs, Interactions):
        pairs = as_table(pairs)
        if len(pairs.labels) == 2 and not known:
            return Interactions(*as_pairs(pairs, EDGES, remembered))
    return as_interactions(pairs, EDGES.timed_pairs, remembered=remembered, known=known)


def as_ids(ids: Any, role: Role, remembered: Mapping[str, Hashable] | None = None) -> IdColumn:
    """One id, any column or iterable of them, or a table's column for this role."""
    if is_frame(ids):
        table = as_table(ids)
        return IdColumn.of(table[id_label(table, role, remembered)], role.name)
    if isinstance(ids, IdColumn):
        return ids
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        ids = [ids]
    return IdColumn.of(ids, role.name)


def as_session(history: TableLike, remembered: Mapping[str, Hashable]) -> Interactions:
    """One user's clicks: a list of items, or a table that may also have their values and times."""
    if not is_frame(history) or not (table := as_table(history)).has_header:
        items = as_ids(history, ITEM, remembered)
        return Interactions(items, items)
    item = id_label(table, ITEM, remembered)
    # The items stand in for the users, which a session does not have.
    labels, copies = [*table.labels, _NO_USER], [*table.labels, item]
    widened = Table(labels, lambda at: table[copies[at]].cells, len(table), table.origin)
    return as_interactions(widened, WEIGHTED_CLICKS, {"user": _NO_USER, "item": item}, remembered)


def id_label(
    table: Table, role: Role, remembered: Mapping[str, Hashable] | None = None
) -> Hashable:
    """The one column of a list of ids: by its name, or else the first that is no key."""
    name = (remembered or {}).get(role.name)
    labels = named(table.labels, name) if isinstance(name, str) else []
    labels = labels or role.matches(table.labels)
    if len(labels) > 1:
        raise ValueError(
            f"columns {listed(labels)} could each be the {role.name}: choose with {role.name}="
        )
    if not table.labels:
        raise ValueError(f"there is no column for the {role.name}")
    return [*labels, *filterfalse(is_record_key, table.labels), *table.labels][0]


def _as_network(data: TableLike, schema: Schema, bipartite: bool) -> Network:
    if isinstance(data, Network):
        return data
    if sp.issparse(data):
        network = from_matrix(data, bipartite, schema.value.name if schema.value else None)
        return network if schema == EDGES else network._replace(nodes=[])
    directed = None
    if nx := sys.modules.get("networkx"):  # whoever holds such a graph has imported it
        if isinstance(data, nx.Graph):
            return from_networkx(data, bipartite)
        views = nx.reportviews
        if isinstance(
            data,
            views.EdgeView | views.EdgeDataView | views.MultiEdgeView | views.MultiEdgeDataView,
        ):
            directed = False
    return Network(as_table(data), [], directed)


def _pick(table: Table, choice: AttributeChoice) -> list[Hashable]:
    if choice is None or isinstance(choice, bool):
        return []
    if is_frame(choice):
        raise TypeError("edge_attributes= names columns of the edges: join that table to them")
    names = [choice] if isinstance(choice, str) or not isinstance(choice, Iterable) else choice
    return list(dict.fromkeys(choose_column(table.labels, name, "attribute") for name in names))


def _ends(table: Table, labels: Found, bipartite: bool) -> tuple[IdColumn, IdColumn]:
    columns = {role: table[label] for role, label in labels.items()}
    groups = [{role: column} for role, column in columns.items()] if bipartite else [columns]
    sources, targets = (ids for group in groups for ids in read_ids(group))
    return sources, targets


def _values(
    table: Table, columns: Found, schema: Schema, reserved: list[Hashable], ignored: list[Hashable]
) -> Doubles | None:
    if schema.value is None:
        return None
    what = schema.value.name
    for role in (*schema.ends, what):
        if role in columns and columns[role] in reserved:
            raise ValueError(
                f"the column {columns[role]!r} is the {role}, so it cannot be an attribute too: "
                f"choose another with {role}="
            )
    if what in columns:
        return _checked_values(table[columns[what]], what)
    if what in ("weight", "count") or not len(table):
        return None
    if what == "like" and not ignored:  # a bare list of pairs
        return np.ones(len(table))
    among = f" among {listed(ignored)}" if ignored else ""
    if "time" in columns and not table.has_header:
        among = f", as column {columns['time']} holds times"
    raise ValueError(
        f"no column of {what}s was found{among}: call it {what!r}, or choose with {what}="
    )


def _time_column(table: Table, columns: Found) -> Column | None:
    """A file's times are parsed at once, so that an error can name the file."""
    column = table[columns["time"]] if "time" in columns else None
    if column is None or not table.origin.is_file:
        return column
    return Column(as_times(column, allow_empty=True), origin=Origin(name_row=table.origin.name_row))


def _checked_values(column: Column, what: str) -> Doubles:
    values = as_numbers(column, what, allow_empty=what == "weight")
    if what != "like":
        return values
    if (odd := ~np.isin(values, (1, 0, -1))).any():
        column.refuse(odd, what, "is neither 1, for a like, nor 0 or -1")
    return np.maximum(values, 0)


def _graph_type(
    table: Table, ignored: list[Hashable]
) -> tuple[dict[str, bool], NDArray[np.bool_] | None]:
    """What a column such as Gephi's Type declares; and, if only some edges are undirected, which.

    That column leaves `ignored`.
    """
    for label in [x for x in ignored if plain_name(x) in ("type", plain_name(GRAPH_TYPE))]:
        text, places = table[label].spellings()
        found = {kind: matching(text, words) for kind, words in _GRAPH_TYPES.items()}
        if (sum(found.values()) | matching(text, "")).all():
            ignored.remove(label)
            said = {kind: True for kind, cells in found.items() if cells.any()}
            if said.keys() >= {"directed", "undirected"}:
                return said, found["undirected"][places]
            return said | ({"directed": False} if "undirected" in said else {}), None
    return {}, None


def _with_mirrors(edges: Interactions, is_undirected: NDArray[np.bool_]) -> Interactions:
    """Among arcs, an undirected edge is two."""
    rows = np.repeat(np.arange(len(edges)), 1 + is_undirected)
    is_mirror = np.diff(rows, prepend=-1) == 0
    u, v = edges.sources.values[rows], edges.targets.values[rows]
    return replace(
        edges,
        sources=IdColumn(np.where(is_mirror, v, u), match=edges.sources.match),
        targets=IdColumn(np.where(is_mirror, u, v), match=edges.targets.match),
        values=None if edges.values is None else edges.values[rows],
        time_column=None if edges.times is None else Column(edges.times[rows]),
        attributes=take_rows(edges.attributes, rows),
        link_label=None,
    )


def _link_label(table: Table, columns: Found, ignored: list[Hashable]) -> Column | None:
    labels = [label for label in ignored if _LINK_LABEL.fullmatch(plain_name(label))]
    if table.origin.is_file and not table.has_header and "weight" in columns:
        labels = [columns["weight"]]
    yes, no = r"1(\.0*)?|true|yes", r"0(\.0*)?|false|no" + "|-1" * table.has_header
    for column in map(table.__getitem__, labels):
        if matching(column.head(100).spellings()[0], f"{yes}|{no}").all():
            is_yes, is_no = (matching(column.spellings()[0], words) for words in (yes, no))
            if (is_yes | is_no).all() and is_yes.any() and is_no.any():
                return column
    return None
