"""Tables with a row for each node: which column has the ids, and which side they are on."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .attributes import Attribute, Attributes, attributes_of
from .columns import Column, IdMatch, factorize
from .id_index import UNSEEN, IdIndex
from .ids import IdColumn
from .names import ITEM, USER, Role, choose_column, is_id, named, plain_name
from .networks import NODE_IDS, table_of_nodes
from .numbers import plain_numbers
from .tables import Table, TableLike, as_table, is_frame, listed
from .written_ids import read_ids

#: A table; one for each side, of which either may be None; or, of a networkx graph or a graph
#: file, the names of its own attributes, or True for them all.
NodeAttributes = TableLike | tuple[TableLike, TableLike] | Sequence[str] | bool | None

USUAL_IDS = Role("node", ("node id user item",))
_INDEX = "<index>"


class NodeTable(NamedTuple):
    ids: IdColumn
    attributes: Attributes


def tables_by_side(
    given: NodeAttributes, own: Sequence[Table], end_labels: Sequence[Hashable], bipartite: bool
) -> list[Table | None]:
    """A table or None for each side. `own` are the input's tables of nodes, if it has any."""
    n_sides = 1 + bipartite
    if given is None or given is False:
        return [None] * n_sides
    names: Any = [given] if isinstance(given, str) else given
    if given is True or (isinstance(names, list | tuple) and set(map(type, names)) == {str}):
        if len(own) != n_sides:
            raise ValueError(
                "node_attributes= takes a table, unless the edges are a networkx graph or a graph "
                "file: for a file of attributes, see read_attributes"
            )
        return list(own) if given is True else _with_only(own, list(names))
    if isinstance(given, list | tuple) and given and all(map(_is_whole_table, given)):
        if len(given) != n_sides:
            raise ValueError("a table of attributes for each side needs bipartite=True, and two")
        tables = [None if part is None else _as_node_table(part) for part in given]
        if not bipartite:
            return tables
        # Their order may be that of the edges' columns, in which the item can come first.
        sides = [None if x is None else _side_of(x, end_labels) for x in tables]
        return tables[::-1] if sides in ([1, 0], [1, None], [None, 0]) else tables
    table = _as_node_table(given)
    if not bipartite:
        return [table]
    if (side := _side_of(table, end_labels)) is None:
        raise ValueError(
            "say which side the attributes are of: pass node_attributes= a table for each side, "
            "or call the column of ids user or item"
        )
    return [None, table] if side else [table, None]


def _side_of(table: Table, end_labels: Sequence[Hashable]) -> int | None:
    """0 for the sources and 1 for the targets, if the name of its column of ids shows which."""
    columns = [x for x in table.labels if not _is_unnamed_index(x)]
    labels = USUAL_IDS.matches(columns) or [x for x in columns if x == columns[0] or is_id(x)]
    if NODE_IDS in table or not labels or len(columns) == 1:
        return None
    by_end = [bool(named(labels[:1], end)) for end in end_labels]
    is_of = by_end if any(by_end) else [bool(x.matches(labels[:1])) for x in (USER, ITEM)]
    if not any(by_end) and any(USER.matches([x]) for x in end_labels[1:]):
        return None  # the users were chosen as the targets
    return is_of.index(True) if is_of[0] != is_of[1] else None


def read_node_table(
    table: Table,
    nodes: IdIndex | None = None,
    end_labels: Iterable[Hashable] = (),
    known: Attributes | None = None,
    side: str = "source",
) -> NodeTable:
    """All the columns but that of the ids; or, after a fit, those that are `known` on this `side`.

    `nodes`, the ids that have edges, help to tell which column holds the ids.
    """
    label = _id_label(table, nodes, end_labels, known)
    [ids] = read_ids({"node": table[label]})
    others = [x for x in table.labels if x != label and not _is_unnamed_index(x)]
    if known is not None:
        names = {
            x: str(name)
            for x in table.labels
            for name in named(known, x) + named(known, f"{x} ({side})")
        }
        attributes = {name: known[name].like(table[x]) for x, name in names.items()}
        strange = [x for x in others if x not in names]
        if not attributes or (strange and len(attributes) < len(known)):
            raise ValueError(
                f"the nodes' attributes are {listed(list(known))}, and this table has "
                f"{listed(strange) or 'none'}: rename or drop its columns"
            )
    else:
        attributes = attributes_of(table, others)
    _check_repeats(table[label], ids, attributes.values())
    return NodeTable(ids, attributes)


def _is_whole_table(part: object) -> bool:
    is_columns = isinstance(part, Mapping) and all(
        np.ndim(x) or isinstance(x, Mapping) for x in part.values()
    )
    return part is None or is_columns or is_frame(part) or isinstance(part, pd.Series)


def _is_unnamed_index(label: Hashable) -> bool:
    return label == _INDEX or bool(re.fullmatch(r"unnamed\d+|indexlevel0", plain_name(label)))


def _with_only(tables: Sequence[Table], names: list[str]) -> list[Table | None]:
    labels = list(dict.fromkeys(x for table in tables for x in table.labels if x != NODE_IDS))
    kept = [NODE_IDS, *(choose_column(labels, name, "attribute") for name in names)]
    return [Table.of({x: table[x] for x in kept if x in table}, table.origin) for table in tables]


def _as_node_table(data: TableLike) -> Table:
    if isinstance(data, pd.Series):
        data = data.to_frame(data.name or "value")
    if isinstance(data, pd.DataFrame):
        table, index = as_table(data), data.index
        label = _INDEX if index.name is None or index.name in table else index.name
        if label == _INDEX and index.dtype.kind not in "iu":
            label = NODE_IDS
        columns = {label: index, **{x: table[x] for x in table.labels}}
        return _Indexed.of(columns, table.origin)
    if (
        not is_frame(data)
        and not isinstance(data, Mapping | np.ndarray | str)
        and isinstance(data, Iterable)
    ):
        data = list(data)
        if data and isinstance(data[0], tuple) and isinstance(data[0][-1], Mapping):
            data = dict(data)  # as networkx lists nodes
    if isinstance(data, Mapping) and all(isinstance(x, Mapping) for x in data.values()):
        return table_of_nodes(data)
    return as_table(data)


class _Indexed(Table):
    """A pandas table, whose index is its first column."""


def _id_label(
    table: Table, nodes: IdIndex | None, end_labels: Iterable[Hashable], known: Attributes | None
) -> Hashable:
    """By a sure name; or else the likely column that has a row for most of the nodes."""
    if NODE_IDS in table and not isinstance(table, _Indexed):
        return NODE_IDS
    indexes = [x for x in table.labels if _is_unnamed_index(x)]
    columns = [x for x in table.labels if x not in indexes and not named(known or (), x)]
    likely = [x for end in end_labels if isinstance(end, str) for x in named(columns, end)]
    likely += USER.matches(columns) + ITEM.matches(columns)
    sure = [x for x in indexes if plain_numbers(table[x].head(100)) is None]
    if isinstance(table, _Indexed) and not indexes:
        sure = table.labels[:1]
    sure += [x for x in USUAL_IDS.matches(columns) if x not in sure]
    if list(map(plain_name, sure)) == ["id"]:  # it may only number the rows
        sure += [x for x in likely if is_id(x) and nodes is not None]
    if len(sure) == 1:
        return sure[0]
    is_named = {x: x in likely or is_id(x) for x in columns}
    labels = sure or [x for x in columns if indexes or is_named[x] or x == columns[0]]
    if not sure and not (known and labels):  # a fit took every column but the ids for an attribute
        labels = indexes + labels
    if len(labels) == 1 and (nodes is None or labels[0] in likely):
        return labels[0]
    keys = {x: ids for x in labels if (ids := _as_key(table[x], is_named.get(x))) is not None}
    if nodes is not None:
        found = {x: np.count_nonzero(_locate(nodes, ids) != UNSEEN) for x, ids in keys.items()}
        keys = {x: keys[x] for x in found if 2 * found[x] > max(found.values())}
    if not sure and any(x in likely for x in keys):
        keys = {x: ids for x, ids in keys.items() if x in likely}
    distinct = {tuple(ids.values.tolist()): label for label, ids in reversed(keys.items())}
    if len(distinct) == 1:
        return distinct.popitem()[1]
    shown = listed([x for x in keys or table.labels if x not in (*indexes, NODE_IDS)])
    raise ValueError(
        f"it is not clear which column holds the ids of the nodes, among {shown} and any index: "
        "call that column node, and no other id, user or item"
    )


def _as_key(column: Column, is_named: bool | None) -> IdColumn | None:
    """Its ids, if nearly each row has its own. A blank or a repeat is for reading it to name."""
    cells = column.distinct()[0]
    if len(cells) <= (0.5 if is_named else 0.9) * len(column):
        return None
    with suppress(ValueError):
        filled = [x for x in cells[~pd.isna(cells)].tolist() if x != ""]
        return read_ids({"node": Column.of(filled, column.label, column.origin)})[0]
    return None


def _locate(nodes: IdIndex, ids: IdColumn) -> np.ndarray:
    return nodes.locate(ids._replace(match=IdMatch.BY_SPELLING))


def _check_repeats(column: Column, ids: IdColumn, attributes: Iterable[Attribute]) -> None:
    """A node may be listed twice only with the same attributes."""
    distinct, places = factorize(ids.listed)
    if len(distinct) < len(column):
        places = ids.by_row(places)
        first = np.unique(places, return_index=True)[1][places]
        for attribute in attributes:
            values = attribute.values
            if (
                differs := (values != values[first])
                & (attribute.is_filled() | attribute.is_filled()[first])
            ).any():
                column.refuse(differs, "node", "is listed twice, with different attributes")
