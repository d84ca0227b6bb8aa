"""The simple lists that evaluations print beside every model."""

from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._compute.grouping import offsets_from, run_positions
from .._lists.filters import Sides
from .._lists.top_items import Ranked
from ..data.id_index import IdIndex
from ..data.interactions import as_interactions
from ..data.roles import WEIGHTED_CLICKS
from .neighbors import nearest_by_cosine

_NEIGHBORS, _BLOCK_USERS = 100, 1024


class MostPopular:
    """The items with the most users. With repeats, a user's own most frequent come first."""

    def fit(self, clicks: Any) -> Self:
        rows = as_interactions(clicks, WEIGHTED_CLICKS)
        (user_index, [users]), (item_index, [items]) = map(
            IdIndex.factorize, (rows.sources, rows.targets)
        )
        self.sides, shape = (
            Sides(user_index, item_index, rows.columns),
            (len(user_index) + 1, len(item_index)),
        )
        #: By user and item, how often. The last row is an unseen user's.
        self.counts = sp.csr_array((np.ones(len(users), np.float32), (users, items)), shape)
        self.degrees = np.bincount(self.counts.indices, minlength=shape[1])
        return self

    def recommend(self, users: Any, k: int, repeats: bool = False) -> pd.DataFrame:
        asked = self.sides.asked_users(users)
        codes, parts = self.sides.users.locate(asked, len(self.sides.users)), []
        popular = np.argsort(-self.degrees, kind="stable")
        for first in range(0, len(codes), _BLOCK_USERS):
            own = self.counts[codes[first : first + _BLOCK_USERS]]
            # Enough popular items to fill each list, with scores below any other.
            lengths = np.minimum(np.diff(own.indptr) + k, len(popular))
            filler = popular[run_positions(0, lengths)]
            tiny = 1e-9 * self.degrees[filler] / self.degrees.max()
            scores = self._scores(own) + sp.csr_array(
                (tiny, filler, offsets_from(lengths)), own.shape
            )
            cells = (scores if repeats else scores - scores.multiply(own.sign())).tocoo()
            order = np.lexsort((cells.col, -cells.data, cells.row))
            ranks = run_positions(1, np.bincount(cells.row))
            best = order[ranks <= k]
            parts.append(
                (first + cells.row[best], cells.col[best], ranks[ranks <= k], cells.data[best])
            )
        return Ranked(*map(np.concatenate, zip(*parts, strict=True))).to_frame(
            asked, self.sides.items
        )

    def _scores(self, own: Any) -> Any:
        return own


class ItemNeighbors(MostPopular):
    """Item-kNN: the sum over a user's items of their cosines with their 100 nearest."""

    def fit(self, clicks: Any) -> Self:
        super().fit(clicks)
        self.cosines = nearest_by_cosine(self.counts, _NEIGHBORS)
        return self

    def _scores(self, own: Any) -> Any:
        return own.sign() @ self.cosines + own
