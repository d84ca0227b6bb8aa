"""TL-NNLF (Wu and Song), and MLF, which is the same network without the transfer."""

import numpy as np
from scipy.special import expit

from .._compute import stage
from .._compute.contract import Singles
from .._core.checks import check_between, check_count
from .._core.model import Seed
from .._lists.rows import with_bias
from .alternating import Residuals
from .base import RatingModel
from .feedback import Feedback

# Constant ridges beside the paper's, which alone would hardly shrink a row of few entries.
_LIKE_RIDGE, _STAR_RIDGE = 5.0, 12.0


class TLNNLF(RatingModel):
    """User factors U learnt from likes Y by stacked random encoders, then shared with ratings X.

    Each layer encodes its input (Y, then the last U) as U = sigmoid(input A + b), with A and b
    random and never trained. It then ridge-solves W from (Y, U) and U from (Y, W). V is solved
    from (X, U), and the prediction is U V'. Biases are taken off X and Y first. A rated pair
    without a like enters Y by whether its rating is high.

    >>> stars, likes = [("ann", "tea", 5), ("bob", "jam", 1)], [("cat", "tea", 1)]
    >>> TLNNLF(random_state=0).fit(stars, likes).user_factors_.shape
    (3, 40)
    """

    def __init__(
        self,
        n_factors: int = 40,
        n_layers: int = 5,
        regularization: float = 0.03,
        random_state: Seed = None,
    ) -> None:
        self.n_factors = n_factors
        self.n_layers = n_layers
        self.regularization = regularization
        self.random_state = random_state

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_layers", self.n_layers)
        check_between("regularization", self.regularization, 0)

    def _auxiliary(self, feedback: Feedback, stars: Residuals) -> Residuals:
        return Residuals(feedback.binary())

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        stars = Residuals(feedback.stars)
        likes = self._auxiliary(feedback, stars)
        ridge, identity = self.regularization, np.eye(self.n_factors)
        users = likes.by_user.matrix()
        with stage("fitting", self.n_layers) as advance:
            for _ in range(self.n_layers):
                codes = _encode(users, self.n_factors, rng)
                decoder = likes.by_item.solve(with_bias(codes), _LIKE_RIDGE * identity, ridge)
                users = likes.by_user.solve(with_bias(decoder), _LIKE_RIDGE * identity, ridge)
                advance()
        # No layer reads V, so only the last one's is solved.
        items = stars.by_item.solve(with_bias(users), _STAR_RIDGE * identity, ridge)
        return with_bias(users, stars.user_biases), with_bias(items, stars.item_biases)


class MLF(TLNNLF):
    """TL-NNLF's network on the ratings alone: Y is X.

    >>> MLF(random_state=0).fit([("ann", "tea", 4), ("bob", "jam", 4)]).predict([("ann", "jam")])
    array([4.])
    """

    _learns_from_likes = False

    def _auxiliary(self, feedback: Feedback, stars: Residuals) -> Residuals:
        return stars


def _encode(inputs: Singles, n_units: int, rng: np.random.Generator) -> Singles:
    """sigmoid(inputs A + b), centred. A is orthogonal, so that a layer drops no direction."""
    weights = rng.standard_normal((max(inputs.shape[1], n_units), n_units), np.float32)
    sums = inputs @ np.linalg.qr(weights)[0][: inputs.shape[1]]
    sums /= max(sums.std(), np.float32(1e-12))
    codes = expit(sums + rng.uniform(-0.5, 0.5, n_units).astype(np.float32))
    return codes - codes.mean(axis=0)
