import contextlib
import io
import json
import os
import pty
import subprocess
import sys

import pandas as pd
import pytest

import fastrust as fr
from fastrust.cli.trust import MODELS

EDGES = fr.datasets.make_signed_network(150, 1200, random_state=0)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    EDGES.to_csv("edges.csv", index=False)
    fr.datasets.make_signed_network(150, 1200, random_state=1).to_csv("other.csv", index=False)
    (tmp_path / "pairs.csv").write_text("to;from\n2;1\n=1+1;3\n")


@pytest.mark.parametrize("name", MODELS)
def test_fit_then_predict(cli, name):
    sources = () if name == "TrustForecaster" else ("--source", "other.csv")
    assert cli("trust", "fit", "edges.csv", "-o", "m", "--model", name.lower(), *sources)[0] == 0
    status, output, _ = cli("predict", "m", "pairs.csv")
    table = pd.read_csv(io.StringIO(output))
    assert (status, table.target.tolist(), table.known.tolist()) == (
        0,
        ["2", "'=1+1"],
        [True, False],
    )
    assert table.score[0] == pytest.approx(fr.load("m").decision_function([(1, 2)])[0])


def test_evaluate_reports_both_splits(cli, tmp_path):
    status, output, errors = cli("trust", "evaluate", "edges.csv", "--json", "--plot", "c.png")
    report = json.loads(output)
    assert (status, errors.count("\n"), report["data"]["edges"]) == (0, 1, 1200)
    expected = fr.evaluation.compare(fr.TrustPredictor(), EDGES, [0]).auc
    assert {
        name: x["auc"] for name, x in report["random_split"]["metrics"].items()
    } == pytest.approx(expected.to_dict())
    assert "TrustForecaster" in report["time_split"]["metrics"]
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.one_backend
def test_useless_times_fail_only_the_time_split(cli):
    EDGES.assign(time=0).to_csv("edges.csv", index=False)
    status, output, _ = cli("trust", "evaluate", "edges.csv")
    assert status == 0 and "no time split  the times do not part" in output
    assert cli("trust", "evaluate", "edges.csv", "--split", "time")[0] == 2


def test_update_and_explain(cli):
    EDGES[:1000].to_csv("early.csv", index=False)
    EDGES[1000:].to_csv("late.csv", index=False)
    cli("trust", "fit", "early.csv", "-o", "m", "--model", "TrustForecaster")
    assert "new events  200" in cli("update", "m", "late.csv", "-o", "m2")[1]
    assert cli("predict", "m2", "late.csv", "--explain", "-o", "out.csv")[0] == 0
    table = pd.read_csv("out.csv")
    assert (
        table.known.mean() > 0.9 and table.reason_1.notna().all() and table.shared_neighbors.any()
    )


@pytest.mark.one_backend
@pytest.mark.parametrize(("command", "column"), [("audit", "surprise"), ("rank", "risk")])
def test_audit_and_rank_take_stars(cli, command, column):
    EDGES.assign(weight=3 + 2 * EDGES.weight).to_csv(
        "edges.csv", header=["buyer", "seller", "stars", "date"], index=False
    )
    assert (
        cli("trust", command, "edges.csv", "--bipartite", "--threshold", 3, "-o", "o.csv")[0] == 0
    )
    values = pd.read_csv("o.csv")[column]
    assert values.is_monotonic_decreasing and values.max() > 0.3


@pytest.mark.one_backend
@pytest.mark.parametrize(
    ("arguments", "content", "cause"),
    [
        ("trust fit nowhere.csv -o out", "", "nowhere.csv: No such file"),
        ("trust fit bad.csv -o out", "", "bad.csv: it has no rows"),
        ("trust fit bad.csv -o out", "1,2,1\n2,3,x\n", "line 2"),
        ("trust fit bad.csv -o out", "1,2,1\n2,3,4\n", "--threshold"),
        ("trust fit bad.csv -o out", "from,to,price\n1,2,1\n", "among price"),
        ("trust evaluate bad.csv --plot out.png", "1,2,1\n2,3,-1\n", "rarer sign has 1 edges"),
        ("trust fit edges.csv -o edges.csv", "", "also an input"),
        ("trust fit edges.csv -o no/out", "", "No such folder"),
        ("trust fit edges.csv -o out --model best", "", "choose TrustPredictor"),
        ("trust fit edges.csv -o out --columns a,b", "", "no column 'a'"),
        ("trust fit edges.csv", "", "--output"),
        ("trust evaluate edges.csv --seed x", "", "--seed"),
        ("predict edges.csv pairs.csv -o out", "", "not a fastrust model"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_file(cli, tmp_path, arguments, content, cause):
    (tmp_path / "bad.csv").write_text(content)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, output, errors = cli(*arguments.split())
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.one_backend
def test_the_demo_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    command, variables = [sys.executable, "-m", "fastrust", "demo"], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=variables) as demo:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how a closed terminal ends
            while chunk := os.read(ours, 4096):
                shown += chunk
        output = demo.stdout.read()
    os.close(ours)
    assert b"growing trees" in shown and b"always trust" in output and b"\x1b" not in output


def test_info(cli, backend):
    info = json.loads(cli("info", "--json")[1])
    assert backend in (info["backend"], info["isa"])
