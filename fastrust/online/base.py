"""What every stream model shares: the calls, the checks and the book-keeping of classes.

Inside a model a class is its slot: its place in the order in which classes first came with a row.
So learning never depends on a label still to come. Up to two classes share one output, positive
for slot 1; more have an output each.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from .._compute import serial_blas, stage
from .._compute.contract import Counts, Doubles
from .._core.checks import check_array, check_classes, check_indices
from .._core.model import Model, all_or_nothing
from ..data.matrices import check_scores, is_empty_batch
from ..kernel_space.labels import as_labels
from ..kernel_space.rows import Rows, between, rows_for

#: How far a class that has had no row scores below the others.
_UNSEEN_MARGIN = 30.0
_CHUNK = 16_384


class Domain(NamedTuple):
    rows: Rows
    slots: Counts


def n_outputs(n_slots: int) -> int:
    return 1 if n_slots <= 2 else n_slots


def by_slot(outputs: Doubles) -> Doubles:
    """A score for each slot: a lone output f becomes (-f / 2, f / 2)."""
    return outputs * [-0.5, 0.5] if outputs.shape[1] == 1 else outputs


def as_targets(slots: Counts, width: int) -> Doubles:
    """+1 or -1 for each of `width` outputs."""
    return (slots[:, None] == (np.arange(width) if width > 1 else 1)) * 2.0 - 1


class StreamModel(ClassifierMixin, Model):
    """Subclasses rebind their attributes and never change one in place."""

    job: ClassVar[str] = "stream"

    classes_: NDArray[Any]
    #: Each slot's place in `classes_`.
    slot_classes_: Counts
    #: The target's rows so far, by slot.
    slot_counts_: Counts

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _start(self, sources: list[Domain], first_rows: Rows) -> None:
        """Learn the sources. `first_rows` are a source's or, without any, the target's."""
        raise NotImplementedError

    def _scores(self, rows: Rows) -> Doubles:
        """A column for each slot, and at least two."""
        raise NotImplementedError

    def _learn(self, rows: Rows, slots: Counts) -> Doubles:
        """Learn rows of known slots in order, and return their `_scores` from just before."""
        raise NotImplementedError

    def _add_slot(self) -> None:
        """Make room for the class that has just been given the last slot."""

    def _finish(self) -> None:
        """`fit` has seen its last row."""

    @all_or_nothing
    @serial_blas()
    def fit_sources(self, sources: Iterable[tuple[Any, Any]]) -> Self:
        """Start afresh from labelled (X, y) pairs of related domains, ready to predict."""
        self._reset(sources)
        if not hasattr(self, "n_features_in_"):
            raise ValueError("there are no sources: pass some, or go straight to partial_fit")
        return self

    @all_or_nothing
    @serial_blas()
    def fit(self, X: Any, y: Any, sources: Iterable[tuple[Any, Any]] | None = ()) -> Self:
        """Forget everything, earlier sources too; learn `sources`, then the rows in their order."""
        self._reset(() if sources is None else sources)
        self._stream(X, y, None)
        self._finish()
        return self

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn more rows, in their order. A class may first appear in any batch."""
        self._continue(X, y, classes)
        return self

    @all_or_nothing
    def predict_then_learn(self, X: Any, y: Any, classes: Any = None) -> NDArray[Any]:
        """`partial_fit`, returning each row's prediction from before its label was seen.

        A model that knows nothing yet answers the first of `classes_`.
        """
        scores = self._continue(X, y, classes)
        return self.classes_[scores.argmax(axis=1)] if len(scores) else as_labels(y)

    @all_or_nothing
    def score_then_learn(self, X: Any, y: Any, classes: Any = None) -> Doubles:
        """As `predict_then_learn`, but a score for each row and each of `classes_`."""
        return self._continue(X, y, classes)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class. The model does not change."""
        scores = self._class_scores(X)
        return self.classes_[scores.argmax(axis=1)]

    def decision_function(self, X: Any) -> Doubles:
        """For two classes, a score that is positive for the second; else a score for each class."""
        scores = self._class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @property
    def class_counts_(self) -> Counts:
        """The target's rows so far in each of `classes_`."""
        counts = np.zeros(len(self.classes_), np.int64)
        counts[self.slot_classes_] = self.slot_counts_
        return counts

    @serial_blas()
    def _class_scores(self, X: Any) -> Doubles:
        self._require_fitted()
        return self._by_class(self._scores(rows_for(self, X, reset=False)))

    def _by_class(self, scores: Doubles) -> Doubles:
        n_slots = len(self.slot_classes_)
        if n_slots == len(self.classes_):
            return scores.take(np.argsort(self.slot_classes_), axis=1)
        floor = scores.min(axis=1, keepdims=True) - _UNSEEN_MARGIN
        spread = np.repeat(floor, len(self.classes_), axis=1)
        spread[:, self.slot_classes_] = scores[:, :n_slots]
        return spread

    def _reset(self, sources: Iterable[tuple[Any, Any]]) -> None:
        self._check_settings()
        self.__dict__ = {name: x for name, x in vars(self).items() if not name.endswith("_")}
        self.slot_classes_ = self.slot_counts_ = np.empty(0, np.int64)
        domains = []
        for number, source in enumerate(sources):
            if not isinstance(source, Sequence) or len(source) != 2:
                raise TypeError("sources must be a list of (X, y) pairs")
            try:
                rows = rows_for(self, source[0], reset=not number)
                codes = self._codes(as_labels(source[1], rows.shape[0]))
            except ValueError as error:
                raise ValueError(f"source {number}: {error}") from error
            if not len(codes):
                raise ValueError(f"source {number} has no rows")
            for code in np.setdiff1d(codes, self.slot_classes_):
                self._give_slot(code)
            domains.append(Domain(rows, self._slots(codes)))
        if domains:
            self._start(domains, domains[0].rows)

    @serial_blas()
    def _continue(self, X: Any, y: Any, classes: Any) -> Doubles:
        if self.__sklearn_is_fitted__():
            self._check_settings()
        elif is_empty_batch(X, y):
            return np.empty((0, 0))
        else:
            self._reset(())
        return self._stream(X, y, classes)

    def _stream(self, X: Any, y: Any, classes: Any) -> Doubles:
        is_first = not hasattr(self, "n_features_in_")
        rows = rows_for(self, X, reset=is_first)
        labels = as_labels(y, rows.shape[0])
        if classes is not None:
            self._codes(as_labels(classes))
        codes = self._codes(labels)
        check_scores(len(codes), len(self.classes_))
        if is_first:
            self._start([], rows)
        unseen = np.flatnonzero(self._slots(codes) < 0)
        debuts = set(unseen[np.unique(codes[unseen], return_index=True)[1]].tolist())
        bounds = sorted({*range(0, len(codes), _CHUNK), *debuts, len(codes)})
        scores = np.empty((len(codes), len(self.classes_)))
        with stage("learning", len(bounds) - 1) as advance:
            for start, stop in pairwise(bounds):
                if start in debuts:
                    unaware = self._by_class(self._scores(between(rows, start, start + 1)))
                    self._give_slot(codes[start])
                    self._add_slot()
                learnt = self._learn(between(rows, start, stop), self._slots(codes[start:stop]))
                scores[start:stop] = self._by_class(learnt)
                if start in debuts:
                    scores[start] = unaware[0]
                advance()
        return scores

    def _count(self, slots: Counts) -> None:
        """For `_learn` to call as it goes."""
        self.slot_counts_ = self.slot_counts_ + np.bincount(slots, minlength=len(self.slot_counts_))

    def _codes(self, labels: NDArray[Any]) -> Counts:
        """Each label's place in `classes_`, which grows to hold them all."""
        if not len(labels):
            return np.empty(0, np.int64)
        places, distinct = pd.factorize(labels)
        known = getattr(self, "classes_", distinct[:0])
        if len(known) and isinstance(known[0], str) != isinstance(distinct[0], str):
            raise ValueError(
                f"the label {distinct.tolist()[0]!r} is of another type than the known ones, "
                f"such as {known.tolist()[0]!r}: convert them to match"
            )
        if not set(distinct.tolist()) <= set(known.tolist()):
            self.classes_ = np.union1d(known, distinct)
            check_classes(len(self.classes_))
            self.slot_classes_ = np.searchsorted(self.classes_, known[self.slot_classes_])
        return np.searchsorted(self.classes_, distinct)[places]

    def _slots(self, codes: Counts) -> Counts:
        slots = np.full(len(self.classes_), -1)
        slots[self.slot_classes_] = np.arange(len(self.slot_classes_))
        return slots[codes]

    def _give_slot(self, code: int) -> None:
        self.slot_classes_ = np.append(self.slot_classes_, code)
        self.slot_counts_ = np.append(self.slot_counts_, 0)

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            check_array("the slots", self.slot_classes_, np.int64, (None,))
            check_array("the class counts", self.slot_counts_, np.int64, self.slot_classes_.shape)
            check_indices("the slots", self.slot_classes_, len(self.classes_))
            check_indices("the class counts", self.slot_counts_, 2**63 - 1)
            if not np.array_equal(np.unique(self.classes_), self.classes_):
                raise ValueError("the classes are out of order")
            self._check_parts()

    def _check_parts(self) -> None:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
