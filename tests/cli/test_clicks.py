import io
import json

import pandas as pd
import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend

CLICKS, ITEMS = fr.datasets.make_clicks(100, 80, 1500, random_state=0)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CLICKS.to_csv("clicks.csv", index=False)
    ITEMS.to_csv("items.csv", index=False)
    (tmp_path / "friends.csv").write_text("userID,friendID\n1,2\n500,3\n")


def table(result):
    assert result[0] == 0, result[2]
    return pd.read_csv(io.StringIO(result[1]), dtype={"because": str})


def test_the_commands_give_the_librarys_lists(cli, tmp_path):
    assert (
        "price: number"
        in cli(
            "clicks",
            "fit",
            "clicks.csv",
            "--item-attributes",
            "items.csv",
            "--friends",
            "friends.csv",
            "-o",
            "m",
        )[1]
    )
    model = fr.Recommender(random_state=0).fit(CLICKS, ITEMS, [(1, 2), (500, 3)])
    pd.testing.assert_frame_equal(
        table(cli("recommend", "m", "--again")), model.recommend(repeats=True)
    )
    session = table(cli("recommend", "m", "--history", "5, 7", "--explain", "-k", 3))
    assert session["item"].tolist() == model.recommend_for([5, 7], k=3)["item"].tolist()
    assert {x for cell in session["because"] for x in cell.split("; ")} <= {"5", "7"}
    assert table(cli("recommend", "m", "--explain", "-k", 1))["because"].count() > 95
    assert table(cli("predict", "m", "clicks.csv", "--explain"))["known"].all()
    assert "none of the items" in cli("recommend", "m", "--history", "x")[2]

    (tmp_path / "new.csv").write_text("user,item\n900,901\n")
    (tmp_path / "more.csv").write_text("item,category\n902,c1\n")
    assert (
        "new items  2"
        in cli("update", "m", "new.csv", "--item-attributes", "more.csv", "-o", "n")[1]
    )


def test_new_items_need_no_clicks(cli, tmp_path):
    fr.Recommender().fit(CLICKS, ITEMS).save("m")
    (tmp_path / "more.csv").write_text("item,category\n902,c1\n")
    assert cli("update", "m", "--item-attributes", "more.csv", "-o", "n")[0] == 0
    assert len(fr.load("n").similar_items([902], k=2)) == 2
    assert "nothing to add" in cli("update", "m", "-o", "n")[2]


def test_evaluate_leads_with_time(cli):
    report = json.loads(cli("clicks", "evaluate", "clicks.csv", "--json", "--plot", "c.png")[1])
    assert report["data"]["hidden"].startswith("the latest") and "random_split" in report
    assert list(report["metrics"]) == ["Recommender", "item-kNN", "popularity"]
    assert {"recall@10", "ndcg@10", "hit_rate@10", "coverage"} <= report["metrics"][
        "item-kNN"
    ].keys()
    assert "each user's latest" in cli("clicks", "evaluate", "clicks.csv", "--split", "last")[1]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("1,2\n", []),
        ("1,2,1600000000\n", ["time"]),
        ("1,2,1\n1,3,1\n2,2,40\n", ["count"]),
        ("1,2,4\n1,3,4\n2,2,1\n", ["rating"]),
        ("userID\tartistID\tweight\n1\t2\t4\n1\t3\t4\n2\t2\t1\n", ["count"]),
        ("item,user,stars,date\n1,2,1,2024-01-02\n", ["rating", "time"]),
    ],
)
def test_counts_ratings_and_times_are_told_apart(tmp_path, text, columns):
    (tmp_path / "c.txt").write_text(text)
    assert list(fr.read_clicks("c.txt")) == ["user", "item", *columns]
