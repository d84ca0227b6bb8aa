import numpy as np

from ...contract import Doubles, Floats, Ids, Singles
from .._jit import helper, twin

_PANEL = 16
_TILE_ROWS, _TILE_COLUMNS, _RUN = 192, 384, 96


@helper
def _offer(distances: Doubles, indices: Ids, row: int, distance: float, index: int) -> float:
    k = at = distances.shape[1]
    while at > 0 and (distance, index) < (distances[row, at - 1], indices[row, at - 1]):
        if at < k:
            distances[row, at], indices[row, at] = distances[row, at - 1], indices[row, at - 1]
        at -= 1
    if at < k:
        distances[row, at], indices[row, at] = distance, index
    return distances[row, k - 1]


@twin
def nearest_in_block(
    queries: Floats,
    query_ids: Ids,
    rows: Ids,
    row_scales: Singles,
    row_halves: Singles,
    row_floors: Singles,
    points: Floats,
    point_ids: Ids,
    panels: Ids,
    column_scales: Singles,
    column_halves: Singles,
    column_floors: Singles,
    floor_scale: float,
    mirrored: bool,
    distances: Doubles,
    indices: Ids,
    row_start: int,
    row_stop: int,
    column_start: int,
    column_stop: int,
) -> None:
    # BLAS fills a tile, and a vectorised count skips the runs of it that hold no candidate.
    n_features, depth = points.shape[1], 2 * rows.shape[1]
    strip = np.empty((_TILE_ROWS, depth), np.float32)
    space = np.empty(_TILE_ROWS * _TILE_COLUMNS, np.float32)
    for left in range(column_start, column_stop, _TILE_COLUMNS):
        width = min(_TILE_COLUMNS, column_stop - left)
        columns = np.empty((depth, width), np.float32)
        for at in range(0, width, _PANEL):
            panel = panels[(left + at) // _PANEL].view(np.int16)
            for feature in range(depth):
                first = feature // 2 * 2 * _PANEL + feature % 2
                for lane in range(_PANEL):
                    scale = column_scales[left + at + lane]
                    columns[feature, at + lane] = panel[first + 2 * lane] * scale
        last = min(row_stop, left + width) if mirrored else row_stop
        for top in range(row_start, last, _TILE_ROWS):
            height = min(_TILE_ROWS, last - top)
            tile = space[: height * width].reshape(height, width)
            for at in range(height):
                coarse, scale = rows[top + at].view(np.int16), row_scales[top + at]
                for feature in range(depth):
                    strip[at, feature] = coarse[feature] * scale
            np.dot(strip[:height], columns, tile)
            for row in range(top, min(top + height, len(query_ids))):
                half, query = row_halves[row], query_ids[row]
                for first in range(left, left + width, _RUN):
                    floor, n_hits = row_floors[row], np.int32(0)
                    here, there = np.uint64((row - top) * width + first - left), np.uint64(first)
                    for step in range(np.uint64(_RUN)):
                        value = space[here + step] - column_halves[there + step] - half
                        hit = (value >= floor) | (value >= column_floors[there + step])
                        n_hits = np.int32(n_hits + hit)
                    if not n_hits:
                        continue
                    for column in range(
                        max(first, row + 1) if mirrored else first,
                        min(first + _RUN, len(point_ids)),
                    ):
                        value = tile[row - top, column - left] - column_halves[column] - half
                        if value < row_floors[row] and value < column_floors[column]:
                            continue
                        point, distance = point_ids[column], 0.0
                        for feature in range(n_features):
                            gap = np.float64(queries[query, feature]) - points[point, feature]
                            distance += gap * gap
                        row_floors[row] = floor_scale * _offer(
                            distances, indices, row, distance, point
                        )
                        if mirrored:
                            column_floors[column] = floor_scale * _offer(
                                distances, indices, column, distance, query
                            )


@twin
def nearest_in_gram(
    block: Doubles,
    row_diagonal: Doubles,
    column_diagonal: Doubles,
    first_point: int,
    first_own: int,
    distances: Doubles,
    indices: Ids,
) -> None:
    for row in range(len(block)):
        worst = distances[row, -1]
        for at in range(block.shape[1]):
            distance = row_diagonal[row] + column_diagonal[at] - 2 * block[row, at]
            if distance < worst and first_point + at != first_own + row:
                worst = _offer(distances, indices, row, max(distance, 0.0), first_point + at)
