"""Workbooks, JSON lines, encodings, folders of Parquet, and what quotes can do."""

import zipfile

import pandas as pd
import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend

ROWS = [["Zoë", "007", 1.25, 1704153600], ["007", "7", -2, 1704240000]]
TABLE = pd.DataFrame(ROWS, columns=["rater", "ratee", "rating", "date"])


def rows(path, **options):
    return fr.read_edges(path, **options).to_numpy().tolist()


def test_a_workbook_with_a_title_typed_dates_and_a_second_sheet(tmp_path):
    dated, path = TABLE.assign(date=pd.to_datetime(TABLE["date"], unit="s")), tmp_path / "e.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame().to_excel(book, sheet_name="Empty")
        pd.DataFrame([["Our ratings"]]).to_excel(book, sheet_name="All", header=False, index=False)
        dated.to_excel(book, sheet_name="All", startrow=2, index=False)
    assert rows(path) == ROWS
    with pd.ExcelWriter(path, mode="a") as book:
        dated.assign(rating="good").to_excel(book, sheet_name="Words", index=False)
    with pytest.raises(ValueError, match=r"'All', 'Words'.*sheet="):
        rows(path)
    assert rows(path, sheet="all") == rows(path, sheet=1) == ROWS
    with pytest.raises(ValueError, match="row 2: the weight 'good'"):
        rows(path, sheet="Words")


def test_json_lines(file):
    assert rows(file(TABLE.to_json(orient="records", lines=True), "e.jsonl")) == ROWS
    text = f'{{"to": {2**70}, "from": "7"}}\n\n{{"from": 7, "to": "x", "sign": "bad"}}\n'
    assert rows(file(text, "e.jsonl"), weight=False) == [["7", str(2**70)], ["7", "x"]]
    for content, message in ((text, "line 3: the weight"), ("{}\n{", "line 2 is not JSON")):
        with pytest.raises(ValueError, match=message):
            rows(file(content, "e.jsonl"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_an_encoding_can_be_named(file, encoding):
    assert rows(file(TABLE.to_csv(index=False).encode(encoding)), encoding=encoding) == ROWS


def test_a_zip_is_read_by_the_name_inside(tmp_path):
    with zipfile.ZipFile(tmp_path / "e.zip", "w") as archive:
        archive.writestr("deep/e.jsonl", TABLE.to_json(orient="records", lines=True))
    assert rows(tmp_path / "e.zip") == ROWS


def test_a_folder_keeps_its_order_its_columns_and_its_ids(tmp_path):
    folder = tmp_path / "e.parquet"
    for part in range(12):
        (folder / f"time={part}").mkdir(parents=True)
        columns = {"from": [7], "to": ["7" if part == 10 else "x"]} | (
            {"sign": part} if part else {}
        )
        pd.DataFrame(columns | ({"from": "y"} if part > 9 else {})).to_parquet(
            folder / f"time={part}/a"
        )
    (folder / "_SUCCESS").touch()
    edges = fr.read_edges(folder)
    assert edges["time"].tolist() == edges["weight"].fillna(0).tolist() == list(range(12))
    assert list(fr.read_graph(folder).nodes) == ["7", "y", "x"]


@pytest.mark.parametrize(
    "review", ["Nice\n# 1 in my book", "Nice.\nsmall, red, cheap, light", 'a "b"\n\nc']
)
@pytest.mark.parametrize("at", [0, 400])
@pytest.mark.parametrize("sep", ",\t")
def test_a_quoted_cell_of_several_lines(file, review, at, sep):
    table = pd.DataFrame({"user": range(405), "item": 1, "rating": 3, "review": "so, so"})
    table.loc[at, "review"] = review
    text = table.to_csv(index=False, sep=sep)
    assert fr.read_ratings(file(text))["user"].tolist() == list(range(405))
    with pytest.raises(ValueError, match=f"line {text.count(chr(10)) + 1}: the rating"):
        fr.read_ratings(file(text + sep.join("12xy")))


@pytest.mark.parametrize("last", ['12" Mix', '12"', "never closed"])
def test_a_stray_quote_takes_in_no_rows(file, last):
    items = ["A"] * 300 + ['"Heroes', "B", last, "C"]
    text = "user,item,rating\n" + "".join(f"u,{item},4\n" for item in items)
    assert fr.read_ratings(file(text.replace(",", "\t")))["item"].tolist() == items
    with pytest.raises(ValueError, match="quote on line 302"):
        fr.read_ratings(file(text))


@pytest.mark.parametrize(
    "text",
    [
        '"# a",b,1\nb, "c, d",2\n',
        '"# a" b 1\nb  "c, d"\t2\n',
        '# it\'s "odd\n"# a",b,1\n# so is "this, too,\nb,"c, d",2\n',
    ],
)
def test_quotes_beside_comments_and_spaces(file, text):
    assert rows(file(text)) == [["# a", "b", 1], ["b", "c, d", 2]]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("out.x", "% asym\n1 2\t3\n2 3\n", [[1, 2, 3], [2, 3, 1]]),
        ("e.txt", "1 2\t3\n2 3\t4\n", [[1, 2, 3], [2, 3, 4]]),
        ("e.inter", "to:token\tfrom:token\tsign:float\n1\t2\t3\n", [[2, 1, 3]]),
        ("e.net", "*Vertices 3\n*Arcs\n1 2 -1\n2 3\n", [[1, 2, -1], [2, 3, 1]]),
        ("e.net", "*Vertices 3 1\n*Matrix\n0 2\n", [[1, 3, 2]]),
        (
            "e.gml",
            "graph [ directed 1 node [ id 0 ] node [ id 1 ] "
            "edge [ source 0 target 1 value 3e-07 ] ]",
            [[0, 1, 3e-07]],
        ),
        (
            "e.gexf",
            '<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="directed">'
            '<nodes><node id="1"/>'
            '<node id="2"/><node id="3"/></nodes><edges><edge source="1" target="2"/>'
            '<edge source="2" target="3" weight="-1"/></edges></graph></gexf>',
            [[1, 2, 1], [2, 3, -1]],
        ),
    ],
)
def test_a_formats_own_habits(file, name, text, expected):
    assert rows(file(text, name)) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("e.arff", "@relation x\n", "ARFF"),
        ("e.txt", "% note\n@RELATION x\n@attribute a numeric\n", "ARFF"),
        ("e.graphml", "<graphml><graph/><graph/></graphml>", "second graph"),
        ("e.graphml", "<graphml><graph><node><graph/></node></graph></graphml>", "nested"),
        (
            "e.net",
            '*Vertices 2\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "hates"\n2 1\n',
            "several relations",
        ),
        ("e.net", "*Vertices 2\n*Matrix\n0 1 1\n", "3 cells"),
        ("e.xlsx", "1,2\n", "cannot be unpacked"),
    ],
)
def test_what_is_not_read_is_named(file, name, text, message):
    with pytest.raises(ValueError, match=message):
        fr.read_graph(file(text, name))


@pytest.mark.parametrize(
    "cell",
    [
        "Tue Jan 02 2024 10:00:00 GMT+0200 (Eastern European Standard Time)",
        "2024-01-02 03:00 UTC-5",
        "Tue Jan 02 08:00:00 +0000 2024",
        "02/Jan/2024:13:30:00 +0530",
        "January 2nd 2024 8:00 AM",
        "2024-01-01 11:00:00.000 PM -09:00",
        "20240102T080000Z",
    ],
)
def test_zones_and_clocks(file, cell):
    assert rows(file(f"from,to,time\n1,2,{cell}\n")) == [[1, 2, 1704182400]]


@pytest.mark.parametrize(
    "cell",
    [
        "24-01-31",
        "31/01/24",
        "2024-01-02 10:00 EST",
        "2024-01-02 25:00",
        "2 Jan 10:00",
        "30 Feb 2024",
    ],
)
def test_a_date_that_is_not_clear_is_refused(file, cell):
    with pytest.raises(ValueError, match="line 2: the time"):
        rows(file(f"from,to,time\n1,2,{cell}\n"))
