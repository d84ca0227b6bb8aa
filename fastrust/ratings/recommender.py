"""Lists of items, for every rating model."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._compute.contract import Ids, Singles
from .._core.caching import cached_property
from .._core.checks import check_choice, check_count
from ..data.ids import IdColumn, id_table
from ..data.interactions import as_ids, as_pairs
from ..data.names import ITEM, USER
from ..data.roles import RATINGS
from ..data.tables import stored_cells
from .ranking import Banned, Catalogue, Gate, top_items
from .rows import with_bias
from .updating import UpdatableModel

#: How fast the chance of a high rating rises with the prediction, per standard deviation.
_SLOPE = 1.5
_HIGHEST_LEVEL = 5.0  # beyond it the chances keep their ratios, until they all underflow


class RatingModel(UpdatableModel):
    """A factor model that recommends."""

    def recommend(
        self,
        users: Any = None,
        k: int = 10,
        items: Any = None,
        exclude: Any = None,
        by: str = "relevance",
    ) -> pd.DataFrame:
        """Up to k items for each user, or for all users: user, item, rank, score and rating.

        An item that the user has rated, liked or clicked is never listed. `items` limits the choice
        to those known ones. `exclude` is a list of items, or a table of (user, item) pairs.

        By "relevance" the score is how likely the user is to meet the item, times the chance of a
        high rating. By "rating" it is the prediction before clipping. Of equal scores, the item
        that the model met first leads. An unseen user gets what is popular and well rated.
        """
        self._require_fitted()
        check_count("k", k)
        check_choice("by", by, ("relevance", "rating"))
        asked = (
            IdColumn(self.users_.index.ids) if users is None else as_ids(users, USER, self.columns_)
        )
        codes = self.users_.locate(asked)
        banned, choices = self._filters(asked, codes, items, exclude)
        vectors = self.users_.vectors[codes]
        if by == "rating":
            queries, gate = with_bias(vectors[:, :-1], 1), None
        else:
            gated = self.items_.vectors if choices is None else self.items_.vectors[choices]
            queries = self._taste.users[codes]
            gate = Gate(vectors, gated, min(float(self.scale_.level), _HIGHEST_LEVEL), _SLOPE)
        found = top_items(queries, self._catalogue(by, choices), k, banned, gate)
        best = found.items if choices is None else choices[found.items]
        scores = found.scores.astype(np.float64)
        if by == "rating":
            scores = self.scale_.decode(found.scores + vectors[found.queries, -1], clip=False)
        return id_table(
            user=asked.values[found.queries],
            item=self.items_.index.ids[best],
            rank=found.ranks,
            score=scores,
            rating=self.scale_.decode(self._predict(codes[found.queries], best)),
        )

    def similar_items(self, items: Any = None, k: int = 10) -> pd.DataFrame:
        """The k items nearest to each, by the cosine of their factors: item, similar, rank, score.

        Where nearly all ratings are alike, nearness is by who met them. An item that the model has
        not seen has no neighbours, and raises.
        """
        self._require_fitted()
        check_count("k", k)
        ids = self.items_.index.ids
        asked = IdColumn(ids) if items is None else as_ids(items, ITEM, self.columns_)
        codes = self.items_.locate(asked)
        if (unseen := codes == len(ids)).any():
            raise ValueError(f"the item {asked.values[unseen].tolist()[0]!r} is not in the model")
        itself = Banned(np.arange(len(codes)), np.arange(1, len(codes) + 1), codes)
        found = top_items(self._directions(codes), self._by_direction, k, itself)
        return id_table(
            item=asked.values[found.queries],
            similar=ids[found.items],
            rank=found.ranks,
            score=found.scores.astype(np.float64).clip(-1, 1),
        )

    def _filters(
        self, asked: IdColumn, codes: Ids, items: Any, exclude: Any
    ) -> tuple[Banned, Ids | None]:
        """What each query may not get, as positions among the choices; None is every item."""
        history, rows = self._rows_of(codes)
        banned = Banned.rows_of(history, rows)
        if items is None and exclude is None:
            return banned, None
        n_items = len(self.items_)
        choices = None
        if items is not None:
            choices = np.setdiff1d(
                self.items_.locate(as_ids(items, ITEM, self.columns_)), np.int32(n_items)
            )
        known = np.flatnonzero(codes < len(self.users_))
        entries, offsets = history.entries_of(rows[known])
        queries, seen = np.repeat(known, np.diff(offsets)), history.columns[entries]
        if exclude is not None:
            exclude = self._listed(exclude)
            if isinstance(exclude, IdColumn):
                among = np.arange(n_items, dtype=np.int32) if choices is None else choices
                choices = among[~np.isin(among, self.items_.locate(exclude))]
            else:
                more = self._excluded_pairs(asked, *exclude)
                queries, seen = np.append(queries, more[0]), np.append(seen, more[1])
        if choices is not None:
            places = np.searchsorted(choices, seen)
            is_choice = np.append(choices, -1)[places] == seen
            queries, seen = queries[is_choice], places[is_choice]
        keys = np.sort(queries * n_items + seen)
        bounds = np.searchsorted(keys, np.arange(len(codes) + 1) * n_items)
        return Banned(bounds[:-1], bounds[1:], (keys % n_items).astype(np.int32)), choices

    def _listed(self, exclude: Any) -> IdColumn | list[IdColumn]:
        """A column of items, or the two columns of pairs."""
        if sp.issparse(exclude):
            return [IdColumn.of(codes) for codes in stored_cells(exclude).coords]
        shape: tuple[int, ...] = getattr(exclude, "shape", ())
        is_two_arrays = type(exclude) is tuple and any(getattr(x, "shape", ()) for x in exclude)
        if isinstance(exclude, dict) or is_two_arrays or (len(shape) == 2 and shape[1] > 1):
            return list(as_pairs(exclude, RATINGS, self.columns_))
        column = as_ids(exclude, ITEM, self.columns_)
        # A tuple is a pair, unless it is itself an item.
        if (
            len(column.listed)
            and isinstance(column.listed[0], tuple)
            and not self._has_tuple_items(column)
        ):
            return list(as_pairs(column.values.tolist(), RATINGS))
        return column

    def _has_tuple_items(self, column: IdColumn) -> bool:
        return bool((self.items_.locate(column) < len(self.items_)).any())

    def _excluded_pairs(self, asked: IdColumn, users: IdColumn, items: IdColumn) -> tuple[Any, Any]:
        """As (query, item). Users are matched to the queries by id, so unseen ones count too."""
        _, [owners, askers] = self.users_.index.number(users, asked)
        pairs = pd.DataFrame({"user": owners, "item": self.items_.locate(items)})
        pairs = pairs[pairs["item"] < len(self.items_)]
        pairs = pairs.merge(pd.DataFrame({"user": askers, "query": np.arange(len(askers))}))
        return pairs["query"].to_numpy(), pairs["item"].to_numpy()

    def _catalogue(self, by: str, choices: Ids | None) -> Catalogue:
        if choices is None:
            return self._by_rating if by == "rating" else self._by_taste
        return Catalogue.of((self.items_.vectors if by == "rating" else self._taste.items)[choices])

    def _forget_catalogues(self) -> None:
        for name in ("_by_rating", "_by_taste", "_by_direction"):
            self.__dict__.pop(name, None)

    def _directions(self, items: Ids | slice) -> Singles:
        factors = (self._taste.items if self.scale_.is_uniform else self.items_.vectors)[items, :-1]
        return factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-20)

    @cached_property
    def _by_rating(self) -> Catalogue:
        return Catalogue.of(self.items_.vectors[:-1])

    @cached_property
    def _by_taste(self) -> Catalogue:
        return Catalogue.of(self._taste.items[:-1])

    @cached_property
    def _by_direction(self) -> Catalogue:
        return Catalogue.of(self._directions(slice(-1)))
