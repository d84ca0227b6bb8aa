"""The kernel passive-aggressive learner, on which the paper's other models build."""

import numpy as np
import scipy.sparse as sp

from .._compute.contract import Counts, Doubles
from .._core.checks import check_between, check_count
from .._core.model import Seed, make_rng
from ..kernel_space.expansion import Expansion
from ..kernel_space.kernel import Kernel
from ..kernel_space.rows import Rows, between, check_width, squared_norms, stacked
from .base import Domain, StreamModel, by_slot, n_outputs
from .passive_aggressive import learn_rows


class KernelPA(StreamModel):
    """Passive-aggressive learning (PA-I) with a kernel; after `fit_sources`, the paper's PAIO.

    More than two classes are learnt one against the rest.

    Parameters
    ----------
    C
        The most weight that one row can get.
    kernel, gamma, degree, coef0
        As for `SVC`. "scale" is that of the sources. Without any it is that of the support rows,
        taken anew each time that the stream has doubled.
    budget
        The support rows to keep, the oldest going first; None keeps all. A linear model has none.
    random_state
        Shuffles the pooled sources.

    Examples
    --------
    >>> model = KernelPA(gamma=1.0)
    >>> model.predict_then_learn([[0], [5], [0.1], [5.1]], ["a", "b", "a", "b"]).tolist()
    ['a', 'a', 'a', 'b']
    """

    def __init__(
        self,
        C: float = 5.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        budget: int | None = 10_000,
        random_state: Seed = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.budget = budget
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_between("C", self.C, 0)
        if self.budget is not None:
            check_count("budget", self.budget)

    def _start(self, sources: list[Domain], first_rows: Rows) -> None:
        pooled = stacked([source.rows for source in sources]) if sources else first_rows[:1]
        gamma = _scale(pooled) if self.gamma == "scale" and self.kernel != "linear" else self.gamma
        kernel = Kernel.of(pooled, self.kernel, gamma, self.degree, self.coef0)
        no_coefs = np.empty((0, n_outputs(len(self.slot_classes_))))
        self.function_ = Expansion.of(kernel, kernel.prepare(pooled[:0]), no_coefs)
        self.adapts_gamma_ = self.gamma == "scale" and self.kernel != "linear" and not sources
        self._learn_sources(sources, pooled)

    def _learn_sources(self, sources: list[Domain], pooled: Rows) -> None:
        if sources:
            order = make_rng(self.random_state).permutation(pooled.shape[0])
            slots = np.concatenate([source.slots for source in sources])
            self._update(pooled[order], slots[order], 0)

    def _update(self, rows: Rows, slots: Counts, n_before: int) -> Doubles:
        rows = self.function_.kernel.prepare(rows)
        self.function_, outputs = learn_rows(
            self.function_, rows, slots, float(self.C), self.budget, n_before
        )
        return by_slot(outputs)

    def _learn(self, rows: Rows, slots: Counts) -> Doubles:
        scores, start = [], 0
        while start < len(slots):
            n_before = int(self.slot_counts_.sum())
            next_doubling = 1 << n_before.bit_length()
            stop = start + (next_doubling - n_before if self.adapts_gamma_ else len(slots))
            scores.append(self._update(between(rows, start, stop), slots[start:stop], n_before))
            self._count(slots[start:stop])
            if self.adapts_gamma_ and stop <= len(slots):
                self._adapt_gamma()
            start = stop
        return np.concatenate(scores)

    def _adapt_gamma(self) -> None:
        support, centre = self.function_.support, self.function_.kernel.centre
        if support is None or not support.shape[0]:
            return
        # The farthest tenth is left out, as one wild row would set the bandwidth alone.
        distances = squared_norms(
            support if centre is None else support - np.median(support, axis=0)
        )
        near = support[distances <= np.quantile(distances, 0.9, method="lower")]
        self.function_ = self.function_.with_gamma(
            _scale(near if centre is None else near - near.mean(axis=0))
        )

    def _scores(self, rows: Rows) -> Doubles:
        return by_slot(self.function_(self.function_.kernel.prepare(rows)))

    def _add_slot(self) -> None:
        if self.function_.support is None:  # the later classes too, so as to refuse at once
            check_width(self.n_features_in_, 3 * n_outputs(len(self.classes_)))
        if len(self.slot_classes_) > 2:
            coefs = self.function_.coefs
            coefs = np.hstack([-coefs, coefs]) if coefs.shape[1] == 1 else coefs
            self.function_ = self.function_.with_coefs(np.pad(coefs, ((0, 0), (0, 1))))

    def _check_parts(self) -> None:
        if not isinstance(self.function_, Expansion):
            raise ValueError("the function has the wrong type")
        self.function_.check_shape(self.n_features_in_, n_outputs(len(self.slot_classes_)))


def _scale(rows: Rows) -> float:
    """`SVC`'s "scale", but for constant columns, such as the river adapter's spare ones."""
    if not sp.issparse(rows) and 0 < np.count_nonzero(varies := np.ptp(rows, axis=0) > 0) < len(
        varies
    ):
        rows = rows[:, varies]
    return Kernel.of(rows, "poly", "scale").gamma
