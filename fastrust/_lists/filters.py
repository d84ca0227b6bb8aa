"""Which items a list may hold: the arguments `items=` and `exclude=`."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._compute.contract import Counts, Ids
from ..data.id_index import UNSEEN, IdIndex
from ..data.ids import IdColumn
from ..data.interactions import as_ids, as_pairs
from ..data.names import ITEM, USER, named
from ..data.roles import RATINGS
from ..data.tables import as_table, is_frame, listed, stored_cells

_NO_IDS = np.empty(0, np.int32)


class Filters(NamedTuple):
    #: The items to choose among, ascending; None is every item.
    choices: Ids | None = None
    #: Pairs of a query's position and an item that it may not get.
    queries: Counts = _NO_IDS.astype(np.int64)
    items: Ids = _NO_IDS


class Sides(NamedTuple):
    """A model's users and items, and the names that their columns had."""

    users: IdIndex
    items: IdIndex
    columns: Mapping[str, Hashable]

    def asked_users(self, users: Any) -> IdColumn:
        """None is everyone."""
        return IdColumn(self.users.ids) if users is None else as_ids(users, USER, self.columns)

    def asked_items(self, items: Any) -> tuple[IdColumn, Ids]:
        """The ids and their numbers. None is every item, and an unseen one raises."""
        asked = IdColumn(self.items.ids) if items is None else as_ids(items, ITEM, self.columns)
        codes = self.items.locate(asked)
        if (unseen := codes == UNSEEN).any():
            raise ValueError(f"the item {asked.values[unseen].tolist()[0]!r} is not in the model")
        return asked, codes

    def filters(self, asked: IdColumn | None, items: Any, exclude: Any) -> Filters:
        """For the users `asked`, or for one session. Unseen items are skipped."""
        choices = None
        if items is not None:
            codes = self.items.locate(as_ids(items, ITEM, self.columns))
            choices = np.unique(codes[codes != UNSEEN])
        if exclude is None:
            return Filters(choices)
        exclude = self._listed(exclude)
        if isinstance(exclude, IdColumn):
            among = np.arange(len(self.items), dtype=np.int32) if choices is None else choices
            return Filters(among[~np.isin(among, self.items.locate(exclude))])
        if asked is None:
            raise ValueError("a session has no user, so exclude= takes a list of items")
        return Filters(choices, *self._excluded_pairs(asked, *exclude))

    def _listed(self, exclude: Any) -> IdColumn | list[IdColumn]:
        """A column of items, or the two columns of pairs."""
        if sp.issparse(exclude):
            return [IdColumn.of(codes) for codes in stored_cells(exclude).coords]
        shape: tuple[int, ...] = getattr(exclude, "shape", ())
        is_two_arrays = type(exclude) is tuple and any(getattr(x, "shape", ()) for x in exclude)
        if is_frame(exclude) and len(labels := as_table(exclude).labels) > 1:
            names_user = USER.matches(labels) or named(labels, self.columns.get("user", "user"))
            if ITEM.matches(labels) and not names_user:
                raise ValueError(
                    f"exclude= has no column of users among {listed(labels)}: pass the column of "
                    "items alone, or call the users' column user"
                )
        if isinstance(exclude, dict) or is_two_arrays or (len(shape) == 2 and shape[1] > 1):
            return list(as_pairs(exclude, RATINGS, self.columns))
        column = as_ids(exclude, ITEM, self.columns)
        # A tuple is a pair, unless it is itself an item.
        has_tuples = len(column.listed) and isinstance(column.listed[0], tuple)
        if has_tuples and (self.items.locate(column) == UNSEEN).all():
            return list(as_pairs(column.values.tolist(), RATINGS))
        return column

    def _excluded_pairs(
        self, asked: IdColumn, users: IdColumn, items: IdColumn
    ) -> tuple[Counts, Ids]:
        """Users are matched to the queries by id, so unseen ones count too."""
        _, [owners, askers] = self.users.number(users, asked)
        pairs = pd.DataFrame({"user": owners, "item": self.items.locate(items)})
        pairs = pairs[pairs["item"] != UNSEEN]
        pairs = pairs.merge(pd.DataFrame({"user": askers, "query": np.arange(len(askers))}))
        return pairs["query"].to_numpy(), pairs["item"].to_numpy()
