"""SMOTE and a support vector classifier in one feature space."""

from itertools import combinations, pairwise
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from .._compute import even_blocks, serial_blas, stage
from .._compute.contract import Doubles
from .._core.checks import (
    check_array,
    check_between,
    check_classes,
    check_count,
    check_memory,
    usable_memory,
)
from .._core.model import Model, Seed, all_or_nothing, make_rng
from .expansion import Expansion
from .kernel import Kernel
from .labels import as_labels
from .rows import between, rows_for
from .smote import Points, oversample
from .svm import solve_svm

#: Outputs, a row by a pair of classes, that are held at a time.
_MAX_OUTPUTS = 2**22


class KernelSMOTESVC(ClassifierMixin, Model):
    """Stands in for `make_pipeline(SMOTE(), SVC())`, with the new points made in feature space.

    More than two classes are handled one against one, as `SVC` does.

    Parameters
    ----------
    C, kernel, gamma, degree, coef0, tol
        As for `SVC`. `kernel` is "rbf", "linear" or "poly"; "scale" looks at the real rows only.
    k_neighbors
        A new point lies between a row and one of this many neighbours in its class.
    sampling_strategy
        Each class is raised to this share of the largest. "auto" is 1; 0 gives a plain SVM.
    cache_size
        In MiB. The real rows' Gram matrix is held if it fits, and never otherwise.
    max_iter
        The most SMO steps for one pair of classes; -1 allows 10 million, or 100 a point if more.

    Attributes
    ----------
    seeds_, neighbors_, steps_
        The synthetic points, as `augment_gram` takes them.
    support_, dual_coef_, intercept_
        The real rows that have weight, and for each pair of classes their weights and its
        intercept. A positive output favours the pair's later class.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [8], [9]], ["usual"] * 4 + ["rare"] * 2
    >>> KernelSMOTESVC(random_state=0).fit(X, y).predict([[1.5], [7]]).tolist()
    ['usual', 'rare']
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        k_neighbors: int = 5,
        sampling_strategy: float | str = "auto",
        tol: float = 1e-3,
        cache_size: float = 512,
        max_iter: int = -1,
        random_state: Seed = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.k_neighbors = k_neighbors
        self.sampling_strategy = sampling_strategy
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.random_state = random_state

    @all_or_nothing
    @serial_blas()
    def fit(self, X: Any, y: Any) -> Self:
        C, tol = check_between("C", self.C, 0), check_between("tol", self.tol, 0, 2)
        cache_bytes = check_between("cache_size", self.cache_size, 0) * 2**20
        cache_bytes = min(cache_bytes, usable_memory() / 2)
        max_iter = check_count("max_iter", self.max_iter, -1)
        rows = rows_for(self, X, reset=True)
        self.classes_, codes = np.unique(as_labels(y, rows.shape[0]), return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and an SVM needs two or more")
        check_classes(n_classes := len(self.classes_))
        check_memory(
            f"an SVM for each pair of {n_classes:,} classes, on {len(codes):,} rows,",
            12 * len(codes) * n_classes * (n_classes - 1),
            "merge the rarest classes, or use ELMClassifier",
        )
        kernel = Kernel.of(rows, self.kernel, self.gamma, self.degree, self.coef0)
        members = [np.flatnonzero(codes == code) for code in range(len(self.classes_))]
        synthetic = self._oversample(kernel, rows, members)
        by_class = [
            Points.joined([Points.real(own), new])
            for own, new in zip(members, synthetic, strict=True)
        ]
        rows = kernel.prepare(rows)

        pairs = list(combinations(by_class, 2))
        coefs = np.zeros((rows.shape[0], len(pairs)))
        self.intercept_, self.n_iter_ = np.zeros(len(pairs)), np.zeros(len(pairs), np.int64)
        with stage("fitting SVMs", len(pairs)) as advance:
            for at, pair in enumerate(pairs):
                used, points = Points.joined(pair).compacted()
                signs = np.repeat([-1.0, 1.0], [len(side.steps) for side in pair])
                max_steps = max_iter if max_iter >= 0 else max(10**7, 100 * len(signs))
                coefs[used, at], self.intercept_[at], self.n_iter_[at] = solve_svm(
                    kernel,
                    rows if len(pairs) == 1 else rows[used],
                    points,
                    signs,
                    C,
                    tol=tol,
                    cache_bytes=cache_bytes,
                    max_steps=max_steps,
                )
                advance()
        self.seeds_, self.neighbors_, self.steps_ = Points.joined(synthetic)
        self.support_ = np.flatnonzero(coefs.any(axis=1))
        self.dual_coef_ = np.ascontiguousarray(coefs[self.support_].T)
        # Large weights of both signs cancel, which float32 outputs could not follow.
        support = rows[self.support_].astype(np.float64, copy=False)
        self.function_ = Expansion.of(kernel, support, self.dual_coef_.T)
        return self

    def _oversample(self, kernel: Kernel, rows: Any, members: list[Any]) -> list[Points]:
        share = 1 if self.sampling_strategy == "auto" else self.sampling_strategy
        if not isinstance(share, int | float | np.number) or not 0 <= share <= 1:
            raise ValueError(f'sampling_strategy must be "auto" or from 0 to 1, not {share!r}')
        k, rng = check_count("k_neighbors", self.k_neighbors), make_rng(self.random_state)
        wanted = int(share * max(map(len, members)))
        return [oversample(kernel, rows, own, max(wanted - len(own), 0), k, rng) for own in members]

    @serial_blas()
    def decision_function(self, X: Any) -> Doubles:
        """For two classes, the SVM's output. For more, each class's votes; outputs break ties."""
        self._require_fitted()
        return self._decide(rows_for(self, X, reset=False))

    def _decide(self, rows: Any) -> Doubles:
        rows, n_classes = self.function_.kernel.prepare(rows), len(self.classes_)
        if n_classes == 2:
            return self.function_(rows)[:, 0] + self.intercept_
        identity = sp.eye_array(n_classes, format="csr")
        earlier, later = (identity[side] for side in np.triu_indices(n_classes, 1))
        scores = np.empty((rows.shape[0], n_classes))
        for start, stop in pairwise(even_blocks(len(scores), _MAX_OUTPUTS // len(self.intercept_))):
            outputs = self.function_(between(rows, start, stop)) + self.intercept_
            margins = outputs @ (later - earlier)
            votes = (outputs > 0) @ later + (outputs <= 0) @ earlier
            scores[start:stop] = votes + margins / (3 * (np.abs(margins) + 1))
        return scores

    def predict(self, X: Any) -> NDArray[Any]:
        return self._choose(self.decision_function(X))

    def _choose(self, scores: Doubles) -> NDArray[Any]:
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    def _check_state(self) -> None:
        if hasattr(self, "function_"):
            n_pairs = len(self.classes_) * (len(self.classes_) - 1) // 2
            self.function_.check_shape(self.n_features_in_, n_pairs)
            check_array("the intercepts", self.intercept_, np.float64, (n_pairs,))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
