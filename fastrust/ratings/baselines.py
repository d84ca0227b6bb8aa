"""The trivial answers that evaluations print beside every model."""

import numpy as np

from .._compute.contract import Singles
from .._lists.rows import SparseRows, with_bias
from .alternating import fit_biases
from .base import RatingModel
from .feedback import Feedback


class Biases(RatingModel):
    """The mean rating plus a user's and an item's bias."""

    _learns_from_likes = False
    n_factors, random_state = 1, None

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        biases = fit_biases(feedback.stars, feedback.stars.transposed())
        users, items = (with_bias(np.zeros_like(bias), bias[:, 0]) for bias in biases)
        return users, items


class Popularity(Biases):
    """Its order by rating is that of how many users met an item. The ratings mean nothing."""

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        history = self._history
        counts = np.bincount(history.columns, minlength=history.n_columns)
        return with_bias(np.zeros((len(history), 1))), with_bias(np.zeros((len(counts), 1)), counts)

    def _learnt_from(self, feedback: Feedback) -> SparseRows:
        return self._history
