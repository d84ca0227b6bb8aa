"""Tri-training (Zhou and Li 2005): three classifiers label rows for each other."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from .._compute.contract import Doubles
from .._core.checks import check_classes, check_count, check_same_features
from .._core.model import Model, Seed, all_or_nothing, make_rng, seeded_clone
from ..data.matrices import later_rows, validated
from .elm import ELMClassifier


class TriTrainingClassifier(ClassifierMixin, Model):
    """Each of three classifiers is retrained on the unlabelled rows that the other two agree on.

    A round's rows are used only if they promise less noise than the last round's. Predictions are
    the majority's.

    Parameters
    ----------
    estimator
        Any classifier; by default an `ELMClassifier`.
    max_rounds
        Training also ends once a round changes nothing.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]], [0, 0, 1, 1]
    >>> model = TriTrainingClassifier(random_state=0).fit(X, y, unlabeled=[[0.5], [8.5]])
    >>> model.predict([[0.2], [8.7]]).tolist()
    [0, 1]
    """

    def __init__(
        self, estimator: Any = None, *, max_rounds: int = 10, random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.max_rounds = max_rounds
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, unlabeled: ArrayLike | None = None) -> Self:
        """`unlabeled` holds more rows like X. Without it, this is a vote of three bootstraps."""
        check_count("max_rounds", self.max_rounds, 0)
        rows, labels = validated(self, X, y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        check_classes(len(self.classes_))
        rng = make_rng(self.random_state)
        # A bootstrap within each class, so that none goes missing.
        groups = [np.flatnonzero(codes == code) for code in range(len(self.classes_))]
        bootstraps = [np.concatenate([rng.choice(x, len(x)) for x in groups]) for _ in range(3)]
        self.estimators_ = [self._learn(rows[at], codes[at], rng) for at in bootstraps]
        self.n_rounds_ = 0
        if unlabeled is not None and np.shape(unlabeled)[0]:
            self._teach(rows, codes, later_rows(self, unlabeled), rng)
        return self

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Each class's share of the three votes."""
        self._require_fitted()
        rows = later_rows(self, X)
        votes = self._votes(rows) if len(rows) else np.empty((3, 0))
        return (votes[:, :, None] == np.arange(len(self.classes_))).mean(axis=0)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _learn(self, rows: NDArray, codes: NDArray, rng: np.random.Generator) -> Any:
        estimator = ELMClassifier() if self.estimator is None else self.estimator
        return seeded_clone(estimator, int(rng.integers(2**31))).fit(rows, codes)

    def _votes(self, rows: NDArray) -> NDArray[np.intp]:
        return np.array([estimator.predict(rows) for estimator in self.estimators_])

    def _teach(
        self, rows: NDArray, codes: NDArray, pool: NDArray, rng: np.random.Generator
    ) -> None:
        last_errors, last_sizes = [0.5] * 3, [0] * 3
        for _ in range(self.max_rounds):
            on_labelled, on_pool = self._votes(rows), self._votes(pool)
            changed = False
            for pupil in range(3):
                first, second = (pupil + 1) % 3, (pupil + 2) % 3
                agreed = on_labelled[first] == on_labelled[second]
                error = (on_labelled[first] != codes)[agreed].mean() if agreed.any() else 1.0
                offered = np.flatnonzero(on_pool[first] == on_pool[second])
                size = _safe_size(len(offered), error, last_sizes[pupil], last_errors[pupil])
                if size:
                    taken = rng.choice(offered, size, replace=False)
                    more = np.vstack([rows, pool[taken]]), np.r_[codes, on_pool[first, taken]]
                    self.estimators_[pupil] = self._learn(*more, rng)
                    last_errors[pupil], last_sizes[pupil], changed = error, size, True
            if not changed:
                return
            self.n_rounds_ += 1

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            check_same_features(self.n_features_in_, self.estimators_)


def _safe_size(offered: int, error: float, last_size: int, last_error: float) -> int:
    """The most rows that outnumber last round's yet should hold fewer wrong labels; else 0."""
    if error >= last_error:
        return 0
    last_size = last_size or math.floor(error / (last_error - error) + 1)
    size = min(offered, math.ceil(last_error * last_size / error - 1)) if error else offered
    return size if size > last_size else 0
