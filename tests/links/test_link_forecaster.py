import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fastrust as fr

KINDS = {"directed": {}, "undirected": {"directed": False}, "two-sided": {"bipartite": True}}
EVENTS, PEOPLE = fr.datasets.make_contacts(150, 3000, random_state=0)
EVENTS["time"] //= 600  # so that many tie
ENDS = ["source", "target"]
PAIRS = EVENTS[ENDS][::40]
one_backend = pytest.mark.one_backend


def forecaster(events, **settings):
    return fr.LinkForecaster(random_state=0, **settings).fit(events)


@cache
def fitted(kind):
    return forecaster(EVENTS[:2400], **KINDS[kind]).update(EVENTS[2400:], refit=False)


def against_random_targets(model, events):
    others = events.assign(target=np.random.default_rng(0).permutation(events["target"]))
    others = others[others["source"] != others["target"]]
    scores = model.decision_function(pd.concat([events, others]))
    return roc_auc_score(np.arange(len(scores)) < len(events), scores)


def every_target(events, n_nodes=150):
    rows = events.loc[events.index.repeat(n_nodes)]
    return rows.assign(true=rows["target"], target=np.tile(range(n_nodes), len(events)))


@one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_a_probability_is_that_of_the_source_meeting_this_target(kind):
    rows = every_target(EVENTS[2400:])
    chances = fitted(kind).predict_proba(rows.drop(columns="true"), joint=False)[:, 1]
    assert chances.sum() / 600 == pytest.approx(1, abs=0.15)
    is_met = (rows["true"] == rows["target"]).groupby(np.digitize(chances, [0.01, 0.1, 0.5]))
    np.testing.assert_allclose(
        is_met.mean(), [chances[x].mean() for x in is_met.indices.values()], rtol=0.45
    )


@one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_a_joint_probability_is_that_of_the_next_event_being_the_pairs(kind):
    rng, shares = np.random.default_rng(0), (x := np.arange(1.0, 21)) / x.sum()
    ends = np.c_[rng.choice(20, 6000, p=shares), 20 + rng.choice(20, 6000, p=shares)]
    model = forecaster(pd.DataFrame(ends, columns=ENDS).assign(time=range(6000)), **KINDS[kind])
    pairs = np.argwhere(np.ones((20, 20))) + np.array([0, 20])
    chances, true = model.predict_proba(pairs, joint=True)[:, 1], np.outer(shares, shares).ravel()
    assert chances.sum() == pytest.approx(1, abs=0.15) and np.abs(chances - true).sum() < 0.4


@one_backend
@pytest.mark.parametrize("n_fitted", [1200, 3000])
@pytest.mark.parametrize("people", [None, PEOPLE[::2]])
def test_nothing_at_or_after_a_time_changes_its_forecast(n_fitted, people):
    now = EVENTS.time[1800]
    later = EVENTS.time >= now
    changed = EVENTS.assign(
        target=EVENTS.target + 77 * later, time=EVENTS.time + later * (EVENTS.time - now) * 9
    )
    changed = pd.concat([changed[later], changed[~later]]) if n_fitted == 3000 else changed
    first, *others = (
        forecaster(fr.Events(x[:n_fitted], node_attributes=people)).update(
            x[n_fitted:], refit=False
        )
        for x in (EVENTS, changed, EVENTS[:1801])
    )
    for other in others:
        np.testing.assert_array_equal(
            *(x.decision_function(PAIRS, now, joint=True) for x in (first, other))
        )


@one_backend
def test_random_events_cannot_be_foreseen_even_within_the_fit():
    ends = np.random.default_rng(0).integers(100, size=(4000, 2))
    noise = (
        pd.DataFrame(ends, columns=ENDS).assign(time=np.arange(4000) // 3).query("source != target")
    )
    model = forecaster(noise[:3000]).update(noise[3000:], refit=False)
    for part in (noise[:3000], noise[3000:]):
        assert against_random_targets(model, part) == pytest.approx(0.5, abs=0.04)
    assert against_random_targets(fitted("directed"), EVENTS[1000:]) > 0.9


@one_backend
def test_a_column_of_times_costs_one_pass(monkeypatch):
    model, made = pickle.loads(pickle.dumps(fitted("directed"))), []
    model.predict(EVENTS)  # grows the earlier trees
    new_history = model._new_history
    monkeypatch.setattr(model, "_new_history", lambda *x: made.append(x) or new_history(*x))
    del model._idle
    model.predict(EVENTS.sample(frac=1, random_state=0))
    assert len(made) == 1 and len(model._earlier_trees) > 10


def test_updates_in_any_batches_or_order_agree(tmp_path):
    rows, pairs = EVENTS[:1500].astype(dict.fromkeys(ENDS, str)), PAIRS.astype(str)
    whole, model = forecaster(rows[:300]).update(rows[300:]), forecaster(rows[:300])
    for start in range(300, 1500, 200):  # outgrows the first tallies
        model.update(rows[start : start + 200], refit=start > 1000).recommend(pairs["source"])
        if start == 900:
            model.save(tmp_path / "m")
            model = fr.load(tmp_path / "m")
    cut = rows.time.searchsorted(rows.time[1400])
    backwards = forecaster(rows[:300]).update(rows[cut:], refit=False)
    backwards.predict(pairs)
    for other in (model, backwards.update(rows[300:cut])):
        np.testing.assert_array_equal(
            other.decision_function(pairs), whole.decision_function(pairs)
        )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("new_only", [False, True])
@pytest.mark.parametrize("time", [None, EVENTS.time[2700]])
def test_lists_are_the_best_of_all_targets(kind, new_only, time, monkeypatch):
    model, nodes = fitted(kind), [*range(0, 150, 15), 999]
    past = EVENTS[EVENTS.time < (time or np.inf)]
    targets = {*past.target, *(() if kind == "two-sided" else past.source)}
    met = {
        *map(tuple, past[ENDS].values),
        *(() if kind == "two-sided" else map(tuple, past[ENDS[::-1]].values)),
    }
    pairs = [(u, v) for u in nodes for v in targets if not (new_only and (u, v) in met)]
    pairs = pd.DataFrame(pairs, columns=ENDS)
    chances = pd.Series(model.predict_proba(pairs, time)[:, 1]).groupby(pairs.source).nlargest(5)
    found = model.recommend(nodes, 5, time, new_only)
    np.testing.assert_allclose(found["score"], chances)
    np.testing.assert_allclose(found["score"], model.predict_proba(found[ENDS], time)[:, 1])
    pd.testing.assert_frame_equal(found, model.recommend(nodes, 5, time, new_only, list(targets)))
    monkeypatch.setattr("fastrust.links.forecaster._FEW_TARGETS", 0)
    monkeypatch.setattr("fastrust.links.forecaster._N_CANDIDATES", 12)
    assert model.recommend(nodes, 5, time, new_only)["score"].sum() > 0.8 * chances.sum()


@one_backend
def test_newcomers_loops_and_empty_questions():
    model = forecaster([(1, 1, 1, 0), (2, 1, 1, 1)], bipartite=True).update([(7, 8, 1, 2)])
    assert model.is_known([(7, 1), (1, 8), (8, 7)]).tolist() == [True, True, False]
    assert model.recommend(k=1)[ENDS].to_numpy().tolist() == [[1, 1], [2, 1], [7, 8]]
    assert model.recommend(time=1.5)[ENDS].to_numpy().tolist() == [[1, 1], [2, 1]]
    assert model.recommend(7, new_only=True)["target"].tolist() == [1]
    model = fitted("directed")
    assert model.recommend([]).empty and model.recommend([0], targets=[]).empty
    assert model.recommend(time=EVENTS.time[0]).empty and model.explain([]).contributions.empty
    assert model.predict_proba([]).shape == (0, 2) and model.predict_proba([(1, 1)])[0, 1] < 1e-100
    assert 0 < model.predict_proba([(998, 999)], joint=True)[0, 1] < 0.1
    assert len(model.recommend([0], k=10**9)) == model.events_.n_nodes - 1


@one_backend
def test_what_cannot_be_forecast_is_refused():
    for events, cause in (
        (EVENTS[ENDS], "time"),
        (EVENTS.assign(time=5), "two or more times"),
        (EVENTS.assign(label=EVENTS.index % 2), "non-links"),
    ):
        with pytest.raises(ValueError, match=cause):
            forecaster(events)


@one_backend
def test_without_direction_scores_are_symmetric():
    score = fitted("undirected").decision_function
    np.testing.assert_array_equal(score(PAIRS.to_numpy()), score(PAIRS.to_numpy()[:, ::-1]))


@pytest.mark.parametrize("kind", KINDS)
def test_contributions_sum_to_the_score(kind):
    rows = pd.concat([EVENTS[2450::50], EVENTS[:2].assign(target=EVENTS.source)])[::-1]
    explanation = fitted(kind).explain(rows)
    np.testing.assert_allclose(
        explanation.contributions.sum(axis=1), fitted(kind).decision_function(rows)
    )
    assert len(explanation.summary()) == len(rows)
    shared = explanation.neighbors.assign(
        **rows.iloc[explanation.neighbors["pair"]].reset_index(drop=True)
    )
    assert shared.empty == (kind == "two-sided")
    for row in shared.itertuples():
        past = {*map(frozenset, EVENTS[EVENTS.time < row.time][ENDS].to_numpy())}
        assert {row.source, row.neighbor} in past and {row.target, row.neighbor} in past


@one_backend
def test_the_unit_of_time_and_a_mistyped_year_do_not_matter():
    expected = fitted("directed").predict_proba(PAIRS)
    scaled = EVENTS.assign(time=EVENTS.time * 1024)
    model = forecaster(scaled[:2400]).update(scaled[2400:], refit=False)
    assert np.abs(model.predict_proba(PAIRS) - expected).mean() < 0.03  # rounding moves some splits
    stray, usual = (
        pickle.loads(pickle.dumps(fitted("directed"))).update([(1, 2, 1, time)], refit=False)
        for time in (EVENTS.time.max() + 10**6, EVENTS.time.max())
    )
    assert np.abs(stray.predict_proba(PAIRS) - usual.predict_proba(PAIRS)).mean() < 0.01


@one_backend
def test_attributes_serve_nodes_without_events(monkeypatch):
    monkeypatch.setattr("fastrust.links.forecaster._FEW_TARGETS", 0)
    monkeypatch.setattr("fastrust.links.forecaster._N_CANDIDATES", 3)
    model = forecaster(fr.Events(EVENTS, node_attributes=PEOPLE))
    model.update(node_attributes=PEOPLE[:30].assign(node=range(1000, 1030)))
    teams = PEOPLE.set_index("node")["team"]
    found = model.recommend(range(1000, 1030), 3)
    assert (teams[found.source % 1000].to_numpy() == teams[found.target % 1000]).mean() > 0.8
    effects = model.explain(found[ENDS]).contributions.abs().mean()
    assert effects.filter(like="team").sum() > 5 * effects.filter(regex=": age$").sum()


@one_backend
@pytest.mark.parametrize("column", ["weight", "kind"])
def test_the_latest_event_of_a_pair_tells_by_its_weight_or_attribute(column):
    """Each user has two items. An event of kind 1 is followed by the same item."""
    rng = np.random.default_rng(0)
    stays, users = rng.integers(2, size=(100, 30)), np.arange(30)
    items = 2 * users + np.vstack([0 * users, np.cumsum(1 - stays, axis=0)[:-1]]) % 2
    table = pd.DataFrame({"user": np.tile(users, 100), "item": items.ravel(), "time": range(3000)})
    table[column] = stays.ravel() + 2
    log = fr.Events(table[:2700], edge_attributes=["kind"] if column == "kind" else None)
    model = forecaster(log).update(table[2700:], refit=False)
    true = table[2700:].drop(columns=column)
    other = true.assign(item=true["item"] ^ 1)
    assert (model.decision_function(true) > model.decision_function(other)).mean() > 0.97


@one_backend
def test_a_fair_coin_between_two_sellers_gets_about_a_half():
    ends = np.random.default_rng(0).integers([500, 2], size=(3000, 2))
    model = forecaster(pd.DataFrame(ends, columns=["user", "item"]).assign(time=range(3000)))
    assert np.abs(model.recommend()["score"] - 0.5).max() < 0.1
    with pytest.raises(ValueError, match="write it as"):
        model.recommend(time="01/05/2004")
