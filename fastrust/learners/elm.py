"""Extreme learning machines: a random hidden layer, then one ridge solve."""

from typing import Any, Self

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels

from .._compute import serial_blas
from .._compute.contract import Counts, Doubles, Floats
from .._core.checks import (
    check_array,
    check_between,
    check_choice,
    check_classes,
    check_count,
    check_memory,
    check_sample_weight,
)
from .._core.model import Model, Seed, all_or_nothing, make_rng
from ..data.matrices import in_fitted_order, is_empty_batch, later_rows, validated
from .hidden_layer import HiddenLayer
from .row_sample import Moments, RowSample

_FLOATS = [np.float64, np.float32]
_SAMPLE_ROWS_PER_UNIT, _SAMPLE_CELLS = 10, 2**20


class _ELM(Model):
    """The normal equations are sums over rows, so memory is fixed."""

    n_hidden: int
    alpha: float
    standardize: bool
    random_state: Seed
    layer_: HiddenLayer
    #: The output weights, the last row being the intercept.
    beta_: Doubles

    def _check_size(self, n_features: int, n_classes: int = 1, n_targets: int = 0) -> None:
        n_hidden = check_count("n_hidden", self.n_hidden)
        check_memory(
            f"an ELM of {n_features:,} x {n_hidden:,} x {n_targets or n_classes:,} units",
            8 * (n_classes + 4) * (n_hidden + n_targets) ** 2 + 16 * n_features * n_hidden,
            "lower n_hidden, or have fewer features or outputs",
        )

    def _start(self, X: Floats, targets: Doubles, weights: Doubles) -> None:
        if not weights.any():
            raise ValueError("every sample weight is zero")
        self.layer_ = HiddenLayer(X.shape[1], int(self.n_hidden), make_rng(self.random_state))
        self.rounding_ = 0.0
        self.sample_: RowSample | None = RowSample.empty(X, targets) if self.standardize else None
        self.feature_moments_ = Moments.about(X[weights.argmax()])

    def _take_in(
        self, X: Floats, targets: Doubles, weights: Doubles, members: list[Counts]
    ) -> RowSample | None:
        """Note a batch. If the layer has to be scaled again, return the earlier rows to relearn.

        It is while all of those are at hand, and later only if the features have left its range.
        """
        self.rounding_ = max(self.rounding_, float(np.finfo(X.dtype).eps))
        if (earlier := self.sample_) is None:
            return None
        size = min(
            _SAMPLE_ROWS_PER_UNIT * max(self.layer_.n_hidden, 100), _SAMPLE_CELLS // X.shape[1]
        )
        self.sample_ = earlier.after(X, targets, weights, members, size)
        self.feature_moments_ = self.feature_moments_.after(X, weights)
        moments = self.feature_moments_.mean_and_variance()
        if not earlier.is_whole and self.layer_.suits(*moments):
            return None
        self.layer_ = self.layer_.standardised(*moments)
        return earlier

    def _solve(self, gram: Doubles, moments: Doubles) -> Doubles:
        # A ridge below the rounding error of the sums would let that error decide the answer.
        alpha = check_between("alpha", self.alpha, 0)
        ridge = max(alpha, 4 * self.rounding_ * np.trace(gram[:-1, :-1]) / np.sqrt(len(gram)))
        system = gram + np.diag(np.append(np.full(len(gram) - 1, ridge), 0))
        factors = scipy.linalg.lu_factor(system, check_finite=False)
        return np.ascontiguousarray(scipy.linalg.lu_solve(factors, moments, check_finite=False))

    def _outputs(self, X: ArrayLike) -> Doubles:
        self._require_fitted()
        return self.layer_.outputs(later_rows(self, X, dtype=_FLOATS), self.beta_)

    @property
    def _n_outputs(self) -> int:
        raise NotImplementedError

    def _check_state(self) -> None:
        if hasattr(self, "layer_"):
            check_array("beta", self.beta_, np.float64, (self.layer_.n_hidden + 1, self._n_outputs))
            check_array("the centre", self.layer_.center, np.float64, (int(self.n_features_in_),))
            if self.sample_ and self.sample_.X.shape[1] != self.n_features_in_:
                raise ValueError("the kept rows have the wrong number of features")


class ELMClassifier(ClassifierMixin, _ELM):
    """An extreme learning machine for two or more classes.

    Parameters
    ----------
    n_hidden
        The number of sigmoid units. Weights are drawn from [-1, 1] and biases from [-0.6, 0.6].
    alpha
        The ridge on the output weights.
    class_weight
        "balanced", None, or a weight by class. Unweighted, an ELM on lopsided data answers the
        majority every time.
    standardize
        Scale the features by their mean and deviation, so that no unit saturates. A sample of
        about 1,000 rows is kept, from which `partial_fit` learns again if the scale must change.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> ELMClassifier(random_state=0).fit(X, y).predict([[1, 0]]).tolist()
    ['differ']
    """

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        alpha: float = 1e-2,
        class_weight: str | dict[Any, float] | None = "balanced",
        standardize: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.class_weight = class_weight
        self.standardize = standardize
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        return self._learn(X, y, sample_weight, None, fresh=True)

    @all_or_nothing
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn one more batch. A class may first appear in any batch."""
        if is_empty_batch(X, y):
            return self
        X = in_fitted_order(self, X)
        return self._learn(X, y, sample_weight, classes, fresh=not self.__sklearn_is_fitted__())

    @serial_blas()
    def _learn(self, X: Any, y: Any, sample_weight: Any, listed: Any, fresh: bool) -> Self:
        X, y = validated(self, X, y, dtype=_FLOATS, reset=fresh)
        weights = check_sample_weight(sample_weight, len(y))
        check_classification_targets(y)
        others = (listed, None if fresh else self.classes_)
        classes = unique_labels(y, *(labels for labels in others if labels is not None))
        check_classes(len(classes))
        self._check_size(X.shape[1], len(classes))
        no_targets, members = (
            np.empty((len(X), 0)),
            [np.flatnonzero(y == label) for label in classes],
        )
        if fresh:
            self._start(X, no_targets, weights)
        known = np.searchsorted(classes, classes[:0] if fresh else self.classes_)
        if self.sample_:
            self.sample_ = self.sample_.regrouped(known, len(classes))
        earlier = self._take_in(X, no_targets, weights, members)

        # A Gram matrix per class lets the class weights be settled after the rows have gone.
        layer = self.layer_
        grams = np.zeros((len(classes), layer.n_hidden + 1, layer.n_hidden + 1))
        if earlier:
            raised = earlier.standing_for_all()
            for at in known:
                rows = np.flatnonzero(earlier.groups == at)
                grams[at] = layer.normal_equations(earlier.X, rows, raised)[0]
        elif not fresh:
            grams[known] = self.grams_
        for gram, rows in zip(grams, members, strict=True):
            gram += layer.normal_equations(X, rows, weights)[0]
        self.classes_: NDArray[Any] = classes
        self.grams_: Doubles = grams

        scales = self._class_scales(grams[:, -1, -1])
        # With one-hot targets, H'Y holds each class's column sums: the intercept's row of its Gram.
        self.beta_ = self._solve(np.tensordot(scales, grams, 1), grams[:, -1].T * scales)
        return self

    @property
    def _n_outputs(self) -> int:
        return len(self.classes_)

    def _class_scales(self, totals: Doubles) -> Doubles:
        if isinstance(self.class_weight, dict):
            return np.array([self.class_weight.get(label, 1.0) for label in self.classes_], float)
        check_choice("class_weight", self.class_weight, ("balanced", None))
        if self.class_weight is None:
            return np.ones(len(totals))
        even_share = totals.sum() / np.count_nonzero(totals)
        return np.divide(even_share, totals, out=np.zeros(len(totals)), where=totals > 0)

    def decision_function(self, X: ArrayLike) -> Doubles:
        """A score per class; for two classes, the second's minus the first's."""
        scores = self._outputs(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """A softmax of the scores: in the right order, but not calibrated."""
        # At this slope, two classes' probabilities match their scores near the boundary.
        return softmax(2 * self._outputs(X), axis=1)


class ELMRegressor(RegressorMixin, _ELM):
    """An extreme learning machine for one or more targets. Parameters are as in `ELMClassifier`.

    >>> X = np.linspace(-3, 3, 200)[:, None]
    >>> ELMRegressor(random_state=0).fit(X, np.sin(X[:, 0])).score(X, np.sin(X[:, 0])) > 0.99
    True
    """

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        alpha: float = 1e-3,
        standardize: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.standardize = standardize
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        return self._learn(X, y, sample_weight, fresh=True)

    @all_or_nothing
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn one more batch."""
        if is_empty_batch(X, y):
            return self
        X = in_fitted_order(self, X)
        return self._learn(X, y, sample_weight, fresh=not self.__sklearn_is_fitted__())

    @serial_blas()
    def _learn(self, X: Any, y: Any, sample_weight: Any, fresh: bool) -> Self:
        X, y = validated(self, X, y, dtype=_FLOATS, multi_output=True, y_numeric=True, reset=fresh)
        weights = check_sample_weight(sample_weight, len(y))
        targets = np.asarray(y, np.float64).reshape(len(y), -1)
        self._check_size(X.shape[1], n_targets=targets.shape[1])
        if fresh:
            self._start(X, targets, weights)
            if self.sample_:
                self.sample_ = self.sample_.regrouped(np.empty(0, np.int64), 1)
            self.flat_output_ = y.ndim == 1
            self.target_offset_ = np.average(targets, 0, weights)  # keeps float32 sums accurate
            self.gram_: Any = 0
            self.moments_: Any = 0
        elif targets.shape[1] != len(self.target_offset_):
            raise ValueError(f"y has {targets.shape[1]} targets, not {len(self.target_offset_)}")
        rows = np.arange(len(X))
        if earlier := self._take_in(X, targets, weights, [rows]):
            raised = earlier.standing_for_all()
            self.gram_, self.moments_ = self.layer_.normal_equations(
                earlier.X, np.arange(len(raised)), raised, earlier.y - self.target_offset_
            )
        gram, moments = self.layer_.normal_equations(
            X, rows, weights, targets - self.target_offset_
        )
        self.gram_, self.moments_ = self.gram_ + gram, self.moments_ + moments
        self.beta_ = self._solve(self.gram_, self.moments_)
        return self

    def predict(self, X: ArrayLike) -> Doubles:
        outputs = self._outputs(X) + self.target_offset_
        return outputs[:, 0] if self.flat_output_ else outputs

    @property
    def _n_outputs(self) -> int:
        return len(check_array("the offset", self.target_offset_, np.float64, (None,)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
