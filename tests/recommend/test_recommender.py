import pickle
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from pandas.testing import assert_frame_equal

import fastrust as fr
from fastrust.evaluation import compare, ranking_metrics, split_clicks
from fastrust.recommend.baselines import ItemNeighbors, MostPopular

pytestmark = pytest.mark.one_backend

PAIR = ["user", "item"]
CLICKS, ITEMS = fr.datasets.make_clicks(600, 400, 9000, random_state=0)
LATEST = CLICKS["time"].max()


def fit(*data, seed=0, **more):
    return fr.Recommender(random_state=seed).fit(*data, **more)


def recall(lists, test):
    return ranking_metrics(lists, test)["recall@10"]


@pytest.fixture(scope="module")
def saved():
    return pickle.dumps(fit(CLICKS, ITEMS))


@pytest.fixture
def model(saved):
    return pickle.loads(saved)


@pytest.mark.parametrize(("split", "lead"), [("random", 0), ("last", 0.05), ("time", 0)])
def test_it_beats_both_baselines(split, lead):
    table = compare(fr.Recommender(), CLICKS, [0], split=split)
    assert (table["ndcg@10"]["Recommender"] > table["ndcg@10"][1:] + lead).all()
    assert table["coverage"]["popularity"] < 0.1 < table["coverage"]["Recommender"]


def test_ids_and_the_order_of_rows_matter_no_more_than_a_seed():
    train, test = split_clicks(CLICKS[PAIR])
    plain = [recall(fit(train, seed=seed).recommend(), test) for seed in range(3)]
    rng = np.random.default_rng(0)
    ids = rng.permutation(1000)
    renumbered = [ids[x.sample(frac=1, random_state=0)] for x in (train, test)]
    for other in (
        recall(fit(renumbered[0]).recommend(), renumbered[1]),
        recall(fit(train.sort_values("item")).recommend(), test),
    ):
        assert abs(other - np.mean(plain)) < 2 * np.ptp(plain) + 0.005


def test_random_clicks_score_as_popularity_does():
    noise = CLICKS.assign(item=np.random.default_rng(0).permutation(CLICKS["item"]))
    found = compare(fr.Recommender(), noise[PAIR], [0, 1])["recall@10"]
    assert found["Recommender"] == pytest.approx(found["popularity"], abs=0.015)


def test_repeats_beat_each_users_own_most_frequent():
    clicks, _ = fr.datasets.make_clicks(600, 400, 15_000, repeat_share=0.6, random_state=0)
    found = compare(fr.Recommender(), clicks, [0], split="last", repeats=True)["ndcg@10"]
    assert found["Recommender"] > found["popularity"] + 0.05
    assert fit(clicks).recommend().merge(clicks, on=PAIR).empty


def test_counts_rank_a_users_own_items_though_no_row_repeats():
    plays = CLICKS.drop_duplicates(PAIR)[PAIR].assign(plays=1)
    plays.iloc[0, 2] = 500
    lists = fit(plays).recommend(plays["user"][:1], k=1, repeats=True)
    assert lists["item"][0] == plays["item"][0]


def test_it_aims_at_high_ratings():
    ratings = CLICKS[PAIR].assign(rating=np.where(CLICKS["item"] % 2, 5.0, 1))
    ratings.loc[:9, "rating"] = 0.5
    for given in (ratings, sp.coo_array((ratings["rating"], (ratings["user"], ratings["item"])))):
        assert (fit(given).recommend(k=5)["item"] % 2).mean() > 0.97


def test_a_session_is_served_as_its_user_is(model, saved):
    for user, items in list(CLICKS.groupby("user")["item"])[:20]:
        expected = model.recommend([user]).drop(columns="user")
        assert_frame_equal(model.recommend_for([-1, *items]), expected)
    assert pickle.dumps(model) == pickle.dumps(pickle.loads(saved))


def test_a_stranger_gets_what_is_popular_now():
    fad = pd.DataFrame({"user": range(60), "item": 9999, "time": LATEST})
    model = fit(pd.concat([CLICKS, fad]))
    assert (CLICKS["item"].value_counts() > 60).any()
    assert model.recommend([-1])["item"][0] == model.recommend_for([])["item"][0] == 9999
    assert model.is_known([(-1, 1), (1, -1), (1, 1)]).tolist() == [False, False, True]


def test_filters_and_lengths(model):
    lists, own = model.recommend([1, 2], k=50), set(CLICKS["item"][CLICKS["user"] == 1])
    assert_frame_equal(model.recommend([1], k=3), lists[:3])
    first = lists["item"][0]
    assert first not in set(model.recommend([1], exclude=[first])["item"])
    assert model.recommend([1, 2], exclude=[(1, first)]).merge(lists[:1], on=PAIR).empty
    assert set(model.recommend([1], items=[*own, first, -5])["item"]) == {first}
    assert set(model.recommend([1], k=10**9)["item"]) == set(range(400)) - own
    assert len(model.recommend([1], k=10**9, repeats=True)) == 400
    assert model.recommend([]).empty and model.recommend([1], items=[]).empty


def test_a_short_list_is_put_in_order(model):
    best = model.recommend([1], k=100)["item"][[99, 0]]
    scores = model.decision_function([(1, best[99]), (2, 5), (1, best[0]), (1, -1)])
    assert scores[2] > 10 * scores[0] > 0 and scores[3] == 0
    # A score does not depend on which other pairs are asked about.
    alone = [model.decision_function([(1, best[at])])[0] for at in (99, 0)]
    assert alone == pytest.approx(scores[[0, 2]].tolist()) and 0 < scores[1] < 0.9


def test_similar_items_and_reasons(model):
    similar, category = model.similar_items(k=3), ITEMS["category"].to_numpy()
    assert (category[similar["item"]] == category[similar["similar"]]).mean() > 0.7
    assert (similar["item"] != similar["similar"]).all() and similar["score"].between(0, 1).all()
    item, other, _, score = similar.iloc[0]
    assert model.explain([other], history=[item])["score"][0] == pytest.approx(score, 1e-4)
    lists = model.recommend([1, 2, -1], k=2)
    reasons = model.explain(lists, k=2)
    assert reasons["pair"].tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert (
        len(
            reasons.merge(
                CLICKS.drop_duplicates(PAIR).rename(columns={"item": "because"}),
                on=["user", "because"],
            )
        )
        == 8
    )


def test_items_without_clicks_are_ranked_by_their_attributes():
    is_cold = CLICKS["item"] % 5 == 0
    model, cold = fit(CLICKS[~is_cold], ITEMS), range(0, 400, 5)
    assert recall(model.recommend(items=cold), CLICKS[is_cold]) > 2 * 10 / len(cold)
    alike = model.similar_items([0])["similar"]
    assert (ITEMS["category"][alike] == ITEMS["category"][0]).all()


def test_a_user_known_by_friends_alone_gets_what_they_like():
    busy = CLICKS["user"].value_counts().index[:30]
    friends = [(a, b) for a in range(600) for b in range(a % 40, 600, 40)]
    clicks = CLICKS[PAIR].assign(item=lambda x: (x["item"] % 12) + 12 * (x["user"] % 40))
    lists = fit(clicks[~clicks["user"].isin(busy)], friends=friends).recommend(busy, k=5)
    assert (lists["item"] // 12 == lists["user"] % 40).mean() > 0.95


def test_an_update_serves_new_users_and_items_at_once(model):
    network = model.network_
    model.update([(1000 + n, item, LATEST + item) for n in range(15) for item in (7, 5000)])
    model.update(item_attributes={"item": [6000], "category": ["c3"], "brand": ["b1"]})
    assert model.network_ is network and model.is_known([(1000, 5000), (1, 6000)]).all()
    assert model.recommend_for([7], k=1)["item"][0] == 5000
    assert model.similar_items([5000], k=1)["similar"][0] == 7
    assert_frame_equal(model.recommend([1003]).drop(columns="user"), model.recommend_for([7, 5000]))
    assert (ITEMS["category"][model.similar_items([6000])["similar"]] == "c3").all()


def test_a_model_that_started_small_keeps_up():
    train, test = split_clicks(CLICKS, split="last")
    model = fit(train[:500])
    assert model.update(train[500:900], refit=False).n_learnt_ == 500
    for start in range(900, len(train), 1500):
        model.update(train[start : start + 1500])
    assert recall(model.recommend(), test) > recall(fit(train).recommend(), test) - 0.02


def test_a_late_click_takes_its_place_in_time(model):
    model.update([(1000, 1, LATEST), (1000, 2, LATEST + 9)]).update([(1000, 3, LATEST + 5)]).update(
        [(1000, 4)]
    )
    assert_frame_equal(
        model.recommend([1000]).drop(columns="user"), model.recommend_for([1, 3, 2, 4])
    )


def test_an_update_allocates_nothing_as_long_as_the_model():
    n = 60_000
    model = fit({"user": np.arange(2 * n) // 2, "item": np.arange(2 * n) * 7 % 5003})
    model.update([(-1, 1), (-1, -1)]).update([(-2, 2), (-2, -2)]).recommend([1])
    tracemalloc.start()
    model.update([(-3, 3), (-3, -3)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * n


def test_a_forgotten_user_leaves_no_trace(tmp_path):
    clicks = CLICKS.astype({"user": str, "item": str})
    theirs = [("ann@example.org", item, LATEST - 9) for item in ("1", "2", "a private page")]
    rows = pd.concat([clicks, pd.DataFrame(theirs, columns=clicks.columns)])
    model = fit(rows, friends=[("1", "ann@example.org"), ("1", "2")]).forget(
        ["ann@example.org", "nobody"]
    )
    model.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert not any(x in archive.read("model.json") for x in (b"ann@", b"private"))
    assert_frame_equal(model.recommend(), fit(clicks, friends=[("1", "2")]).recommend())


@pytest.mark.parametrize(
    ("clicks", "expected"),
    [
        ([("a", 1)], {"a": [], "z": [1]}),
        (
            [("a", 1), ("a", 2), ("a", 3), ("b", 1), ("b", 2), ("c", 1)],
            {"a": [], "b": [3], "c": [2, 3]},
        ),
        ([(1, 2**70), ("1", (1, 2)), ((1, 2), 2**70)], {1: [(1, 2)], "1": [2**70]}),
    ],
)
def test_tiny_catalogues(clicks, expected):
    model = fit(clicks)
    assert {user: model.recommend([user])["item"].tolist() for user in expected} == expected


def test_one_user_with_very_many_clicks_and_one_item_that_everyone_has():
    crawler = pd.DataFrame({"user": -1, "item": np.arange(200_000) % 9000, "time": range(200_000)})
    train, test = split_clicks(CLICKS, split="last")
    home = pd.DataFrame({"user": range(600), "item": 9999, "time": 0})
    model = fit(pd.concat([train, crawler, home]))
    assert model.recommend([-1])["item"].tolist() == [9999]
    assert recall(model.recommend(), test) > 0.85 * recall(fit(train).recommend(), test)


def test_containers_and_columns_in_any_order_agree():
    rows = CLICKS[:900]
    expected = fit(rows).recommend()
    for given in (
        pl.from_pandas(rows),
        rows.iloc[:, ::-1].astype("Int64"),
        rows.to_numpy(),
        rows.assign(time=pd.to_datetime(rows["time"], unit="s")),
    ):
        assert_frame_equal(fit(given).recommend(), expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(901, 902, 1, LATEST), (1, None, 1, LATEST)], "row 1: the item is blank"),
        ([(901, 902, 1, LATEST), (1, 2, -3, LATEST)], "row 1: the count -3 is negative"),
        ([(901, 902, 1, LATEST), (1, 2, np.nan, LATEST)], "row 1: the count is missing"),
        ([(901, 902, 1, LATEST), (1, 2, 1, None)], "row 1: the time is missing"),
        ([(901, 902, 1, 1000 * LATEST)], "row 0: .* not in the unit"),
        ([("901", 902)], "unlike the known ids"),
    ],
)
def test_a_bad_update_is_refused_whole(model, rows, message):
    before = pickle.dumps(model)
    with pytest.raises((ValueError, TypeError), match=message):
        model.update(rows, {"item": [1, 903], "category": ["c1", "c2"]})
    assert pickle.dumps(model) == before


def test_the_baselines_follow_their_formulas():
    met = pd.crosstab(CLICKS["user"][:700], CLICKS["item"][:700] % 60).clip(upper=1)
    pairs, degrees = met.stack()[lambda x: x > 0].index.tolist(), met.sum()
    cosines = met.T @ met / np.sqrt(np.outer(degrees, degrees))
    for baseline, scores in (
        (ItemNeighbors, met @ cosines),
        (MostPopular, 0 * met + 1e-9 * degrees / degrees.max()),
    ):
        lists = baseline().fit(pairs).recommend(met.index, 5)
        best = -np.sort(-scores.mask(met > 0, 0).to_numpy(), axis=1)[:, :5]
        np.testing.assert_allclose(
            lists["score"], best.ravel(), 1e-4, 1e-8 * (baseline is ItemNeighbors)
        )


def test_splits_hide_what_they_say():
    rows = pd.DataFrame({"user": [1, 1, 1, 2, 2, 3], "item": [7, 8, 7, 7, 9, 7], "time": range(6)})
    assert split_clicks(rows, split="last")[1].index.tolist() == [4]
    assert split_clicks(rows, split="last", repeats=True)[1].index.tolist() == [2, 4]
    assert [x.index.tolist() for x in split_clicks(rows, 0.5, split="time")] == [
        [0, 1, 2],
        [3, 4, 5],
    ]
    train, test = split_clicks(CLICKS)
    assert train.merge(test, on=PAIR).empty


def chain(start="2024-01-01", first_user=0):
    """Item n + 1 always follows item n. The rows are shuffled."""
    rng = np.random.default_rng(0)
    users, steps = np.divmod(rng.permutation(2400), 6)
    items = rng.integers(0, 150, 400)[users] + steps
    times = pd.Timestamp(start) + pd.to_timedelta(users + 60 * steps, "h")
    return pd.DataFrame({"user": users + first_user, "item": items, "time": times})


def best_after(model, history):
    return model.recommend_for(history)["item"][0]


def test_the_one_column_of_dates_is_the_time_whatever_its_name():
    clicks = chain().rename(columns={"time": "viewed_at"}).assign(release_date="2001-01-01")
    assert best_after(fit(clicks), [10, 11, 100, 101]) == 102
    with pytest.raises(ValueError, match="'viewed_at', 'paid_at' could each be the time"):
        fit(clicks.assign(paid_at=clicks["viewed_at"]))


@pytest.mark.parametrize("name", ["clicked", "is_click", "Click", "label", "liked"])
def test_an_impression_that_was_not_clicked_is_no_click(name):
    log = CLICKS.assign(**{name: CLICKS.index % 3 == 0}, click_id=CLICKS.index)
    assert fit(log[:900]).n_clicks_ == 300


def test_counts_are_never_taken_for_ratings():
    model = fit(CLICKS[:900].assign(user_rating=np.arange(900) % 5 + 1))
    assert model.format_.scale[:2] == [1, 5]
    with pytest.raises(ValueError, match="'quantity' names counts"):
        model.update({"user": [1], "item": [2], "quantity": [1]})


def test_a_table_of_items_is_not_taken_for_pairs_to_exclude(model):
    with pytest.raises(ValueError, match="no column of users"):
        model.recommend([1], exclude=ITEMS.reset_index(drop=True).assign(item=1)[["item", "price"]])


def test_a_mistyped_year_does_not_date_other_users_clicks():
    def rows(user, items, *days):
        return pd.DataFrame({"user": user, "item": items, "time": pd.to_datetime(days)})

    model = fit(chain()).update(rows(3, [140], "2042-03-30")).update([(999, 10), (999, 11)])
    model.update(rows(999, [100, 101], "2024-03-03", "2024-03-04"))
    assert model.recommend([999])["item"][0] == 102
    assert model.update([(999, 50), (999, 51)]).recommend([999])["item"][0] == 52


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame])
def test_a_sessions_table_gives_its_times_and_counts(container):
    model, days = fit(chain()), [f"2024-03-0{day}" for day in (5, 4, 3, 2, 1)]
    session = {"time": days, "item": [50, 101, 100, 11, 10], "clicked": [0, 1, 1, 1, 1]}
    assert best_after(model, container(session)) == 102


def test_a_first_fit_on_one_day_does_not_switch_times_off():
    model = fit(chain().assign(time=pd.Timestamp("2023-12-31"))[:100]).update(chain(first_user=400))
    assert [best_after(model, x) for x in ([10, 11, 100, 101], [100, 101, 10, 11])] == [102, 12]
