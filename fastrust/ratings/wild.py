"""Ratings that would drown all the others: slips of the hand, codes for "none", and counts."""

import numpy as np

from .._compute.contract import Doubles

#: A value is wild if it lies so many widths of the scale beyond every usual one.
WILD_WIDTHS = 2
#: From here on, a value that is too common for a slip cannot be a rating either.
_FOREIGN_WIDTHS = 8
#: Slips are at most one in so many ratings, or one.
_RARE = 1000
_FEWEST_RATINGS, _FEWEST_COUNTS = 20, 200
#: A scale has at most so many steps; counts have more.
_MAX_STEPS = 12
_SAMPLE = 50_000


def width(lowest: float, highest: float) -> float:
    """Of a scale that reaches at least to zero, though nobody may have used its low end."""
    return max(highest, 0) - min(lowest, 0)


def usual_ratings(ratings: Doubles) -> tuple[float, float]:
    """The least and the greatest rating that is not wild. Raises if these are no ratings at all.

    >>> usual_ratings(np.array([1.0, 2, 3, 4, 5] * 10 + [999]))
    (1.0, 5.0)
    """
    extremes = [float(ratings.min()), float(ratings.max())]
    if len(ratings) < _FEWEST_RATINGS:
        return extremes[0], extremes[1]
    sample = np.sort(ratings[:: len(ratings) // _SAMPLE + 1])
    lowest, highest = _within_reach(sample, extremes, WILD_WIDTHS)
    is_wild = [lowest, highest] != extremes
    if is_wild:  # the sample may have missed the values between
        outside = ratings[(ratings < lowest) | (ratings > highest)]
        lowest, highest = _within_reach(sample, outside, WILD_WIDTHS)
    _refuse_counts(sample.clip(lowest, highest))
    if not is_wild or np.count_nonzero((outside < lowest) | (outside > highest)) <= max(
        len(ratings) // _RARE, 1
    ):
        return lowest, highest
    lowest, highest = _within_reach(sample, outside, _FOREIGN_WIDTHS)
    if len(foreign := outside[(outside < lowest) | (outside > highest)]):
        raise ValueError(
            f"{len(foreign):,} ratings, such as {foreign[0]:g}, lie far outside the others' "
            f"{lowest:g} to {highest:g}: if they stand for no rating, drop those rows"
        )
    return lowest, highest


def _within_reach(
    sample: Doubles, others: Doubles | list[float], widths: int
) -> tuple[float, float]:
    """Outwards from the middle half of a sorted sample, up to the first gap of so many widths."""
    values = np.union1d(sample, others)
    low, high = values.searchsorted(sample[[len(sample) // 4, -1 - len(sample) // 4]])
    for _ in range(2):  # each end widens the scale for the other
        reach = widths * (np.maximum(values[high:-1], 0) - min(values[low], 0))
        high += np.append((np.diff(values[high:]) > reach) & (reach > 0), True).argmax()
        below = values[: low + 1][::-1]
        reach = widths * (max(values[high], 0) - np.minimum(below[:-1], 0))
        low -= np.append((-np.diff(below) > reach) & (reach > 0), True).argmax()
    return float(values[low]), float(values[high])


def _refuse_counts(sample: Doubles) -> None:
    """A squared error cannot learn from values whose top hundredth holds most of their variance."""
    if len(sample) < _FEWEST_COUNTS or np.count_nonzero(np.diff(sample)) < _MAX_STEPS:
        return
    squares = (sample - sample.mean()) ** 2
    if sample[0] >= 0 and 2 * squares[-(len(sample) // 100) :].sum() > squares.sum():
        raise ValueError(
            f"these look like counts or amounts, not ratings: half are {np.median(sample):g} or "
            f"less, and they reach {sample[-1]:g}. To rank items, give every row the rating 1; "
            "to predict the values, pass their logarithms"
        )
