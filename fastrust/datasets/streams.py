"""A generated stream with a rare class, and related domains to learn from."""

from typing import NamedTuple

import numpy as np

from .._compute.contract import Counts, Doubles
from .._core.checks import check_between, check_count, check_memory
from .._core.model import Seed, make_rng


class Stream(NamedTuple):
    X: Doubles
    y: Counts
    sources: list[tuple[Doubles, Counts]]


def make_stream(
    n_rows: int = 2000,
    n_features: int = 10,
    *,
    n_sources: int = 3,
    n_source_rows: int = 500,
    rare_share: float = 0.1,
    shift: float = 0.5,
    random_state: Seed = None,
) -> Stream:
    """Normal rows labelled 0, and two rare clusters labelled 1 on either side of them.

    No line separates the classes. In each domain the clusters have moved by about `shift` times
    their distance from the centre.

    >>> X, y, sources = make_stream(100, 4, random_state=0)
    >>> X.shape, len(sources)
    ((100, 4), 3)
    """
    check_between("rare_share", rare_share, 0, 1)
    n_values = check_count("n_features", n_features) * (
        3 * check_count("n_rows", n_rows)
        + check_count("n_sources", n_sources, 0) * check_count("n_source_rows", n_source_rows)
    )
    check_memory("generating this stream", 8 * n_values, "ask for fewer rows or features")
    rng = make_rng(random_state)
    axis = rng.normal(size=n_features)
    axis /= np.linalg.norm(axis)

    def domain(size: int) -> tuple[Doubles, Counts]:
        moved = [axis, -axis] + shift * rng.normal(size=(2, n_features)) / np.sqrt(n_features)
        centres = 3.5 * moved / np.linalg.norm(moved, axis=1, keepdims=True)
        y = (rng.random(size) < rare_share).astype(np.int64)
        return rng.normal(size=(size, n_features)) + y[:, None] * centres[
            rng.integers(2, size=size)
        ], y

    sources = [domain(n_source_rows) for _ in range(n_sources)]
    return Stream(*domain(n_rows), sources)
