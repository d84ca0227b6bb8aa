"""Tables with a row for each node: which column has the ids, and which side they are on."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .attributes import Attribute, Attributes, attributes_of
from .columns import Column, IdMatch, factorize
from .id_index import UNSEEN, IdIndex
from .ids import IdColumn
from .names import ITEM, USER, Role, choose_column, is_row_number, named, plain_name
from .networks import NODE_IDS, table_of_nodes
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
        return [None if part is None else _as_node_table(part) for part in given]
    table = _as_node_table(given)
    if not bipartite:
        return [table]
    is_of = [
        bool(named(table.labels, label) or role.matches(table.labels))
        for label, role in zip(end_labels, (USER, ITEM), strict=True)
    ]
    if is_of[0] == is_of[1]:
        raise ValueError(
            "say which side the attributes are of: pass node_attributes= a table for each side, "
            "or call the column of ids user or item"
        )
    return [table if is_here else None for is_here in is_of]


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
    if known is not None:
        names = {
            x: str(name)
            for x in table.labels
            for name in named(known, x) + named(known, f"{x} ({side})")
        }
        attributes = {name: known[name].like(table[x]) for x, name in names.items()}
        if not attributes:
            raise ValueError(f"the nodes have none of the attributes {listed(list(known))}")
    else:
        others = [x for x in table.labels if x not in (label, _INDEX) and not _is_saved_index(x)]
        attributes = attributes_of(table, others)
    _check_repeats(table[label], ids, attributes.values())
    return NodeTable(ids, attributes)


def _is_whole_table(part: object) -> bool:
    is_columns = isinstance(part, Mapping) and all(
        np.ndim(x) or isinstance(x, Mapping) for x in part.values()
    )
    return part is None or is_columns or is_frame(part) or isinstance(part, pd.Series)


def _is_saved_index(label: Hashable) -> bool:
    return is_row_number(label) and plain_name(label).startswith("unnamed")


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
    if NODE_IDS in table and not isinstance(table, _Indexed):
        return NODE_IDS
    first, *others = table.labels
    labels = [first] if isinstance(table, _Indexed) and first != _INDEX else []
    labels += [x for end in end_labels if isinstance(end, str) for x in named(table.labels, end)]
    labels = list(dict.fromkeys(labels + USUAL_IDS.matches(table.labels)))
    if len(labels) == 1:
        return labels[0]
    likely = USER.matches(table.labels) + ITEM.matches(table.labels)
    if not labels:  # an index that only counts the rows may hide ids of an unusual name
        labels = [first, *others[:1]] if first == _INDEX or _is_saved_index(first) else [first]
        labels = [x for x in dict.fromkeys(labels + likely) if not named(known or (), x)]
        if known is not None and len(labels) > 1 and labels[0] == _INDEX:
            del labels[0]  # the fit took every column but the ids for an attribute
        if len(labels) == 1 and (nodes is None or labels[0] in likely):
            return labels[0]
    columns = {label: ids for label in labels if (ids := _as_key(table[label])) is not None}
    if nodes is not None:
        found = {x: np.count_nonzero(_locate(nodes, ids) != UNSEEN) for x, ids in columns.items()}
        columns = {x: columns[x] for x in found if 2 * found[x] > max(found.values())}
    if _INDEX in columns and any(x in columns for x in likely):
        del columns[_INDEX]
    distinct = {tuple(ids.values.tolist()): label for label, ids in reversed(columns.items())}
    if len(distinct) == 1:
        return distinct.popitem()[1]
    shown = listed([x for x in distinct.values() or table.labels if x not in (_INDEX, NODE_IDS)])
    raise ValueError(
        f"it is not clear which column holds the ids of the nodes, among {shown} and any index: "
        "call that column node, and no other id, user or item"
    )


def _as_key(column: Column) -> IdColumn | None:
    """Its ids, if each row has its own."""
    with suppress(ValueError):
        [ids] = read_ids({"node": column})
        if len(ids.unique().listed) == len(column):
            return ids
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
