"""The nodes of a graph, by id and by number."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Ids
from .._core.saved import Saved
from .attributes import Attributes, place_rows
from .id_index import IdIndex
from .ids import IdColumn, id_table
from .interactions import Interactions
from .networks import NODE_IDS
from .node_tables import NodeAttributes, read_node_table, tables_by_side


class Nodes(Saved):
    """Numbers nodes from 0. A bipartite graph has an index for each side, sources first.

    Every unseen id gets the number `len(nodes)`: a spare node that has no neighbours.
    """

    def __init__(self, first: IdIndex, second: IdIndex | None = None) -> None:
        self.first = first
        self.second = second

    def __len__(self) -> int:
        return len(self.first) + len(self.second or ())

    def locate(self, column: IdColumn, as_target: bool = False) -> Ids:
        if as_target and self.second is not None:
            return self.second.locate(column, len(self.second)) + np.int32(len(self.first))
        return self.first.locate(column, len(self))

    def ids(self, numbers: NDArray[Any]) -> NDArray[Any]:
        """The ids of nodes of either side."""
        if self.second is None:
            return self.first.ids[numbers]
        ids = np.empty(len(numbers), np.result_type(self.first.ids, self.second.ids))
        is_first = numbers < len(self.first)
        ids[is_first] = self.first.ids[numbers[is_first]]
        ids[~is_first] = self.second.ids[numbers[~is_first] - len(self.first)]
        return ids

    def to_pandas(self) -> pd.Index:
        if self.second is None:
            return self.first.to_pandas("node")
        sides = np.repeat(["source", "target"], [len(self.first), len(self.second)])
        ids = self.ids(np.arange(len(self)))
        return pd.MultiIndex.from_frame(id_table(side=sides, node=ids))


class Numbered(NamedTuple):
    """Interactions by node number."""

    nodes: Nodes
    sources: Ids
    targets: Ids
    #: A row for each node.
    node_attributes: Attributes


def number_nodes(edges: Interactions, node_attributes: NodeAttributes = None) -> Numbered:
    """Nodes that only a table of attributes lists come last on their side, and move no other."""
    labels = [edges.columns.get(end, end) for end in ("source", "target")]
    tables = tables_by_side(node_attributes, edges.nodes, labels, edges.bipartite)
    sides = (
        [[edges.sources], [edges.targets]] if edges.bipartite else [[edges.sources, edges.targets]]
    )
    own = (
        [[table] for table in edges.nodes]
        if len(edges.nodes) == len(sides)
        else [edges.nodes] * len(sides)
    )
    indexes: list[IdIndex] = []
    numbers: list[Ids] = []
    attributes: Attributes = {}
    for ends, listing, table, side in zip(sides, own, tables, ("source", "target"), strict=False):
        n_before = np.int32(sum(map(len, indexes)))
        listed = [IdColumn.of(part[NODE_IDS], "node") for part in listing]
        if any(part.origin.is_file for part in listing):  # in the order of its edges, like a table
            index, codes = IdIndex.factorize(*ends, *listed)
            codes = codes[: len(ends)]
        else:
            index, codes = IdIndex.factorize(*listed, *ends)
            codes = codes[len(listed) :]
        numbers += [part + n_before if n_before else part for part in codes]
        if table is not None:
            ids, found = read_node_table(table, index, labels[len(indexes) :][: len(ends)])
            n_linked, (index, [rows]) = len(index), index.extended(ids)
            if n_linked and not (rows < n_linked).any():
                raise ValueError(
                    f"no row of the attributes is of a node that has edges: those have ids such as "
                    f"{index.ids[:1].tolist()[0]!r}, and the rows {ids.listed[:3].tolist()}"
                )
            # The two sides share an attribute of one name, if it is of one kind.
            found = {
                f"{name} ({side})" if attributes.get(name, x).kind != x.kind else name: x
                for name, x in found.items()
            }
            attributes = place_rows(attributes, rows + n_before, found)
        indexes.append(index)
    return Numbered(Nodes(*indexes), numbers[0], numbers[1], attributes)
