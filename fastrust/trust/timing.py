"""When accounts were active. Ratings that fall in the same spell tend to agree."""

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from ..graph.measures import ratio
from ..graph.view import Columns

#: Times run from 0 to 1; this stands for a time that an account does not have.
_NEVER = 9.0
TIMING_FEATURES = (
    *("source_era", "target_era", "era_gap"),
    *("source_joined_after_target_left", "target_joined_after_source_left"),
    *("source_active_span", "target_active_span"),
    *("time_from_targets_trusted_spell", "time_from_targets_distrusted_spell"),
    *("nearer_targets_trusted_spell", "nearer_sources_trusting_spell"),
)


class Timing:
    """Describes a pair by the times of its ends' other ratings. Its own time is not needed."""

    def __init__(
        self, raters: Ids, ratees: Ids, trusts: NDArray[np.bool_], times: Doubles, n_rows: int
    ) -> None:
        if not (timed := ~np.isnan(times)).all():
            raters, ratees = raters[timed], ratees[timed]
            trusts, times = trusts[timed], times[timed]
        if len(times):
            times = ratio(times - times.min(), np.ptp(times))

        def mean_times(ends: Ids) -> list[Doubles]:
            """Of all ratings, of trust, and of distrust."""
            cells = np.multiply(ends, 2, dtype=np.intp)
            cells += trusts
            counts, totals = (
                np.bincount(cells, x, 2 * n_rows).reshape(-1, 2) for x in (None, times)
            )
            means = np.where(counts > 0, ratio(totals, counts), _NEVER)
            counts, totals = counts[:, 0] + counts[:, 1], totals[:, 0] + totals[:, 1]
            return [np.where(counts > 0, ratio(totals, counts), 0.5), means[:, 1], means[:, 0]]

        self.given, self.received = mean_times(raters), mean_times(ratees)
        self.first, self.last = np.full(n_rows, _NEVER), np.full(n_rows, -_NEVER)
        for ends in (raters, ratees):
            np.minimum.at(self.first, ends, times)
            np.maximum.at(self.last, ends, times)

    def describe(self, sources: Ids, targets: Ids) -> Columns:
        rated_at, *given = (times[sources] for times in self.given)
        was_rated_at, *received = (times[targets] for times in self.received)
        from_trust, from_distrust = (np.abs(rated_at - times) for times in received)
        to_trust, to_distrust = (np.abs(was_rated_at - times) for times in given)
        return {
            "source_era": rated_at,
            "target_era": was_rated_at,
            "era_gap": rated_at - was_rated_at,
            "source_joined_after_target_left": self.first[sources] - self.last[targets],
            "target_joined_after_source_left": self.first[targets] - self.last[sources],
            "source_active_span": self.last[sources] - self.first[sources],
            "target_active_span": self.last[targets] - self.first[targets],
            "time_from_targets_trusted_spell": from_trust,
            "time_from_targets_distrusted_spell": from_distrust,
            "nearer_targets_trusted_spell": from_distrust - from_trust,
            "nearer_sources_trusting_spell": to_distrust - to_trust,
        }
