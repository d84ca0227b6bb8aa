"""Ratings that stay on Dask's workers. Only ids, counts and vectors reach the caller.

Every block can be rebuilt from the user's DataFrame, so Dask makes good the loss of a worker.
"""

import math
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.utils import make_meta

from .._compute import stage
from .._compute.contract import Counts, Singles
from .._compute.grouping import offsets_from
from .._core.checks import check_memory
from .._dask import shared, task
from .._lists.rows import SparseRows
from ..data.roles import RATINGS, find_columns
from ..data.tables import as_table
from . import blocks
from .feedback import NO_RATINGS, RatingScale

_BLOCK_RATINGS = 4_000_000
#: Fewer ratings than would fill so many blocks still get them, if they came in as many partitions.
_FEW_BLOCKS = 16
_CENSUSES_A_MERGE = 8
#: The mean and the spread come from about this many ratings.
_SCALE_SAMPLE = 2_000_000
_CODES = {"user": np.int32, "item": np.int32}


def _compute(*tasks: Any) -> tuple[Any, ...]:
    # The vectors are in the graph on purpose: see `shared`.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return dask.compute(*tasks)


class RemoteRows:
    """As `alternating.Rows`."""

    def __init__(self, held: tuple[Any, ...], n_rows: int) -> None:
        self.held, self.n_rows = held, n_rows

    def __len__(self) -> int:
        return self.n_rows

    def solve(self, others: Singles, prior: np.ndarray, ridge: float = 0.0) -> Singles:
        common = shared(others)
        tasks = (task(blocks.solve)(block, common, prior, ridge) for block in self.held)
        solutions = np.empty((self.n_rows, len(prior)), np.float32)
        for rows, part in _compute(*tasks):
            solutions[rows] = part
        return solutions


class RemoteRatings:
    """What the caller knows of a Dask DataFrame of ratings, once `spread` has read it."""

    def __init__(self, frame: Any) -> None:
        self.columns = find_columns(as_table(make_meta(frame)), RATINGS)
        self.frame = frame[list(self.columns.values())] if "rating" in self.columns else frame

    def spread(self) -> tuple[RemoteRows, RemoteRows]:
        """Deal the standardised ratings to the workers, by user and by item."""
        with stage("numbering the ids"):
            parts = dask.persist(*self._partitions())
            self.census = _take_census(parts)
        if not self.census.n_rows:
            raise ValueError(NO_RATINGS)
        with stage("grouping by user"):
            by_user = dask.persist(*self._user_blocks(parts))
            del parts  # the workers keep whatever the caller can still name
            self.scale = _settle_scale(by_user, self.census.n_rows)
            by_user = dask.persist(*(task(blocks.standardised)(x, self.scale) for x in by_user))
            summaries = _compute(*map(task(blocks.summary), by_user))
        self.checksums = [checksum for *_, checksum in summaries]
        self.counts: Counts = np.zeros(len(self.census.users), np.int64)
        for rows, counts, _ in summaries:
            self.counts[rows] = counts
        tables = map(task(blocks.as_frame), by_user)
        meta = _empty_table(**_CODES, rating=np.float32)
        by_item = dask.persist(*map(task(blocks.item_block), self._dealt(tables, meta, "item")))
        users, items, _ = self.census
        return RemoteRows(by_user, len(users)), RemoteRows(by_item, len(items))

    def packed(self) -> SparseRows:
        """Read the frame again, and bring its ratings here by user."""
        offsets = offsets_from(self.counts)
        check_memory("holding the ratings here", 8 * offsets[-1], "use predict, which needs none")
        columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
        rows = SparseRows(offsets, columns, values, len(self.census.items))
        raw = self._user_blocks(self._partitions())
        held = dask.persist(*(task(blocks.standardised)(x, self.scale) for x in raw))
        with stage("fetching the ratings", len(held)) as advance:
            for remote, checksum in zip(held, self.checksums, strict=True):
                [block] = _compute(remote)
                if blocks.summary(block)[-1] != checksum:
                    raise ValueError(f"{blocks.CHANGED}: fit again")
                places, _ = rows.entries_of(block.row_codes)
                columns[places] = block.column_codes[block.entries.columns]
                values[places] = block.entries.values
                advance()
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled model must not depend on a cluster, or on the frame's files."""
        rows = self.packed()
        return SparseRows, (rows.offsets, rows.columns, rows.values, rows.n_columns)

    def _partitions(self) -> list[Any]:
        read, names = task(blocks.read_partition), shared(self.columns)
        return [read(part, names, at) for at, part in enumerate(self.frame.to_delayed())]

    def _user_blocks(self, parts: Any) -> list[Any]:
        meta = _empty_table(**_CODES, rating=np.float64, position=np.int64)
        if "time" in self.columns:
            meta["time"] = make_meta(self.frame)[self.columns["time"]].array
        census, number = shared(self.census), task(blocks.numbered)
        tables = (number(part, census, at, meta) for at, part in enumerate(parts))
        return list(map(task(blocks.user_block), self._dealt(tables, meta, "user")))

    def _dealt(self, tables: Any, meta: pd.DataFrame, column: str) -> list[Any]:
        """Tables that each have all the rows of some values of `column`."""
        n_blocks = max(
            math.ceil(self.census.n_rows / _BLOCK_RATINGS), min(self.frame.npartitions, _FEW_BLOCKS)
        )
        frame = dd.from_delayed(list(tables), meta, verify_meta=False)
        return frame.shuffle(column, ignore_index=True, npartitions=n_blocks).to_delayed()


def _take_census(parts: Any) -> blocks.Census:
    """Merged in a tree, as most partitions repeat most ids."""
    level, step = list(map(task(blocks.Census.of), parts)), _CENSUSES_A_MERGE
    while len(level) > 1:
        level = [task(blocks.joined)(*level[at : at + step]) for at in range(0, len(level), step)]
    return _compute(*level)[0]


def _settle_scale(by_user: Any, n_rows: int) -> RatingScale:
    share = _SCALE_SAMPLE / n_rows
    parts = _compute(*(task(blocks.sample)(block, share) for block in by_user))
    drawn, extremes = map(np.concatenate, zip(*parts, strict=True))
    return RatingScale(drawn if share >= 1 else np.append(drawn, [extremes.min(), extremes.max()]))


def _empty_table(**types: type) -> pd.DataFrame:
    return pd.DataFrame({name: np.empty(0, dtype) for name, dtype in types.items()})
