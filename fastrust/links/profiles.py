"""What a graph's attributes say about its nodes, and about a pair given the visible edges."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.sparse as sp

from .._compute import even_blocks, run_blocks
from .._compute.contract import Ids, Singles
from .._core.caching import cached_property
from .._core.checks import check_array, check_indices
from .._core.saved import Saved
from .._pairs.attributes import AttributeFeatures
from .._pairs.features import Description, FeatureGroup
from .._pairs.matching import matches
from ..graph import Graph
from ..graph.view import Columns, View
from .affinity import affinity_groups, mean_match
from .alike import N_ALIKE, most_alike, term_vectors, unit_rows

#: An end is compared with so many of the other's neighbours, evenly spread.
_N_NEIGHBORS = 16
#: Vectors are compared after so many rounds of averaging with the neighbours'.
_HOPS = 1, 2
_N_CROWD, _BLOCK_PAIRS = 20, 256


class Profiles(Saved):
    """Arrays by node have a last row for the unseen."""

    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        ends = graph.sources, graph.targets
        either = (np.concatenate(ends),) * 2
        self.features = AttributeFeatures(
            graph.node_attributes, {}, *(ends if graph.bipartite else either)
        )
        nodes, n_rows = self.features.encoded_nodes(graph.node_attributes), graph.n_nodes + 1
        numbers = np.arange(n_rows, dtype=np.int32)
        nodes = {name: x[np.minimum(numbers, x.shape[0] - 1)] for name, x in nodes.items()}
        sides = np.split(numbers[:-1], [len(graph.index.first)])
        #: By attribute of tags or words.
        self.vectors = term_vectors(nodes, rng)
        self.alike = most_alike(nodes, self.vectors, ends, sides[: 1 + graph.bipartite], rng)
        #: By the same, each node's mean cosine with its most alike: how ordinary a high one is.
        self.crowding = {
            name: mean_match(matches(nodes[name], numbers, self.alike.T[:_N_CROWD]))
            for name in self.vectors
        }

    def check_fits(self, graph: Graph) -> None:
        n_rows = graph.n_nodes + 1
        check_array("the alike nodes", self.alike, np.int32, (n_rows, None))
        check_indices("the alike nodes", self.alike, graph.n_nodes, -1)
        for name, vectors in self.vectors.items():
            check_array("the crowding", self.crowding.get(name), np.float64, (n_rows,))
            check_array("the vectors", vectors, np.float32, (n_rows, None))

    def places(self, sources: Ids, targets: Ids) -> np.ndarray:
        """Each target's place among its source's most alike; N_ALIKE if it has none."""
        rows, places = np.nonzero(self.alike[sources] == targets[:, None])
        found = np.full(len(sources), N_ALIKE)
        found[rows] = places
        return found


class ProfileEvidence:
    def __init__(self, profiles: Profiles, view: View) -> None:
        self.profiles, self.view = profiles, view
        self._smoothed: dict[str, list[Singles]] = {}

    def feature_groups(self) -> Iterator[FeatureGroup]:
        profiles, graph = self.profiles, self.view.graph
        yield from affinity_groups(profiles.features, graph.node_attributes, self._neighbors)
        if not graph.bipartite:
            yield FeatureGroup(("alike_place", "alike_place_back"), self._places)
        for name in profiles.vectors:
            parts = (*(f"smoothed_{n}" for n in _HOPS), "source_smoothed", "target_smoothed")
            names = [f"pair[{name}].{part}" for part in parts]
            yield FeatureGroup(names, partial(self._cosines, name, names))
            names = [f"{place}[{name}].crowding" for place in ("source", "target")]
            yield FeatureGroup(names, partial(self._crowding, name, names))

    def _crowding(self, name: str, names: list[str], known: Description) -> Columns:
        by_node = self.profiles.crowding[name]
        return {feature: by_node[end] for feature, end in zip(names, known.ends, strict=True)}

    def _places(self, known: Description) -> Columns:
        sources, targets = known.ends
        places = self.profiles.places
        return {
            "alike_place": places(sources, targets),
            "alike_place_back": places(targets, sources),
        }

    def _neighbors(self, known: Description, end: int) -> Ids:
        (offsets, members), nodes = self._rows, known.ends[end]
        degrees = self.view.counts["degree"][nodes]
        steps = np.arange(np.clip(degrees.max(initial=0), 1, _N_NEIGHBORS))[:, None]
        slots = offsets[nodes] + steps * np.maximum(degrees, _N_NEIGHBORS) // _N_NEIGHBORS
        return np.where(steps < degrees, members.take(slots, mode="clip"), np.int32(-1))

    def _cosines(self, name: str, names: list[str], known: Description) -> Columns:
        if name not in self._smoothed:
            self._smoothed[name] = self._smooth(self.profiles.vectors[name])
        raw, smoothed = self.profiles.vectors[name], self._smoothed[name]
        tables = [*((x, x) for x in smoothed), (smoothed[0], raw), (raw, smoothed[0])]
        cosines = np.empty((len(tables), len(known.ends[0])), np.float32)

        def fill(start: int, stop: int) -> None:
            u, v = (end[start:stop] for end in known.ends)
            for column, (first, second) in zip(cosines, tables, strict=True):
                column[start:stop] = np.einsum("ij,ij->i", first[u], second[v])

        run_blocks(fill, even_blocks(cosines.shape[1], _BLOCK_PAIRS))
        return dict(zip(names, cosines, strict=True))

    def _smooth(self, vectors: Singles) -> list[Singles]:
        return [unit_rows(vectors := self._smoother @ vectors) for _ in _HOPS]

    @cached_property
    def _rows(self) -> tuple[np.ndarray, Ids]:
        offsets, members = self.view.neighbor_rows()
        return offsets, members if len(members) else np.array([-1], np.int32)

    @cached_property
    def _smoother(self) -> sp.csr_array:
        """D^-1/2 A D^-1/2, where A has the visible edges and loops."""
        (offsets, members), n_rows = self.view.neighbor_rows(), len(self.profiles.alike)
        ties = sp.csr_array((np.ones(len(members)), members, offsets), (n_rows, n_rows))
        ties += sp.eye_array(n_rows)
        roots = sp.diags_array(ties.sum(axis=1) ** -0.5)
        return (roots @ ties @ roots).astype(np.float32).tocsr()
