"""The base of the models that score pairs of a network's nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._compute.contract import Doubles, Ids
from .._core.model import Model
from .._dask import by_partition
from ..data.attributes import Attributes
from ..data.interactions import as_interactions
from ..data.roles import EDGES
from ..graph import Graph


class PairModel(Model):
    graph_: Graph

    @by_partition("known")
    def is_known(self, pairs: Any) -> NDArray[np.bool_]:
        """False where an end was never seen, so that the answer rests on the other end alone."""
        return np.maximum(*self._locate(pairs)) < self._network.n_nodes

    @property
    def _network(self) -> Any:
        return self.graph_

    def _locate(self, pairs: Any) -> tuple[Ids, Ids]:
        self._require_fitted()
        return self._network.locate(pairs)

    def _locate_oriented(self, pairs: Any) -> tuple[Ids, Ids]:
        sources, targets = self._locate(pairs)
        return oriented(self._network, sources, targets)

    def _locate_with_attributes(self, pairs: Any) -> tuple[Ids, Ids, Attributes]:
        """The oriented ends, and the edge attributes that the pairs must bring."""
        self._require_fitted()
        known = self._network.edge_attributes
        if pairs is None or not known:
            return *self._locate_oriented(pairs), known
        rows = as_interactions(pairs, EDGES.pairs, remembered=self._network.columns, known=known)
        return *self._locate_oriented(rows), rows.attributes


def oriented(network: Any, sources: Ids, targets: Ids) -> tuple[Ids, Ids]:
    """Without direction (u, v) must be learnt and scored as (v, u), so the earlier comes first."""
    if network.directed or network.bipartite:
        return sources, targets
    return np.minimum(sources, targets), np.maximum(sources, targets)


def chances_from(log_odds: Doubles) -> Doubles:
    """The probabilities of no and of yes, a column each."""
    return expit(log_odds[:, None] * [-1, 1])
