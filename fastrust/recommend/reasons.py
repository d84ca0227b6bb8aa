"""How alike two items are: for lists of similar items, and for the reasons behind a list."""

import numpy as np

from .._compute.contract import Counts, Doubles, Ids, Singles
from .._lists.rows import SparseRows
from .features import FEATURES, INVERSE_NORM, INVERSE_ROOT
from .tables import Tables

#: Likeness is this mix of three cosines: of the users, of the SVD and of the attributes.
_MIX = {"cosine": 0.6, "svd_cosine": 0.2, "terms": 0.2}
_PLACES = list(map(FEATURES.index, _MIX))


def likeness(features: Singles) -> Singles:
    """By query and candidate, where each query's history is one item."""
    return np.array(list(_MIX.values()), np.float32) @ features[:, _PLACES].clip(0, 1)


def pair_likeness(tables: Tables, first: Ids, second: Ids) -> Doubles:
    """The same of pairs of items. It costs the neighbours of each distinct item in `first`."""
    distinct, places = np.unique(first, return_inverse=True)
    roots, units = (tables.statistics[:, x] for x in (INVERSE_ROOT, INVERSE_NORM))
    shared = _look_up(tables.neighbors.take(distinct), places, second, 1)
    products = np.einsum(
        "ij,ij,j->i", tables.vectors[first], tables.vectors[second], tables.filters[5]
    )
    terms = tables.terms_of.take(second)
    owners = terms.row_numbers()
    common = _look_up(tables.terms_of.take(distinct), places[owners], terms.columns, 0)
    cosines = (
        shared * roots[first] * roots[second],
        products * units[first] * units[second],
        np.bincount(owners, common * terms.values[:, 0], len(first)),
    )
    return np.array(list(_MIX.values())) @ np.clip(cosines, 0, 1)


def _look_up(table: SparseRows, rows: Counts, columns: Ids, field: int) -> Singles:
    """A value of each of these cells, or 0."""
    keys, sought = table.row_numbers().astype(np.int64) << 32 | table.columns, rows << 32 | columns
    order = np.argsort(keys)
    at = np.append(order, len(keys))[keys[order].searchsorted(sought)]
    return np.where(np.append(keys, -1)[at] == sought, np.append(table.values[:, field], 0)[at], 0)
