import gzip
import zipfile

import pandas as pd
import pytest

import fastrust as fr
from fastrust.io import parquet, source

pytestmark = pytest.mark.one_backend

MATRIX = "%%MatrixMarket matrix coordinate real general\n"
BEYOND = {
    "line.csv": (lambda: "a" * 18 * 2**20, "longer than 16 MiB"),
    "wide.csv": (lambda: "1," * 100_001, "100,000 columns"),
    "ragged.csv": (lambda: "1," * 99 + "1\n" + ("1," * 99 + "1\n") * 300 + "1\n" * 10**6, "fewer"),
    "blank.csv": (lambda: "\n" * 10**6, "first 100,000 lines"),
    "rows.mtx": (lambda: MATRIX + "2000000000 2000000000 1\n1 2 1\n", "2,000,000,000 nodes"),
    "entries.mtx": (lambda: MATRIX + "9 9 2000000000\n1 2 1\n", "2,000,000,000 entries"),
    "many.net": (lambda: "*Vertices 2000000000\n*Arcs\n1 2\n", "2,000,000,000 vertices"),
    "lopsided.mtx": (lambda: MATRIX.replace("general", "symmetric") + "2 3 1\n1 3 1\n", "square"),
    "comma.net": (lambda: "*Vertices 2\n*Arcs\n1 2 -1,5\n", "-1,5"),
    "deep.gml": (lambda: "graph [ " + "a [ " * 5000, "cannot be read"),
    "edges.json": (lambda: '[{"source": "a", "target": "b"}]', "JSON files are not read"),
}


@pytest.mark.parametrize("name", BEYOND)
def test_a_file_beyond_a_limit(file, name):
    content, message = BEYOND[name]
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        fr.read_graph(file(content(), name))


def test_a_file_that_unpacks_to_far_more_than_its_size(file, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "FREE_BYTES", 2**20)
    rows = b"1,2\n" * 2**20
    with zipfile.ZipFile(tmp_path / "e.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("e.csv", rows)
    for path in (tmp_path / "e.zip", file(gzip.compress(rows), "e.gz")):
        with pytest.raises(ValueError, match="300 times its size"):
            fr.read_edges(path)


def test_parquet_that_is_no_plain_table(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    path = tmp_path / "e.parquet"
    pd.DataFrame({"from": [[1]], "to": [2]}).to_parquet(path)
    with pytest.raises(ValueError, match="'from' holds lists"):
        fr.read_edges(path)
    monkeypatch.setattr(parquet, "FREE_BYTES", 2**20)
    monkeypatch.setattr(parquet, "MAX_GROWTH", 10)
    pd.DataFrame(1, range(2**20), ["from", "to"], "int8").to_parquet(path)
    with pytest.raises(ValueError, match="declares 2,097,152 cells"):
        fr.read_edges(path)


def test_a_huge_feature_number(file):
    with pytest.raises(ValueError, match="feature 2,000,000,000 is beyond"):
        fr.read_stream(file("1 2000000000:1\n", "rows.svm"))


def test_a_huge_label(file):
    with pytest.raises(ValueError, match="lose digits"):
        fr.read_stream(file("1e30 1:1\n1 1:2\n", "rows.svm"))


def test_long_lines_within_the_limits(file):
    row = ",".join(["0." + "5" * 300] * 500)
    assert fr.read_stream(file(f"{row},1\n{row},0\n")).X.shape == (2, 500)
