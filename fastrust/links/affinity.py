"""Features that say whether two nodes' attributes suit each other, and each other's neighbours."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._compute.contract import Doubles, Ids, Singles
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
            key, compare = f"{place}[{name}]", partial(_with_neighbors, nodes[name], neighbors, end)
            parts = [f"{key}.best_match", f"{key}.mean_match"]
            yield FeatureGroup(parts, partial(compare, 1 - end, parts))
            if all(name in listed for listed in features.of_end.values()):
                yield FeatureGroup(
                    [f"{key}.own_match"], partial(compare, end, [f"{key}.own_match"])
                )
                if end and features.node_encoders[name].kind in ("number", "date"):
                    yield FeatureGroup(
                        [f"pair[{name}].distance"], partial(_distance, f"pair[{name}]")
                    )


def _with_neighbors(
    values: Encoded,
    neighbors: Neighbors,
    end: int,
    whose: int,
    names: list[str],
    known: Description,
) -> Columns:
    """One end against the neighbours of either: the best match, if it is named, and the mean."""
    found = matches(values, known.ends[end], neighbors(known, whose))
    return {names[0]: np.fmax.reduce(found), names[-1]: mean_match(found)}


def mean_match(found: Singles) -> Doubles:
    is_filled = found == found
    with np.errstate(invalid="ignore"):
        return np.where(is_filled, found, 0).sum(axis=0, dtype=np.float64) / is_filled.sum(axis=0)


def _distance(key: str, known: Description) -> Columns:
    return {f"{key}.distance": np.abs(known[f"{key}.difference"])}
