import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import fastrust as fr
from fastrust.datasets.streams import make_stream
from fastrust.io.streams import read_domains, read_stream

pytestmark = pytest.mark.one_backend

X, y, [SOURCE] = make_stream(300, 3, n_sources=1, n_source_rows=150, rare_share=0.2, random_state=0)


def table(rows, labels):
    frame = pd.DataFrame(rows, columns=["x", "y", "z"]).rename_axis("id")
    return frame.assign(outcome=np.where(labels, "fraud", "fine"))[["outcome", "x", "y", "z"]]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(X, y).to_csv("target.csv")
    table(*SOURCE).iloc[:, ::-1].to_csv("source.csv", index=False)
    table(X, y)[["z", "x", "y"]].to_csv("new.csv")
    dump_svmlight_file(X, y, "target.txt", zero_based=False)
    np.savetxt("bare.csv", np.column_stack([X, y]), delimiter=",")
    np.savetxt("unlabelled.csv", X, delimiter=",")


def test_evaluate_reports_what_the_library_gives(cli, tmp_path):
    status, out, err = cli(
        *[
            "stream",
            "evaluate",
            "target.csv",
            "--source",
            "source.csv",
            "--label",
            "outcome",
            "--json",
            "--plot",
            "curves.png",
        ],
        *["--model", "online-transfer-classifier", "--model", "otlms"],
    )
    assert status == 0, err
    report = json.loads(out)
    said = fr.OnlineTransferClassifier().fit_sources([SOURCE]).predict_then_learn(X, y)
    ours = report["metrics"]["OnlineTransferClassifier"]
    assert ours["recall_of_fraud"] == pytest.approx(said[y == 1].mean()) and ours["auc"] > 0.9
    assert report["metrics"]["majority so far"]["g_mean"] < 0.25
    assert report["data"]["ignored_columns"] == ["id"]
    assert (tmp_path / "curves.png").stat().st_size > 10_000


@pytest.mark.parametrize("model", ["OnlineTransferClassifier", "KernelPA"])
@pytest.mark.parametrize(
    ("train", "new"),
    [
        ("target.csv --label outcome", "new.csv"),
        ("target.txt", "target.txt"),
        ("bare.csv", "unlabelled.csv"),
        ("bare.csv", "bare.csv"),
    ],
)
def test_fit_update_predict(cli, model, train, new):
    assert cli("stream", "fit", *train.split(), "--model", model, "-o", "first")[0] == 0
    assert cli("update", "first", train.split()[0], "-o", "second")[0] == 0
    assert fr.load("second").class_counts_.sum() == 600
    status, out, err = cli("predict", "second", new)
    assert status == 0, err
    found = pd.read_csv(io.StringIO(out))
    assert (found["prediction"].isin(["fraud", 1]) == y).mean() > 0.85
    assert ("id" in found) == (new == "new.csv")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("bad.csv", "a,b,label\n1,2,x\n3,red,y\n", "line 3"),
        ("bad.csv", "a,b,label\n1,2,x\n3,4,\n", "line 3"),
        ("bad.csv", "a,b,label\n1,2,1\n3,4,0.5\n", "line 3"),
        ("bad.csv", "a,b,label\n1,2,x\n3,4,x\n", "one class"),
        ("bad.svm", "1 1:2\n1 1:3\n0 2:x\n1 1:1\n", "line 3"),
        ("bad.svm", "", "no rows"),
    ],
)
def test_a_mistake_is_one_line(cli, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    status, _, err = cli("stream", "evaluate", name)
    assert status == 2 and message in err and err.count("\n") == 1


def test_svmlight_files_agree_on_their_columns(tmp_path):
    (tmp_path / "a.svm").write_text("1 0:1 2:5\n")
    (tmp_path / "b.svm").write_text("-1 2:7 4:1\n")
    first, second = read_domains(["a.svm", "b.svm"])
    assert first.X.toarray().tolist() == [[1, 0, 5, 0, 0]]
    assert second.X.toarray().tolist() == [[0, 0, 7, 0, 1]]
    assert read_stream("b.svm", features=3).X.toarray().tolist() == [[0, 0, 7]]
