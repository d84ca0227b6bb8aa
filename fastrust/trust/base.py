"""What every trust model offers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._compute.contract import Doubles, Ids
from .._core.model import Model
from ..graph import Graph


class TrustModel(Model):
    """Scores pairs of the fitted graph's ids. `pairs=None` means each of its edges."""

    job = "trust"
    graph_: Graph

    def decision_function(self, pairs: Any = None) -> Doubles:
        """A score for each pair: higher is more trust, and 0 is undecided."""
        return self._score(*self._locate(pairs))

    def predict(self, pairs: Any = None) -> NDArray[np.int64]:
        """+1 for trust and -1 for distrust."""
        return signs_from(self.decision_function(pairs))

    def is_known(self, pairs: Any) -> NDArray[np.bool_]:
        """False where an end was never seen, so that the answer rests on the other end alone."""
        return np.maximum(*self._locate(pairs)) < self.graph_.n_nodes

    def _locate(self, pairs: Any) -> tuple[Ids, Ids]:
        self._require_fitted()
        return self.graph_.locate(pairs)

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        raise NotImplementedError


class CalibratedTrustModel(TrustModel):
    """A trust model whose scores are log-odds."""

    classes_ = np.array([-1, 1])

    def predict_proba(self, pairs: Any = None) -> Doubles:
        """The probabilities of distrust and of trust, a column each."""
        return expit(self.decision_function(pairs)[:, None] * self.classes_)


def signs_from(scores: Doubles) -> NDArray[np.int64]:
    return np.where(scores >= 0, 1, -1)


def has_both_signs(graph: Graph) -> bool:
    return bool((graph.signs > 0).any() and (graph.signs < 0).any())


def require_both_signs(graph: Graph, what: str = "the graph", otherwise: str = "") -> None:
    """Raise, saying what to pass, unless there is both trust and distrust to learn from."""
    if has_both_signs(graph):
        return
    if graph.signs.any():
        only = "above" if graph.signs.max() > 0 else "below"
        raise ValueError(
            f"{what} has one sign only, as every rating is {only} the threshold of "
            f"{graph.threshold:g}: set threshold= (--threshold) between the two{otherwise}"
        )
    unused = (
        f" (unused: {', '.join(map(str, graph.ignored_columns))})" if graph.ignored_columns else ""
    )
    raise ValueError(
        f"{what} has no signs: name their column with weight= (--columns){unused}{otherwise}"
    )
