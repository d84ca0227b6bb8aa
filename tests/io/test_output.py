import json

import pandas as pd
import pytest

from fastrust.io.output import printable, write_table

pytestmark = pytest.mark.one_backend

IDS = ["=1+1", "@x", "-5", "<b>", "[red]", "007", 2**70]
TABLE = pd.DataFrame({"id": IDS, "score": -0.5})


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz"])
def test_text_cannot_become_a_formula(tmp_path, name):
    write_table(TABLE, tmp_path / name)
    back = pd.read_csv(tmp_path / name, sep="\t" if "tsv" in name else ",")
    assert back.id.tolist() == ["'=1+1", "'@x", *map(str, IDS[2:])]
    assert (back.score == -0.5).all()


def test_json_lines_keep_ids_exactly(tmp_path):
    write_table(TABLE, tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == IDS


def test_text_cannot_steer_a_terminal():
    assert printable("a\x1b[31m\nb") == r"a\x1b[31m\nb"
