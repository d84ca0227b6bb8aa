"""What is known of the items, in tables that grow with the clicks and never with users x items."""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from .._compute import Workspace, even_blocks, kernels, run_blocks, serial_blas
from .._compute.contract import Counts, Doubles, Ids, Singles
from .._compute.contract.groups import Catalogue, Choice, Queries, Work
from .._compute.grouping import sorted_set
from .._core.caching import cached_property
from .._core.checks import check_array, check_count, check_indices
from .._core.locking import Transaction
from .._core.saved import Saved
from .._lists.growth import GrowingRows
from .._lists.rows import SparseRows
from .._lists.svd import inverse
from .clicks import distinct
from .dense import ease, item_vectors, projection_filters
from .features import (
    DEGREE,
    FEATURES,
    INVERSE_NORM,
    INVERSE_ROOT,
    LAST_SHARE,
    MEAN_RIDGE,
    MEAN_VALUE,
    TIME,
    TREND,
    VALUE,
)
from .neighbors import LONGEST_ROW, list_neighbors, work_arrays

#: An item keeps so many neighbours; fewer where all together would pass _MOST_NEIGHBORS.
_NEIGHBORS, _MOST_NEIGHBORS = 200, 60_000_000
_ITEMS_PER_TERM, _HOT_ITEMS = 200, 300
_BLOCK_CELLS, _MANY_QUERIES = 8192, 1000
#: A click's part in the trend halves with each such share of all clicks that come after it.
_HALF_LIFE = 0.05
#: An update finds the neighbours again of the items that are clicked, and of so many before each.
_REFRESHED = 20
_VALUE_PRIOR = 5
NO_CHOICE = np.empty(0, np.uint8)


class Terms(NamedTuple):
    """Of some items: their unit rows of terms, and their vectors for the ridge."""

    rows: SparseRows
    vectors: Singles

    @classmethod
    def none(cls, n_items: int) -> Self:
        entries = (
            np.zeros(n_items + 1, np.int64),
            np.empty(0, np.int32),
            np.empty((0, 1), np.float32),
        )
        return cls(SparseRows(*entries, 0), np.empty((n_items, 0), np.float32))


class Tables(Saved):
    """Arrays by item and by user have one more row, which a newcomer starts from."""

    @serial_blas()
    def __init__(
        self,
        clicks: SparseRows,
        terms: Terms,
        is_ordered: bool,
        high: float,
        rng: np.random.Generator,
    ) -> None:
        pairs, (n_users, n_items) = distinct(clicks), (len(clicks), clicks.n_columns)
        self.is_ordered, self.high = is_ordered, high
        self.statistics = _statistics(pairs, is_ordered, high)
        self.damping = self.statistics[:, INVERSE_ROOT] ** np.float32(0.6)
        self.user_weights = _inverse_roots(np.append(pairs.counts, 0))
        self.popular = np.argsort(-self.statistics[:-1, TREND], kind="stable").astype(np.int32)
        self.hot = self.popular[:_HOT_ITEMS].copy()

        self.ease, by_user = ease(pairs, high), _bare(pairs)
        users = rng.permutation(n_users).astype(np.int32)
        if is_ordered:
            latest = (
                pairs.values[:, TIME].take(pairs.offsets[1:][users] - 1, mode="clip")
                if len(pairs.columns)
                else users
            )
            users = users[np.argsort(latest, kind="stable")]
        shuffled = by_user.take(users)
        by_item = SparseRows.grouped(
            shuffled.columns, users[shuffled.row_numbers()], shuffled.values, (n_items, n_users)
        )
        del shuffled, pairs
        self.items_of = GrowingRows.of(by_user.last(LONGEST_ROW))
        self.users_of = GrowingRows.of(by_item.last(LONGEST_ROW))
        self.terms_of = GrowingRows.of(terms.rows)
        self.items_with = GrowingRows.of(self._postings(terms.rows))
        self.n_neighbors = int(np.clip(_MOST_NEIGHBORS // n_items, 20, _NEIGHBORS))
        self.neighbors = GrowingRows.of(self._neighbors_of(np.arange(n_items, dtype=np.int32)))

        vectors, self.gains = item_vectors(by_user, by_item, rng)
        rank, n_ridge = len(self.gains), terms.vectors.shape[1]
        self.vectors = np.zeros((n_items + 1, -(-(rank + n_ridge) // 16) * 16), np.float32)
        self.vectors[:-1, :rank], self.vectors[:-1, rank : rank + n_ridge] = vectors, terms.vectors
        self.filters = projection_filters(self.gains, n_ridge, self.vectors.shape[1])
        self.statistics[:-1, INVERSE_NORM] = self._inverse_norms(vectors)
        #: The ridge's vector for the mean click.
        self.mean_terms = (
            self.statistics[:-1, DEGREE] @ terms.vectors / max(len(by_user.columns), 1)
        )
        self.statistics[:-1, MEAN_RIDGE] = terms.vectors @ self.mean_terms

    @property
    def n_items(self) -> int:
        return len(self.damping) - 1

    def choice(self, choices: Ids | None, n_new: int, n_own: int = 0) -> Choice:
        """Candidates among these items, or among all."""
        if choices is None:
            return Choice(NO_CHOICE, self.hot, self.popular, min(n_new, self.n_items), n_own)
        is_allowed = np.zeros(self.n_items, np.uint8)
        is_allowed[choices] = 1
        popular = choices[np.argsort(-self.statistics[choices, TREND], kind="stable")]
        return Choice(is_allowed, popular[:0], popular, min(n_new, len(choices)), n_own)

    def describe(
        self, queries: Queries, choice: Choice, use: Callable[[Counts, Ids, Singles], object]
    ) -> None:
        """Call `use(some queries' positions, candidates, features)` on any thread, for all of them.

        Candidates are padded with -1. Features are by query, feature and candidate.
        """
        width = max(-(-(choice.n_new + choice.n_own) // 16) * 16, 16)
        order = np.arange(len(queries.rows))
        if len(order) > _MANY_QUERIES and len(queries.clicks.columns):
            order, banned = self._near_each_other(queries), queries.banned
            places = np.append(banned.places.take(order, mode="clip"), banned.places[-1])
            queries = queries._replace(
                rows=queries.rows[order], banned=banned._replace(places=places)
            )

        def block(*arguments: Any) -> None:
            *work, start, stop = arguments
            candidates = np.full((stop - start, width), -1, np.int32)
            features = np.zeros(((stop - start) * len(FEATURES), width), np.float32)
            kernels.describe_candidates(
                self._catalogue, queries, choice, Work(*work), candidates, features, start, stop
            )
            use(order[start:stop], candidates, features.reshape(stop - start, -1, width))

        run_blocks(block, even_blocks(len(queries.rows), _BLOCK_CELLS // width), self._workspace)

    def with_terms(self, items: Ids, terms: Terms, n_items: int, edit: Transaction) -> Self:
        """After these items have got these attributes."""
        tables, rank = self._grown(len(self.user_weights) - 1, n_items, edit), len(self.gains)
        tables.terms_of = self.terms_of.replaced(items, terms.rows, n_items, edit)
        owners = items[terms.rows.row_numbers()]
        tables.items_with = _extended(
            self.items_with,
            terms.rows.columns,
            owners,
            terms.rows.values,
            2 * _ITEMS_PER_TERM,
            n_items,
            edit,
        )
        edit.write(tables.vectors[:, rank : rank + terms.vectors.shape[1]], items, terms.vectors)
        edit.write(
            tables.statistics[:, MEAN_RIDGE],
            items,
            terms.vectors @ self.mean_terms,
        )
        return tables

    def updated(
        self,
        users: Ids,
        before: SparseRows,
        after: SparseRows,
        batch: SparseRows,
        n_users: int,
        edit: Transaction,
    ) -> Self:
        """These users' clicks were `before`, and with `batch` they are `after`."""
        n_items, pairs = after.n_columns, distinct(after)
        tables = self._grown(n_users, n_items, edit)
        tables.items_of = self.items_of.replaced(
            users, _bare(pairs).last(LONGEST_ROW), n_users, edit
        )
        edit.write(tables.user_weights, users, _inverse_roots(pairs.counts))
        fresh = pairs.where(~np.isin(_keys(pairs), _keys(before)))
        tables.users_of = _extended(
            self.users_of,
            fresh.columns,
            users[fresh.row_numbers()],
            fresh.values[:, :0],
            LONGEST_ROW,
            n_users,
            edit,
        )
        items = sorted_set(batch.columns)
        tables._count(items, fresh, batch, edit)
        changed = sorted_set(np.append(items, pairs.last(_REFRESHED + 1).columns))
        tables.neighbors = self.neighbors.replaced(
            changed, tables._neighbors_of(changed), n_items, edit
        )
        tables._place(
            items[
                tables.statistics[items, DEGREE]
                <= 2 * np.bincount(items.searchsorted(fresh.columns), minlength=len(items))
            ],
            edit,
        )
        return tables

    def _near_each_other(self, queries: Queries) -> Counts:
        """By their latest item's SVD, so that queries find each other's rows in the cache."""
        places, offsets, items, _ = queries.clicks
        latest = items[offsets[places.take(queries.rows, mode="clip") + 1] - 1]
        return np.lexsort((latest, *(self.vectors[latest, 15:0:-1] > 0).T))

    def _grown(self, n_users: int, n_items: int, edit: Transaction) -> Self:
        tables = copy(self)
        for name in ("statistics", "damping", "vectors"):
            setattr(tables, name, edit.grown(getattr(self, name), n_items + 1))
        tables.user_weights = edit.grown(self.user_weights, n_users + 1)
        tables.popular = edit.appended(
            self.popular, np.arange(self.n_items, n_items, dtype=np.int32)
        )
        if max(n_users, n_items) + 1 < self._room:
            tables._workspace, tables._room = self._workspace, self._room
        return tables

    def _count(self, items: Ids, fresh: SparseRows, batch: SparseRows, edit: Transaction) -> None:
        """Bring the statistics of the batch's items up to date. `fresh` are its new pairs."""
        rows, places = self.statistics[items], items.searchsorted(fresh.columns)
        totals = rows[:, MEAN_VALUE] * (rows[:, DEGREE] + _VALUE_PRIOR)
        totals += np.bincount(places, fresh.values[:, VALUE], len(items))
        rows[:, DEGREE] += np.bincount(places, minlength=len(items))
        rows[:, MEAN_VALUE] = totals / (rows[:, DEGREE] + _VALUE_PRIOR)
        rows[:, INVERSE_ROOT] = _inverse_roots(rows[:, DEGREE])
        is_high = batch.values[:, VALUE] >= self.high
        rows[:, TREND] += np.bincount(items.searchsorted(batch.columns), is_high, len(items))
        edit.write(self.statistics, items, rows)
        edit.write(self.damping, items, rows[:, INVERSE_ROOT] ** 0.6)
        hot = np.union1d(self.hot, items)
        self.hot = hot[np.argsort(-self.statistics[hot, TREND], kind="stable")[:_HOT_ITEMS]]

    def _place(self, items: Ids, edit: Transaction) -> None:
        """Give these items vectors from their users' items, by one more subspace iteration."""
        rank, by_item = len(self.gains), self.users_of.take(items).last(_REFRESHED)
        users, by_item = by_item.compacted()
        others, by_user = self.items_of.take(users).compacted()
        scaled = self.vectors[others, :rank] * self.statistics[others, INVERSE_ROOT, None]
        sums = by_item.times(by_user.times(scaled) * self.user_weights[users, None] ** 2)
        vectors = sums * inverse(self.gains) * self.statistics[items, INVERSE_ROOT, None]
        edit.write(self.vectors[:, :rank], items, vectors)
        edit.write(self.statistics[:, INVERSE_NORM], items, self._inverse_norms(vectors))

    def _inverse_norms(self, vectors: Singles) -> Singles:
        return 1 / (np.sqrt(np.einsum("ij,ij,j->i", vectors, vectors, self.gains**4)) + 1e-9)

    def _postings(self, terms: SparseRows) -> SparseRows:
        """For each term, the items in which it weighs most, a little in favour of popular ones."""
        items = terms.row_numbers()
        order = np.argsort(
            terms.values[:, 0] * (self.statistics[items, DEGREE] + 1) ** 0.1, kind="stable"
        )
        shape = terms.n_columns, len(terms)
        return SparseRows.grouped(
            terms.columns[order], items[order], terms.values[order], shape
        ).last(_ITEMS_PER_TERM)

    def _neighbors_of(self, items: Ids) -> SparseRows:
        rows, weights = (self.users_of, self.items_of), (self.user_weights, self.damping)
        found = list_neighbors(
            items, rows, weights, self.n_neighbors, self.is_ordered, self._workspace
        )
        # An item with very many users is known by a sample of them.
        for row in np.flatnonzero(self.statistics[items, DEGREE] > LONGEST_ROW):
            found.values[found.offsets[row] : found.offsets[row + 1]] *= (
                self.statistics[items[row], DEGREE] / LONGEST_ROW
            )
        return found

    @cached_property
    def _catalogue(self) -> Catalogue:
        rows = self.neighbors, self.users_of, self.items_of, self.terms_of, self.items_with
        dense = (
            self.user_weights,
            self.damping,
            self.statistics,
            self.vectors,
            self.filters,
            self.ease,
        )
        parts: list[Any] = [
            *(x.table for x in rows),
            *dense,
            bool(self.is_ordered),
            float(self.high),
        ]
        return Catalogue(*parts)

    @cached_property
    def _room(self) -> int:
        """The users, items or terms that the work arrays can hold; enough for many updates."""
        return max(len(self.user_weights), len(self.damping), len(self.items_with)) * 5 // 4 + 64

    @cached_property
    def _workspace(self) -> Workspace:
        return work_arrays(self._room + 3, len(self.items_with))

    def _check_state(self) -> None:
        n_items, n_terms = (
            len(check_array("damping", self.damping, np.float32, (None,))) - 1,
            len(self.items_with),
        )
        n_users = len(check_array("the users' weights", self.user_weights, np.float32, (None,))) - 1
        check_array("the statistics", self.statistics, np.float32, (n_items + 1, MEAN_RIDGE + 1))
        width = check_array("the vectors", self.vectors, np.float32, (n_items + 1, None)).shape[1]
        check_array("the filters", self.filters, np.float32, (9, width))
        n_dense = len(check_array("EASE", self.ease, np.float32, (len(self.ease),) * 2))
        parts = self.gains, self.mean_terms
        n_used = sum(len(check_array("weights", x, np.float32, (None,))) for x in parts)
        if (
            width % 16
            or not 0 <= width - n_used < 16
            or n_dense > n_items
            or not (self.damping > 0).all()
        ):
            raise ValueError("the tables differ in size")
        for items in (self.hot, self.popular):
            check_indices("popular items", check_array("items", items, np.int32, (None,)), n_items)
        check_count("the neighbours of an item", self.n_neighbors)
        self.neighbors.check_shape(n_items, n_items, 4 if self.is_ordered else 2)
        self.users_of.check_shape(n_items, n_users, 0)
        self.items_of.check_shape(n_users, n_items, 0)
        self.terms_of.check_shape(n_items, n_terms, 1)
        self.items_with.check_shape(n_terms, n_items, 1)


def _statistics(pairs: SparseRows, is_ordered: bool, high: float) -> Singles:
    size = pairs.n_columns + 1
    table = np.zeros((size, MEAN_RIDGE + 1), np.float32)
    table[:, DEGREE] = degrees = np.bincount(pairs.columns, minlength=size)
    table[:, INVERSE_ROOT] = _inverse_roots(degrees)
    lasts = pairs.columns[pairs.offsets[1:][pairs.counts > 1] - 1]
    table[:, LAST_SHARE] = (np.bincount(lasts, minlength=size) + 0.5) / (degrees + 4)
    table[:, MEAN_VALUE] = np.bincount(pairs.columns, pairs.values[:, VALUE], size) / (
        degrees + _VALUE_PRIOR
    )
    weights = (pairs.values[:, VALUE] >= high).astype(np.float32)
    if is_ordered and len(weights):
        # By rank, so that neither the unit of time nor a mistyped year matters.
        times = pairs.values[:, TIME]
        quantiles = np.sort(times[:: len(times) // 1000 + 1])
        weights *= (
            0.5 ** ((1 - quantiles.searchsorted(times, "right") / len(quantiles)) / _HALF_LIFE)
            + 0.01
        )
    table[:, TREND] = np.bincount(pairs.columns, weights, size)
    return table


def _inverse_roots(degrees: Counts | Doubles | Singles) -> Singles:
    return (np.maximum(degrees, 1) ** -0.5).astype(np.float32)


def _bare(rows: SparseRows) -> SparseRows:
    return rows.with_values(np.empty((len(rows.columns), 0), np.float32))


def _keys(rows: SparseRows) -> Counts:
    return rows.row_numbers().astype(np.int64) << 32 | rows.columns


def _extended(
    table: GrowingRows,
    rows: Ids,
    columns: Ids,
    values: Singles,
    longest: int,
    n_columns: int,
    edit: Transaction,
) -> GrowingRows:
    """With these entries at the ends of their rows, whose oldest ones then go."""
    changed = sorted_set(rows)
    old = table.take(changed)
    owners = np.append(old.row_numbers(), changed.searchsorted(rows)).astype(np.int32)
    entries = np.append(old.columns, columns), np.concatenate([old.values, values])
    new = SparseRows.grouped(owners, *entries, (len(changed), n_columns)).last(longest)
    return table.replaced(changed, new, max(len(table), int(changed.max(initial=-1)) + 1), edit)
