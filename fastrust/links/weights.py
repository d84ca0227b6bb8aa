"""Edge weights as evidence. Only their order matters: an edge is light, heavy or heaviest.

The three grades stand in for the three signs, so the kernels count them at no further cost.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles
from ..graph.adjacency import TRUST, UNSIGNED
from ..graph.motifs import DIRECTED, EMBEDDEDNESS, SHAPES, Motif, MotifTable

_HEAVY, _HEAVIEST = (TRUST, UNSIGNED), (UNSIGNED,)
#: The shares of the edges that are meant to be below each of those.
_SHARES = 0.5, 0.85
#: By state, 0 for no edge and then the grade.
GRADE_BY_STATE = np.array([0, 2, 1, 3], np.int8)


def grade_cuts(weights: Doubles | None) -> Doubles | None:
    """The least weight of a heavy edge and of a heaviest one; None if all weigh the same."""
    if weights is None:
        return None
    values, counts = np.unique(weights[~np.isnan(weights)], return_counts=True)
    if len(values) < 2:
        return None
    below = counts.cumsum()[:-1] / counts.sum()
    return values[[1 + np.abs(below - share).argmin() for share in _SHARES]]


def grades_as_signs(weights: Doubles, cuts: Doubles) -> NDArray[np.int8]:
    return np.where(weights >= cuts[0], weights < cuts[1], np.int8(-1))


def _both(arcs: tuple[str, str], states: Collection[int]) -> Motif:
    return lambda ties: all(getattr(ties, arc) in states for arc in arcs)


def _shared(states: Collection[int]) -> Motif:
    return lambda ties: any(_both(arcs, states)(ties) for arcs in SHAPES.values())


GRADED = {"heavy_embeddedness": _shared(_HEAVY), "heaviest_embeddedness": _shared(_HEAVIEST)}
GRADED_DIRECTED = {f"heavy_{shape}": _both(arcs, _HEAVY) for shape, arcs in SHAPES.items()}
GRADED_TRIADS = MotifTable.of(EMBEDDEDNESS | DIRECTED | GRADED | GRADED_DIRECTED)
