"""The nodes whose rows are too long to be read once for each of their neighbours."""

import math

import numpy as np
import scipy.sparse as sp

from .._compute.contract import Doubles
from .._compute.contract.groups import Hubs

#: Reading a hub's row for each neighbour would cost over so many entries for each edge.
_ENTRIES_PER_EDGE = 64
#: See csrc/links/hubs.hpp.
_MOST_HUBS, _FAN_OUT = 16, 8
_KEY_BITS = 62


def count_hubs(degrees: np.ndarray, n_edges: int) -> int:
    """How many of the last of these ascending degrees are hubs'."""
    return int((degrees[-_MOST_HUBS:] > math.sqrt(_ENTRIES_PER_EDGE * n_edges)).sum())


def hub_tree(rows: sp.csr_array, sizes: Doubles) -> Hubs:
    """Boxes around the nodes that these rows hold, each of which is a column of them."""
    nodes = np.unique(rows.indices).astype(np.int32)
    points = rows[:, nodes].toarray().T
    order = _in_z_order(points)
    first_leaf = max(math.ceil((len(nodes) - 1) / (_FAN_OUT - 1)), 1)
    n_boxes, leaves = _FAN_OUT * first_leaf + 2, slice(first_leaf, first_leaf + len(nodes))
    bounds, least = np.zeros((n_boxes, rows.shape[0])), np.full(n_boxes, np.inf)
    lowest = np.full(n_boxes, len(sizes), np.int32)
    bounds[leaves], lowest[leaves], least[leaves] = points[order], nodes[order], sizes[nodes[order]]
    stop = first_leaf
    while stop:  # from `start` on, boxes hold only boxes that are done
        start = math.ceil((stop - 1) / _FAN_OUT)
        held = slice(_FAN_OUT * start + 1, _FAN_OUT * stop + 1)
        for table, combine in ((bounds, np.max), (lowest, np.min), (least, np.min)):
            parts = table[held].reshape(stop - start, _FAN_OUT, *table.shape[1:])
            table[start:stop] = combine(parts, axis=1)
        stop = start
    places = np.full(len(sizes) if rows.shape[0] else 0, n_boxes - 1, np.int32)
    places[nodes[order]] = np.arange(leaves.start, leaves.stop)
    return Hubs(bounds, lowest, least, places, first_leaf)


def _in_z_order(points: Doubles) -> np.ndarray:
    """Near points come together, by interleaving the bits of their ranks. Equal ones keep order."""
    coordinates = [np.unique(column, return_inverse=True) for column in points.T]
    coordinates = [x for x in coordinates if len(x[0]) > 1]
    keys, n_bits = np.zeros(len(points), np.int64), min(_KEY_BITS // (len(coordinates) or 1), 16)
    codes = [(ranks << n_bits) // len(values) for values, ranks in coordinates]
    for bit in reversed(range(n_bits)):
        for code in codes:
            keys = keys << 1 | code >> bit & 1
    return np.argsort(keys, kind="stable")
