import io
import json

import networkx as nx
import pandas as pd
import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_gml(nx.ring_of_cliques(10, 5), "g.gml")
    for name, text in {
        "pairs.csv": "from,to\n1,7\n1,999\n",
        "few.txt": "2\n3\n4\n",
        "far.txt": "20\n",
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_evaluate_says_how_non_links_were_drawn(cli, files):
    status, out, _ = cli("links", "evaluate", "g.gml", "--json", "-k", 5, "--plot", "curves.png")
    report = json.loads(out)
    assert status == 0 and (files / "curves.png").stat().st_size
    assert "uniformly" in report["data"]["non_links"]
    assert report["data"]["best_single_index"][0] in fr.graph.INDICES
    assert {"auc", "average_precision", "precision_at_5"} <= set(report["metrics"]["LinkPredictor"])
    assert "best single index" in cli("links", "evaluate", "g.gml")[1]


@pytest.mark.parametrize(
    "options", [[], ["--model", "segmented-bp", "--known", "few.txt", "--targets", "far.txt"]]
)
def test_fit_predict_recommend(cli, files, options):
    assert cli("links", "fit", "g.gml", "-o", "m", *options)[0] == 0
    scored = pd.read_csv(io.StringIO(cli("predict", "m", "pairs.csv")[1]))
    assert scored["p_link"].tolist() == pytest.approx(
        fr.load("m").predict_proba([(1, 7), (1, 999)])[:, 1], rel=1e-4
    )
    assert not scored["known"][1]
    best = pd.read_csv(
        io.StringIO(cli("recommend", "m", "--users", "few.txt", "--items", "far.txt")[1])
    )
    assert best[["source", "target"]].to_numpy().tolist() == [[2, 20], [3, 20], [4, 20]]


def test_mistakes_are_one_line(cli, files):
    nx.write_gml(nx.complete_graph(4), "full.gml")
    for arguments in (["evaluate", "full.gml"], ["fit", "g.gml", "-o", "m", "--known", "few.txt"]):
        status, _, errors = cli("links", *arguments)
        assert status == 2 and errors.count("\n") == 1


@pytest.fixture
def messages(files):
    events, people = fr.datasets.make_contacts(80, 1500, random_state=0)
    events["time"] = pd.to_datetime(events["time"], unit="s")
    events[:1400].to_csv("log.csv", index=False)
    events[1400:].to_csv("new.csv", index=False)
    people.to_csv("people.csv", index=False)
    return events


def test_a_log_is_evaluated_by_time_first(cli, messages):
    report = json.loads(cli("links", "evaluate", "log.csv", "--json")[1])
    assert list(report["metrics"]) == [
        "LinkForecaster",
        "LinkPredictor",
        "best heuristic",
        "chance",
    ]
    assert {"mrr_new", "auc_hard", "auc_historical"} <= set(report["metrics"]["LinkForecaster"])
    assert "auc_hard" in report["random_split"]["metrics"]["LinkPredictor"]
    status, out, _ = cli(
        "links", "evaluate", "log.csv", "--negatives", "historical", "--plot", "p.png"
    )
    assert status == 0 and "had met before" in out and "random" not in out
    status, _, errors = cli("links", "evaluate", "g.gml", "--negatives", "historical")
    assert status == 2 and "time" in errors


def test_a_forecaster_is_fitted_updated_and_served(cli, messages):
    options = "--model", "LinkForecaster", "--node-attributes", "people.csv"
    assert cli("links", "fit", "log.csv", *options, "-o", "m")[0] == 0
    assert cli("update", "m", "new.csv", "-o", "m2")[0] == 0
    model, scored = (
        fr.load("m2"),
        pd.read_csv(io.StringIO(cli("predict", "m2", "new.csv", "--explain")[1])),
    )
    for column, joint in (("p_link", False), ("p_joint", True)):
        expected = model.predict_proba(messages[1400:], joint=joint)[:, 1]
        assert scored[column].tolist() == pytest.approx(expected, rel=1e-4)
    assert "reason_1" in scored
    lists = cli("recommend", "m2", "--users", "few.txt", "--new-only", "--time", "2024-12-20")[1]
    expected = model.recommend([2, 3, 4], time="2024-12-20", new_only=True)
    assert pd.read_csv(io.StringIO(lists))["target"].tolist() == expected["target"].tolist()


def test_a_predictor_takes_attributes_of_nodes_alone(cli, messages):
    assert cli("links", "fit", "log.csv", "--node-attributes", "people.csv", "-o", "m")[0] == 0
    assert "reason_1" in cli("predict", "m", "pairs.csv", "--explain")[1]
    for arguments, cause in (
        (["links", "fit", "log.csv", "--edge-attributes", "x", "-o", "m3"], "LinkForecaster"),
        (["recommend", "m", "--new-only"], "only a LinkForecaster"),
        (["update", "m", "new.csv", "-o", "m3"], "only a LinkForecaster"),
    ):
        status, _, errors = cli(*arguments)
        assert status == 2 and cause in errors
