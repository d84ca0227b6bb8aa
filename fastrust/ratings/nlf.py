"""The non-negative latent factor model (Luo et al.)."""

import numpy as np

from .._compute import stage
from .._compute.contract import Singles
from .._core.checks import check_between, check_count
from .._core.locking import Transaction
from .._core.model import Seed
from .._lists.rows import SparseRows, predict_pairs, with_bias
from .base import RatingModel
from .feedback import Feedback
from .folding import Change


class NLF(RatingModel):
    """Non-negative factors of the ratings alone, by multiplicative updates and without biases.

    Ratings that go below 0 are shifted up first.

    >>> model = NLF(n_factors=2, random_state=0).fit([("ann", "tea", 5), ("bob", "jam", 1)])
    >>> bool((model.user_factors_ >= 0).all(axis=None))
    True
    """

    _learns_from_likes = False

    def __init__(
        self,
        n_factors: int = 40,
        n_iter: int = 100,
        regularization: float = 0.09,
        random_state: Seed = None,
    ) -> None:
        self.n_factors = n_factors
        self.n_iter = n_iter
        self.regularization = regularization
        self.random_state = random_state

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_iter", self.n_iter)
        check_between("regularization", self.regularization, 0)

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        scale = feedback.scale
        zero = np.float32((min(scale.lowest, 0) - scale.mean) / scale.spread)
        by_user = feedback.stars.with_values(feedback.stars.values - zero)
        by_item = by_user.transposed()
        size = np.sqrt(by_user.values.mean() / self.n_factors)
        users, items = (
            with_bias(size * rng.uniform(0.5, 1.5, (len(rows), self.n_factors)))
            for rows in (by_user, by_item)
        )
        with stage("fitting", self.n_iter) as advance:
            for _ in range(self.n_iter):
                self._rescale(by_user, users, items)
                self._rescale(by_item, items, users)
                advance()
        users[:, -1] = zero
        return users, items

    def _rescale(self, rows: SparseRows, own: Singles, others: Singles) -> None:
        """p <- p (sum q r) / (sum q r_hat + lambda n p)"""
        predicted = predict_pairs(own, others, rows.row_numbers(), rows.columns)
        ridges = (self.regularization * rows.counts[:, None]).astype(np.float32)
        below = rows.times(others, predicted) + ridges * own
        own *= rows.times(others, rows.values) / np.maximum(below, 1e-20)

    def _fold_in(self, by_user: Change, by_item: Change, edit: Transaction) -> None:
        super()._fold_in(by_user, by_item, edit)
        for side, change in ((self.users_, by_user), (self.items_, by_item)):
            factors = side.vectors[:, :-1]
            edit.write(factors, change.codes, np.maximum(factors[change.codes], 0))
