"""The points of a history at which a forecaster's trees are grown.

They depend only on the number of events that were fitted. So a forecast is the same however the
later events were divided into updates, and whichever other pairs are asked about.
"""

import numpy as np

from .._compute.contract import Counts

#: Trees are grown again once the history has grown by one in so many. Within the fitted history
#: the points lie further apart, as a backtest of all of it has to grow every one.
_STEP_AFTER_FIT, _STEP_WITHIN_FIT = 10, 4
#: Trees need this many signed events.
FEWEST_ROWS = 100


def refit_points(n_fitted: int, n_events: int) -> Counts:
    """Ascending counts of events, from 0 up to `n_events`.

    >>> refit_points(200, 250).tolist()
    [0, 100, 125, 157, 197, 200, 220, 242]
    """
    within = _series(FEWEST_ROWS, min(n_fitted - 1, n_events), _STEP_WITHIN_FIT)
    return np.array([0, *within, *_series(max(n_fitted, 1), n_events, _STEP_AFTER_FIT)])


def _series(first: int, last: int, step: int) -> list[int]:
    points = []
    while first <= last:
        points.append(first)
        first -= -first // step
    return points
