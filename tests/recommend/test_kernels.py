"""The kernels against dense formulas, on small random logs."""

import numpy as np
import pytest

import fastrust as fr
from fastrust._compute import kernels
from fastrust._compute.contract.groups import Queries
from fastrust.recommend import features as columns
from fastrust.recommend.examples import NO_ROWS
from fastrust.recommend.features import FEATURES


def fitted(seed, is_ordered):
    rng = np.random.default_rng(seed)
    clicks, items = fr.datasets.make_clicks(60, 70, 700, repeat_share=0.2, random_state=seed)
    clicks = clicks.assign(rating=rng.integers(1, 6, len(clicks)))
    friends = rng.integers(60, size=(80, 2))
    model = fr.Recommender(random_state=0).fit(
        clicks if is_ordered else clicks.drop(columns="time"), items, friends
    )
    # New users and items, and rows that have moved in their pools.
    return model.update([(70, 80, 5), (70, 3, 2), (1, 80, 4)], {"item": [80], "category": ["c0"]})


def dense(table, shape, field=None):
    rows, cells = table.take(np.arange(shape[0])), np.zeros(shape)
    cells[rows.row_numbers(), rows.columns] = 1 if field is None else rows.values[:, field]
    return cells


@pytest.mark.parametrize("k", [3, 300])
@pytest.mark.parametrize("is_ordered", [False, True])
def test_neighbors(is_ordered, k):
    tables = fitted(0, is_ordered).tables_
    n, tables.n_neighbors = tables.n_items, k
    sums = np.zeros((n, n, 4))
    for user in range(len(tables.items_of)):
        row = tables.items_of.take([user]).columns
        for a, i in enumerate(row):
            for b, j in enumerate(row):
                near = is_ordered * (0 < abs(a - b) <= 10) / max(abs(a - b), 1)
                sums[i, j] += (i != j) * np.array(
                    [len(row) ** -0.6, 1, near * (b > a), near * (b < a)]
                )
    merits = (sums.sum(axis=2) - sums[..., 1]) * tables.damping[:-1]
    found = tables._neighbors_of(np.arange(n, dtype=np.int32))
    for item in range(n):
        row = found.take(np.array([item]))
        np.testing.assert_allclose(row.values, sums[item, row.columns, : 2 + 2 * is_ordered], 1e-5)
        best = np.sort(merits[item][merits[item] > 0])[-k:]
        np.testing.assert_allclose(np.sort(merits[item, row.columns]), best, 1e-5)


def expected_features(model, user):
    """By name, for every item; and which items are new to the user."""
    tables, (n_users, n) = model.tables_, model._shape
    log = model.clicks_.take([user])
    items = list(dict.fromkeys(log.columns[::-1]))
    counts = np.array([log.values[log.columns == x, columns.COUNT].sum() for x in items])
    values = np.array([log.values[log.columns == x, columns.VALUE][-1] for x in items]) + np.log(
        counts
    )
    liking = np.exp(0.7 * (values - values.mean()) / (values.std() + 0.01))
    recency, last = np.maximum(0.7 ** np.arange(len(items)), 1e-8), np.arange(len(items)) == 0
    weights = recency + 0.1 if tables.is_ordered else np.ones(len(items))
    degree, root, unit, *copied = tables.statistics[:-1].T.astype(float)
    damping, met = tables.damping[:-1], dense(tables.items_of, (n_users, n))
    links = [
        dense(tables.neighbors, (n, n), x) if x < 2 + 2 * tables.is_ordered else np.zeros((n, n))
        for x in range(4)
    ]
    walk, _, after, before = (x[items] * root[items, None] * damping for x in links)
    cosine = links[1][items] * root[items, None] * root
    alike = met[:, items] @ damping[items] * tables.user_weights[:-1] / np.sqrt(len(items))
    friends = model.friends_.take([user]).columns
    terms = dense(tables.terms_of, (n, len(tables.items_with)), 0)
    own = np.eye(n)[items]
    filtered = [tables.vectors[items] * row @ tables.vectors[:-1].T for row in tables.filters]
    worth = np.where(values - np.log(counts) >= tables.high, 1, 0.5)
    ease = worth @ np.pad(tables.ease, (0, n - len(tables.ease)))[items]
    found = {
        "walk": walk.sum(axis=0),
        "liked_walk": liking @ walk,
        "from_share": root[items] ** 2 @ links[0][items],
        "to_share": links[0][items].sum(axis=0) * root**2,
        "cosine": cosine.sum(axis=0),
        "cosine_squared": (cosine**2).sum(axis=0),
        "linked": (cosine > 0).sum(axis=0),
        "best_cosine": cosine.max(axis=0),
        "best_confidence": (links[1][items] / (degree[items, None] + 3)).max(axis=0),
        "alike_users": alike @ met * damping,
        "most_alike_users": alike**3 @ met,
        "ease": ease,
        "recent_walk": recency @ walk * tables.is_ordered,
        "last_cosine": cosine[0] * tables.is_ordered,
        "after_recent": recency @ after,
        "before_recent": recency @ before,
        "after_last": after[0],
        "before_last": before[0],
        "near_any": (after + before).sum(axis=0),
        "friends": met[friends].sum(axis=0) / max(len(friends), 1),
        "close_friends": ((1 + met[friends][:, items].sum(axis=1)) * tables.user_weights[friends])
        ** 2
        @ met[friends],
        "terms": terms @ terms[items].mean(axis=0),
        "recent_terms": terms @ (weights @ terms[items]),
        "last_terms": terms @ terms[items[0]],
        "best_term": (terms * terms[items].mean(axis=0)).max(axis=1),
        "own_count": counts @ own,
        "own_recency": 1 / np.arange(1, len(items) + 1) @ own,
        "own_liking": liking @ own,
        **{
            name: root[items] @ x / root for name, x in zip(FEATURES[31:35], filtered, strict=False)
        },
        "liked_svd": (root[items] * liking) @ filtered[4] / root,
        "svd_cosine": unit[items] @ filtered[5] * unit / len(items),
        "last_svd_cosine": (unit[items] * last) @ filtered[6] * unit,
        "recent_svd_cosine": (unit[items] * recency / recency.sum()) @ filtered[7] * unit,
        "term_ridge": filtered[8].mean(axis=0),
        "degree": degree,
        **dict(zip(("last_share", "mean_value", "trend", "mean_term_ridge"), copied, strict=True)),
        "history_length": np.full(n, len(items)),
        "history_value": np.full(n, values.mean()),
        "history_degree": np.full(n, np.exp(np.log(degree[items]).mean())),
        "friend_count": np.full(n, len(friends)),
    }
    profile = np.sqrt(terms[items].mean(axis=0) * (weights @ terms[items]) / len(items))
    by_side = found["friends"] + profile @ dense(tables.items_with, terms.T.shape, 0)
    sources = [
        weights @ walk,
        alike**2 @ met * damping,
        recency @ (after + before / 2),
        by_side,
        ease.clip(0),
    ]
    is_new = ~own.any(axis=0)
    scales = 1, 1, 1, 0.7 if len(friends) else 0.3, 2
    found["retrieval"] = sum(
        w * x / max(x[is_new].max(), 1e-20) for w, x in zip(scales, sources, strict=True)
    )
    seeds = [x for x in np.argsort(-found["retrieval"], kind="stable") if is_new[x]][:30]
    onward = found["retrieval"][seeds] * root[seeds]
    found["second_walk"] = onward @ links[0][seeds] * damping
    found["second_near"] = onward @ (links[2] + links[3] / 2)[seeds] * damping
    return found, is_new


@pytest.mark.parametrize("is_ordered", [False, True])
def test_candidates_and_their_features(is_ordered):
    model = fitted(1, is_ordered)
    lengths = model.clicks_.lengths(np.arange(len(model.users_)))
    users, described = np.flatnonzero((lengths > 0) & (lengths < 25)).astype(np.int32), []
    queries = Queries(users, model.clicks_.table, model.friends_.table, NO_ROWS)
    with fr.config_context(n_threads=1):
        model.tables_.describe(
            queries,
            model.tables_.choice(None, 43, 99),
            lambda _, *x: described.extend(zip(*x, strict=True)),
        )
    for user, (candidates, features) in zip(users, described, strict=True):
        expected, is_new = expected_features(model, user)
        real = candidates[candidates >= 0]
        assert sorted(real[43:]) == list(np.flatnonzero(~is_new)) and len(set(real)) == len(real)
        assert not features[:, len(real) :].any()
        best = np.sort(expected["retrieval"][is_new])[::-1][:33]
        np.testing.assert_allclose(expected["retrieval"][real[:33]], best, 1e-4)
        for name, values in zip(FEATURES, features, strict=True):
            np.testing.assert_allclose(
                values[: len(real)], expected[name][real], 2e-3, 2e-4, err_msg=name
            )
    sums, _, _, *others = model.tables_._workspace.take()
    assert not any(map(np.any, (sums, *others)))


def test_squashing():
    features = np.random.default_rng(0).normal(size=(3, 4, 16)).astype(np.float32) ** 3
    picked, scales, inputs = np.int32([3, 1]), np.float32([0.5, 9]), np.empty((4, 48), np.float32)
    kernels.squash_features(features.reshape(12, 16), 4, picked, scales, inputs)
    for at, (values, scale) in enumerate(
        zip(features.transpose(1, 0, 2)[picked], scales, strict=True)
    ):
        logs = np.interp(1 + np.abs(values) * scale, 2.0 ** np.arange(20), np.arange(20))
        np.testing.assert_allclose(inputs[2 * at], (np.sign(values) * logs).ravel(), atol=1e-5)
        relative = values / np.abs(values).max(axis=1, keepdims=True)
        np.testing.assert_allclose(inputs[2 * at + 1], relative.ravel(), 1e-5)
