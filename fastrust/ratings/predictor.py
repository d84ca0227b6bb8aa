"""The recommended rating model."""

from typing import Any, Literal, overload

import numpy as np

from .._compute import stage
from .._compute.contract import Doubles, Singles
from .._core.checks import check_array, check_count
from .._core.locking import Transaction
from .._core.model import Seed
from .._dask import by_partition
from .._lists.rows import SparseRows
from .base import RatingModel
from .feedback import Feedback
from .folding import Change
from .gibbs import NoiseSampler, SideSampler, side_features
from .posterior import MeanProduct, RowVariances, effect_on_ratings
from .taste import Taste

_FIRST_NOISE = 0.5
_VARIANCE_EVERY = 3


class RatingPredictor(RatingModel):
    """Bayesian matrix factorisation, which needs no tuning and knows how sure it is.

    The prior of each user and item is regressed on who rated, liked or clicked what. A like also
    enters as a noisy rating. The first tenth of the `n_iter` Gibbs sweeps is discarded, and the
    mean of the others is kept with twice `n_factors` factors.

    >>> from fastrust.datasets.ratings import make_ratings
    >>> model = RatingPredictor(n_iter=20, random_state=0).fit(make_ratings(60, 40, 900))
    >>> stars, std = model.predict([(0, 1), (999, 1)], return_std=True)
    >>> bool(std[0] < std[1])
    True
    """

    def __init__(self, n_factors: int = 30, n_iter: int = 100, random_state: Seed = None) -> None:
        self.n_factors = n_factors
        self.n_iter = n_iter
        self.random_state = random_state

    @overload
    def predict(self, pairs: Any, return_std: Literal[False] = False) -> Doubles: ...
    @overload
    def predict(self, pairs: Any, return_std: Literal[True]) -> tuple[Doubles, Doubles]: ...
    @by_partition("rating", "std")
    def predict(self, pairs: Any, return_std: bool = False) -> Doubles | tuple[Doubles, Doubles]:
        """Each pair's rating and, if asked, the standard deviation of the real one around it."""
        users, items = self._locate(pairs)
        ratings = self.scale_.decode(self._predict(users, items))
        if not return_std:
            return ratings
        doubt = self.user_doubt_.variances[users] + self.item_doubt_.variances[items]
        return ratings, self.scale_.spread * np.sqrt(self.noise_ + doubt.astype(np.float64))

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_iter", self.n_iter)

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        sides = users, items = self._samplers(rng)
        counts = [side.rows.counts for side in sides]
        shares = [(count / count.sum()).astype(np.float32) for count in counts]
        mean = MeanProduct(counts, self.n_factors, 2 * self.n_factors)
        noise_sampler, noise = NoiseSampler(feedback.stars, rng), _FIRST_NOISE
        noises: list[float] = []
        doubts = [np.zeros(len(count), np.float32) for count in counts]
        with stage("sampling", self.n_iter) as advance:
            for sweep in range(-(self.n_iter // 10), self.n_iter - self.n_iter // 10):
                items.step(users.sample, noise)
                users.step(items.sample, noise)
                noise = noise_sampler.draw(users.sample, items.sample)
                if sweep >= 0:
                    # The conditional mean has the draw's expectation without its noise.
                    mean.add(users.mean, items.sample)
                if sweep >= 0 and sweep % _VARIANCE_EVERY == 0:
                    noises.append(noise)
                    doubts[0] += effect_on_ratings(users.deviation, items.sample, shares[1])
                    doubts[1] += effect_on_ratings(items.deviation, users.sample, shares[0])
                advance()
        vectors = mean.vectors()
        self.noise_ = float(np.mean(noises))
        self.user_doubt_, self.item_doubt_ = (
            RowVariances(
                doubts[own] / np.float32(len(noises)),
                effect_on_ratings(
                    vectors[own] - vectors[own].mean(axis=0), vectors[1 - own], shares[1 - own]
                ).mean(),
                counts[own],
            )
            for own in (0, 1)
        )
        return vectors

    def _samplers(self, rng: np.random.Generator) -> tuple[SideSampler, SideSampler]:
        history = self._history
        taste = self.taste_ = Taste.of(history)
        rows = history.informative()
        item_degrees = np.bincount(history.columns, minlength=history.n_columns)
        user_features = side_features(taste.user_features(), history.counts)
        item_features = side_features(taste.item_features(), item_degrees)
        return (
            SideSampler(rows, user_features, self.n_factors, rng),
            SideSampler(rows.transposed(), item_features, self.n_factors, rng),
        )

    def _learnt_from(self, feedback: Feedback) -> SparseRows:
        return self._history  # clicks alone give a vector, through the prior

    def _noise(self) -> float:
        return self.noise_

    def _fold_in(self, by_user: Change, by_item: Change, edit: Transaction) -> None:
        super()._fold_in(by_user, by_item, edit)
        self.user_doubt_ = self.user_doubt_.updated(len(self.users_), by_user, edit)
        self.item_doubt_ = self.item_doubt_.updated(len(self.items_), by_item, edit)

    def _check_state(self) -> None:
        super()._check_state()
        for doubt, side in ((self.user_doubt_, self.users_), (self.item_doubt_, self.items_)):
            check_array("variances", doubt.variances, np.float32, (len(side) + 1,))
