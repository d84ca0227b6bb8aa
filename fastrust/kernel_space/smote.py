"""SMOTE in feature space: synthetic points that exist only as mixtures of two real ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from .._compute import even_blocks, kernels, run_blocks
from .._compute.contract import Doubles, Floats, Ids
from .._core.checks import check_memory
from .kernel import Kernel
from .nearest import nearest
from .rows import Rows


class Points(NamedTuple):
    """Point i is (1 - steps[i]) phi(row seeds[i]) + steps[i] phi(row neighbors[i])."""

    seeds: Ids
    neighbors: Ids
    steps: Doubles

    @classmethod
    def real(cls, rows: ArrayLike) -> Self:
        ids = np.asarray(rows, np.int32)
        return cls(ids, ids, np.zeros(len(ids)))

    @classmethod
    def joined(cls, parts: Sequence["Points"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Any) -> "Points":
        return Points(self.seeds[chosen], self.neighbors[chosen], self.steps[chosen])

    def compacted(self) -> tuple[Ids, "Points"]:
        """The rows that the points use, and the points in terms of those alone."""
        used, places = np.unique(np.concatenate(self[:2]), return_inverse=True)
        seeds, neighbors = places.astype(np.int32).reshape(2, -1)
        return used, Points(seeds, neighbors, self.steps)

    def mixed(self, values: Doubles) -> Doubles:
        """A linear function's values at the points, from those at the rows."""
        at_seeds = values.take(self.seeds)
        return at_seeds + self.steps * (values.take(self.neighbors) - at_seeds)

    def folded(self, coefs: Doubles, n_rows: int) -> Doubles:
        """Weights on the points as weights on the rows."""
        far = coefs * self.steps
        sums: Any = np.bincount(self.seeds, coefs - far, n_rows)
        return sums + np.bincount(self.neighbors, far, n_rows)

    def mixing_matrix(self, n_rows: int) -> Any:
        places = np.tile(np.arange(len(self.steps)), 2), np.concatenate(self[:2])
        shares = np.concatenate([1 - self.steps, self.steps])
        return sp.csr_array((shares, places), (len(self.steps), n_rows))


def draw_points(seeds: Ids, choices: Ids, n_points: int, rng: np.random.Generator) -> Points:
    """Random points between seeds and their own rows of `choices`."""
    picks = rng.integers(choices.size, size=n_points)
    ends = seeds[picks // choices.shape[1]], choices.ravel()[picks]
    return Points(ends[0].astype(np.int32), ends[1].astype(np.int32), rng.random(n_points))


def oversample(
    kernel: Kernel, rows: Rows, members: Ids, n_points: int, k: int, rng: np.random.Generator
) -> Points:
    """Points among the rows `members`. k shrinks to fit, and a lone row is repeated."""
    k = min(k, len(members) - 1)
    choices = members[nearest(kernel, k, rows[members])[1]] if k and n_points else members[:, None]
    return draw_points(members, choices, n_points, rng)


def augment_gram(K: ArrayLike, seeds: ArrayLike, neighbors: ArrayLike, steps: ArrayLike) -> Floats:
    """The Gram matrix of n real points followed by m synthetic ones, from the real points' own.

    Synthetic point j lies `steps[j]` of the way from point `seeds[j]` to point `neighbors[j]` in
    feature space. Under a Gaussian kernel its diagonal entry is therefore below 1.

    >>> augment_gram([[1.0, 0.0], [0.0, 1.0]], [0], [1], [0.25]).tolist()
    [[1.0, 0.0, 0.75], [0.0, 1.0, 0.25], [0.75, 0.25, 0.625]]
    """
    real = np.asarray(K)
    if real.ndim != 2 or real.shape[0] != real.shape[1] or real.dtype.kind not in "fiub":
        raise ValueError(
            f"K must be a dense square matrix of real numbers, not of shape {real.shape}"
        )
    dtype = np.dtype(np.float32 if real.dtype == np.float32 else np.float64)
    shares = np.ascontiguousarray(steps, dtype)
    if shares.ndim != 1 or not np.shape(seeds) == np.shape(neighbors) == shares.shape:
        raise ValueError("seeds, neighbors and steps must be lists of one length")
    if (outside := ~((shares >= 0) & (shares <= 1))).any():
        raise ValueError(f"steps[{outside.argmax()}] is not between 0 and 1")
    ends = _indices("seeds", seeds, len(real)), _indices("neighbors", neighbors, len(real))
    size = len(real) + len(shares)
    check_memory(
        f"a {size:,} x {size:,} Gram matrix",
        size**2 * dtype.itemsize,
        "use KernelSMOTESVC, which never builds it",
    )
    out = np.empty((size, size), dtype)
    bounds = even_blocks(size, 2**21 // max(size, 1))
    run_blocks(kernels.augment_rows, bounds, np.ascontiguousarray(real, dtype), *ends, shares, out)
    return out


def _indices(name: str, values: ArrayLike, n_rows: int) -> Ids:
    indices = np.asarray(values)
    if indices.size and indices.dtype.kind not in "iu":
        raise ValueError(f"{name} must be whole numbers")
    if (outside := (indices < 0) | (indices >= n_rows)).any():
        raise ValueError(f"{name}[{outside.argmax()}] is not one of K's {n_rows} rows")
    return indices.astype(np.int32)
