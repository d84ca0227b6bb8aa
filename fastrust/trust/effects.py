"""How generous each rater is and how trusted each ratee, and what those two leave unexplained."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from .._compute import Scratch, Workspace, even_blocks, kernels, run_blocks
from .._compute.contract import Counts, Doubles, Ids, Singles
from .._compute.grouping import group_rows, order_by
from ..graph.adjacency import MARKED
from ..graph.view import Columns
from .constants import EvidenceConstants

_BLOCK_RATINGS = 2**21
EFFECT_FEATURES = (
    *("expected_trust", "source_generosity", "target_reputation"),
    *("source_reputation", "target_generosity"),
)
_OPINIONS = "agreeing_{}_vote", "agreeing_{}_opinion", "similar_{}_opinion", "similar_{}"
OPINION_FEATURES = [name.format(peers) for peers in ("raters", "ratees") for name in _OPINIONS]


class _Side(NamedTuple):
    """Ratings grouped by one end."""

    offsets: Counts
    other_ends: Ids
    residuals: Singles
    #: For walks that begin on this side.
    tallies: Workspace

    @classmethod
    def of(cls, ends: Ids, other_ends: Ids, residuals: Singles, n_rows: int) -> Self:
        order, offsets = group_rows(ends, n_rows)
        tallies = Workspace(Scratch((n_rows, 2), np.float32), MARKED)
        return cls(offsets, other_ends.take(order), residuals.take(order), tallies)


class Effects:
    """The ridge logistic model P(trust) = sigmoid(base + rater[u] + ratee[v]).

    Ratings should come in random order, so that the first few of a hub are a fair sample.
    """

    def __init__(
        self,
        raters: Ids,
        ratees: Ids,
        trusts: NDArray[np.bool_],
        n_rows: int,
        constants: EvidenceConstants,
    ) -> None:
        self.constants, ridge = constants, constants.ridge
        self.base = float(logit((trusts.sum() + 1) / (len(trusts) + 2)))
        self.rater, self.ratee = np.zeros(n_rows), np.zeros(n_rows)
        residuals = np.empty(len(trusts), np.float32)

        def sum_residuals(ends: Ids, other_ends: Ids, own: Doubles, other: Doubles) -> Doubles:
            sums = np.zeros((n_rows, 2))
            tables = trusts.view(np.uint8), own, other + self.base, sums, residuals
            for start, stop in pairwise(even_blocks(len(trusts), _BLOCK_RATINGS)):
                kernels.sum_residuals(ends, other_ends, *tables, start, stop)
            return sums.T

        sides = (raters, ratees, self.rater, self.ratee), (ratees, raters, self.ratee, self.rater)
        for ends, other_ends, own, other in sides * constants.sweeps:
            slope, curvature = sum_residuals(ends, other_ends, own, other)
            own += np.clip((slope - ridge * own) / (curvature + ridge), -2, 2)
        sum_residuals(*sides[0])
        self.given = _Side.of(raters, ratees, residuals, n_rows)
        self.received = _Side.of(ratees, raters, residuals, n_rows)

    def logits(self, sources: Ids, targets: Ids) -> Doubles:
        return self.base + self.rater.take(sources) + self.ratee.take(targets)

    def describe(self, sources: Ids, targets: Ids) -> Columns:
        return {
            "expected_trust": self.logits(sources, targets),
            "source_generosity": self.rater[sources],
            "target_reputation": self.ratee[targets],
            "source_reputation": self.ratee[sources],
            "target_generosity": self.rater[targets],
        }

    def opinions(self, sources: Ids, targets: Ids) -> Columns:
        """What raters like the source make of the target, and the source of accounts like it."""
        of_raters = _opinions(self.given, self.received, sources, targets, self.constants)
        of_ratees = _opinions(self.received, self.given, targets, sources, self.constants)
        return dict(zip(OPINION_FEATURES, [*of_raters, *of_ratees], strict=True))


def _opinions(
    near: _Side, far: _Side, ends: Ids, other_ends: Ids, constants: EvidenceConstants
) -> list[Singles]:
    n_rows = len(near.offsets) - 1
    order = order_by(ends, n_rows)
    grouped = np.empty((len(order), 4), np.float32)
    run_blocks(
        kernels.sum_agreement,
        even_blocks(len(order), 2048),
        *near[:3],
        *far[:3],
        constants.reach,
        constants.shrinkage,
        ends.take(order),
        other_ends.take(order),
        near.tallies,
        grouped,
    )
    sums = np.empty_like(grouped)
    sums[order] = grouped
    opinion, strength, peer_opinion, closeness = sums.T
    return [opinion, opinion / (strength + 0.05), peer_opinion / (closeness + 0.5), closeness]
