"""Features of pairs from the attributes of their two ends, and of the edge between them.

A feature is named place[attribute].part, where the place is source, target, pair or edge.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._compute.contract import Ids
from .._compute.grouping import sorted_set
from .._core.caching import cached_property
from .._core.saved import Saved
from .._trees.boosting import BoostingParameters, Examples, boost, hold_out
from .._trees.forest import FeatureKinds, Forest
from .._trees.screening import boost_screened
from ..data.attributes import GAP, Attributes, take_rows
from ..data.encoding import Encoded, Encoder
from ..graph import Graph
from ..graph.events import Events
from .features import FeatureGroup, Pairs
from .matching import matches
from .term_effects import TermEffects

_NAME = re.compile(r"(source|target|pair|edge)\[(.*)\]\.(\w+)", re.DOTALL)
_PLACES = {"source": "source: ", "target": "target: ", "pair": "source and target: ", "edge": ""}
#: Pairs of categories, one at each end, whose levels are crossed.
_MAX_CROSSES = 9


def attribute_phrase(feature: str) -> str | None:
    """The attribute behind a feature, under its own name.

    >>> attribute_phrase("target[country].effect"), attribute_phrase("edge[amount].value")
    ('target: country', 'amount')
    """
    parts = _NAME.fullmatch(feature)
    return parts and _PLACES[parts[1]] + parts[2]


def boost_with_attributes(
    examples: Examples,
    ends: Sequence[Ids],
    parameters: BoostingParameters,
    rng: np.random.Generator,
    in_time_order: bool = False,
) -> Forest:
    """As `boost`, where some features may come from attributes. `ends` are those of the rows."""
    parts = {name: found[3] for name in examples.names if (found := _NAME.fullmatch(name))}
    if not parts:
        return boost(examples, parameters, rng)
    groups: dict[str, list[str]] = {}
    for name in parts:
        groups.setdefault(name.rpartition(".")[0], []).append(name)
    kinds = FeatureKinds(set(parts), {name for name in parts if parts[name] == "level"})
    held_out = hold_out(examples.y, rng.spawn(1)[0])
    if in_time_order:
        held_out = np.sort(held_out)
    return boost_screened(examples._replace(kinds=kinds), groups, parameters, rng, held_out, ends)


class AttributeFeatures(Saved):
    """The encoders of a model's attributes, and which features it takes from each."""

    def __init__(self, nodes: Attributes, edges: Attributes, sources: Ids, targets: Ids) -> None:
        """`edges` has a row for each of the training pairs."""
        # By name, so that the order of a table's columns changes nothing.
        nodes, edges = ({name: x[name] for name in sorted(x)} for x in (nodes, edges))
        self.node_encoders = {name: Encoder(attribute) for name, attribute in nodes.items()}
        self.edge_encoders = {name: Encoder(attribute) for name, attribute in edges.items()}
        #: By end, the attributes that it has. In a bipartite graph the two differ.
        self.of_end = {
            end: [name for name, x in take_rows(nodes, at).items() if x.is_filled().any()]
            for end, at in (("source", sorted_set(sources)), ("target", sorted_set(targets)))
        }
        categories = [
            [name for name in names if nodes[name].kind == "category"]
            for names in self.of_end.values()
        ]
        self.crosses = sorted(product(*categories), key=lambda x: x[0] != x[1])[:_MAX_CROSSES]
        #: Trees tell apart so many levels of a category, and so many tags; the commonest.
        self.n_levels, self.n_tags = 63, 16
        #: The ridge on the effect of a level, a tag or a word.
        self.ridge = 5.0

    @classmethod
    def of(cls, network: Graph | Events, n_edges: int) -> Self | None:
        """For learning from the first `n_edges` of a network. None if it has no attributes."""
        if not network.node_attributes and not network.edge_attributes:
            return None
        ends = [network.sources[:n_edges], network.targets[:n_edges]]
        if not network.directed and not network.bipartite:
            ends = [np.concatenate(ends)] * 2
        edges = take_rows(network.edge_attributes, np.arange(n_edges))
        return cls(network.node_attributes, edges, *ends)

    def encode_edges(self, edges: Attributes) -> dict[str, Encoded]:
        return _encoded(self.edge_encoders, edges)

    def tallied(
        self,
        effects: TermEffects,
        node_attributes: Attributes,
        pairs: Pairs,
        labels: NDArray[np.bool_],
    ) -> TermEffects:
        """`effects`, after these labelled pairs."""
        nodes = self.encoded_nodes(node_attributes)
        uses = {
            key: (values, rows, len(encoder.terms))
            for key, encoder, values, rows in self._columns(nodes, pairs)
            if encoder.kind not in ("number", "date")
        }
        for first, second in self.crosses:
            cells = self._crossed(nodes, pairs, first, second)
            uses[_cross_key(first, second)] = cells, None, (self.n_levels + 2) ** 2
        return effects.after(uses, labels)

    def feature_groups(
        self, node_attributes: Attributes, effects: TermEffects
    ) -> Iterator[FeatureGroup]:
        nodes = self.encoded_nodes(node_attributes)

        def group(key: str, parts: list[str], compute: partial[list[NDArray]]) -> FeatureGroup:
            names = [f"{key}.{part}" for part in parts]
            return FeatureGroup(names, lambda x: dict(zip(names, compute(x.pairs), strict=True)))

        for place, name, encoder in self._attributes():
            own = partial(self._own_features, nodes, effects, place, name)
            yield group(f"{place}[{name}]", self._own_parts(encoder), own)
        for name in self.of_end["source"]:
            if name in self.of_end["target"]:
                part = _COMPARISONS[self.node_encoders[name].kind]
                yield group(f"pair[{name}]", [part], partial(_compare, nodes[name]))
        for first, second in self.crosses:
            cross = partial(self._cross_effect, nodes, effects, first, second)
            yield group(_cross_key(first, second), ["effect"], cross)

    def phrases(self) -> list[str]:
        """Each attribute at each of its places, as `attribute_phrase` gives it."""
        return [_PLACES[place] + name for place, name, _ in self._attributes()]

    def encoded_nodes(self, attributes: Attributes) -> dict[str, Encoded]:
        """They end in a row of gaps, for any later node. They are kept until they change."""
        kept = self._latest_nodes
        if kept is None or kept[0] is not attributes:
            rows = np.arange(max(map(len, attributes.values()), default=0) + 1)
            kept = attributes, _encoded(self.node_encoders, take_rows(attributes, rows))
            for terms in filter(sp.issparse, kept[1].values()):  # as the kernel takes them
                terms.indptr, terms.indices = (
                    x.astype(np.int64) for x in (terms.indptr, terms.indices)
                )
            self._latest_nodes = kept
        return kept[1]

    @cached_property
    def _latest_nodes(self) -> tuple[Attributes, dict[str, Encoded]] | None:
        return None

    def _attributes(self) -> Iterator[tuple[str, str, Encoder]]:
        for end, names in self.of_end.items():
            yield from ((end, name, self.node_encoders[name]) for name in names)
        yield from (("edge", name, encoder) for name, encoder in self.edge_encoders.items())

    def _columns(
        self, nodes: Mapping[str, Encoded], pairs: Pairs
    ) -> Iterator[tuple[str, Encoder, Encoded, Ids | None]]:
        for place, name, encoder in self._attributes():
            yield f"{place}[{name}]", encoder, *_values_and_rows(nodes, pairs, place, name)

    def _own_parts(self, encoder: Encoder) -> list[str]:
        if encoder.kind in ("number", "date"):
            return ["value"]
        if encoder.kind == "category":
            return ["level", "effect"]
        n_tags = min(self.n_tags, len(encoder.terms)) * (encoder.kind == "tags")
        parts = ["count", "effect", "lowest_effect", "highest_effect"]
        return parts + [f"tag_{at}" for at in range(n_tags)]

    def _own_features(
        self,
        nodes: Mapping[str, Encoded],
        effects: TermEffects,
        place: str,
        name: str,
        pairs: Pairs,
    ) -> list[NDArray]:
        encoder = (self.edge_encoders if place == "edge" else self.node_encoders)[name]
        values, rows = _values_and_rows(nodes, pairs, place, name)
        values, key = values if rows is None else values[rows], f"{place}[{name}]"
        if encoder.kind in ("number", "date"):
            return [values]
        if encoder.kind == "category":
            levels = np.where(values == GAP, np.nan, np.minimum(values, self.n_levels))
            return [levels, effects.of_levels(key, values, self.ridge)]
        n_tags = len(self._own_parts(encoder)) - 4
        tags = list(values[:, :n_tags].toarray().T > 0) if n_tags else []
        return [np.diff(values.indptr), *effects.of_terms(key, values, self.ridge), *tags]

    def _crossed(self, nodes: Mapping[str, Encoded], pairs: Pairs, first: str, second: str) -> Ids:
        """One code for the source's level of `first` with the target's of `second`."""
        u, v = _of_nodes(nodes[first], pairs.sources), _of_nodes(nodes[second], pairs.targets)
        return (
            (np.minimum(u, self.n_levels) + 1) * (self.n_levels + 2)
            + np.minimum(v, self.n_levels)
            + 1
        )

    def _cross_effect(
        self,
        nodes: Mapping[str, Encoded],
        effects: TermEffects,
        first: str,
        second: str,
        pairs: Pairs,
    ) -> list[NDArray]:
        cells = self._crossed(nodes, pairs, first, second)
        return [effects.of_levels(_cross_key(first, second), cells, self.ridge)]


_COMPARISONS = {
    "number": "difference",
    "date": "difference",
    "category": "same",
    "tags": "cosine",
    "text": "cosine",
}


def _compare(values: Encoded, pairs: Pairs) -> list[NDArray]:
    if not isinstance(values, np.ndarray):
        return [np.nan_to_num(matches(values, pairs.sources, pairs.targets[None])[0])]
    u, v = _of_nodes(values, pairs.sources), _of_nodes(values, pairs.targets)
    return [u - v if u.dtype.kind == "f" else (u == v) & (u != GAP)]


def _cross_key(first: str, second: str) -> str:
    return f"pair[{first}]" if first == second else f"pair[{first} with {second}]"


def _values_and_rows(
    nodes: Mapping[str, Encoded], pairs: Pairs, place: str, name: str
) -> tuple[Encoded, Ids | None]:
    """An attribute's values, and each pair's row among them unless that is its own."""
    if place == "edge":
        return pairs.attributes[name], None
    ends = pairs.sources if place == "source" else pairs.targets
    return nodes[name], np.minimum(ends, nodes[name].shape[0] - 1)


def _of_nodes(values: Encoded, nodes: Ids) -> Encoded:
    return values[np.minimum(nodes, values.shape[0] - 1)]


def _encoded(encoders: Mapping[str, Encoder], attributes: Attributes) -> dict[str, Encoded]:
    return {name: encoder.encode(attributes[name]) for name, encoder in encoders.items()}
