"""Collective matrix factorisation (Singh and Gordon)."""

import numpy as np

from .._compute.contract import Singles
from .als import ALS
from .feedback import Feedback, overlay


class CMF(ALS):
    """Ratings and likes factorised together, with user vectors in common.

    A user's normal equations add up both domains, which is ALS on the two matrices side by side.
    The likes are those of `TLNNLF`.

    >>> stars, likes = [("ann", "tea", 5), ("bob", "jam", 1)], [("cat", "tea", 1)]
    >>> CMF(n_factors=2, random_state=0).fit(stars, likes).item_factors_.shape
    (2, 2)
    """

    _learns_from_likes = True

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        stars, signs = feedback.stars, feedback.binary()
        n_items = stars.n_columns
        both = overlay(
            stars.with_columns(stars.columns, 2 * n_items),
            signs.with_columns(signs.columns + n_items, 2 * n_items),
        )
        users, items = super()._learn(feedback._replace(stars=both), rng)
        return users, items[:n_items]
