import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fastrust as fr
from fastrust.datasets import make_signed_network
from fastrust.graph.motifs import SIGNED
from fastrust.trust.constants import HistoryConstants
from fastrust.trust.history import RatingHistory

EVENTS = make_signed_network(200, 2400, random_state=0)
PAIRS = EVENTS[["source", "target"]][::40]


def forecaster(events):
    return fr.TrustForecaster(random_state=0).fit(events)


@pytest.mark.parametrize("directed", [True, False])
def test_features_equal_a_naive_count_of_earlier_events(directed):
    rng = np.random.default_rng(0)
    columns = [
        *(25 * rng.random((2, 700)) ** 2).astype(int),
        rng.integers(-2, 3, 700),
        rng.integers(60, size=700),
    ]
    log = fr.Events(np.column_stack(columns), directed)
    visible = np.searchsorted(log.times, log.times)
    features = RatingHistory(log, 512.0, HistoryConstants()).describe(
        log.sources, log.targets, log.times, visible
    )
    for row in range(0, log.n_edges, 37):
        u, v, now = log.sources[row], log.targets[row], log.times[row]
        past = pd.DataFrame({"u": log.sources, "v": log.targets, "w": log.weights, "t": log.times})
        past = past[past.t < now]
        if not directed:
            past = pd.concat([past, past.rename(columns={"u": "v", "v": "u"})]).sort_index(
                kind="stable"
            )
        received, own = past[past.v == v], past[(past.u == u) & (past.v == v)]
        latest = past.drop_duplicates(["u", "v"], keep="last")
        expected = {
            "source_trust_given": (past[past.u == u].w > 0).sum(),
            "target_distrust_lately_received": (0.5 ** ((now - received.t) / 2))[
                received.w < 0
            ].sum(),
            "target_time_since_last_received": (now - received.t.max()) / 512
            if len(received)
            else 1e6,
            "previous_distrusts": (own.w < 0).sum(),
            "reverse_sign": np.sign(latest[(latest.u == v) & (latest.v == u)].w).sum(),
        }
        if now:
            graph = fr.Graph(latest.to_numpy(), directed=True, threshold=0)
            expected |= (
                fr.graph.edge_features(graph, [(u, v)])[["embeddedness", *SIGNED]].iloc[0].to_dict()
            )
        for name, value in expected.items():
            assert features[name][row] == pytest.approx(value), name


@pytest.mark.parametrize("n_fitted", [1200, 2400])
def test_nothing_at_or_after_a_time_changes_its_forecast(n_fitted):
    now = EVENTS.time[1800]
    later = EVENTS.time >= now
    changed = EVENTS.assign(
        weight=np.where(later, -EVENTS.weight, EVENTS.weight),
        time=EVENTS.time + later * (EVENTS.time - now) * 9,
    )
    first, *others = (
        forecaster(x[:n_fitted]).update(x[n_fitted:]).decision_function(PAIRS, time=now)
        for x in (EVENTS, changed, EVENTS[:1801])
    )
    for other in others:
        np.testing.assert_array_equal(other, first)


def test_tuesdays_forecast_sees_mondays_rating():
    def forecast(monday):
        rows = [
            ("a", "b", monday, "2024-01-01"),
            ("a", "b", 1, "2024-01-05"),
            ("c", "d", -1, "2024-01-06"),
        ]
        return forecaster(rows).decision_function([("a", "b")], time="2024-01-02")

    assert forecast(-1) < forecast(1)


def test_updates_in_any_batches_or_order_agree(tmp_path):
    rows = EVENTS.astype({"source": str, "target": str})
    pairs = PAIRS.astype(str)
    whole = forecaster(rows[:300]).update(rows[300:])
    model = forecaster(rows[:300])
    for start in range(300, 2400, 150):  # outgrows the first tallies
        model.update(rows[start : start + 150]).predict(pairs)
        if start == 2100:
            model.save(tmp_path / "m")
            model = fr.load(tmp_path / "m")
    backwards = forecaster(rows[:300]).update(rows[1000:])
    backwards.predict(pairs)
    backwards = pickle.loads(pickle.dumps(backwards.update(rows[300:1000])))
    assert whole.is_known(pairs).all()
    assert set(whole.rank_nodes().node) == {*rows.source, *rows.target}
    for other in (model, backwards):
        np.testing.assert_array_equal(
            other.decision_function(pairs), whole.decision_function(pairs)
        )


@pytest.mark.one_backend
def test_an_update_and_a_forecast_do_not_replay_the_history():
    model = forecaster(EVENTS[:2000]).update(EVENTS[2000:2001])
    model.predict(PAIRS)
    history, times = model._idle.histories[-1], model.events_.times.base
    model.update([(1, 9999, -1, EVENTS.time[2001])]).predict(PAIRS)
    assert model._idle.histories == [history] and history.n_events == 2002
    assert model.events_.times.base is times


@pytest.mark.one_backend
def test_the_unit_of_time_does_not_matter():
    dated = EVENTS.assign(time=pd.to_datetime(EVENTS.time, unit="s").astype(str))
    scaled = EVENTS.assign(time=EVENTS.time * 1024)
    first, *others = (forecaster(x).decision_function(PAIRS) for x in (EVENTS, dated, scaled))
    for other in others:
        np.testing.assert_allclose(other, first)


@pytest.mark.one_backend
def test_the_threshold_is_kept_for_updates():
    model = forecaster(EVENTS).update([(1, 2, 0, 2e9), (1, 3, 1, 2e9)])
    assert model.events_.signs[-2:].tolist() == [0, 1]


@pytest.mark.one_backend
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(901, 902, 1, 2e9), (1, 2, 1, None)], "row 1: the time is missing"),
        ([(901, 902, 1, 2e9), (1, None, 1, 2e9)], "row 1: the target is blank"),
        ([(901, 902, 1)], "no column of times"),
    ],
)
def test_a_bad_update_is_refused_whole(rows, message):
    model = forecaster(EVENTS[:500])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.update(rows)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("n_events", [50, 2400])
def test_contributions_sum_to_the_score(n_events):
    model = forecaster(EVENTS[-n_events:])
    explanation = model.explain(PAIRS, max_neighbors=999)
    np.testing.assert_allclose(
        explanation.contributions.sum(axis=1), model.decision_function(PAIRS)
    )
    listed = np.bincount(explanation.neighbors.pair, minlength=len(PAIRS))
    np.testing.assert_array_equal(listed, fr.graph.common_neighbors(EVENTS[-n_events:], PAIRS))


@pytest.mark.one_backend
def test_bipartite_newcomers_keep_their_side():
    model = fr.TrustForecaster(bipartite=True, threshold=3).fit([(1, 1, 5, 0), (2, 1, 1, 1)])
    model.update([(7, 7, 1, 2), (1, 2, 5, 3)])
    assert model.is_known([(7, 2), (2, 7), (3, 1)]).tolist() == [True, True, False]
    assert model.rank_nodes().node.tolist() == [7, 1, 2]


def test_beats_the_running_baseline():
    events = make_signed_network(500, 8000, random_state=0)
    auc = fr.evaluation.compare(fr.TrustForecaster(), events, [0], split="time").auc
    assert auc["TrustForecaster"] > auc["ratee's share of trust"] + 0.05


def test_each_row_is_scored_as_of_its_own_time():
    model = forecaster(EVENTS[:1500]).update(EVENTS[1500:])
    rows = EVENTS[::97].sample(frac=1, random_state=0)
    alone = [model.explain([(x.source, x.target)], time=x.time) for x in rows.itertuples()]
    scores = [x.contributions.sum(axis=1)[0] for x in alone]
    ends = rows[["source", "target"]]
    for asked in (rows, rows.to_numpy(), rows.drop(columns="weight").to_numpy()):
        np.testing.assert_allclose(model.decision_function(asked), scores)
    np.testing.assert_allclose(model.decision_function(ends, time=rows.time), scores)
    together = model.explain(rows)
    np.testing.assert_allclose(together.contributions.sum(axis=1), scores)
    expected = pd.concat([x.neighbors.assign(pair=at) for at, x in enumerate(alone)])
    assert together.neighbors.to_numpy().tolist() == expected.to_numpy().tolist()
    seen = [
        {x.source, x.target} <= {*EVENTS[EVENTS.time < x.time].to_numpy()[:, :2].ravel()}
        for x in rows.itertuples()
    ]
    assert model.is_known(rows).tolist() == seen and not all(seen)


@pytest.mark.one_backend
def test_a_backtest_cannot_foresee_coin_flips():
    noise = EVENTS.assign(weight=np.random.default_rng(0).choice([-1, 1], len(EVENTS)))
    assert roc_auc_score(noise.weight, forecaster(noise).decision_function(noise)) < 0.54


@pytest.mark.one_backend
def test_a_backtest_repeats_what_the_live_model_said():
    model, live = forecaster(EVENTS[:1000]), []
    for start in range(1000, 2400, 100):
        live.append(model.decision_function(EVENTS[start : start + 1]))
        model.update(EVENTS[start : start + 100])
    np.testing.assert_array_equal(model.decision_function(EVENTS[1000::100]), np.ravel(live))


@pytest.mark.one_backend
def test_a_third_column_is_the_time_only_if_it_is_no_weight():
    model = forecaster(EVENTS)
    assert model.decision_function([(1, 2, -1)]) == model.decision_function([(1, 2)])
    with pytest.raises(ValueError, match="row 1: the time is missing"):
        model.predict(EVENTS[:2].assign(time=[EVENTS.time[0], None]))
    with pytest.raises(ValueError, match="the weight or the time"):
        forecaster(EVENTS[:99].assign(time=range(99))).predict([(1, 2, 1)])


@pytest.mark.one_backend
def test_trees_grow_again_with_each_tenth():
    model = forecaster(EVENTS[:1000])
    first = model.forest_
    assert model.update(EVENTS[1000:1099]).forest_ is first
    assert model.update(EVENTS[1099:1250], refit=False).forest_ is first
    assert model.update(EVENTS[1250:1251]).n_learnt_ == 1210
    assert forecaster(EVENTS[2000:]).update(EVENTS[:2000]).n_learnt_ > 2400 / 1.1


@pytest.mark.parametrize("years", [1, 100])
@pytest.mark.parametrize("n_fitted", [2300, 2400])
def test_a_mistyped_year_counts_as_the_present(years, n_fitted):
    def forecasts(time):
        rows = EVENTS.copy()
        rows.loc[2399] = 1, 2, -1, time
        model = forecaster(rows[:n_fitted]).update(rows[n_fitted:])
        return model.predict_proba([(1, 2), *PAIRS.to_numpy()])

    expected = forecasts(EVENTS.time[2398])
    gap = np.abs(forecasts(EVENTS.time[2398] + years * 365 * 86400) - expected)
    assert gap.mean() < (1e-12 if n_fitted == 2300 else 0.03)


@pytest.mark.one_backend
def test_after_a_long_pause_the_present_catches_up():
    later = EVENTS[:30].assign(time=np.arange(30) + 2e9)
    model = forecaster(EVENTS).update(later)
    np.testing.assert_allclose(
        model.decision_function(PAIRS), model.decision_function(PAIRS, 2e9 + 29.001), atol=1e-6
    )


@pytest.mark.one_backend
def test_settings_are_not_overruled_in_silence():
    with pytest.raises(ValueError, match="threshold=3 cannot apply"):
        fr.TrustForecaster(threshold=3).fit(fr.Events(EVENTS))
