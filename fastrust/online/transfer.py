"""The recommended stream model."""

from itertools import product
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from .._compute import stage
from .._compute.contract import Counts, Doubles
from .._core.checks import check_array, check_choice, check_count, check_indices, check_memory
from .._core.model import Seed, make_rng
from ..kernel_space.rows import Rows, as_sparse, between, check_rows, stacked
from .base import Domain, StreamModel
from .ridge import Ridge, Setting

_RIDGES = (1.0, 0.1)
_GAMMAS = (0.5, 0.1, 2.5, 12.5)
#: A refit is due when a class has grown by this share since the last.
_GROWTH = 1 / 8
#: Rows of more features than this, most of them zero, are treated as text.
WIDE = 100
_SOURCE_ROWS, _SEARCH_ROWS = 3000, 1000


class OnlineTransferClassifier(StreamModel):
    """Finds the rare classes of a stream, with help from related domains if there are any.

    Each source gets a class-balanced kernel ridge model. The target gets one too, on its latest
    rows of each class, which also say how far to trust each source. It is refitted whenever a class
    has grown by an eighth, and at least every `budget / 2` rows.

    Classes count equally, however rare: so do the probabilities, as under scikit-learn's
    `class_weight="balanced"`. Columns are standardised, and word counts are weighted.

    Parameters
    ----------
    kernel
        "linear", "rbf", or "auto": linear for wide, mostly zero rows such as text, else Gaussian.
        The bandwidth and the ridge are chosen by leave-one-out loss as the stream goes.
    budget
        The target rows to keep, shared evenly among the classes. Time and memory per row stop
        growing once it is reached.
    random_state
        Picks the rows to use from a large source.

    Attributes
    ----------
    source_weights_
        The weight of each source's output: near 0 if it is of no use, negative if it misleads.

    Examples
    --------
    >>> source = [[0], [1], [2], [3], [8], [9]], ["usual"] * 4 + ["rare"] * 2
    >>> model = OnlineTransferClassifier().fit_sources([source])
    >>> model.predict_then_learn([[1], [8]], ["usual", "rare"]).tolist()
    ['usual', 'rare']
    """

    def __init__(self, *, kernel: str = "auto", budget: int = 1000, random_state: Seed = 0) -> None:
        self.kernel = kernel
        self.budget = budget
        self.random_state = random_state

    def predict_proba(self, X: Any) -> Doubles:
        """The chance of each of `classes_`, were all equally common."""
        scores = self._class_scores(X)
        return softmax(scores, axis=1) if len(scores) else scores

    @property
    def source_weights_(self) -> Doubles:
        """How far each source is trusted."""
        if self.target_ is not None:
            return self.target_.trust.copy()
        is_used = np.array([source is not None for source in self.sources_], float)
        return is_used / max(is_used.sum(), 1)

    def _check_settings(self) -> None:
        check_choice("kernel", self.kernel, ("auto", "linear", "rbf"))
        budget = check_count("budget", self.budget, 4)
        check_memory(f"a budget of {budget:,} rows", 32 * budget**2, "lower it")

    def _start(self, sources: list[Domain], first_rows: Rows) -> None:
        # Without sources one row decides, so that the size of the first batch does not matter.
        sample = first_rows if sources else first_rows[:1]
        filled = sample.count_nonzero() if sp.issparse(sample) else np.count_nonzero(sample)
        n_rows, n_features = sample.shape
        self.is_text_ = bool(n_features > WIDE and filled < n_rows * n_features / 2)
        rng = make_rng(self.random_state)
        self.sources_: list[Ridge | None] = []
        with stage("fitting sources", len(sources)) as advance:
            for source in sources:
                self.sources_.append(self._fit_source(source, rng))
                advance()
        self.target_: Ridge | None = None
        self.rows_, self.slots_ = self._stored(first_rows[:0].copy()), np.empty(0, np.int64)
        #: The sources' outputs for the kept rows: (rows, slots, sources).
        self.opinions_ = np.empty((0, len(self.slot_classes_), len(sources)))
        self.fitted_counts_ = self.slot_counts_
        self.searched_at_ = [0, 0]

    def _settings(self) -> list[Setting]:
        is_linear = self.kernel == "linear" or (self.kernel == "auto" and self.is_text_)
        return [Setting(*pair) for pair in product((0.0,) if is_linear else _GAMMAS, _RIDGES)]

    def _stored(self, rows: Rows) -> Rows:
        return as_sparse(rows) if self.is_text_ else rows

    def _fit_source(self, source: Domain, rng: np.random.Generator) -> Ridge | None:
        """None for a source of one class, which tells nothing apart."""
        if not np.ptp(source.slots):
            return None
        order = rng.permutation(len(source.slots))
        settings = self._settings()
        for size in (_SEARCH_ROWS, _SOURCE_ROWS):
            kept = np.sort(order[_latest_of_each(source.slots[order], size)])
            no_opinions = np.empty((len(kept), len(self.slot_classes_), 0))
            ridge = Ridge.fit(
                source.rows[kept], source.slots[kept], no_opinions, settings, self.is_text_
            )
            if len(kept) == len(order):
                break
            settings = [Setting(*ridge.setting)]
        return ridge

    def _opinions(self, rows: Rows) -> Doubles:
        opinions = np.zeros((rows.shape[0], len(self.slot_classes_), len(self.sources_)))
        for at, source in enumerate(self.sources_):
            if source is not None:
                opinions[:, source.slots, at] = source.outputs(rows, opinions[..., :0])
        return opinions

    def _scores(self, rows: Rows) -> Doubles:
        return self._combined(rows, self._opinions(rows))

    def _combined(self, rows: Rows, opinions: Doubles) -> Doubles:
        scores = np.zeros((rows.shape[0], max(len(self.slot_classes_), 2)))
        scores[:, : opinions.shape[1]] = opinions @ np.abs(self.source_weights_)
        if self.target_ is not None:
            scores[:, self.target_.slots] = self.target_.outputs(rows, opinions)
            scores *= self.target_.slope / 2
        return scores

    def _add_slot(self) -> None:
        self.opinions_ = np.pad(self.opinions_, ((0, 0), (0, 1), (0, 0)))
        self.fitted_counts_ = np.append(self.fitted_counts_, 0)

    def _learn(self, rows: Rows, slots: Counts) -> Doubles:
        rows = self._stored(rows)
        opinions = self._opinions(rows)
        scores, start = [], 0
        while start < len(slots):
            due = self._rows_until_refit(slots[start:])
            span = slice(start, start + due)
            part = between(rows, span.start, span.stop)
            scores.append(self._combined(part, opinions[span]))
            self.rows_ = stacked([self.rows_, part])
            self.slots_ = np.concatenate([self.slots_, slots[span]])
            self.opinions_ = np.concatenate([self.opinions_, opinions[span]])
            self._count(slots[span])
            start += due
            if start <= len(slots):
                self._refit()
        return np.concatenate(scores)

    def _rows_until_refit(self, slots: Counts) -> int:
        """How many of these rows bring the next refit; more than there are, if they do not."""
        waiting = self.slot_counts_ - self.fitted_counts_
        due = max(self.budget // 2 - int(waiting.sum()), 1)
        allowed = (self.fitted_counts_ * _GROWTH).astype(np.int64) - waiting
        for slot in np.flatnonzero(np.bincount(slots[:due], minlength=len(allowed)) > allowed):
            places = np.flatnonzero(slots[:due] == slot)[max(allowed[slot], 0) :]
            due = int(places[0]) + 1 if len(places) else due
        return due

    def _finish(self) -> None:
        if (self.fitted_counts_ != self.slot_counts_).any():
            self._refit()

    def _refit(self) -> None:
        kept = _latest_of_each(self.slots_, self.budget)
        self.rows_, self.slots_, self.opinions_ = (
            self.rows_[kept],
            self.slots_[kept],
            self.opinions_[kept],
        )
        self.fitted_counts_ = self.slot_counts_
        if not np.ptp(self.slots_):
            return
        # Settings are searched at each doubling of the rows or of the rarest class, then at times.
        n_rows, n_rarest = (
            int(self.slot_counts_.sum()),
            int(self.slot_counts_[self.slot_counts_ > 0].min()),
        )
        rows_then, rarest_then = self.searched_at_
        is_search_due = (
            n_rows >= rows_then + min(rows_then, 32 * self.budget)
            or self.budget >= n_rarest >= 2 * rarest_then
        )
        if self.target_ is None or is_search_due:
            settings, self.searched_at_ = self._settings(), [n_rows, n_rarest]
        else:
            settings = [Setting(*self.target_.setting)]
        self.target_ = Ridge.fit(self.rows_, self.slots_, self.opinions_, settings, self.is_text_)

    def _check_parts(self) -> None:
        n_slots, n_sources = len(self.slot_classes_), len(self.sources_)
        n_rows = check_rows("the kept rows", self.rows_, self.n_features_in_)
        check_indices(
            "the kept labels",
            check_array("the kept labels", self.slots_, np.int64, (n_rows,)),
            n_slots,
        )
        check_array(
            "the sources' outputs", self.opinions_, np.float64, (n_rows, n_slots, n_sources)
        )
        check_array("the fitted counts", self.fitted_counts_, np.int64, (n_slots,))
        if (self.fitted_counts_ > self.slot_counts_).any():
            raise ValueError("it has fitted more rows than it has seen")
        for ridge in filter(None, [*self.sources_, self.target_]):
            ridge.check_shape(self.n_features_in_, n_sources if ridge is self.target_ else 0)
            check_indices("a model's classes", ridge.slots, n_slots)


def _latest_of_each(slots: Counts, n_rows: int) -> Counts:
    """The places of at most `n_rows` rows: each class's latest, as evenly as they allow.

    Every class keeps a row, even if there are more classes than `n_rows`.
    """
    order = np.argsort(slots, kind="stable")
    ages = np.empty(len(slots), np.int64)
    ages[order] = np.cumsum(np.bincount(slots))[slots[order]] - 1 - np.arange(len(slots))
    limit = np.searchsorted(np.cumsum(np.bincount(ages)), n_rows, "right")
    return np.flatnonzero(ages < max(int(limit), 1))
