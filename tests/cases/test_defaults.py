"""Ordinary data on which a careless default would give a plausible wrong number."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, make_moons
from sklearn.utils import shuffle

import fastrust as fr
from fastrust._lists.scale import usual_ratings
from fastrust.evaluation import compare, g_mean

pytestmark = pytest.mark.one_backend

ENDS = ["source", "target"]
SIGNED = fr.datasets.make_signed_network(300, 3000, random_state=0)
STARS = fr.datasets.make_ratings(300, 200, 9000, random_state=0)
#: Random ties, each written once with its smaller end first.
NOISE = nx.to_pandas_edgelist(nx.gnm_random_graph(300, 2500, seed=0))
NOISE["weight"] = np.random.default_rng(0).choice([-1, 1], len(NOISE))
BOTH_WAYS = pd.concat([NOISE, NOISE.rename(columns={"source": "target", "target": "source"})])


@pytest.mark.parametrize(
    ("model", "edges"),
    [
        (fr.TrustPredictor, BOTH_WAYS[:-1]),
        (fr.TrustPredictor, BOTH_WAYS[:-400]),
        (fr.LinkPredictor, BOTH_WAYS[:-400]),
        (fr.LinkPredictor, BOTH_WAYS.assign(weight=range(len(BOTH_WAYS)))),
        (fr.TrustPredictor, BOTH_WAYS.assign(weight=lambda x: x["weight"] * np.arange(1, 5001))),
        (fr.LinkPredictor, NOISE),
        (fr.LinkPredictor, BOTH_WAYS[:2501]),
    ],
)
def test_noise_scores_as_chance_however_it_is_stored(model, edges):
    assert compare(model(), edges, [0])["auc"].iloc[0] < 0.57


def test_a_mirror_does_not_vouch_for_its_arc():
    model = fr.TrustPredictor(random_state=0).fit(BOTH_WAYS[:-1])
    assert np.mean(model.predict(NOISE[ENDS]) == NOISE["weight"]) < 0.75


def test_a_tie_is_not_recommended_backwards_unless_direction_is_stated(cli, tmp_path):
    ties = nx.to_pandas_edgelist(nx.powerlaw_cluster_graph(600, 4, 0.8, seed=0))

    def n_backwards(lists):
        return len(lists.merge(ties.set_axis(ENDS[::-1], axis=1)))

    model = fr.LinkPredictor(random_state=0).fit(ties)
    lists = model.recommend(), model.recommend(targets=range(9)), fr.graph.top_k(ties)
    assert list(map(n_backwards, lists)) == [0, 0, 0]
    assert n_backwards(fr.graph.top_k(fr.Graph(ties, directed=True)))
    ties.to_csv(path := tmp_path / "ties.csv", index=False)
    assert "may be undirected" in cli("links", "fit", path, "-o", tmp_path / "m")[1]


@pytest.mark.parametrize(
    ("job", "table"), [("trust", SIGNED), ("links", SIGNED), ("ratings", STARS)]
)
def test_evaluation_leads_with_time(cli, tmp_path, job, table):
    table.assign(time=np.arange(len(table))).to_csv(path := tmp_path / "t.csv", index=False)
    report = json.loads(cli(job, "evaluate", path, "--json")[1])
    assert report["data"]["hidden"].startswith("the latest")
    assert report["random_split"]["data"]["hidden"].startswith("a random")


def test_a_link_that_recurs_is_not_a_new_one():
    rows = [(n, n + 1, 1, n) for n in range(20)] + [(0, 1, 1, 99)]
    hidden = fr.evaluation.split_links(rows, split="time")[1].query("is_link")
    assert hidden["source"].tolist() == [18, 19]


def test_a_stream_is_taken_in_order_of_its_dates(cli, tmp_path):
    X, y, _ = fr.datasets.make_stream(300, 3, random_state=0)
    table = pd.DataFrame(X, columns=list("abc")).assign(
        date=pd.date_range("2024", periods=300), y=y
    )
    reports = []
    for rows in (table, table.sort_values("y")):
        rows.to_csv(path := tmp_path / "rows.csv", index=False)
        report = json.loads(cli("stream", "evaluate", path, "--ignore", "date", "--json")[1])
        reports.append({name: x["g_mean"] for name, x in report["metrics"].items()})
    assert reports[0] == reports[1]


@pytest.mark.parametrize("name", ["RatingPredictor", "ALS", "TLNNLF", "NLF"])
@pytest.mark.parametrize(("wild", "bound"), [(999, 5), (55, 5), (-99, 1)])
def test_a_wild_rating_counts_as_the_end_of_the_scale(name, wild, bound):
    def fitted(first):
        ratings = STARS.assign(rating=[first, *STARS["rating"][1:]])
        return getattr(fr, name)(n_factors=3, random_state=0).fit(ratings)

    model = fitted(wild)
    np.testing.assert_array_equal(model.predict(STARS), fitted(bound).predict(STARS))
    with pytest.raises(ValueError, match=f"row 1: the rating {wild} is far outside"):
        model.update([(1, 2, 3), (1, 3, wild)])


def test_a_hidden_wild_rating_does_not_decide_the_error():
    ratings = STARS.assign(rating=[*STARS["rating"][1:], 999], time=range(len(STARS)))
    assert compare(fr.ALS(n_factors=3), ratings, [0], split="time")["rmse"].max() < 1.5


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "values",
    [
        RNG.normal(size=200_000),
        RNG.exponential(size=5000),
        RNG.choice([1.0, 3, 50], 5000, p=[0.9, 0.09, 0.01]),
        np.r_[np.full(5000, 5.0), 1],
        np.r_[np.zeros(5000), 1],
        np.r_[RNG.uniform(-10, 10, 5000), 0],
    ],
)
def test_an_unusual_scale_is_left_alone(values):
    assert usual_ratings(values) == (values.min(), values.max())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.where(np.arange(9000) % 20, STARS["rating"], 99), "many ratings are 99"),
        (np.where(np.arange(9000) % 3, -9, STARS["rating"]), "many ratings are -9"),
        (RNG.lognormal(3, 1.5, 9000).round(), "look like counts"),
        (RNG.zipf(2.2, 9000), "look like counts"),
    ],
)
def test_what_is_no_rating_is_refused(values, message):
    with pytest.raises(ValueError, match=message):
        fr.RatingPredictor().fit(STARS.assign(rating=values))


def test_without_different_ratings_items_are_alike_by_their_users():
    rows = [(user, item, 1) for user in range(200) for item in range(user % 4, 80, 4)]
    rows = shuffle(rows, random_state=0, n_samples=2000)
    alike = fr.ALS(random_state=0).fit(rows).similar_items(k=3)
    assert (alike["item"] % 4 == alike["similar"] % 4).mean() > 0.95


@pytest.mark.parametrize(
    "model", [fr.TrustPredictor(random_state=0), fr.TranFG(n_iter=3, random_state=0)]
)
def test_a_source_does_not_excuse_misread_signs(model):
    stars, sources = np.where(SIGNED["weight"] > 0, 5.0, 1.0), [SIGNED[:1000]]
    for weights in (stars, np.where(np.arange(3000) < 200, stars, np.nan)):
        with pytest.raises(ValueError, match="set threshold="):
            model.fit(SIGNED.assign(weight=weights), sources)
    marked, bare = (
        model.fit(x, sources).decision_function()
        for x in (SIGNED[ENDS].assign(weight=1), SIGNED[ENDS])
    )
    np.testing.assert_array_equal(marked, bare)


def test_events_do_not_excuse_labelled_non_links():
    with pytest.raises(ValueError, match="non-links"):
        fr.LinkPredictor().fit(fr.Events(SIGNED.assign(label=[0, 1] * 1500)))


def test_probabilities_hold_for_unseen_accounts(real_data):
    edges = fr.read_edges(real_data("wiki-elec.csv.gz")).query("weight != 0")
    parts = []
    for fifth in range(5):
        rater, ratee = (edges[end] % 5 == fifth for end in ENDS)
        model = fr.TrustPredictor(random_state=0).fit(edges[~rater & ~ratee][::3])
        gaps = model.predict_proba(edges[ENDS])[:, 0] - (edges["weight"] < 0)
        parts.append(pd.DataFrame({"gap": gaps, "case": rater + 2 * ratee})[rater | ratee])
    assert pd.concat(parts).groupby("case")["gap"].mean().abs().max() < 0.03


def test_a_mistyped_year_barely_moves_a_snapshot():
    def chances(years):
        times = [SIGNED["time"].max() + years * 365 * 86400, *SIGNED["time"][1:]]
        return fr.TrustPredictor(random_state=0).fit(SIGNED.assign(time=times)).predict_proba()

    np.testing.assert_array_equal(chances(100), chances(0))


@pytest.mark.parametrize("name", ["KernelPA", "OTLMS"])
def test_the_first_batch_does_not_settle_the_bandwidth(name):
    X, y = make_moons((500, 100), noise=0.15, random_state=0)
    X = np.c_[X, np.full(len(X), 2024)]
    X[0] = 9999
    whole, parts = (getattr(fr, name)(random_state=0) for _ in range(2))
    expected = whole.predict_then_learn(X, y, [0, 1])
    found = [
        parts.predict_then_learn(X[at], y[at], [0, 1])
        for at in np.split(np.arange(600), [1, 3, 70])
    ]
    np.testing.assert_array_equal(np.concatenate(found), expected)
    assert g_mean(y, expected) > 0.85


@pytest.mark.parametrize("first", [1, 3, 50])
def test_an_elm_in_parts_is_the_elm_of_the_whole(first):
    X, y = shuffle(*load_breast_cancer(return_X_y=True), random_state=0)
    for kind, ask in ((fr.ELMClassifier, "decision_function"), (fr.ELMRegressor, "predict")):
        whole = kind(random_state=0).fit(X, y)
        parts = kind(random_state=0).fit(X[:first], y[:first]).partial_fit(X[first:], y[first:])
        np.testing.assert_allclose(getattr(parts, ask)(X), getattr(whole, ask)(X), atol=1e-6)


def test_an_elm_outlives_a_long_first_batch_of_another_scale():
    X = np.random.default_rng(0).normal(size=(12_000, 3))
    X[:4000] *= 1e-3
    y = np.hypot(X[:, 0], X[:, 1]) > 1.2
    model = fr.ELMClassifier(random_state=0)
    for rows in np.split(np.arange(10_000), [4000, 6000, 8000]):
        model.partial_fit(X[rows], y[rows])
    assert model.score(X[10_000:], y[10_000:]) > 0.9
    assert model.grams_[:, -1, -1] == pytest.approx(np.bincount(y[:10_000]))


def test_an_older_rating_does_not_replace_a_newer_one():
    model = fr.ALS(n_factors=2).fit([(1, 1, 5, 50), (1, 2, 3, 60), (2, 1, 1, 10)])
    model.update([(1, 3, 2, 5), (1, 1, 5, 50), (2, 1, 4, 20), (3, 1, 2, 70)])
    for stale in ((1, 1, 1, 40), (2, 1, 1, 15), (3, 1, 5, 0)):
        with pytest.raises(ValueError, match="row 1: this rating is older"):
            model.update([(9, 9, 3, 0), stale])
    assert model.update([(1, 1, 1)]).n_merged_ == 3


def test_a_mirror_that_comes_later_is_not_scored():
    times = np.tile(np.random.default_rng(1).integers(100, size=len(NOISE)), 2)
    edges = BOTH_WAYS.assign(time=times + np.repeat([0, 2], len(NOISE)))[:-5]
    assert compare(fr.TrustForecaster(), edges, [0], split="time")["auc"].iloc[0] < 0.58


def test_one_slip_does_not_set_the_threshold():
    trusts = SIGNED["weight"][1:] > 0
    assert fr.Graph(SIGNED.assign(weight=[-1, *trusts * 1])).threshold == 0.5
    for sources in ([], [SIGNED]):
        with pytest.raises(ValueError, match="nearly every rating is above"):
            fr.TrustPredictor().fit(SIGNED.assign(weight=[-1, *(1 + 4 * trusts)]), sources)


def test_a_backtest_is_not_run_on_the_present_in_silence():
    model = fr.TrustForecaster().fit(SIGNED[:99].assign(time=[1.6e12, *SIGNED["time"][1:99]]))
    with pytest.raises(ValueError, match="'seen_on' may say when"):
        model.predict(SIGNED[ENDS].assign(seen_on=pd.Timestamp("2021-01-01")))
    with pytest.raises(ValueError, match="not in the unit"):
        model.predict(SIGNED.assign(time=SIGNED["time"] * 1000))


def test_updates_cannot_stretch_the_scale_step_by_step():
    with pytest.raises(ValueError, match="far outside"):
        fr.ALS(n_factors=2).fit(STARS).update([(1, 1, 10)]).update([(1, 2, 25)])
