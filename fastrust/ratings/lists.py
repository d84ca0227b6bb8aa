"""A rating model's lists of items."""

from collections.abc import Callable

import numpy as np

from .._compute.contract import Counts, Ids, Singles
from .._lists.filters import Filters
from .._lists.rows import SparseRows, with_bias
from .._lists.top_items import Banned, Catalogue, Gate, Ranked, top_items
from .taste import Taste

#: How fast the chance of a high rating rises with the prediction, per standard deviation.
_SLOPE = 1.5
_HIGHEST_LEVEL = 5.0  # beyond it the chances keep their ratios, until they all underflow


class Lists:
    """Ranks items by their vectors, whose last row is an unseen item's.

    It keeps them laid out for the kernel, so a model starts a new one when its items move.
    """

    def __init__(self) -> None:
        self._catalogues: dict[str, Catalogue] = {}

    def by_rating(
        self, users: Singles, items: Singles, k: int, banned: Banned, choices: Ids | None
    ) -> Ranked:
        """Scores are standardised predictions."""
        catalogue = self._catalogue("rating", items, choices)
        found = top_items(with_bias(users[:, :-1], 1), catalogue, k, banned)
        return _among(choices, found._replace(scores=found.scores + users[found.queries, -1]))

    def by_relevance(
        self, codes: Ids, taste: Taste, gate: Gate, k: int, banned: Banned, choices: Ids | None
    ) -> Ranked:
        """How likely each user is to meet an item, times `gate`'s chance of a high rating."""
        gate = gate._replace(
            items=gate.items if choices is None else gate.items[choices],
            level=min(gate.level, _HIGHEST_LEVEL),
            slope=_SLOPE,
        )
        catalogue = self._catalogue("relevance", taste.items, choices)
        return _among(choices, top_items(taste.users[codes], catalogue, k, banned, gate))

    def nearest(self, codes: Ids, items: Singles, k: int) -> Ranked:
        """By the cosine of all but the last column."""
        itself = Banned(np.arange(len(codes)), np.arange(1, len(codes) + 1), codes)
        catalogue = self._catalogue("direction", items, None, _directions)
        found = top_items(_directions(items[codes]), catalogue, k, itself)
        return found._replace(scores=found.scores.clip(-1, 1))

    def _catalogue(
        self,
        name: str,
        items: Singles,
        choices: Ids | None,
        prepare: Callable[[Singles], Singles] = np.asarray,
    ) -> Catalogue:
        if choices is not None:
            return Catalogue.of(items[choices])
        if name not in self._catalogues:
            self._catalogues[name] = Catalogue.of(prepare(items[:-1]))
        return self._catalogues[name]


def banned_items(history: SparseRows, rows: Counts | Ids, filters: Filters) -> Banned:
    """What each query may not get, as positions among the choices: its row, and its exclusions."""
    choices, n_items = filters.choices, history.n_columns
    if choices is None and not len(filters.items):
        return Banned.rows_of(history, rows)
    known = np.flatnonzero(rows < len(history))
    entries, offsets = history.entries_of(rows[known])
    queries = np.append(np.repeat(known, np.diff(offsets)), filters.queries)
    seen = np.append(history.columns[entries], filters.items)
    if choices is not None:
        places = np.searchsorted(choices, seen)
        is_choice = np.append(choices, -1)[places] == seen
        queries, seen = queries[is_choice], places[is_choice]
    keys = np.sort(queries * n_items + seen)
    bounds = np.searchsorted(keys, np.arange(len(rows) + 1) * n_items)
    return Banned(bounds[:-1], bounds[1:], (keys % n_items).astype(np.int32))


def _among(choices: Ids | None, found: Ranked) -> Ranked:
    return found if choices is None else found._replace(items=choices[found.items])


def _directions(vectors: Singles) -> Singles:
    factors = vectors[:, :-1]
    return factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-20)
