"""Online transfer from several sources: HomOTLMS, and OTLMS, which adds oversampling."""

import math
from typing import Any

import numpy as np

from .._compute.contract import Counts, Doubles
from .._core.checks import check_array, check_choice, check_count, check_indices
from .._core.model import Seed, make_rng
from ..kernel_space.nearest import nearest
from ..kernel_space.rows import Rows, between, check_rows, stacked
from ..kernel_space.smote import Points, draw_points
from ..kernel_space.smote_svc import KernelSMOTESVC
from .base import Domain
from .kernel_pa import KernelPA
from .passive_aggressive import learn_points

#: How many of a class's latest rows can be neighbours.
_NEIGHBOR_MEMORY = 1000


class HomOTLMS(KernelPA):
    """A weighted vote of an SVM for each source and a `KernelPA` on the target (Wu et al. 2017).

    A wrong voter's weight is multiplied by sqrt(T) / (sqrt(T) + sqrt(ln(number of voters))), where
    T is `horizon`, the expected length of the stream. The other parameters are `KernelPA`'s, and
    all voters share them. A source with one class always votes for it.

    Attributes
    ----------
    source_weights_, target_weight_
        The voters' weights, which sum to 1.

    Examples
    --------
    >>> source = [[0], [1], [5], [6]], ["a", "a", "b", "b"]
    >>> HomOTLMS().fit_sources([source]).predict([[5.5]]).tolist()
    ['b']
    """

    def __init__(
        self,
        C: float = 5.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        horizon: int = 1000,
        budget: int | None = 10_000,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            C,
            kernel=kernel,
            gamma=gamma,
            degree=degree,
            coef0=coef0,
            budget=budget,
            random_state=random_state,
        )
        self.horizon = horizon

    @property
    def source_weights_(self) -> Doubles:
        """Each source's share of the vote."""
        return self._weights(self.mistakes_[None])[0, :-1]

    @property
    def target_weight_(self) -> float:
        """The target learner's share of the vote."""
        return float(self._weights(self.mistakes_[None])[0, -1])

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("horizon", self.horizon)

    def _source_sampling(self) -> float:
        return 0

    def _learn_sources(self, sources: list[Domain], pooled: Rows) -> None:
        rng = make_rng(self.random_state)
        settings: dict[str, Any] = {
            "kernel": self.kernel,
            "gamma": self.function_.kernel.gamma,
            "degree": self.degree,
            "coef0": self.coef0,
            "sampling_strategy": self._source_sampling(),
        }
        self.sources_: list[KernelSMOTESVC | int] = [
            KernelSMOTESVC(self.C, random_state=int(rng.integers(2**32)), **settings).fit(
                rows, slots
            )
            if np.ptp(slots)
            else int(slots[0])
            for rows, slots in sources
        ]
        #: Of each source, then of the target's learner.
        self.mistakes_ = np.zeros(len(sources) + 1, np.int64)
        self.seed_ = int(rng.integers(2**63))

    def _weights(self, mistakes: Counts) -> Doubles:
        root = math.sqrt(self.horizon)
        discount = root / (root + math.sqrt(math.log(mistakes.shape[1])))
        weights = discount ** (mistakes - mistakes.min(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def _votes(self, rows: Rows, target_scores: Doubles) -> Counts:
        """Each voter's slot for each row; -1 where the target's learner has no preference."""
        votes = [
            np.full(rows.shape[0], source)
            if isinstance(source, int)
            else source._choose(source._decide(rows))
            for source in self.sources_
        ]
        own = np.where(np.ptp(target_scores, axis=1) > 0, target_scores.argmax(axis=1), -1)
        return np.column_stack([*votes, own])

    def _tally(self, votes: Counts, mistakes: Counts) -> Doubles:
        weights, slots = self._weights(mistakes), range(max(len(self.slot_classes_), 2))
        return np.column_stack([(weights * (votes == slot)).sum(axis=1) for slot in slots])

    def _scores(self, rows: Rows) -> Doubles:
        return self._tally(self._votes(rows, super()._scores(rows)), self.mistakes_[None])

    def _learn_target(self, rows: Rows, slots: Counts) -> Doubles:
        return super()._learn(rows, slots)

    def _learn(self, rows: Rows, slots: Counts) -> Doubles:
        votes = self._votes(rows, self._learn_target(rows, slots))
        wrong = votes != slots[:, None]
        mistakes = self.mistakes_ + np.cumsum(wrong, axis=0)
        self.mistakes_ = mistakes[-1].copy()
        return self._tally(votes, mistakes - wrong)

    def _check_parts(self) -> None:
        super()._check_parts()
        check_array("the mistakes", self.mistakes_, np.int64, (len(self.sources_) + 1,))
        if any(
            not isinstance(x, int) and x.n_features_in_ != self.n_features_in_
            for x in self.sources_
        ):
            raise ValueError("a source has the wrong number of features")


class OTLMS(HomOTLMS):
    """`HomOTLMS` with oversampling of the rarer classes (Zhou and Wang).

    After every `batch_size` rows have been predicted and learnt, the target's learner also learns
    enough synthetic points to balance them. Each lies between a rare row of the batch and one of
    its nearest rows of that class in earlier batches.

    Parameters
    ----------
    variant
        "io" interpolates in input space, "fo" in feature space, and "sto" also oversamples each
        source in feature space. The other parameters are `HomOTLMS`'s.

    Examples
    --------
    >>> source = [[0], [1], [2], [3], [8], [9]], ["usual"] * 4 + ["rare"] * 2
    >>> model = OTLMS(random_state=0).fit_sources([source])
    >>> model.predict_then_learn([[1], [8]], ["usual", "rare"]).tolist()
    ['usual', 'rare']
    """

    def __init__(
        self,
        variant: str = "sto",
        *,
        batch_size: int = 50,
        C: float = 5.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        horizon: int = 1000,
        budget: int | None = 10_000,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            C,
            kernel=kernel,
            gamma=gamma,
            degree=degree,
            coef0=coef0,
            horizon=horizon,
            budget=budget,
            random_state=random_state,
        )
        self.variant = variant
        self.batch_size = batch_size

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("variant", self.variant, ("sto", "fo", "io"))
        check_count("batch_size", self.batch_size)

    def _source_sampling(self) -> float:
        return 1 if self.variant == "sto" else 0

    def _learn_sources(self, sources: list[Domain], pooled: Rows) -> None:
        super()._learn_sources(sources, pooled)
        self.batch_rows_, self.batch_slots_ = pooled[:0].copy(), np.empty(0, np.int64)
        #: By slot, the latest rows of finished batches.
        self.earlier_rows_: dict[int, Rows] = {}

    def _learn_target(self, rows: Rows, slots: Counts) -> Doubles:
        scores, start = [], 0
        while start < len(slots):
            stop = start + max(self.batch_size - len(self.batch_slots_), 1)
            part = between(rows, start, stop)
            scores.append(super()._learn_target(part, slots[start:stop]))
            self.batch_rows_ = stacked([self.batch_rows_, part])
            self.batch_slots_ = np.concatenate([self.batch_slots_, slots[start:stop]])
            if len(self.batch_slots_) >= self.batch_size:
                self._balance_batch()
            start = stop
        return np.concatenate(scores)

    def _balance_batch(self) -> None:
        rng = np.random.default_rng([self.seed_, int(self.slot_counts_.sum())])
        counts = np.bincount(self.batch_slots_, minlength=len(self.slot_counts_))
        majority = self.slot_counts_.argmax()
        for slot in np.flatnonzero(counts).tolist():
            seeds = self.batch_rows_[self.batch_slots_ == slot]
            earlier = self.earlier_rows_.get(slot, seeds[:0])
            pool = stacked([earlier, seeds])
            n_new = int(counts[majority] - counts[slot])
            if n_new > 0 and (n_earlier := earlier.shape[0]):
                k = min(math.ceil(n_new / counts[slot]), n_earlier)
                choices = nearest(self.function_.kernel, k, earlier, seeds)[1]
                places = np.arange(n_earlier, pool.shape[0], dtype=np.int32)
                self._learn_synthetic(pool, draw_points(places, choices, n_new, rng), slot)
            self.earlier_rows_ = self.earlier_rows_ | {slot: pool[-_NEIGHBOR_MEMORY:]}
        self.batch_rows_, self.batch_slots_ = self.batch_rows_[:0], self.batch_slots_[:0]

    def _learn_synthetic(self, pool: Rows, points: Points, slot: int) -> None:
        if self.variant == "io":
            rows = (points.mixing_matrix(pool.shape[0]) @ pool).astype(pool.dtype)
            self._update(rows, np.full(rows.shape[0], slot), 0)
        else:
            rows = self.function_.kernel.prepare(pool)
            self.function_ = learn_points(self.function_, rows, points, slot, float(self.C))

    def _check_parts(self) -> None:
        super()._check_parts()
        n_waiting = check_rows("the batch", self.batch_rows_, self.n_features_in_)
        check_array("the batch's labels", self.batch_slots_, np.int64, (n_waiting,))
        check_indices("the batch's labels", self.batch_slots_, len(self.slot_classes_))
        for rows in self.earlier_rows_.values():
            check_rows("the earlier rows", rows, self.n_features_in_)
