"""A scale of ratings: which are high, and which would drown the rest, as slips and codes do."""

from itertools import product

import numpy as np

from .._compute.contract import Doubles

#: A rating is high above this share of the range: 4 or more, of 1 to 5 or of 0.5 to 5.
HIGH_SHARE = 0.7
_WILD_RANGE = 10  # standard deviations
#: A value is wild if it lies so many widths of the scale, counted from 0, beyond every usual one.
WILD_WIDTHS = 2
#: A code lies so many ranges of the scale beyond it. A scale of two or three levels says less.
_CODE_RANGES, _SURE_CODE_RANGES = 2, 40
#: Slips are at most one in so many ratings, or one.
_RARE = 1000
_FEWEST_RATINGS, _FEWEST_COUNTS = 20, 200
#: A scale has at most so many steps; counts have more.
_MAX_STEPS = 12
_SAMPLE = 50_000


def high_threshold(ratings: Doubles) -> float:
    """The least rating that counts as high. A few wild ones do not stretch the range.

    >>> round(high_threshold(np.array([1, 2, 3, 4, 5] * 100 + [9000.0])), 3)
    3.8
    """
    lowest, highest = float(ratings.min()), float(ratings.max())
    if highest - lowest > _WILD_RANGE * ratings.std():
        low, high = np.quantile(ratings, [0.01, 0.99], method="nearest")
        if high > low:
            usual = ratings[(ratings >= 2 * low - high) & (ratings <= 2 * high - low)]
            lowest, highest = float(usual.min()), float(usual.max())
    # The nudge keeps a rating that sits on the threshold high in any unit.
    return lowest + (HIGH_SHARE - 1e-9) * (highest - lowest)


def usual_ratings(ratings: Doubles) -> tuple[float, float]:
    """`usual_range_of` values that are to be predicted. Raises if they are no ratings at all."""
    bounds = usual_range_of(ratings)
    if len(ratings) >= _FEWEST_RATINGS:
        sample = _sample(ratings).clip(*bounds)
        _refuse_counts(sample)
        _refuse_codes(np.unique(sample))
    return bounds


def usual_range_of(ratings: Doubles) -> tuple[float, float]:
    """The least and the greatest rating that is not wild.

    >>> usual_range_of(np.array([1.0, 2, 3, 4, 5] * 10 + [999]))
    (1.0, 5.0)
    """
    extremes = [float(ratings.min()), float(ratings.max())]
    if len(ratings) < _FEWEST_RATINGS:
        return extremes[0], extremes[1]
    sample = _sample(ratings)
    lowest, highest = _within_reach(sample, extremes)
    if [lowest, highest] != extremes:  # the sample may have missed the values between
        outside = ratings[(ratings < lowest) | (ratings > highest)]
        lowest, highest = _within_reach(sample, outside)
        if np.count_nonzero((outside < lowest) | (outside > highest)) > max(
            len(ratings) // _RARE, 1
        ):
            lowest, highest = extremes
    return lowest, highest


def _sample(ratings: Doubles) -> Doubles:
    return np.sort(ratings[:: len(ratings) // _SAMPLE + 1])


def _within_reach(sample: Doubles, others: Doubles | list[float]) -> tuple[float, float]:
    """Outwards from the middle half of a sorted sample, up to the first wild gap."""
    values = np.union1d(sample, others)
    low, high = values.searchsorted(sample[[len(sample) // 4, -1 - len(sample) // 4]])
    for _ in range(2):  # each end widens the scale for the other
        reach = WILD_WIDTHS * (np.maximum(values[high:-1], 0) - min(values[low], 0))
        high += np.append((np.diff(values[high:]) > reach) & (reach > 0), True).argmax()
        below = values[: low + 1][::-1]
        reach = WILD_WIDTHS * (max(values[high], 0) - np.minimum(below[:-1], 0))
        low -= np.append((-np.diff(below) > reach) & (reach > 0), True).argmax()
    return float(values[low]), float(values[high])


def _refuse_codes(levels: Doubles) -> None:
    """A value or two far from all other levels, such as 99, mean "not rated", however common."""
    for n_below, n_above in product(range(3), repeat=2):
        scale, codes = levels[n_below : len(levels) - n_above], np.r_[:n_below, -n_above:0]
        if len(codes) and len(scale) > 1:
            gaps = np.abs(levels[codes] - levels[codes].clip(scale[0], scale[-1]))
            if gaps.min() >= np.ptp(scale) * (
                _CODE_RANGES if len(scale) > 3 else _SURE_CODE_RANGES
            ):
                raise ValueError(
                    f"many ratings are {levels[codes[0]]:g}, far outside the others' {scale[0]:g} "
                    f"to {scale[-1]:g}: if that stands for no rating, drop those rows"
                )


def _refuse_counts(sample: Doubles) -> None:
    """A squared error cannot learn from values whose top hundredth holds most of their variance."""
    if len(sample) < _FEWEST_COUNTS or np.count_nonzero(np.diff(sample)) < _MAX_STEPS:
        return
    squares = (sample - sample.mean()) ** 2
    if sample[0] >= 0 and 2 * squares[-(len(sample) // 100) :].sum() > squares.sum():
        raise ValueError(
            f"these look like counts or amounts, not ratings: half are {np.median(sample):g} or "
            f"less, and they reach {sample[-1]:g}. To rank items, use Recommender; "
            "to predict the values, pass their logarithms"
        )
