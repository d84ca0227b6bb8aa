"""What one Dask worker does with its share of the ratings. Nothing here knows of Dask."""

import zlib
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .._compute.contract import Doubles, Ids, Singles
from .._lists.rows import SparseRows
from ..data.columns import FROM_FILES, Column
from ..data.id_index import UNSEEN, IdIndex
from ..data.ids import IdColumn
from ..data.roles import RATINGS
from ..data.tables import as_table
from .feedback import RatingScale
from .inputs import as_feedback, distinct_pairs, values_of

CHANGED = "the Dask DataFrame gave other ratings when it was read again"


class Partition(NamedTuple):
    users: IdColumn
    items: IdColumn
    values: Doubles
    #: Unparsed, as one partition may not show whether day or month comes first.
    times: pd.Series | None


class Census(NamedTuple):
    """The ids in some consecutive partitions, in the order in which they were met."""

    users: IdIndex
    items: IdIndex
    n_rows: int

    @classmethod
    def of(cls, part: Partition) -> Self:
        users, items = (IdIndex.factorize(ids)[0] for ids in (part.users, part.items))
        return cls(users, items, len(part.values))


def joined(*parts: Census) -> Census:
    users, items, sizes = zip(*parts, strict=True)
    return Census(_union(users), _union(items), sum(sizes))


def _union(indexes: tuple[IdIndex, ...]) -> IdIndex:
    return IdIndex.factorize(
        *(IdColumn(index.ids, match=FROM_FILES.id_match) for index in indexes)
    )[0]


def read_partition(table: pd.DataFrame, columns: dict[str, Any], number: int) -> Partition:
    try:
        rows = as_feedback(as_table(table, origin=FROM_FILES), RATINGS, columns)
    except ValueError as error:
        raise ValueError(f"partition {number}, {error}") from error
    times = table[columns["time"]] if "time" in columns else None
    return Partition(rows.sources, rows.targets, values_of(rows), times)


def numbered(part: Partition, census: Census, number: int, meta: pd.DataFrame) -> pd.DataFrame:
    """A partition by code. A shuffle loses the order of the rows, so each carries its position."""
    if not len(part.values):
        return meta
    users, items = census.users.locate(part.users), census.items.locate(part.items)
    if UNSEEN in users or UNSEEN in items:
        raise ValueError(CHANGED)
    positions = (number << 36) + np.arange(len(users))
    table = pd.DataFrame(
        {"user": users, "item": items, "rating": part.values, "position": positions}, copy=False
    )
    return table if part.times is None else table.assign(time=part.times.array)


class Block(NamedTuple):
    """Whole rows of the matrix, numbered among themselves, as are the columns that they use."""

    row_codes: Ids
    column_codes: Ids
    entries: SparseRows

    @classmethod
    def of(cls, rows: Any, columns: Any, values: Any, times: Column | None = None) -> Self:
        (rows, row_codes), (columns, column_codes) = (
            pd.factorize(codes, sort=True, size_hint=1024) for codes in (rows, columns)
        )
        shape = len(row_codes), len(column_codes)
        offsets, kept_columns, at = distinct_pairs(
            rows.astype(np.int32), columns.astype(np.int32), shape, times
        )
        return cls(row_codes, column_codes, SparseRows(offsets, kept_columns, values[at], shape[1]))


def user_block(table: pd.DataFrame) -> Block:
    """Of a repeated pair the latest is kept. The ratings are still on their own scale."""
    table = table.sort_values("position", kind="stable")
    users, items, ratings = (table[name].to_numpy() for name in ("user", "item", "rating"))
    return Block.of(users, items, ratings, Column.of(table["time"]) if "time" in table else None)


def item_block(table: pd.DataFrame) -> Block:
    return Block.of(*(table[name].to_numpy() for name in ("item", "user", "rating")))


def sample(block: Block, share: float) -> tuple[Doubles, Doubles]:
    """A random share of the ratings, and the lowest and highest of all."""
    values: Any = block.entries.values
    drawn = np.random.default_rng(0).random(len(values)) < share
    return values[drawn], values[[values.argmin(), values.argmax()] if len(values) else []]


def standardised(block: Block, scale: RatingScale) -> Block:
    return block._replace(entries=block.entries.with_values(scale.encode(block.entries.values)))


def as_frame(block: Block) -> pd.DataFrame:
    entries = block.entries
    users, items = block.row_codes[entries.row_numbers()], block.column_codes[entries.columns]
    return pd.DataFrame({"user": users, "item": items, "rating": entries.values}, copy=False)


def summary(block: Block) -> tuple[Ids, np.ndarray, int]:
    """The rows, their numbers of ratings, and a checksum."""
    checksum = 0
    for part in (*block[:2], block.entries.offsets, block.entries.columns, block.entries.values):
        checksum = zlib.crc32(np.ascontiguousarray(part).data, checksum)
    return block.row_codes, block.entries.counts, checksum


def solve(block: Block, others: Singles, prior: np.ndarray, ridge: float) -> tuple[Ids, Singles]:
    return block.row_codes, block.entries.solve(others[block.column_codes], prior, ridge)
