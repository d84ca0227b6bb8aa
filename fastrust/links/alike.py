"""Nodes as vectors of their attributes, and each node's most alike others."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from .._compute import serial_blas
from .._compute.contract import Ids, Singles
from ..data.attributes import GAP
from ..data.encoding import Encoded
from ..kernel_space.kernel import Kernel
from ..kernel_space.nearest import nearest

N_ALIKE = 50
#: Vectors are as wide as fits in so many numbers, within these bounds.
_NUMBERS, _NARROWEST, _WIDEST = 2**24, 16, 384
_LEVEL_WIDTH = 16
#: The axes, and the worth of an attribute, are learnt from at most so many rows.
_SAMPLE = 50_000
#: Among so many nodes the search is exact. More are first halved into blocks of at most this size.
_BLOCK_NODES = 2**13
#: An attribute counts if related nodes are nearer in it than chance, by so many standard errors.
_MIN_SCORE = 3.0


def unit_rows(vectors: Singles) -> Singles:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[:, None]


@serial_blas()
def term_vectors(nodes: Mapping[str, Encoded], rng: np.random.Generator) -> dict[str, Singles]:
    """For each attribute of tags or words, its leading singular vectors. A gap is zeros."""
    vectors = {}
    for name, rows in nodes.items():
        if sp.issparse(rows) and len(filled := np.flatnonzero(np.diff(rows.indptr))):
            sample = rows[rng.permutation(filled)[:_SAMPLE]]
            width, seed = min(_width(rows.shape[0]), *sample.shape), int(rng.integers(2**31))
            found = unit_rows(
                rows @ randomized_svd(sample, width, n_iter=3, random_state=seed)[2].T
            )
            found[filled] -= found[filled].mean(axis=0)
            vectors[name] = np.ascontiguousarray(unit_rows(found), np.float32)
    return vectors


@serial_blas()
def most_alike(
    nodes: Mapping[str, Encoded],
    vectors: Mapping[str, Singles],
    links: tuple[Ids, Ids],
    sides: Sequence[Ids],
    rng: np.random.Generator,
) -> Ids:
    """For each row of `nodes`, the N_ALIKE most alike of its side, best first; -1 is none.

    An attribute weighs 1 / r - 1 / c, where r is the mean squared distance of nodes that are linked
    or share a neighbour, and c that of any two. So a useless one weighs nothing.
    """
    n_rows = max(values.shape[0] for values in nodes.values())
    alike, related = np.full((n_rows, N_ALIKE), -1, np.int32), _related(*links, len(sides), rng)
    for side in sides:
        side, width = side[side < n_rows], 2 * _width(n_rows)
        pairs = [x[:, np.isin(x, side).all(axis=0)] for x in related]
        joined = np.zeros((len(side), 0), np.float32)
        for block in _blocks(nodes, vectors, rng):
            if weight := max(_weight(block, x, rng) for x in pairs):
                joined = np.hstack([joined, np.float32(np.sqrt(weight)) * block[side]])
            if joined.shape[1] > width:
                joined = joined @ np.linalg.eigh(joined.T @ joined)[1][:, -width // 2 :]
        is_described = joined.any(axis=1)
        side, joined = side[is_described], unit_rows(joined[is_described])
        joined += 1e-3 * rng.standard_normal(joined.shape, np.float32)  # ties fall at random
        for rows in _halved(joined, np.arange(len(side)), rng):
            if k := min(N_ALIKE, max(len(rows) - 1, 0)):
                alike[side[rows], :k] = side[rows][nearest(Kernel("linear"), k, joined[rows])[1]]
    return alike


def _width(n_nodes: int) -> int:
    return int(np.clip(_NUMBERS // n_nodes, _NARROWEST, _WIDEST))


def _blocks(
    nodes: Mapping[str, Encoded], vectors: Mapping[str, Singles], rng: np.random.Generator
) -> Iterator[Singles]:
    """Each attribute as unit rows: a number is an angle, and a level a random direction."""
    yield from vectors.values()
    for values in nodes.values():
        if sp.issparse(values):
            continue
        if values.dtype.kind == "f":
            filled = np.sort(values[~np.isnan(values)])
            angles = np.pi * filled.searchsorted(values) / max(len(filled), 1)
            block = np.column_stack([np.cos(angles), np.sin(angles)]) * (values == values)[:, None]
            yield block.astype(np.float32)
        else:
            levels = unit_rows(rng.standard_normal((values.max() + 2, _LEVEL_WIDTH), np.float32))
            levels[GAP] = 0
            yield levels[values]


def _related(sources: Ids, targets: Ids, n_sides: int, rng: np.random.Generator) -> list[Ids]:
    """Samples of pairs, each as two rows: that share a target, a source, and an edge."""
    found = []
    for shared, others in ((targets, sources), (sources, targets)):
        step = len(shared) // (4 * _SAMPLE) + 1
        rows = rng.permutation(np.flatnonzero(shared % step == 0))[: 8 * _SAMPLE]
        rows = rows[np.argsort(shared[rows], kind="stable")]
        first, second = rows[:-1], rows[1:]
        is_pair = (shared[first] == shared[second]) & (others[first] != others[second])
        found.append(np.array([others[first], others[second]])[:, is_pair])
    if n_sides == 1:
        rows = rng.choice(len(sources), min(len(sources), _SAMPLE), replace=False)
        found.append(np.array([sources[rows], targets[rows]]))
    return [np.unique(pairs, axis=1)[:, :_SAMPLE] for pairs in found]


def _weight(block: Singles, pairs: Ids, rng: np.random.Generator) -> float:
    u, v = block[pairs]
    is_filled = u.any(axis=1) & v.any(axis=1)
    if not is_filled.any():
        return 0.0
    u, v = u[is_filled], v[is_filled]
    related, chance = (((u - x) ** 2).sum(axis=1) for x in (v, rng.permutation(v)))
    error = np.sqrt((related.var() + chance.var()) / len(u))
    if chance.mean() - related.mean() <= _MIN_SCORE * error:
        return 0.0
    return float(1 / max(related.mean(), 1e-3 * chance.mean()) - 1 / chance.mean())


def _halved(points: Singles, rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Blocks of near rows, by cutting at the median of the widest axis."""
    if len(rows) <= _BLOCK_NODES:
        yield rows
        return
    sample = points[rng.choice(rows, _BLOCK_NODES // 4)]
    axis = np.linalg.eigh(np.cov(sample.T))[1][:, -1].astype(np.float32)
    order = np.argpartition(points[rows] @ axis, len(rows) // 2)
    for half in np.split(rows[order], [len(rows) // 2]):
        yield from _halved(points, half, rng)
