"""Score-and-select against a full sort."""

import numpy as np
import pytest
from scipy.special import expit

from fastrust._lists.rows import offsets_from
from fastrust._lists.top_items import Banned, Catalogue, Gate, top_items


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("n_items, k", [(0, 3), (1, 1), (128, 2), (300, 10), (300, 999)])
def test_top_items_equal_a_stable_sort(n_items, k, gated):
    rng = np.random.default_rng(k)
    # Whole numbers make products exact, and ties common.
    queries, items = (rng.integers(-3, 4, (n, 5)).astype(np.float32) for n in (61, n_items))
    is_seen = rng.random((61, n_items)) < np.linspace(0, 1, 61)[:, None]
    offsets = offsets_from(is_seen.sum(axis=1))
    banned = Banned(offsets[:-1], offsets[1:], np.nonzero(is_seen)[1].astype(np.int32))
    scores, gate = queries @ items.T, None
    if gated:
        left, right = (rng.integers(-1, 2, (n, 3)).astype(np.float32) for n in (61, n_items))
        stars = left[:, :2] @ right[:, :2].T + left[:, 2:] + right[:, 2]
        scores = np.where(scores > 0, scores * expit(0.7 * (stars - 0.3)), scores)
        gate = Gate(left, right, 0.3, 0.7)
    found = top_items(queries, Catalogue.of(items), k, banned, gate)
    for query in range(61):
        order = np.argsort(-scores[query], kind="stable")
        best, mine = order[~is_seen[query, order]][:k], found.queries == query
        assert found.items[mine].tolist() == best.tolist()
        assert found.ranks[mine].tolist() == list(range(1, len(best) + 1))
        np.testing.assert_allclose(found.scores[mine], scores[query, best], rtol=1e-5)
