"""The back-propagation net as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._compute.contract import Doubles
from .._core.checks import check_array, check_classes, check_memory, check_sample_weight
from .._core.model import Model, Seed, all_or_nothing, make_rng
from ..data.matrices import later_rows, validated
from .nets import Nets, Training


class BPClassifier(ClassifierMixin, Model):
    """One logistic hidden layer, trained on the full batch from several random starts.

    The start of least error is kept. More than two classes get a net each, and so does each column
    of a 0/1 matrix `y`; all starts and columns train together.

    Parameters
    ----------
    positive_weight
        The weight of a row of the second class, or of the net's own class, against 1 for the rest.
    learning_rate
        Adam's step size.
    tol
        A start stops once its mean cross-entropy, checked every 10 iterations, moves by less.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "other", "other", "same"]
    >>> BPClassifier(n_starts=5, random_state=0).fit(X, y).predict([[1, 0]]).tolist()
    ['other']
    """

    def __init__(
        self,
        n_hidden: int = 30,
        *,
        positive_weight: float = 1.0,
        learning_rate: float = 0.01,
        max_iter: int = 1000,
        n_starts: int = 1,
        tol: float = 5e-7,
        standardize: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.positive_weight = positive_weight
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.n_starts = n_starts
        self.tol = tol
        self.standardize = standardize
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """`y` is a label for each row, or a 0/1 matrix with a column for each label."""
        rows, labels = validated(self, X, y, dtype=np.float64, multi_output=True)
        if hasattr(labels, "toarray"):
            _check_outputs(*labels.shape)
            labels = labels.toarray()
        check_classification_targets(labels)
        self.multilabel_ = labels.ndim == 2 and labels.shape[1] > 1
        if self.multilabel_:
            if not np.isin(labels, (0, 1)).all():
                raise ValueError("a y of several columns must hold only 0 and 1")
            self.classes_, targets = np.arange(labels.shape[1]), labels == 1
        else:
            self.classes_, codes = np.unique(column_or_1d(labels, warn=True), return_inverse=True)
            check_classes(n_classes := len(self.classes_))
            _check_outputs(len(rows), n_classes)
            targets = codes[:, None] == np.arange(n_classes == 2, n_classes)
        rows, targets, weights = _distinct(
            rows, targets, check_sample_weight(sample_weight, len(rows))
        )
        self.offset_, self.scale_ = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
        if self.standardize:
            scaler = StandardScaler().fit(rows, sample_weight=weights)
            self.offset_, self.scale_ = scaler.mean_, scaler.scale_
        training = Training(*(getattr(self, name) for name in Training._fields))
        scaled = (rows - self.offset_) / self.scale_
        self.nets_ = Nets(scaled, targets, weights, training, make_rng(self.random_state))
        self.n_iter_ = int(self.nets_.n_iterations.max())
        return self

    def decision_function(self, X: ArrayLike) -> Doubles:
        """Log-odds: of the second of two classes, or else a column for each class."""
        self._require_fitted()
        scaled = (later_rows(self, X, dtype=np.float64) - self.offset_) / self.scale_
        logits = [self.nets_.logits(scaled, column) for column in range(len(self.nets_.errors))]
        return logits[0] if len(logits) < len(self.classes_) else np.stack(logits, axis=1)

    def predict_proba(self, X: ArrayLike) -> Doubles:
        logits = self.decision_function(X)
        if logits.ndim == 1:
            return expit(logits[:, None] * [-1, 1])
        return expit(logits) if self.multilabel_ else softmax(log_expit(logits), axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        logits = self.decision_function(X)
        if self.multilabel_:
            return (logits > 0).astype(np.int64)
        return self.classes_[
            (logits > 0).astype(int) if logits.ndim == 1 else logits.argmax(axis=1)
        ]

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            for part in (self.offset_, self.scale_):
                check_array("the scaling", part, np.float64, (self.n_features_in_,))
            is_binary = len(self.classes_) == 2 and not self.multilabel_
            self.nets_.check_shape(self.n_features_in_, len(self.classes_) - is_binary)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _check_outputs(n_rows: int, n_outputs: int) -> None:
    what = f"training {n_outputs:,} nets on {n_rows:,} rows"
    check_memory(what, 32 * n_rows * n_outputs, "use fewer rows or fewer classes")


def _distinct(
    rows: Doubles, targets: NDArray[np.bool_], weights: Doubles
) -> tuple[Doubles, NDArray[np.bool_], Doubles]:
    """Repeats become weights, so neither they nor the rows' order can change float32's rounding."""
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    examples, at = np.unique(np.hstack([rows, targets])[weights > 0], axis=0, return_inverse=True)
    rows, labels = np.hsplit(examples, [rows.shape[1]])
    return rows, labels > 0, np.bincount(at.ravel(), weights[weights > 0]).astype(np.float64)
