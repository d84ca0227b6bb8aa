"""The stream experiment: every row is predicted before its label is learnt."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import _safe_indexing

from .._compute import even_blocks
from .._compute.contract import Counts, Doubles
from .._core.checks import check_classes
from ..data.matrices import as_pandas, check_scores
from ..io.output import printable
from ..kernel_space.labels import as_labels
from ..kernel_space.rows import as_rows
from .comparison import Experiment, Outcome, timed
from .metrics import auc, paired

_CHECKPOINTS, _FEWEST_ROWS = 40, 50
BASELINE = "majority so far"


def g_mean(truth: ArrayLike, predicted: ArrayLike) -> float:
    """The geometric mean of the recalls of the classes in `truth`: 0 if one is never found.

    >>> g_mean([0, 0, 0, 0, 1], [0, 1, 1, 1, 1])
    0.5
    """
    truth, predicted = paired(truth, predicted)
    if isinstance(truth[0], str) != isinstance(predicted[0], str):
        raise TypeError("one list of labels is text and the other is not: convert them to match")
    recalls = _recalls(truth, predicted)
    return float(np.prod(recalls ** (1 / len(recalls))))


def _recalls(truth: NDArray[Any], predicted: NDArray[Any]) -> Doubles:
    codes = np.unique(truth, return_inverse=True)[1]
    return np.bincount(codes, truth == predicted) / np.bincount(codes)


def stream_metrics(codes: Counts, scores: Doubles, classes: NDArray[Any]) -> dict[str, float]:
    """G-mean, accuracy, AUC and each class's recall, from a score for each row and class.

    `codes` are places in `classes`. With more than two, AUC is the mean of each against the rest.
    """
    predicted, present = scores.argmax(axis=1), np.unique(codes)
    margins = scores - scores.mean(axis=1, keepdims=True)
    return {
        "g_mean": g_mean(codes, predicted),
        "accuracy": float((predicted == codes).mean()),
        "auc": float(np.mean([auc(codes == code, margins[:, code]) for code in present])),
        **{
            f"recall_of_{printable(str(label))}": float(recall)
            for label, recall in zip(
                classes[present].tolist(), _recalls(codes, predicted), strict=True
            )
        },
    }


def stream_facts(X: Any, y: Any, sources: Sequence[tuple[Any, Any]] = ()) -> dict[str, Any]:
    labels, counts = np.unique(y, return_counts=True)
    return {
        "rows": len(y),
        "features": np.shape(X)[1],
        "classes": dict(zip(map(str, labels.tolist()), counts.tolist(), strict=True)),
        "source_rows": [len(labels) for _, labels in sources],
    }


class Trace(NamedTuple):
    codes: Counts
    scores: Doubles
    #: The sources' weights at the start and after each checkpoint, if the model has any.
    weights: list[Doubles]


class StreamExperiment(Experiment):
    """`data` is (X, y) or (X, y, sources). Rows come in their own order unless `shuffle` is set."""

    def __init__(
        self,
        data: Sequence[Any],
        *,
        sources: Sequence[tuple[Any, Any]] = (),
        shuffle: bool = False,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        X, y, *given = data
        self.sources = [*(given[0] if given else ()), *sources]
        rows = as_rows(X := as_pandas(X))
        self.X, self.y = X if isinstance(X, pd.DataFrame) else rows, as_labels(y, rows.shape[0])
        check_classes(n_classes := len(np.unique(self.y)))
        check_scores(len(self.y), n_classes)
        if n_classes < 2:
            raise ValueError("the stream has only one class: evaluation needs two or more")
        self.shuffle, self.about = shuffle, dict(about or {})
        self.bounds = even_blocks(len(self.y), max(-(-len(self.y) // _CHECKPOINTS), _FEWEST_ROWS))

    def facts(self) -> dict[str, Any]:
        order = "shuffled" if self.shuffle else self.about.get("order", "as given")
        protocol = f"{order}; each row is predicted before it is learnt"
        return self.about | stream_facts(self.X, self.y, self.sources) | {"order": protocol}

    def run(self, models: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Outcome]]:
        order = np.arange(len(self.y))
        if self.shuffle:
            np.random.default_rng(seed).shuffle(order)
        y = self.y[order]
        classes, codes = np.unique(y, return_inverse=True)
        for name, model in models.items():
            fit_seconds = timed(model.fit_sources, self.sources)[1] if self.sources else 0.0
            has_weights = bool(self.sources) and hasattr(model, "source_weights_")
            weights = [model.source_weights_] if has_weights else []
            scores, stream_seconds = [], 0.0
            for start, stop in pairwise(self.bounds):
                rows = _safe_indexing(self.X, order[start:stop])
                part, seconds = timed(model.score_then_learn, rows, y[start:stop], classes)
                scores.append(part)
                stream_seconds += seconds
                weights += [model.source_weights_] if has_weights else []
            trace = Trace(np.searchsorted(model.classes_, y), np.concatenate(scores), weights)
            metrics = stream_metrics(trace.codes, trace.scores, model.classes_)
            yield (
                name,
                Outcome(
                    metrics | {"fit_seconds": fit_seconds, "predict_seconds": stream_seconds}, trace
                ),
            )

        seen = codes[:, None] == np.arange(len(classes))
        votes = np.eye(len(classes))[(seen.cumsum(axis=0) - seen).argmax(axis=1)]
        yield BASELINE, Outcome(stream_metrics(codes, votes, classes), Trace(codes, votes, []))

    def draw(self, figure: Any, outcomes: Mapping[str, Outcome]) -> None:
        titles = ("G-mean", "Accuracy", "AUC", "Recall, rarest classes", "Source weights")
        weighted = any(outcome.detail.weights for outcome in outcomes.values())
        panels = figure.subplots(1, 4 + weighted)
        styles, ends = ("-", "--", ":", "-."), self.bounds[1:]
        labels, counts = np.unique(self.y, return_counts=True)
        rarest = np.argsort(counts, kind="stable")
        for number, (name, outcome) in enumerate(outcomes.items()):
            codes, scores, weights = outcome.detail
            color = "0.6" if name == BASELINE else f"C{number}"
            places = np.arange(scores.shape[1])
            so_far = pd.DataFrame(stream_metrics(codes[:end], scores[:end], places) for end in ends)
            for axes, metric in zip(panels, ("g_mean", "accuracy", "auc"), strict=False):
                axes.plot(ends, so_far[metric], color=color, label=name)
            if name == BASELINE:
                continue
            for style, at in zip(styles, rarest, strict=False):
                legend = None if number else f"class {labels[at]}"
                recalls = so_far[f"recall_of_{np.unique(codes)[at]}"]
                panels[3].plot(ends, recalls, style, color=color, label=legend)
            for at, series in enumerate(np.transpose(weights)):
                legend = None if len(panels[4].lines) >= len(self.sources) else f"source {at + 1}"
                panels[4].plot(self.bounds, series, styles[at % 4], color=color, label=legend)
        for axes, title in zip(panels, titles, strict=False):
            axes.set(title=title, xlabel="rows so far")
            axes.grid(alpha=0.25)
        for axes in (panels[0], *panels[3:]):
            axes.legend(fontsize="small")


EXPERIMENT = StreamExperiment
