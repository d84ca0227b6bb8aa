"""How well one node's value of an attribute matches those of others."""

import numpy as np

from .._compute import Scratch, even_blocks, kernels, run_blocks
from .._compute.contract import Ids, Singles
from ..data.attributes import GAP
from ..data.encoding import Encoded

_BLOCK_DOTS = 2**15


def matches(values: Encoded, nodes: Ids, others: Ids) -> Singles:
    """Each node against its column of `others`, where -1 is nobody. A gap gives NaN.

    Numbers match by minus their distance, levels by 1 or 0, and tags and words by their cosine.
    The last of `values` is a gap, and stands for any later node.
    """
    nodes, others = (np.minimum(x, values.shape[0] - 1) for x in (nodes, others))
    if isinstance(values, np.ndarray):
        own, theirs = values[nodes], values[others]
        if values.dtype.kind == "f":
            return -np.abs(own - theirs)
        return np.where(np.minimum(own, theirs) == GAP, np.float32("nan"), own == theirs)
    dots = np.empty(others.shape, np.float32)
    run_blocks(
        kernels.dot_rows,
        even_blocks(len(nodes), _BLOCK_DOTS // len(others)),
        values.indptr,
        values.indices,
        values.data,
        nodes,
        np.ascontiguousarray(others),
        Scratch(values.shape[1], np.float32),
        dots,
    )
    return dots
