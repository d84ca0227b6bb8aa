"""Splits, metrics and comparisons of models, each beside a trivial baseline."""

from .clicks import split_clicks
from .comparison import compare
from .link_tests import link_metrics
from .links import split_links
from .metrics import calibration_error, sign_metrics
from .ranking import ranking_metrics
from .rating_splits import split_ratings
from .splits import hold_out, split_edges, split_events
from .stream import g_mean

__all__ = [
    "calibration_error",
    "compare",
    "g_mean",
    "hold_out",
    "link_metrics",
    "ranking_metrics",
    "sign_metrics",
    "split_clicks",
    "split_edges",
    "split_events",
    "split_links",
    "split_ratings",
]
