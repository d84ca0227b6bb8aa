"""The recommended model for lists."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute import even_blocks, serial_blas, stage
from .._compute.contract import Counts, Doubles, Ids, Singles
from .._compute.contract.groups import Choice, Queries
from .._compute.grouping import has_repeats, run_positions, sorted_set
from .._core.checks import check_count
from .._core.model import Model, Seed, all_or_nothing, incremental, make_rng
from .._dask import by_partition, lists_by_partition
from .._lists.filters import Filters, Sides
from .._lists.growth import GrowingRows
from .._lists.rows import SparseRows
from .._lists.top_items import Ranked, empty_lists
from ..data.attributes import Attributes, place_rows, take_rows
from ..data.id_index import UNSEEN, IdIndex
from ..data.ids import id_table
from ..data.interactions import Interactions, as_ids, as_interactions, as_pairs, as_session
from ..data.names import ITEM, USER
from ..data.node_tables import NodeAttributes, read_node_table, tables_by_side
from ..data.roles import EDGES, RATINGS, WEIGHTED_CLICKS
from ..graph import Graph
from .clicks import ClickFormat, by_user, distinct, usual_span
from .examples import NO_ROWS, find_examples
from .features import COUNT, FEATURES, NEED_ORDER, NEED_RATINGS, NEED_VALUES, TIME, VALUE
from .network import PADDING, Network, chances
from .reasons import likeness, pair_likeness
from .tables import Tables, Terms
from .terms import ItemTerms

#: Candidates from outside a history; twice as many where EASE makes a longer list worth ranking.
_CANDIDATES, _OWN_CANDIDATES = 112, 64
#: Up to so many given items are all ranked.
_FEW_CHOICES = 2000
#: Everything is learnt again once the clicks have grown by one in so many.
_REFIT_STEP = 10
_RECENT_REASONS, _BLOCK_PAIRS = 500, 256
_TREND, _LENGTH, _FRIENDS = map(FEATURES.index, ("trend", "history_length", "friend_count"))
_DEGREE, _RIDGE, _APPEAL = map(FEATURES.index, ("degree", "term_ridge", "mean_term_ridge"))


class Recommender(Model):
    """Lists of items from clicks, counts or ratings. There is nothing to tune.

    Walks between items, alike users and an SVD find candidates, and a small network ranks them. It
    has no parameters for a user, so a session, a new user and an old one are served alike.

    Examples
    --------
    >>> from fastrust.datasets import make_clicks
    >>> clicks, items = make_clicks(200, 100, 2000, random_state=0)
    >>> model = Recommender(random_state=0).fit(clicks, item_attributes=items)
    >>> list(model.recommend([1, 2], k=3)), len(model.recommend_for([5, 7], k=3))
    (['user', 'item', 'rank', 'score'], 3)
    """

    job = "clicks"

    tables_: Tables

    def __init__(self, *, random_state: Seed = None) -> None:
        self.random_state = random_state

    @all_or_nothing
    def fit(self, clicks: Any, item_attributes: NodeAttributes = None, friends: Any = None) -> Self:
        """Learn from a table, rows or a sparse matrix of user, item[, count or rating][, time].

        With times it learns what comes next, and with ratings it aims at the high ones. Repeats all
        count. `item_attributes` is a table by item, and may list items that have no clicks.
        `friends` are pairs of users, who need have no clicks either.
        """
        rows = as_interactions(clicks, WEIGHTED_CLICKS)
        if not len(rows):
            raise ValueError("there are no clicks: pass rows of user and item")
        self.columns_, self.format_ = dict(rows.columns), ClickFormat.of(rows, clicks)
        self.seed_ = int(make_rng(self.random_state).integers(2**31))
        self.users_, [users] = IdIndex.factorize(rows.sources)
        self.items_, [items] = IdIndex.factorize(rows.targets)
        self.item_attributes_: Attributes = {}
        if item_attributes is not None:
            self._take_attributes(item_attributes, None)
        self.friends_ = GrowingRows.of(self._read_friends(friends))
        # Without times, the order of the rows must play no part.
        keys = (
            rows.require_times()
            if self.format_.span and np.ptp(rows.require_times())
            else np.random.default_rng(self.seed_).random(len(rows), np.float32)
        )
        log = by_user(users, items, self.format_.entries(rows), keys, self._shape)
        del rows, users, items, keys
        self._learn(log)
        return self

    @incremental
    @serial_blas()
    def update(
        self, clicks: Any = None, item_attributes: NodeAttributes = None, *, refit: bool = True
    ) -> Self:
        """Add clicks, and add or replace items' attributes; all or none. They count at once.

        Everything is learnt again each time that the clicks have grown by a tenth, unless `refit`
        is False. Clicks without times are taken to be the latest.
        """
        self._require_fitted()
        if item_attributes is not None:
            if self.terms_ is None:
                raise ValueError("this model has no attributes of items: fit again to give it some")
            items = self._take_attributes(item_attributes, self.item_attributes_)
            terms = Terms(*self.terms_.encode(take_rows(self.item_attributes_, items), len(items)))
            self.tables_ = self.tables_.with_terms(
                items, terms, len(self.items_), self._transaction
            )
        if clicks is not None:
            rows = as_interactions(clicks, WEIGHTED_CLICKS, remembered=self.columns_)
            if len(rows):
                self.format_.check(rows, clicks)
                self._add(rows, refit)
        return self

    @all_or_nothing
    def forget(self, users: Any) -> Self:
        """Remove these users, their clicks and friendships, and the items that only they knew.

        All is learnt again from the rest, so pass many users at once. Unseen ones are skipped.
        """
        self._require_fitted()
        codes = self.users_.locate(as_ids(users, USER, self.columns_))
        if (codes == UNSEEN).all():
            return self
        kept = np.setdiff1d(np.arange(len(self.users_), dtype=np.int32), codes)
        log, friends = self.clicks_.take(kept), self.friends_.take(kept)
        if not len(log.columns):
            raise ValueError("no clicks would be left: delete the model instead")
        described = [np.flatnonzero(x.is_filled()) for x in self.item_attributes_.values()]
        items = sorted_set(np.concatenate([log.columns, *described]))
        friends = friends.where(np.isin(friends.columns, kept))
        self.friends_ = GrowingRows.of(
            friends.with_columns(kept.searchsorted(friends.columns), len(kept))
        )
        self.users_, self.items_ = IdIndex(self.users_.ids[kept]), IdIndex(self.items_.ids[items])
        self.item_attributes_ = take_rows(self.item_attributes_, items)
        self._learn(log.with_columns(items.searchsorted(log.columns), len(items)))
        return self

    @lists_by_partition
    def recommend(
        self,
        users: Any = None,
        k: int = 10,
        items: Any = None,
        exclude: Any = None,
        repeats: bool = False,
    ) -> pd.DataFrame:
        """Up to k items for each user, or for all users: user, item, rank and score.

        A score is the item's share of the user's next choice among the candidates. A user's own
        items are listed only with `repeats`. `items` limits the choice to those known ones, and
        `exclude` is a list of items or a table of (user, item) pairs. A user without clicks or
        friends gets what is popular now.
        """
        self._require_fitted()
        asked = self._sides.asked_users(users)
        rows = self.users_.locate(asked, len(self.users_))
        filters = self._sides.filters(asked, items, exclude)
        queries = Queries(rows, self.clicks_.table, self.friends_.table, NO_ROWS)
        return self._rank(queries, k, filters, repeats, self._score).to_frame(asked, self.items_)

    def recommend_for(
        self,
        history: Any,
        k: int = 10,
        items: Any = None,
        exclude: Any = None,
        repeats: bool = False,
    ) -> pd.DataFrame:
        """As `recommend`, for a session's items, oldest first: item, rank and score.

        A table may also have their times, counts or ratings. The model does not change, and items
        that it has not seen are skipped.
        """
        self._require_fitted()
        session = self._session(history)
        queries = Queries(np.zeros(1, np.int32), GrowingRows.of(session).table, NO_ROWS, NO_ROWS)
        found = self._rank(
            queries, k, self._sides.filters(None, items, exclude), repeats, self._score
        )
        return id_table(
            item=self.items_.ids[found.items],
            rank=found.ranks,
            score=found.scores.astype(np.float64),
        )

    def similar_items(self, items: Any = None, k: int = 10) -> pd.DataFrame:
        """The k items most like each, by their users and attributes: item, similar, rank and score.

        Scores run from 0 to 1. An item that the model has not seen raises.
        """
        self._require_fitted()
        asked, codes = self._sides.asked_items(items)
        rows = np.arange(len(codes), dtype=np.int32)
        alone = SparseRows(
            np.arange(len(codes) + 1), codes, self.format_.plain(len(codes)), len(self.items_)
        )
        queries = Queries(rows, GrowingRows.of(alone).table, NO_ROWS, NO_ROWS)

        def score(candidates: Ids, features: Singles) -> Singles:
            scores = likeness(features)
            candidates[scores <= 0] = -1
            return scores

        found = self._rank(queries, k, Filters(), False, score)
        return found.to_frame(asked, self.items_, ("item", "similar"))

    def explain(self, pairs: Any, k: int = 3, history: Any = None) -> pd.DataFrame:
        """For each (user, item), up to k items of the user's that are most like it.

        The columns are pair, which is its row; user; item; because; rank; and score, the likeness.
        A pair has no rows if nothing of the user's is like the item. With a session's `history`,
        `pairs` is a list of items instead, and there is no user.
        """
        self._require_fitted()
        check_count("k", k)
        if history is None:
            users, items = as_pairs(pairs, RATINGS, self.columns_)
            log, rows = self.clicks_, self.users_.locate(users, len(self.users_))
        else:
            items = as_ids(pairs, ITEM, self.columns_)
            log, rows = (
                GrowingRows.of(self._session(history)),
                np.zeros(len(items.values), np.int32),
            )
        codes, parts = self.items_.locate(items), []
        for first in even_blocks(len(rows), _BLOCK_PAIRS)[:-1] or [0]:
            own = distinct(log.take(rows[first : first + _BLOCK_PAIRS])).last(_RECENT_REASONS)
            own = own.where(
                (own.values[:, VALUE] >= self.format_.high)
                & (codes[first + own.row_numbers()] != UNSEEN)
            )
            owners = first + own.row_numbers()
            scores = pair_likeness(self.tables_, codes[owners], own.columns)
            scores[codes[owners] == own.columns] = 1
            order, ranks = np.lexsort((-scores, owners)), run_positions(1, own.counts)
            kept = (ranks <= k) & (scores[order] > 0)
            parts.append(
                (owners[order][kept], own.columns[order][kept], ranks[kept], scores[order][kept])
            )
        at, because, ranks, scores = map(np.concatenate, zip(*parts, strict=True))
        who = {"user": users.values[at]} if history is None else {}
        return id_table(
            pair=at.astype(np.int64),
            **who,
            item=items.values[at],
            because=self.items_.ids[because],
            rank=ranks,
            score=scores,
        )

    @by_partition("score")
    @serial_blas()
    def decision_function(self, pairs: Any) -> Doubles:
        """For each (user, item), the item's share of the user's next choice, as in `recommend`.

        The user's items here join their usual candidates, also those that they have met already. An
        unseen item scores 0.
        """
        self._require_fitted()
        users, items = as_pairs(pairs, RATINGS, self.columns_)
        rows, codes = self.users_.locate(users, len(self.users_)), self.items_.locate(items)
        scores = np.zeros(len(rows))
        for row, at in pd.Series(rows).groupby(rows).indices.items():
            at = at[codes[at] != UNSEEN]
            queries = Queries(
                np.array([row], np.int32), self.clicks_.table, self.friends_.table, NO_ROWS
            )
            usual = self._rank(queries, _n_candidates(self.tables_), Filters(), False, self._score)
            choices = sorted_set(np.append(codes[at], usual.items))
            found = self._rank(queries, max(len(choices), 1), Filters(choices), True, self._score)
            shares = np.zeros(len(choices))
            shares[choices.searchsorted(found.items)] = found.scores
            scores[at] = shares[choices.searchsorted(codes[at])]
        return scores

    @by_partition("known")
    def is_known(self, pairs: Any) -> NDArray[np.bool_]:
        """False where the user or the item was never seen."""
        self._require_fitted()
        users, items = as_pairs(pairs, RATINGS, self.columns_)
        return (self.users_.locate(users) != UNSEEN) & (self.items_.locate(items) != UNSEEN)

    @property
    def _sides(self) -> Sides:
        return Sides(self.users_, self.items_, self.columns_)

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.users_), len(self.items_)

    def _take_attributes(self, given: NodeAttributes, known: Attributes | None) -> Ids:
        """Note these items' attributes, and return their numbers."""
        labels = [self.columns_.get("item", "item")]
        [table] = tables_by_side(given, (), labels, False)
        if table is None:
            raise TypeError("item_attributes= takes a table with a row for each item")
        ids, attributes = read_node_table(table, None if known else self.items_, labels, known)
        n_clicked, (self.items_, [items]) = len(self.items_), self.items_.extended(ids)
        if known is None and not (items < n_clicked).any():
            raise ValueError(
                f"no row of the attributes is of an item that has clicks: those have ids such as "
                f"{self.items_.ids[:1].tolist()[0]!r}, and the rows {ids.listed[:3].tolist()}"
            )
        self.item_attributes_ = place_rows(self.item_attributes_, items, attributes)
        return sorted_set(items)

    def _read_friends(self, friends: Any) -> SparseRows:
        """A friendship holds both ways."""
        keys = np.empty(0, np.int64)
        if friends is not None:
            friends = friends.to_frame() if isinstance(friends, Graph) else friends
            pairs = as_interactions(friends, EDGES.pairs)
            n_clicking, (self.users_, ends) = (
                len(self.users_),
                self.users_.extended(pairs.sources, pairs.targets),
            )
            if len(pairs) and min(map(np.min, ends)) >= n_clicking:
                raise ValueError(
                    "none of the friends has clicks: check that their ids are the users'"
                )
            first, second = np.r_[ends[0], ends[1]], np.r_[ends[1], ends[0]]
            keys = sorted_set((first.astype(np.int64) << 32 | second)[first != second])
        users, others = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        return SparseRows.grouped(
            users, others, np.empty((len(keys), 0), np.float32), (len(self.users_),) * 2
        )

    @serial_blas()
    def _learn(self, log: SparseRows) -> None:
        if not len(log.columns):
            raise ValueError("every count is 0, so there are no clicks")
        n_items, is_ordered = log.n_columns, bool(np.ptp(log.values[:, TIME]))
        rng, table_rng = np.random.default_rng(self.seed_).spawn(2)
        self.terms_ = ItemTerms(self.item_attributes_, n_items) if self.item_attributes_ else None
        terms = (
            Terms(*self.terms_.encode(self.item_attributes_, n_items))
            if self.terms_
            else Terms.none(n_items)
        )
        n_own = _OWN_CANDIDATES * has_repeats(log.row_numbers(), log.columns)
        has_values = n_own or np.ptp(log.values[:, VALUE]) or np.ptp(log.values[:, COUNT])
        skipped = NEED_ORDER * (not is_ordered) + NEED_VALUES * (not has_values)
        skipped += NEED_RATINGS * (self.format_.scale is None)

        def build(clicks: SparseRows) -> Tables:
            with stage("linking items"):
                return Tables(clicks, terms, is_ordered, self.format_.high, table_rng)

        def choose(tables: Tables) -> Choice:
            return tables.choice(None, _n_candidates(tables), n_own)

        examples = find_examples(log, self.friends_, build, choose, is_ordered, rng)
        self.network_ = Network(examples, skipped, rng)
        self.tables_, self.clicks_ = build(log), GrowingRows.of(log)
        self.n_learnt_ = self.n_clicks_ = len(log.columns)
        self.latest_ = usual_span(log.values[:, TIME])[1]

    def _add(self, rows: Interactions, refit: bool) -> None:
        entries, edit = self.format_.entries(rows), self._transaction
        self.users_, [users] = self.users_.extended(rows.sources)
        self.items_, [items] = self.items_.extended(rows.targets)
        moved = sorted_set(users)
        before, shape = self.clicks_.take(moved), (len(moved), len(self.items_))
        owners = moved.searchsorted(users).astype(np.int32)
        if rows.time_column is None:  # they follow their user's clicks, and all that was learnt
            latest = np.full(len(moved), self.latest_, np.float32)
            np.maximum.at(latest, before.row_numbers(), before.values[:, TIME])
            entries[:, TIME] = latest[owners]
        batch = by_user(owners, items, entries, entries[:, TIME], shape)
        parts = [(x.row_numbers(), x.columns, x.values) for x in (before, batch)]
        owners, items, entries = map(np.concatenate, zip(*parts, strict=True))
        after = by_user(owners, items, entries, entries[:, TIME], shape)
        self.clicks_ = self.clicks_.replaced(moved, after, len(self.users_), edit)
        self.n_clicks_ += len(batch.columns)
        if refit and _REFIT_STEP * (self.n_clicks_ - self.n_learnt_) >= self.n_learnt_:
            self._learn(self.clicks_.packed())
        else:
            self.tables_ = self.tables_.updated(moved, before, after, batch, len(self.users_), edit)

    def _session(self, history: Any) -> SparseRows:
        rows = as_session(history, self.columns_)
        self.format_.check(rows, history)
        items = self.items_.locate(rows.targets)
        is_known = items != UNSEEN
        items, entries = items[is_known], self.format_.entries(rows)[is_known]
        keys = entries[:, TIME] if rows.time_column is None else rows.require_times()[is_known]
        return by_user(np.zeros(len(items), np.int32), items, entries, keys, (1, len(self.items_)))

    def _score(self, candidates: Ids, features: Singles) -> Singles:
        scores = self.network_.score(features)
        if self.terms_ and (is_cold := (features[:, _DEGREE] == 0) & (candidates >= 0)).any():
            _order_by_attributes(scores, features, is_cold)
        if not features[:, _LENGTH, 0].all():
            is_stranger = (features[:, _LENGTH, 0] == 0) & (features[:, _FRIENDS, 0] == 0)
            scores[is_stranger] = np.log(
                features[is_stranger, _TREND] + 1e-4 * np.exp(features[is_stranger, _APPEAL])
            )
        scores[candidates < 0] = PADDING
        return chances(scores)

    def _rank(
        self,
        queries: Queries,
        k: int,
        filters: Filters,
        repeats: bool,
        score: Callable[[Ids, Singles], Singles],
    ) -> Ranked:
        tables, choices = self.tables_, filters.choices
        k = min(check_count("k", k), tables.n_items)
        n_new = max(_n_candidates(tables), k)
        if choices is not None and len(choices) <= _FEW_CHOICES:
            n_new = len(choices)
        if len(filters.items):
            shape = len(queries.rows), tables.n_items
            banned = (
                filters.queries.astype(np.int32),
                filters.items,
                np.empty((len(filters.items), 0), np.float32),
            )
            queries = queries._replace(
                banned=GrowingRows.of(SparseRows.grouped(*banned, shape)).table
            )
        choice = tables.choice(choices, n_new, max(_OWN_CANDIDATES, k) * bool(repeats))
        best, scores = empty_lists(len(queries.rows), min(k, choice.n_new + choice.n_own))

        def keep(rows: Counts, candidates: Ids, features: Singles) -> None:
            found = score(candidates, features)
            found[candidates < 0] = -1
            order = (-found).argsort(axis=1, kind="stable")[:, : best.shape[1]]
            order += np.arange(0, found.size, found.shape[1])[:, None]
            best[rows], scores[rows] = candidates.take(order), found.take(order)

        with serial_blas() if len(queries.rows) > 1 else nullcontext():  # it costs a small call 5%
            tables.describe(queries, choice, keep)
        return Ranked.of(best, scores)

    def _check_state(self) -> None:
        (n_users, n_items), tables = self._shape, self.tables_
        self.clicks_.check_shape(n_users, n_items, TIME + 1)
        self.friends_.check_shape(n_users, n_users, 0)
        if (len(tables.user_weights) - 1, tables.n_items) != (n_users, n_items) or len(
            self.clicks_
        ) != n_users:
            raise ValueError("the parts of the model differ in size")
        sizes = (self.terms_.n_terms, len(self.terms_.common)) if self.terms_ else (0, 0)
        if sizes != (len(tables.items_with), len(tables.mean_terms)):
            raise ValueError("the terms differ in number")


def _order_by_attributes(scores: Singles, features: Singles, is_cold: NDArray[np.bool_]) -> None:
    """Items without clicks keep their best score, and follow the ridge below it.

    A network that is trained on such items only learns them by heart, as there are so few.
    """
    appeal = features[:, _RIDGE] + 0.5 * features[:, _APPEAL]
    best, top = (
        np.max(x, 1, keepdims=True, where=is_cold, initial=PADDING) for x in (scores, appeal)
    )
    size = np.max(np.abs(appeal), 1, keepdims=True, where=is_cold, initial=1e-12)
    np.copyto(scores, best + 3 * (appeal - np.maximum(top, -size)) / size, where=is_cold)


def _n_candidates(tables: Tables) -> int:
    return 2 * _CANDIDATES - 16 if len(tables.ease) else _CANDIDATES
