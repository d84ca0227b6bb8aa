"""The segment code: a row of bits as a few numbers."""

from functools import lru_cache
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array

from .._compute.contract import Counts, Doubles
from .._core.checks import check_count, check_indices, check_memory
from .._core.model import Model, all_or_nothing
from ..data.matrices import later_rows, validated

MAX_BITS = 53


def segment_lengths(n_bits: int, n_segments: int) -> Counts:
    """Equal if they can be; else the longest equal ones that leave the last segment a bit.

    >>> segment_lengths(100, 15).tolist()[-3:]
    [7, 7, 2]
    """
    if n_bits % n_segments == 0:
        return np.full(n_segments, n_bits // n_segments)
    length = (n_bits - 1) // (n_segments - 1)
    return np.append(np.full(n_segments - 1, length), n_bits - length * (n_segments - 1))


def fitting_segments(n_bits: int, wanted: int) -> int:
    """The first count from `wanted` whose segments each fit in a float; at most `n_bits`."""
    counts = range(max(min(wanted, n_bits), n_bits // MAX_BITS), n_bits + 1)
    return next(count for count in counts if segment_lengths(n_bits, count).max() <= MAX_BITS)


def _places(lengths: Counts) -> tuple[Counts, Counts]:
    """Each bit's segment, and its power of two there."""
    segments = np.repeat(np.arange(len(lengths)), lengths)
    return segments, np.cumsum(lengths)[segments] - 1 - np.arange(len(segments))


@lru_cache(16)
def _bit_values(lengths: tuple[int, ...]) -> Any:
    """What each bit adds to each segment's code."""
    segments, powers = _places(np.array(lengths))
    return sp.csr_array((2.0**powers, (segments, np.arange(len(powers)))))


class SegmentEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Model):
    """Cuts each row into segments and reads each as a binary number, first bit highest.

    Any value but 0 is a set bit. No bit is lost, so a segment longer than 53 is refused.

    Parameters
    ----------
    n_segments
        A row of fewer bits gets a segment for each.
    scale
        Divide by 2^length - 1, so that codes lie between 0 and 1.

    Examples
    --------
    >>> SegmentEncoder(2, scale=False).fit_transform([[1, 0, 0, 0, 1, 0, 1, 1, 1, 0]]).tolist()
    [[17.0, 14.0]]
    """

    def __init__(self, n_segments: int = 10, *, scale: bool = True) -> None:
        self.n_segments = n_segments
        self.scale = scale

    @all_or_nothing
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        n_bits = validated(self, X, accept_sparse="csr").shape[1]
        check_memory(f"a code of {n_bits:,} bits", 48 * n_bits, "drop the unused features")
        n_segments = min(check_count("n_segments", self.n_segments), n_bits)
        self.lengths_ = segment_lengths(n_bits, n_segments)
        if self.lengths_.max() > MAX_BITS:
            raise ValueError(
                f"{n_segments} segments of {n_bits} bits make one of {self.lengths_.max()}, and a "
                f"float holds {MAX_BITS}: use n_segments={fitting_segments(n_bits, n_segments)}"
            )
        self.divisors_ = 2.0**self.lengths_ - 1 if self.scale else np.ones(n_segments)
        return self

    def transform(self, X: ArrayLike) -> Doubles:
        """A row of codes for each row of bits."""
        self._require_fitted()
        return self._encode(later_rows(self, X, accept_sparse="csr"))

    def _encode(self, bits: Any) -> Doubles:
        check_memory(
            f"a table of {bits.shape[0]:,} x {len(self.lengths_):,} codes",
            16 * bits.shape[0] * len(self.lengths_),
            "pass fewer rows at a time",
        )
        bits = (sp.csr_array(bits, copy=True) if sp.issparse(bits) else bits) != 0
        codes = (_bit_values(tuple(self.lengths_.tolist())) @ bits.T).T
        return (codes.toarray() if sp.issparse(codes) else codes) / self.divisors_

    def inverse_transform(self, X: ArrayLike) -> NDArray[np.int64]:
        """The bits of each row of codes."""
        self._require_fitted()
        codes, largest = check_array(X, dtype=np.float64), 2.0**self.lengths_ - 1
        if (
            codes.shape[1] != len(largest)
            or ((codes < 0) | (codes > largest / self.divisors_)).any()
        ):
            raise ValueError(f"expected rows of {len(largest)} codes, as `transform` returns them")
        numbers = np.rint(codes * self.divisors_)
        # Near 53 bits, the two roundings can land beside the number that gave this code.
        for step in (-1, 1):
            numbers += step * ((numbers + step) / self.divisors_ == codes)
        segments, powers = _places(self.lengths_)
        return numbers.astype(np.int64)[:, segments] >> powers & 1

    @property
    def _n_features_out(self) -> int:
        return len(self.lengths_)

    def _check_state(self) -> None:
        if hasattr(self, "lengths_"):
            check_indices("the segments' lengths", self.lengths_, MAX_BITS + 1, 1)
            if (
                self.lengths_.shape != self.divisors_.shape
                or self.lengths_.sum() != self.n_features_in_
            ):
                raise ValueError("the segments do not add up to the features")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
