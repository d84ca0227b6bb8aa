"""What an ELM keeps of its rows, so that it can scale its features again."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._compute import even_blocks, sum_blocks
from .._compute.contract import Counts, Doubles, Floats
from .._core.checks import check_array, check_indices
from .._core.saved import Saved

_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Moments(Saved):
    """Weighted sums about one of the rows, which lose no digits to an offset."""

    origin: Doubles
    weight: float
    #: Of each column, and of its square.
    sums: Doubles

    @classmethod
    def about(cls, row: Floats) -> Self:
        return cls(row.astype(np.float64), 0.0, np.zeros((2, len(row))))

    def after(self, X: Floats, weights: Doubles) -> Self:
        def sums(start: int, stop: int) -> Doubles:
            shifted = X[start:stop] - self.origin
            return np.array([weights[start:stop] @ shifted, weights[start:stop] @ shifted**2])

        added = sum_blocks(sums, even_blocks(len(X), 2**18 // X.shape[1]))
        return replace(self, weight=self.weight + float(weights.sum()), sums=self.sums + added)

    def mean_and_variance(self) -> tuple[Doubles, Doubles]:
        first, second = self.sums / self.weight
        return self.origin + first, np.maximum(second - first**2, 0)

    def _check_state(self) -> None:
        n_columns = len(check_array("the origin", self.origin, np.float64, (None,)))
        check_array("the sums", self.sums, np.float64, (2, n_columns))


@dataclass(frozen=True)
class RowSample(Saved):
    """Rows spread evenly over each class's so far. Until there are too many, it has them all."""

    X: Floats
    #: A regressor's targets; a classifier's have no columns.
    y: Doubles
    weights: Doubles
    #: Each row's class, and its place among that class's rows.
    groups: Counts
    places: Counts
    #: By class, how many rows there have been.
    counts: Counts

    @classmethod
    def empty(cls, X: Floats, y: Doubles) -> Self:
        none = np.empty(0, np.int64)
        return cls(X[:0].copy(), y[:0].copy(), np.empty(0), none, none, none)

    @property
    def is_whole(self) -> bool:
        return len(self.X) == self.counts.sum()

    def standing_for_all(self) -> Doubles:
        """The rows' weights, raised to make up for those that were not kept."""
        return (
            self.weights
            * (self.counts / np.maximum(np.bincount(self.groups, minlength=len(self.counts)), 1))[
                self.groups
            ]
        )

    def regrouped(self, new_numbers: Counts, n_groups: int) -> Self:
        counts = np.zeros(n_groups, np.int64)
        counts[new_numbers] = self.counts
        return replace(self, groups=new_numbers[self.groups], counts=counts)

    def after(
        self, X: Floats, y: Doubles, weights: Doubles, members: list[Counts], size: int
    ) -> Self:
        """`members` lists the new rows of each class. About `size` rows stay, shared evenly."""
        lengths = np.array(list(map(len, members)))
        counts = self.counts + lengths
        shares = np.minimum(1, max(size // len(counts), 2) / np.maximum(counts, 1))
        old = np.flatnonzero(_draws(self.places) < shares[self.groups])
        chosen = [
            np.flatnonzero(_draws(np.arange(before, after)) < share)
            for before, after, share in zip(self.counts, counts, shares, strict=True)
        ]
        rows = np.concatenate([own[at] for own, at in zip(members, chosen, strict=True)])
        groups = np.repeat(np.arange(len(counts)), list(map(len, chosen)))
        places = self.counts[groups] + np.concatenate(chosen)
        kept = self.X, self.y, self.weights, self.groups, self.places
        added = X[rows], y[rows], weights[rows], groups, places
        parts: list[Any] = [
            np.ascontiguousarray(np.concatenate([a[old], b]))
            for a, b in zip(kept, added, strict=True)
        ]
        return type(self)(*[*parts, counts])

    def _check_state(self) -> None:
        n_rows = len(check_array("the weights", self.weights, np.float64, (None,)))
        check_array(
            "the kept rows", self.X, np.promote_types(self.X.dtype, np.float32), (n_rows, None)
        )
        n_groups = len(check_array("the counts", self.counts, np.int64, (None,)))
        check_indices(
            "the classes", check_array("classes", self.groups, np.int64, (n_rows,)), n_groups
        )
        check_array("the targets", self.y, np.float64, (n_rows, None))
        check_array("the places", self.places, np.int64, (n_rows,))


def _draws(places: Counts) -> Doubles:
    """From 0 to 1, as evenly as can be: the fractions of multiples of the golden ratio."""
    multiples = places * _GOLDEN
    return multiples - np.floor(multiples)
