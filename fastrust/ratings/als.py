"""Alternating least squares with biases."""

import numpy as np

from .._compute.contract import Singles
from .._core.checks import check_between, check_count
from .._core.model import Seed
from .alternating import alternate, random_vectors
from .feedback import Feedback
from .recommender import RatingModel

_FACTOR_RIDGE, _BIAS_RIDGE = 8.0, 3.0


class ALS(RatingModel):
    """Matrix factorisation of the ratings alone, with every row solved exactly.

    A row's ridge is a constant plus `regularization` times its number of ratings.

    >>> model = ALS(n_factors=2, random_state=0).fit([("ann", "tea", 5), ("bob", "jam", 1)])
    >>> model.recommend("ann")["item"].tolist()
    ['jam']
    """

    _learns_from_likes = False

    def __init__(
        self,
        n_factors: int = 40,
        n_iter: int = 15,
        regularization: float = 0.025,
        random_state: Seed = None,
    ) -> None:
        self.n_factors = n_factors
        self.n_iter = n_iter
        self.regularization = regularization
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_count("n_iter", self.n_iter)
        check_between("regularization", self.regularization, 0)

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        stars = feedback.stars
        start = random_vectors(len(stars), self.n_factors, rng)
        prior = np.diag([_FACTOR_RIDGE] * self.n_factors + [_BIAS_RIDGE])
        return alternate(stars, stars.transposed(), start, prior, self.regularization, self.n_iter)
