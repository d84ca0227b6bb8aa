"""Splits, metrics and comparisons of models, each beside a trivial baseline."""

from .comparison import compare
from .metrics import calibration_error, sign_metrics
from .splits import hold_out, split_edges, split_events

__all__ = [
    "calibration_error",
    "compare",
    "hold_out",
    "sign_metrics",
    "split_edges",
    "split_events",
]
