"""The best items for many queries, a block at a time."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .._compute import even_blocks, kernels, run_blocks, serial_blas
from .._compute.contract import Counts, Ids, Singles
from .._core.checks import check_memory
from ..data.id_index import IdIndex
from ..data.ids import IdColumn, id_table
from .rows import NO_TABLE, SparseRows

_PANEL, _GROUP = 128, 48
_BLOCK_PAIRS = 1_000_000
_BYTES_PER_RESULT = 64


class Catalogue(NamedTuple):
    """Item vectors as the kernel reads them."""

    panels: Singles
    n_items: int

    @classmethod
    def of(cls, vectors: Singles) -> Self:
        n_items, depth = vectors.shape
        padded = np.pad(vectors, ((0, -n_items % _PANEL), (0, 0)), constant_values=np.nan)
        panels = padded.reshape(-1, _PANEL, depth).transpose(0, 2, 1)
        return cls(np.ascontiguousarray(panels).reshape(-1, _PANEL), n_items)


class Banned(NamedTuple):
    """Query q may not get items[starts[q]:ends[q]], which ascend."""

    starts: Counts
    ends: Counts
    items: Ids

    @classmethod
    def rows_of(cls, history: SparseRows, users: np.ndarray) -> Self:
        """Each user's history. The user after the last has none."""
        ends = history.offsets[np.minimum(users + 1, len(history))]
        return cls(history.offsets[users], ends, history.columns)


class Gate(NamedTuple):
    """Multiplies a positive score by sigmoid(slope * (these vectors' prediction - level))."""

    queries: Singles = NO_TABLE
    items: Singles = NO_TABLE
    level: float = 0.0
    slope: float = 0.0


class Ranked(NamedTuple):
    """A row for each result, by query and then by rank, which counts from 1."""

    queries: Counts
    items: Ids
    ranks: Counts
    scores: Singles

    @classmethod
    def of(cls, items: Ids, scores: Singles) -> Self:
        """From a row for each query, best first and padded with -1."""
        rows, places = np.nonzero(found := items >= 0)
        return cls(rows, items[found], places + 1, scores[found])

    def to_frame(
        self,
        asked: IdColumn,
        items: IdIndex,
        names: tuple[str, str] = ("user", "item"),
        **more: Any,
    ) -> pd.DataFrame:
        """Who asked, the item, its rank and its score; `more` adds or replaces columns."""
        ends = dict(zip(names, (asked.values[self.queries], items.ids[self.items]), strict=True))
        return id_table(
            **ends | {"rank": self.ranks, "score": self.scores.astype(np.float64)} | more
        )


def empty_lists(n_queries: int, k: int) -> tuple[Ids, Singles]:
    """Room for each query's k items and their scores."""
    check_memory("this list", _BYTES_PER_RESULT * n_queries * k, "ask for a smaller k")
    return np.empty((n_queries, k), np.int32), np.empty((n_queries, k), np.float32)


@serial_blas()
def top_items(
    queries: Singles, catalogue: Catalogue, k: int, banned: Banned, gate: Gate | None = None
) -> Ranked:
    """Up to k items for each query, by their product. Of equals, the earlier item comes first."""
    items, scores = empty_lists(len(queries), max(min(k, catalogue.n_items), 1))
    groups = max(_BLOCK_PAIRS // (_GROUP * max(catalogue.n_items, _PANEL)), 1)
    arguments = queries, catalogue.panels, *banned, *(gate or Gate()), items, scores
    run_blocks(kernels.top_items, even_blocks(len(queries), groups * _GROUP), *arguments)
    return Ranked.of(items, scores)
