"""What a shared neighbour w of a pair (u, v) can count as. A motif is a line here, not a kernel."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from .._compute.contract import Ids
from .adjacency import ABSENT, DISTRUST, TRUST


class Ties(NamedTuple):
    """The states of the four arcs between a pair and a shared neighbour."""

    u_to_w: int
    w_to_u: int
    v_to_w: int
    w_to_v: int


Motif = Callable[[Ties], int]

SHAPES = {
    "paths": ("u_to_w", "w_to_v"),
    "shared_targets": ("u_to_w", "v_to_w"),
    "shared_sources": ("w_to_u", "w_to_v"),
    "reverse_paths": ("w_to_u", "v_to_w"),
}
_SIGNS = {"pos": TRUST, "neg": DISTRUST}


def _present(arcs: tuple[str, str]) -> Motif:
    return lambda ties: all(getattr(ties, arc) != ABSENT for arc in arcs)


def _signed(arcs: tuple[str, str], states: tuple[int, int]) -> Motif:
    return lambda ties: tuple(getattr(ties, arc) for arc in arcs) == states


EMBEDDEDNESS: dict[str, Motif] = {"embeddedness": lambda ties: 1}
DIRECTED = {shape: _present(arcs) for shape, arcs in SHAPES.items()}
#: The sign of the tie with u comes first: `paths_pos_neg` is u trusts w, who distrusts v.
SIGNED = {
    f"{shape}_{first}_{second}": _signed(arcs, (_SIGNS[first], _SIGNS[second]))
    for shape, arcs in SHAPES.items()
    for first, second in product(_SIGNS, repeat=2)
}


class MotifTable(NamedTuple):
    names: list[str]
    #: What each of the 256 kinds of shared neighbour adds to each motif.
    table: Ids

    @classmethod
    def of(cls, motifs: Mapping[str, Motif]) -> Self:
        kinds = [Ties(kind >> 4 & 3, kind >> 6, kind & 3, kind >> 2 & 3) for kind in range(256)]
        table = [[motif(ties) for motif in motifs.values()] for ties in kinds]
        return cls(list(motifs), np.array(table, np.int32))


UNSIGNED_TRIADS = MotifTable.of(EMBEDDEDNESS | DIRECTED)
SIGNED_TRIADS = MotifTable.of(EMBEDDEDNESS | SIGNED)
