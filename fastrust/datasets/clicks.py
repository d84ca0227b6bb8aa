"""A generator of a shop's log."""

import numpy as np
import pandas as pd

from .._core.checks import check_between, check_count, check_memory

_START, _SPAN = 1_577_836_800, 3 * 365 * 86_400  # three years from 2020
_ITEMS_PER_CATEGORY, _CATEGORIES_PER_BRAND = 40, 3
#: The shares of new clicks that go to a user's main category, to a second, and to the companion of
#: the item before. The rest go anywhere.
_MAIN, _SECOND, _COMPANION = 0.4, 0.2, 0.25


def make_clicks(
    n_users: int = 2_000,
    n_items: int = 1_000,
    n_clicks: int = 40_000,
    *,
    repeat_share: float = 0.0,
    random_state: int | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Clicks in order of time: user, item and time; and the items: item, category, brand and price.

    Users favour two categories, popularity and activity are heavy-tailed, and each item has a
    companion that often comes next. `repeat_share` of the clicks return to one of the user's
    earlier items, more often a recent one. Pairs may also repeat by chance.

    >>> [table.shape for table in make_clicks(50, 40, 500, random_state=0)]
    [(500, 3), (40, 4)]
    """
    n_users, n_items = check_count("n_users", n_users), check_count("n_items", n_items)
    n_bytes = 100 * (check_count("n_clicks", n_clicks) + n_users + n_items)
    check_memory("generating these clicks", n_bytes, "ask for fewer")
    if repeat_share:
        check_between("repeat_share", repeat_share, 0, 1)
    rng, n_categories = np.random.default_rng(random_state), max(n_items // _ITEMS_PER_CATEGORY, 1)
    # An item's place in its category sets its popularity; the ids are shuffled at the end.
    activity = rng.lognormal(0, 0.8, n_users)
    lengths = rng.multinomial(n_clicks, activity / activity.sum())
    users = np.repeat(np.arange(n_users, dtype=np.int32), lengths)
    ages = np.arange(n_clicks) - np.repeat(lengths.cumsum() - lengths, lengths)

    tastes = (n_categories * rng.random((2, n_users)) ** 2).astype(np.int64)
    draws = rng.random(n_clicks, np.float32)
    categories = tastes[(draws > _MAIN).astype(np.int8), users]
    anywhere = draws > _MAIN + _SECOND
    categories[anywhere] = n_categories * rng.random(np.count_nonzero(anywhere)) ** 2
    places = (n_items // n_categories * rng.random(n_clicks) ** 2).astype(np.int64)
    items = places * n_categories + categories
    del categories, places

    is_repeat = (rng.random(n_clicks, np.float32) < repeat_share) & (ages > 0)
    follows = (draws > 1 - _COMPANION) & (ages > 0) & ~is_repeat
    later = np.flatnonzero(follows | is_repeat)
    steps_back = np.where(
        follows[later], 1, 1 + (rng.geometric(0.25, len(later)) - 1) % ages[later]
    )
    companions, is_open = rng.permutation(n_items), follows | is_repeat
    while len(later):  # each round settles the clicks whose earlier click is settled
        ready = ~is_open[later - steps_back]
        rows, earlier = later[ready], items[later[ready] - steps_back[ready]]
        items[rows], is_open[rows] = np.where(follows[rows], companions[earlier], earlier), False
        later, steps_back = later[~ready], steps_back[~ready]

    times = np.sort(users.astype(np.int64) * _SPAN + rng.integers(_SPAN, size=n_clicks)) % _SPAN
    order, ids = np.argsort(times, kind="stable"), rng.permutation(n_items)
    clicks = {
        "user": users[order].astype(np.int64),
        "item": ids[items[order]],
        "time": _START + times[order],
    }
    category = np.argsort(ids) % n_categories
    attributes = {
        "item": np.arange(n_items),
        "category": np.char.add("c", category.astype(str)),
        "brand": np.char.add("b", (category // _CATEGORIES_PER_BRAND).astype(str)),
        "price": rng.lognormal(3 + category % 3, 0.4).round(2),
    }
    return pd.DataFrame(clicks), pd.DataFrame(attributes)
