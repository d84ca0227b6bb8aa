"""What every trust model offers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.model import Model
from .._dask import by_partition
from .._pairs.model import PairModel
from ..graph import Graph
from ..graph.graph import SLIPS, as_graph

#: Among so many ratings of a real network, some would be of the other sign.
_MANY_SIGNS = 100


class TrustModel(PairModel):
    """Scores pairs of the fitted graph's ids. `pairs=None` means each of its edges."""

    job = "trust"

    @by_partition("score")
    def decision_function(self, pairs: Any = None) -> Doubles:
        """A score for each pair: higher is more trust, and 0 is undecided."""
        sources, targets = self._locate_oriented(pairs)
        return self._score(sources, targets) if len(sources) else np.empty(0)

    @by_partition("sign")
    def predict(self, pairs: Any = None) -> NDArray[np.int64]:
        """+1 for trust and -1 for distrust."""
        return signs_from(self.decision_function(pairs))

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        raise NotImplementedError


def signs_from(scores: Doubles) -> NDArray[np.int64]:
    return np.where(scores >= 0, 1, -1)


def has_both_signs(signs: NDArray[np.int8]) -> bool:
    return bool((signs > 0).any() and (signs < 0).any())


def _are_stars_with_slips(network: Any, signs: NDArray[np.int8]) -> bool:
    """Whether graded ratings lie above the default threshold, but for a stray -1 or so."""
    if network.threshold or np.count_nonzero(signs < 0) > SLIPS * np.count_nonzero(signs):
        return False
    return bool(np.ptp(network.weights[signs > 0]))


def require_both_signs(network: Any, what: str = "the graph", otherwise: str = "") -> None:
    """Raise, saying what to pass, unless a graph or a history has both trust and distrust."""
    signs = network.signs
    if has_both_signs(signs) and not _are_stars_with_slips(network, signs):
        return
    if signs.any():
        only, nearly = "above" if signs.sum() > 0 else "below", "nearly " * has_both_signs(signs)
        raise ValueError(
            f"{what} has one sign only, as {nearly}every rating is {only} the threshold of "
            f"{network.threshold:g}: set threshold= between the two{otherwise}"
        )
    unused = ", ".join(map(str, network.ignored_columns))
    raise ValueError(
        f"{what} has no signs: name their column{unused and f' (among {unused})'} "
        f"with weight={otherwise}"
    )


def target_graph(edges: Any, sources: Any) -> Graph:
    """The graph to learn. With sources it may have few signs or none, but not misread ones.

    Many ratings of one sign mean that the threshold is wrong or, if all are equal, that they only
    mark the edges.
    """
    graph = as_graph(edges)
    if check_sources(sources):
        n_signed = np.count_nonzero(graph.signs)
        if n_signed < min(_MANY_SIGNS, max(graph.n_edges // 2, 1)):
            return graph
        assert graph.weights is not None
        if np.nanmin(graph.weights) == np.nanmax(graph.weights):
            return graph.without_signs()
        require_both_signs(graph, otherwise=", or pass weight=False if they are no ratings")
    require_both_signs(graph, otherwise=", or pass sources=[...]")
    return graph


def check_sources(sources: Any, needed_by: Model | None = None) -> Sequence[Any]:
    if not isinstance(sources, list | tuple):
        raise TypeError("sources must be a list of networks, even if there is only one")
    if needed_by is not None and not sources:
        name = type(needed_by).__name__
        raise ValueError(f"{name} learns from other networks: pass sources=[...]")
    return sources


def source_graph(source: Any) -> Graph:
    """The signed network that a source is, or that a fitted model holds."""
    what = "a source"
    if isinstance(source, Model):
        source = source._snapshot()
        what = f"the {type(source).__name__} given as a source"
        source = getattr(source, "graph_", None)
        if source is None or not source.signs.any():
            raise ValueError(f"{what} holds no signs: pass its sources, or a TrustPredictor")
    graph = as_graph(source)
    require_both_signs(graph, what)
    return graph
