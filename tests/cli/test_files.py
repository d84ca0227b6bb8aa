import inspect
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust.io.output import write_table

pytestmark = pytest.mark.one_backend

IDS = ["=1+1", "007", "7", "NA", "<b>", "[red]", "Zoë", "a,b", "@x", "q"]
RNG = np.random.default_rng(0)
ENDS = np.array([(a, b) for a in IDS for b in IDS if a != b and RNG.random() < 0.5])
N = len(ENDS)
DATES = pd.date_range("2024-01-01", periods=N, tz="Europe/Paris")
SIGNS = RNG.choice([-1, 1], N)
TABLES = {
    "edges": pd.DataFrame({"to": ENDS[:, 1], "from": ENDS[:, 0], "sign": SIGNS, "date": DATES}),
    "stars": pd.DataFrame({"user": ENDS[:, 0], "item": ENDS[:, 1], "rating": SIGNS + 3}),
    "likes": pd.DataFrame({"user": ENDS[:, 1], "item": ENDS[:, 0], "like": SIGNS > 0}),
    "users": pd.DataFrame({"user": IDS[:4]}),
    "rows": pd.DataFrame(
        {
            "id": ENDS[:, 0],
            "x": SIGNS + 0.5,
            "city": "Rome",
            "label": np.where(SIGNS > 0, "a", "=b"),
        }
    ),
}
JOBS = {
    "trust": (
        "trust fit edges.* --model TrustForecaster -o m", "update m edges.* -o n",
        "predict n edges.*"
    ),
    "rank": ("trust rank edges.*",),
    "links": ("links fit edges.* -o m", "recommend m --users users.* -k 2"),
    "ratings": (
        "ratings fit stars.* --likes likes.* --clicks likes.* -o m", "update m stars.* -o n",
        "predict n likes.*",
    ),
    "stream": ("stream fit rows.* --ignore city -o m", "update m rows.* -o n", "predict n rows.*"),
}  # fmt: skip


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("job", JOBS)
def test_parquet_gives_what_csv_gives_and_ids_stay_text(cli, job):
    pytest.importorskip("pyarrow")
    for name, table in TABLES.items():
        table.to_csv(f"{name}.csv", index=False)
        table.set_index(table.columns[0]).to_parquet(f"{name}.parquet")
    for form in ("csv", "parquet"):
        for command in [*JOBS[job][:-1], f"{JOBS[job][-1]} -o {form}-out.parquet"]:
            status, _, err = cli(*command.replace("*", form).split())
            assert status == 0, err
    found = pd.read_parquet("parquet-out.parquet")
    pd.testing.assert_frame_equal(found, pd.read_parquet("csv-out.parquet"))
    assert {"=1+1", "007", "7", "NA"} <= set(found.iloc[:, 0]) <= set(IDS)
    shown = pd.read_csv(io.StringIO(cli(*JOBS[job][-1].replace("*", "csv").split())[1]), dtype=str)
    assert not shown.stack().str.match("[=@]").any()


@pytest.mark.parametrize("name", ["e.parquet", "e.parquet.gz"])
def test_parquet_takes_ids_of_any_type(name):
    pytest.importorskip("pyarrow")
    write_table(pd.DataFrame({"from": [1, "a"], "to": [2**70, 3]}), name)
    assert fr.read_edges(name).to_numpy().tolist() == [["1", str(2**70)], ["a", "3"]]


def test_a_stream_keeps_the_spelling_of_its_row_ids(cli, tmp_path):
    (tmp_path / "a.csv").write_text("id,x,label\n007,1,a\n010,2,b\n1.50,3,a\n")
    cli("stream", "fit", "a.csv", "-o", "m")
    lines = cli("predict", "m", "a.csv")[1].splitlines()
    assert [line.split(",")[0] for line in lines] == ["id", "007", "010", "1.50"]


@pytest.mark.parametrize(
    ("reader", "commands"),
    [
        ("read_edges", ["trust fit", "links evaluate", "ratings fit", "predict", "update"]),
        ("read_graph", ["trust evaluate", "trust audit", "trust rank", "links fit"]),
        ("read_stream", ["stream fit", "stream evaluate", "predict", "update"]),
    ],
)
def test_every_option_of_a_reader_is_a_flag(cli, reader, commands):
    from_model = {"remembered", "features", "labelled", "classes", "edge_attributes"}
    names = inspect.signature(getattr(fr, reader)).parameters.keys() - {"path", "options"}
    columns = dict.fromkeys(["source", "target", "weight", "time"], "columns")
    flags = {f"--{columns.get(x, x).replace('_', '-')}" for x in names - from_model}
    for command in commands:
        assert flags <= set(cli(*command.split(), "--help")[1].split())


def test_a_command_says_what_it_took_and_keeps_the_users_key(cli, tmp_path):
    TABLES["edges"].to_csv("e.csv", index=False)
    cli("trust", "fit", "e.csv", "-o", "m")
    (tmp_path / "p.csv").write_text("# one\nto,txn_id,from,fee\n7,007,q,1\n# two\nq,,7,2\n")
    _, output, notes = cli("predict", "m", "p.csv")
    assert [line.split(",")[:3] for line in output.splitlines()] == [
        ["txn_id", "source", "target"], ["007", "q", "7"], ["", "7", "q"],
    ]  # fmt: skip
    assert (
        notes == "fastrust: p.csv: source: from; target: to; ignored: txn_id, fee; "
        "2 comment lines skipped\n"
    )
    assert cli("trust", "rank", "m")[:2] == cli("trust", "rank", "e.csv")[:2]
    assert "write .csv" in cli("trust", "rank", "m", "-o", "queue.pdf")[2]


def test_an_error_names_the_flag(cli, tmp_path):
    (tmp_path / "e.csv").write_text("from,to,sign,date\n1,2,1,01/02/2024\n")
    assert "with --dayfirst or --monthfirst" in cli("trust", "fit", "e.csv", "-o", "m")[2]


@pytest.mark.parametrize("columns", ["who,what,how", "1,0,2"])
def test_sep_and_columns_reach_the_other_files(cli, columns):
    stars = fr.datasets.make_ratings(30, 25, 200, random_state=0).iloc[:, :3]
    likes = stars[150:].assign(rating=1, user=stars["user"] + 100)
    for name, table in {"stars": stars[:150], "likes": likes}.items():
        turned = table.set_axis(["who", "what", "how"], axis=1)[["what", "who", "how"]]
        turned.to_csv(name, sep="~", index=False, header=columns[0] == "w")
    likes.to_csv("usual.csv", index=False)
    expected = fr.ALS(random_state=0).fit(stars[:150], likes, likes).recommend()
    others = "--likes", "likes", "--clicks", "usual.csv", "--model", "ALS"
    assert (
        cli("ratings", "fit", "stars", "--sep", "~", "--columns", columns, *others, "-o", "m")[0]
        == 0
    )
    pd.testing.assert_frame_equal(fr.load("m").recommend(), expected)


def test_a_reader_that_has_had_enough_is_no_failure():
    fr.ALS().fit(fr.datasets.make_ratings(300, 200, 6000, random_state=0)).save("m")
    command = [sys.executable, "-m", "fastrust", "recommend", "m", "-k", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
