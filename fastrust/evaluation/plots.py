"""Drawing an evaluation. matplotlib is an extra, so it loads only here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_curve, roc_curve

from .._compute.contract import Doubles
from .._core.checks import check_choice
from .._core.files import PathLike, atomic_write
from .comparison import Report
from .metrics import auc, reliability

_MAX_POINTS = 2000
_FEWEST_IN_BIN = 10


class Scored(NamedTuple):
    """Scores of the class of interest, and its probabilities if the model gives any."""

    truth: NDArray[np.bool_]
    scores: Doubles
    chances: Doubles | None = None


def new_figure(path: PathLike) -> Any:
    """An empty figure. Ask before the work, so that a missing extra or a bad suffix fails early."""
    check_choice("the plot's suffix", Path(path).suffix.lower(), (".png", ".svg", ".pdf"))
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError("plots need matplotlib: install fastrust's extra 'plot'") from error
    return Figure(figsize=(13, 4.6), dpi=130, layout="constrained")


def save_plot(report: Report, figure: Any, path: PathLike) -> None:
    from matplotlib import rc_context

    with rc_context({"text.parse_math": False}), atomic_write(path) as file:  # $ stays text
        report.experiment.draw(figure, report.first)
        figure.savefig(file, format=Path(path).suffix[1:].lower())


def draw_curves(figure: Any, curves: Mapping[str, Scored], event: str) -> None:
    """ROC, precision-recall and calibration curves for detecting `event`."""
    has_chances = any(curve.chances is not None for curve in curves.values())
    roc, precision_recall, calibration = figure.subplots(1, 3)
    guide = {"color": "0.6", "linestyle": "--", "linewidth": 1}
    for number, (name, (truth, scores, chances)) in enumerate(curves.items()):
        if np.ptp(scores) == 0:
            roc.plot([0, 1], [0, 1], label=f"{name} (AUC 0.500)", **guide)
            precision_recall.axhline(truth.mean(), **guide)
            continue
        color = f"C{number}"
        label = f"{name} (AUC {auc(truth, scores):.3f})"
        roc.plot(*_thinned(*roc_curve(truth, scores)[:2]), color=color, label=label)
        precision, recall, _ = precision_recall_curve(truth, scores)
        precision_recall.step(*_thinned(recall[:-1], precision[:-1]), where="post", color=color)
        if chances is not None:
            predicted, observed, sizes = reliability(truth, chances)
            enough = sizes >= _FEWEST_IN_BIN
            calibration.plot(predicted[enough], observed[enough], "o-", color=color, markersize=4)
    calibration.plot([0, 1], [0, 1], zorder=0, **guide)
    for axes, title, across, up in (
        (roc, "ROC", "false alarm rate", f"share of {event} found"),
        (precision_recall, "Precision and recall", f"share of {event} found", "precision"),
        (calibration, "Calibration", f"predicted chance of {event}", "observed share"),
    ):
        axes.set(title=title, xlabel=across, ylabel=up, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
        axes.grid(alpha=0.25)
    calibration.set_visible(has_chances)
    roc.legend(loc="lower right", fontsize="small")


def _thinned(*coordinates: Doubles) -> list[Doubles]:
    kept = np.unique(np.linspace(0, len(coordinates[0]) - 1, _MAX_POINTS).astype(int))
    return [values[kept] for values in coordinates]
