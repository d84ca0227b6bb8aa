"""A generator of signed networks."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._core.checks import check_between, check_count, check_memory

_START, _SPAN = 1_577_836_800, 3 * 365 * 86_400  # three years from 2020
_CIRCLE_SIZE = 60
_SEGMENTS = ("art", "books", "cars", "clothes", "coins", "games", "phones", "tools")
_TAGS = ("verified", "business", "mobile", "newsletter")


def make_signed_network(
    n_nodes: int = 5_000,
    n_edges: int = 50_000,
    *,
    distrust_share: float = 0.15,
    random_state: int | None = None,
) -> pd.DataFrame:
    """Ratings of +1 and -1 among accounts 0 to n_nodes - 1: source, target, weight and time.

    Activity is heavy-tailed and most ratings stay within circles, which closes triangles. Trust is
    often returned. Distrust comes from harsh raters and goes to strangers and to a few bad
    accounts, which behave well for a while and vouch for each other. No pair repeats, and the rows
    are in order of time, in seconds.

    >>> make_signed_network(100, 500, random_state=0).shape
    (500, 4)
    """
    n_nodes, n_edges = check_count("n_nodes", n_nodes, 4), check_count("n_edges", n_edges)
    check_memory("generating this network", 40 * n_nodes + 120 * n_edges, "ask for a smaller one")
    check_between("distrust_share", distrust_share, 0, 1)
    if n_edges > n_nodes * (n_nodes - 1) // 4:
        raise ValueError(f"{n_nodes:,} nodes allow at most {n_nodes * (n_nodes - 1) // 4:,} edges")
    rng = np.random.default_rng(random_state)
    sources, targets, is_local = _draw_arcs(n_nodes, n_edges, rng)

    joined = 0.8 * rng.random(n_nodes) ** 2
    # Both directions of a pair share their time, up to a short delay, and their rapport.
    _, pair = np.unique(
        np.minimum(sources, targets) * n_nodes + np.maximum(sources, targets), return_inverse=True
    )
    met = np.maximum(joined[sources], joined[targets])
    times = met + (1 - met) * rng.random(n_edges)[pair] + rng.exponential(0.002, n_edges)
    turned = np.where(rng.random(n_nodes) < 0.1, joined + 0.3 * rng.random(n_nodes), np.inf)
    bad_source, bad_target = times > turned[sources], times > turned[targets]
    regard = (
        rng.normal(0, 1.1, n_nodes)[sources]
        + rng.normal(0, 0.8, n_nodes)[targets]
        + np.where(bad_target, np.where(bad_source, 1.0, -4.0), 0)
        + 1.2 * is_local
        + 1.5 * (np.bincount(pair)[pair] > 1)
        + rng.normal(0, 1, n_edges)[pair]
        + rng.logistic(0, 0.5, n_edges)
    )
    names = rng.permutation(n_nodes)
    edges = {
        "source": names[sources],
        "target": names[targets],
        "weight": np.where(regard > np.quantile(regard, distrust_share), 1, -1),
        "time": _START + (times * _SPAN).astype(np.int64),
    }
    return pd.DataFrame(edges).sort_values("time", kind="stable", ignore_index=True)


def make_marketplace(
    n_nodes: int = 3_000, n_edges: int = 30_000, *, random_state: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rated trades whose signs depend on attributes: a table of edges, and one of accounts.

    An edge has source, target, weight, time, amount and true_log_odds, the odds of trust from which
    its sign was drawn. They fall with the amount, and depend on the two ends' segments together. A
    tenth of the amounts are missing. An account's age and tags say nothing.

    >>> trades, accounts = make_marketplace(100, 500, random_state=0)
    >>> list(accounts)
    ['node', 'segment', 'age', 'tags']
    """
    edges = make_signed_network(n_nodes, n_edges, random_state=random_state)
    rng = np.random.default_rng(np.random.SeedSequence(random_state).spawn(1)[0])
    segments = rng.integers(len(_SEGMENTS), size=n_nodes)
    rapport = rng.normal(0, 1.2, (len(_SEGMENTS),) * 2)
    size, is_missing = rng.normal(size=n_edges), rng.random(n_edges) < 0.1
    log_odds = 1.5 + rapport[segments[edges["source"]], segments[edges["target"]]]
    log_odds -= np.where(is_missing, 1, size)
    edges["weight"] = np.where(log_odds + rng.logistic(size=n_edges) > 0, 1, -1)
    edges["amount"] = np.where(is_missing, np.nan, np.exp(4 + size).round(2))
    accounts = {
        "node": np.arange(n_nodes),
        "segment": np.array(_SEGMENTS)[segments],
        "age": np.where(rng.random(n_nodes) < 0.2, np.nan, rng.integers(18, 80, n_nodes)),
        "tags": ["|".join(np.compress(x, _TAGS)) for x in rng.random((n_nodes, len(_TAGS))) < 0.4],
    }
    return edges.assign(true_log_odds=log_odds), pd.DataFrame(accounts)


def _draw_arcs(
    n_nodes: int, n_edges: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """Distinct arcs, and whether each stays in its circle: a run of consecutive nodes."""
    activity = np.minimum(rng.pareto(1.5, n_nodes) + 0.3, np.sqrt(n_nodes) * 2)
    cumulative = np.concatenate([[0], np.cumsum(activity)])

    def draw(
        low: NDArray[np.int64] | int, high: NDArray[np.int64] | int, size: int
    ) -> NDArray[np.int64]:
        at = rng.uniform(cumulative[low], cumulative[high], size)
        return np.minimum(np.searchsorted(cumulative, at, side="right") - 1, n_nodes - 1)

    keys = np.empty(0, np.int64)
    while len(keys) < n_edges:
        size = max(n_edges - len(keys), n_edges // 10, 100)
        sources = draw(0, n_nodes, size)
        circle, stays = sources - sources % _CIRCLE_SIZE, rng.random(size) < 0.6
        circle_end = np.minimum(circle + _CIRCLE_SIZE, n_nodes)
        targets = draw(circle * stays, np.where(stays, circle_end, n_nodes), size)
        both_ways = np.stack([sources * n_nodes + targets, targets * n_nodes + sources], axis=1)
        kept = np.stack([sources != targets, (sources != targets) & (rng.random(size) < 0.35)], 1)
        keys = pd.unique(np.concatenate([keys, both_ways[kept]]))
    sources, targets = np.divmod(keys[:n_edges], n_nodes)
    return sources, targets, sources // _CIRCLE_SIZE == targets // _CIRCLE_SIZE
