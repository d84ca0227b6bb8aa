import io
import json

import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust.datasets.ratings import make_ratings

pytestmark = pytest.mark.one_backend


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = make_ratings(80, 50, 1500, random_state=0)
    table = table.assign(user="u" + table["user"].astype(str))
    table[300:].to_csv("stars.csv", index=False)
    table[:200].assign(like=lambda x: x.pop("rating") >= 4).to_csv("likes.csv", index=False)
    table[200:300][["item", "user"]].to_csv("clicks.csv", index=False)


@pytest.mark.parametrize("split", ["random", "time"])
def test_evaluate(cli, tmp_path, split):
    command = "ratings evaluate stars.csv --likes likes.csv --clicks clicks.csv --json"
    options = f"--split {split} --model als --model tl-nnlf --plot curves.png"
    status, output, _ = cli(*command.split(), *options.split())
    report = json.loads(output)
    assert status == 0 and (tmp_path / "curves.png").stat().st_size
    facts = report["data"]
    assert (facts["ratings"], facts["likes"] + facts["dislikes"], facts["clicks"]) == (
        1200,
        200,
        100,
    )
    assert list(report["metrics"]) == ["ALS", "TLNNLF", "biases", "popularity"]
    assert all(report["metrics"]["ALS"][x] > 0 for x in ("rmse", "mae", "ndcg@10", "recall@10"))


def test_fit_predict_update_recommend(cli, tmp_path):
    assert cli("ratings", "fit", "stars.csv", "--likes", "likes.csv", "-o", "model")[0] == 0
    (tmp_path / "new.csv").write_text("item,user,rating\n3,u1,2\n3,new,5\n")
    table = pd.read_csv(io.StringIO(cli("predict", "model", "new.csv")[1]))
    assert table["known"].tolist() == [True, False]
    expected = fr.load("model").predict([("u1", 3), ("new", 3)], return_std=True)
    np.testing.assert_allclose(table[["rating", "std"]].T, expected)

    (tmp_path / "users.txt").write_text("new\n")
    (tmp_path / "items.txt").write_text("3\n4\n5\n")
    filters = "--users", "users.txt", "--items", "items.txt"
    assert "unseen users" in cli("recommend", "model", *filters)[2]
    assert "new users       1" in cli("update", "model", "new.csv", "-o", "newer")[1]
    status, output, errors = cli("recommend", "newer", *filters)
    assert status == 0 and "unseen" not in errors
    assert set(pd.read_csv(io.StringIO(output))["item"]) == {4, 5}

    (tmp_path / "met.csv").write_text("user,item\nnew,4\n")
    assert cli("update", "model", "new.csv", "--clicks", "met.csv", "-o", "newer")[0] == 0
    assert fr.load("newer").recommend("new", items=[3, 4, 5])["item"].tolist() == [5]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("evaluate clicks.csv", "no column of ratings"),
        ("evaluate stars.csv --likes stars.csv", "line "),
        ("evaluate stars.csv --split sideways", "random, time"),
        ("fit stars.csv -o stars.csv", "also an input"),
        ("fit stars.csv -o model --model svd", "no model 'svd'"),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, cause):
    status, _, errors = cli("ratings", *arguments.split())
    assert status == 2 and cause in errors and errors.count("\n") == 1
