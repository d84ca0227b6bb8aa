"""Model synthesis: a mean of classifiers that favours the good and the different."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets

from .._compute.contract import Doubles
from .._core.checks import check_array, check_between, check_classes, check_same_features
from .._core.model import Model, Seed, all_or_nothing, make_rng, seeded_clone
from ..data.matrices import in_fitted_order, later_rows, validated
from ..data.tables import is_frame
from .bp import BPClassifier


class Synthesis(NamedTuple):
    """The paper's P1, P2, Pc and phi for each model, and its beta scaled to sum to 1."""

    accuracy: Doubles
    recall: Doubles
    merit: Doubles
    agreement: Doubles
    weights: Doubles


def synthesize(
    said: NDArray[Any], truth: NDArray[Any], positive: Any, emphasis: Sequence[float] = (1, 1)
) -> Synthesis:
    """Weigh models by their answers on validation rows, a row of `said` for each model.

    Two copies of a model share the weight that one would get.

    >>> said = np.array([[1, 0], [1, 0], [0, 1]])
    >>> synthesize(said, np.array([1, 1]), 1).weights.tolist()
    [0.25, 0.25, 0.5]
    """
    is_right, is_positive = said == truth, truth == positive
    accuracy = is_right.mean(axis=1)
    recall = is_right[:, is_positive].sum(axis=1) / max(is_positive.sum(), 1)
    merit = np.zeros(len(said))
    for share, measure in zip(check_emphasis(emphasis), (accuracy, recall), strict=True):
        if np.ptp(measure):
            merit += share * measure / measure.std(ddof=1)
    agreement = np.array([(said == answers).mean(axis=1) for answers in said])
    weights = (merit if merit.any() else 1) / agreement.sum(axis=1)
    return Synthesis(accuracy, recall, merit, agreement, weights / weights.sum())


def check_emphasis(emphasis: Any) -> Doubles:
    shares = np.asarray(emphasis, np.float64)
    if shares.shape != (2,) or not (np.isfinite(shares).all() and shares.min() >= 0 < shares.max()):
        raise ValueError(f"emphasis must be two weights, of accuracy and recall, not {emphasis!r}")
    return shares


def validation_rows(
    strata: NDArray[Any], share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """A random share of each stratum: at least one row, but never its only one."""
    check_between("validation_share", share, 0, 1)
    held_out = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        held_out[rng.permutation(rows)[: min(max(round(share * len(rows)), 1), len(rows) - 1)]] = (
            True
        )
    return held_out


class ModelSynthesisClassifier(ClassifierMixin, Model):
    """A weighted mean of any classifiers' probabilities, or of their votes if they have none.

    Weights come from held-out rows; every classifier is then fitted again on all rows. Recall is
    that of the rarest class. `accuracy_`, `recall_`, `agreement_` and `weights_` are by classifier.

    Parameters
    ----------
    estimators
        A list of classifiers. The default is BP nets of 15 and of 30 units.
    emphasis
        The weights of accuracy and of recall.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = np.arange(20.0)[:, None], np.arange(20) > 13
    >>> model = ModelSynthesisClassifier([GaussianNB(), BPClassifier()], random_state=0).fit(X, y)
    >>> model.predict([[2], [18]]).tolist()
    [False, True]
    """

    def __init__(
        self,
        estimators: Sequence[Any] | None = None,
        *,
        emphasis: Sequence[float] = (1, 1),
        validation_share: float = 0.25,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.emphasis = emphasis
        self.validation_share = validation_share
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike) -> Self:
        check_emphasis(self.emphasis)
        if not self._members():
            raise ValueError("estimators is empty: give at least one classifier")
        rows, labels = validated(self, X, y, **self._input_checks())
        check_classification_targets(labels)
        rows = X if is_frame(X) else rows  # a member may choose columns by name
        self.classes_, counts = np.unique(labels, return_counts=True)
        check_classes(len(self.classes_))
        rng = make_rng(self.random_state)
        members = [seeded_clone(member, int(rng.integers(2**31))) for member in self._members()]
        held_out = validation_rows(labels, self.validation_share, rng)
        if not held_out.any():
            raise ValueError("with 1 sample of each class, none is left to weigh the models on")
        said = [
            clone(x).fit(rows[~held_out], labels[~held_out]).predict(rows[held_out])
            for x in members
        ]
        rarest = self.classes_[::-1][counts[::-1].argmin()]
        found = synthesize(np.array(said), labels[held_out], rarest, self.emphasis)
        self.accuracy_, self.recall_, _, self.agreement_, self.weights_ = found
        self.estimators_ = [member.fit(rows, labels) for member in members]
        return self

    def predict_proba(self, X: ArrayLike) -> Doubles:
        self._require_fitted()
        rows = later_rows(self, X, **self._input_checks())
        if not rows.shape[0]:  # which a foreign member would refuse
            return np.empty((0, len(self.classes_)))
        rows = in_fitted_order(self, X) if is_frame(X) else rows
        outputs = [
            member.predict_proba(rows)
            if hasattr(member, "predict_proba")
            else member.predict(rows)[:, None] == self.classes_
            for member in self.estimators_
        ]
        return np.average(outputs, axis=0, weights=self.weights_)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _members(self) -> list[Any]:
        return (
            [BPClassifier(15), BPClassifier(30)]
            if self.estimators is None
            else list(self.estimators)
        )

    @staticmethod
    def _input_checks() -> dict[str, Any]:
        """Values are for the members to judge."""
        return {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            check_same_features(self.n_features_in_, self.estimators_)
            check_array("the weights", self.weights_, np.float64, (len(self.estimators_),))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = all(get_tags(x).input_tags.sparse for x in self._members())
        return tags
