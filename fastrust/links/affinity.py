"""Features that say whether two nodes' attributes suit each other, and each other's neighbours."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._compute.contract import Ids
from .._pairs.attributes import AttributeFeatures
from .._pairs.features import Description, FeatureGroup
from .._pairs.matching import matches
from .._pairs.term_effects import TermEffects
from ..data.attributes import Attributes
from ..data.encoding import Encoded
from ..graph.view import Columns

#: A column of neighbours for each pair's source (0) or target (1); -1 is none.
Neighbors = Callable[[Description, int], Ids]


def affinity_groups(
    features: AttributeFeatures, node_attributes: Attributes, neighbors: Neighbors
) -> Iterator[FeatureGroup]:
    for group in features.feature_groups(node_attributes, TermEffects()):
        # The effect of a level on being linked is only that on a node's degree.
        yield group._replace(names=[name for name in group.names if not name.endswith("effect")])
    nodes = features.encoded_nodes(node_attributes)
    for end, (place, names) in enumerate(features.of_end.items()):
        for name in names:
            parts = [f"{place}[{name}].{part}_match" for part in ("best", "mean")]
            yield FeatureGroup(parts, partial(_with_neighbors, nodes[name], neighbors, end, parts))
            is_number = features.node_encoders[name].kind in ("number", "date")
            if end and is_number and name in features.of_end["source"]:
                yield FeatureGroup([f"pair[{name}].distance"], partial(_distance, f"pair[{name}]"))


def _with_neighbors(
    values: Encoded, neighbors: Neighbors, end: int, names: list[str], known: Description
) -> Columns:
    """One end against the other's neighbours."""
    found = matches(values, known.ends[end], neighbors(known, 1 - end))
    is_filled = found == found
    with np.errstate(invalid="ignore"):
        mean = np.where(is_filled, found, 0).sum(axis=0) / is_filled.sum(axis=0)
    return dict(zip(names, (np.fmax.reduce(found), mean), strict=True))


def _distance(key: str, known: Description) -> Columns:
    return {f"{key}.distance": np.abs(known[f"{key}.difference"])}
