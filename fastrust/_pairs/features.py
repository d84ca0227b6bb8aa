"""Named features of pairs, computed a group at a time and only when one is asked for.

A name fixes a feature's meaning for good, since saved trees ask for it by that name. A new
definition takes a new name. Constants that may be tuned are saved with the model.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .._compute.contract import Ids
from ..graph.view import Columns


class Pairs(NamedTuple):
    """Pairs of node numbers, with what else is known of each."""

    sources: Ids
    targets: Ids
    #: The edge attributes by name, encoded, with a row for each pair.
    attributes: Mapping[str, Any] = {}

    def take(self, rows: NDArray[Any] | slice) -> "Pairs":
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        return Pairs(self.sources[rows], self.targets[rows], attributes)


class FeatureGroup(NamedTuple):
    """Features that are computed together. One may build on others, by asking for them."""

    names: Sequence[str]
    compute: Callable[["Description"], Columns]


class Describer(ABC):
    @abstractmethod
    def feature_groups(self) -> Iterable[FeatureGroup]:
        """Listed anew for each use: kept here, they would hold a fold's memory in a cycle."""

    @property
    def names(self) -> list[str]:
        """Every feature that a new model can learn from."""
        return list(dict.fromkeys(name for group in self.feature_groups() for name in group.names))

    def describe(self, pairs: Pairs) -> "Description":
        return Description(self.feature_groups(), pairs)


class Description(dict[str, NDArray[Any]]):
    """The features of some pairs. Looking one up computes its group, once."""

    def __init__(self, groups: Iterable[FeatureGroup], pairs: Pairs) -> None:
        self.groups = {name: group for group in groups for name in group.names}
        self.pairs, self.ends = pairs, (pairs.sources, pairs.targets)

    def __missing__(self, name: str) -> NDArray[Any]:
        if name not in self.groups:
            raise ValueError(f"the model needs a feature {name!r}, which this release lacks")
        columns = self.groups[name].compute(self)
        self.update(columns)
        return columns[name]
