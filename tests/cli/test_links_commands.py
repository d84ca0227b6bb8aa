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
