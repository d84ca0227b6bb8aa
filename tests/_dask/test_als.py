import os
import pickle
import signal
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust._compute import report_progress
from fastrust._lists.rows import SparseRows

RATINGS = fr.datasets.make_ratings(200, 120, 6000, random_state=0)
TRAIN, HIDDEN = RATINGS[:5400], RATINGS[5400:]


def als(**settings):
    return fr.ALS(**{"n_factors": 6, "n_iter": 4, "random_state": 0} | settings)


def assert_alike(remote, local, pairs=HIDDEN):
    np.testing.assert_allclose(remote.predict(pairs), local.predict(pairs), atol=1e-4)


@pytest.mark.parametrize("n_partitions", [1, 11])
def test_the_fit_is_the_local_one(dd, n_partitions):
    assert_alike(als().fit(dd.from_pandas(TRAIN, n_partitions)), als().fit(TRAIN))


@pytest.mark.one_backend
@pytest.mark.parametrize("times", [None, "numbers", "text"])
def test_of_a_pair_repeated_across_partitions_the_latest_counts(dd, times):
    again = TRAIN[:900].assign(rating=6 - TRAIN["rating"], time=TRAIN["time"] + [-9, 0, 9] * 1800)
    table = pd.concat([TRAIN, again], ignore_index=True)
    table = table.assign(user="u" + table["user"].astype(str)).rename(columns={"item": "Movie ID"})
    if times == "text":
        table["time"] = pd.to_datetime(table["time"], unit="s").astype(str)
    table = table[["Movie ID", "rating", "user", *["time"] * bool(times)]]
    remote = als().fit(dd.from_pandas(table, 7))
    assert remote.n_merged_ == 900
    assert_alike(remote, als().fit(table), table)


@pytest.mark.one_backend
def test_empty_partitions_and_blocks(dd):
    frame = dd.from_pandas(TRAIN, 12)
    remote = als().fit(frame[frame["user"] == 3][["user", "item", "rating"]])
    assert_alike(remote, als().fit(TRAIN[TRAIN["user"] == 3]))
    with pytest.raises(ValueError, match="no ratings"):
        als().fit(frame[frame["user"] < 0])


@pytest.mark.one_backend
def test_a_sampled_scale_keeps_the_range_and_the_error(dd, monkeypatch):
    monkeypatch.setattr("fastrust.ratings.remote._SCALE_SAMPLE", 2000)
    table = TRAIN.assign(rating=TRAIN["rating"].mask(TRAIN.index == 77, 5.5))
    remote, local = als().fit(dd.from_pandas(table, 3)), als().fit(table)
    assert remote.scale_.mean != local.scale_.mean
    assert remote.scale_.highest == 5.5
    errors = [np.std(model.predict(HIDDEN) - HIDDEN["rating"]) for model in (remote, local)]
    assert errors[0] == pytest.approx(errors[1], abs=0.002)


@pytest.mark.one_backend
def test_the_ratings_come_here_only_when_a_call_needs_them(dd, tmp_path):
    local, frame = als().fit(TRAIN), dd.from_pandas(TRAIN, 3)
    remote = als().fit(frame)
    lazy = remote.predict(dd.from_pandas(HIDDEN, 2))
    np.testing.assert_array_equal(lazy.compute(), remote.predict(HIDDEN))
    assert not isinstance(remote.history_, SparseRows)

    als().fit(frame).save(tmp_path / "model")
    for model in (pickle.loads(pickle.dumps(remote)), fr.load(tmp_path / "model"), remote):
        pd.testing.assert_frame_equal(model.recommend(k=3), local.recommend(k=3), atol=1e-4)
    news = [(1, 999, 5), (999, 2, 1)]
    assert_alike(als().fit(frame).update(news), local.update(news), news)


@pytest.mark.one_backend
@pytest.mark.parametrize("column", ["rating", "user"])
def test_a_file_that_changed_after_the_fit_is_refused(dd, tmp_path, column):
    TRAIN.to_pickle(tmp_path / "ratings")
    model = als().fit(dd.from_map(pd.read_pickle, [tmp_path / "ratings"]))
    TRAIN.assign(**{column: TRAIN[column] + 1}).to_pickle(tmp_path / "ratings")
    with pytest.raises(ValueError, match="other ratings when it was read again"):
        model.recommend([1])


@pytest.mark.one_backend
def test_bad_input_is_named_and_leaves_the_model_as_it_was(dd):
    model = als().fit(TRAIN)
    holed = TRAIN.assign(rating=TRAIN["rating"].mask(TRAIN.index == 2705))
    with pytest.raises(ValueError, match="partition 1, row 5: the rating is missing"):
        model.fit(dd.from_pandas(holed, 2))
    with pytest.raises(ValueError, match="no column of ratings was found among 'price'"):
        model.fit(dd.from_pandas(TRAIN.rename(columns={"rating": "price"}), 2))
    with pytest.raises(ValueError, match="pass likes and clicks to update"):
        model.fit(dd.from_pandas(TRAIN, 2), likes=[(1, 2)])
    assert_alike(model, als().fit(TRAIN))
    with pytest.raises(TypeError, match="needs its table in memory"):
        fr.CMF().fit(dd.from_pandas(TRAIN, 2))


@pytest.mark.one_backend
def test_a_cluster_that_loses_a_worker_gives_the_same_model(dd, cluster):
    frame, local = dd.from_pandas(TRAIN, 4), als().fit(TRAIN)
    killed = []

    @contextmanager
    def kill_after_a_sweep(name, steps):
        def advance():
            if name == "fitting" and not killed:
                holders = {address for held in client.who_has().values() for address in held}
                killed.extend(client.run(os.getpid, workers=[min(holders)]).values())
                os.kill(killed[0], signal.SIGKILL)

        yield advance

    with cluster() as client, report_progress(kill_after_a_sweep):
        remote = als().fit(frame)
        assert killed[0] not in client.run(os.getpid).values()
    assert_alike(remote, local)
    pd.testing.assert_frame_equal(remote.recommend(k=3), local.recommend(k=3), atol=1e-4)
