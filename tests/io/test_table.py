import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

import fastrust as fr
from fastrust.io.output import write_table

pytestmark = pytest.mark.one_backend

CLEAN = [[1, 2, 0.5], [2, 3, -1.0], [3, 1, 2.0]]
FORMS = {
    "plain": "1,2,0.5\n2,3,-1\n3,1,2",
    "header": "from,to,rating\n1,2,0.5\n2,3,-1\n3,1,2\n",
    "windows": "\ufeffSource,Target,Weight\r\n1,2,0.5\r\n2,3,-1\r\n3,1,2\r\n",
    "old mac": "1,2,0.5\r2,3,-1\r3,1,2\r",
    "decimal comma": "1;2;0,5\n2;3;-1\n3;1;2\n",
    "spaces and decimal comma": "1 2 0,5\n2 3 -1,0\n3 1 2,0\n",
    "padded": "  1   2 0.5 \n  2   3  -1\n  3   1   2\n",
    "spaces after commas": "from , to , sign\n1 , 2 , 0.5\n2 , 3 , -1\n3 , 1 , +2\n",
    "quoted": '"from","to","sign"\n"1","2","0.5"\n"2","3","-1"\n"3","1","2"\n',
    "ids saved as floats": "1.0,2,0.5\n2.0,3,-1\n3.0,1,2\n",
    "total": "from;to;sign\n1;2;0,5\n2;3;-1\n3;1;2\nTotal;;1,5\n",
    "pipes": "1|2|0.5\n2|3|-1\n3|1|2\n",
    "double colons": "1::2::0.5\n2::3::-1\n3::1::2\n",
    "snap": "# Nodes: 3\n# FromNodeId\tToNodeId\tSign\n1\t2\t0.5\n# more\n2\t3\t-1\n3\t1\t2\n",
    "commented header": "# to,from,sign\n2,1,0.5\n3,2,-1\n1,3,2\n",
    "glued comment": "#to from sign\n2 1 0.5\n3 2 -1\n1 3 2\n",
    "reordered": "Rating,note,Target ID,Source ID\n0.5,a|b,2,1\n-1,c|d,3,2\n2,e|f,1,3\n",
    "saved index": ",a,b,sign\n0,1,2,0.5\n1,2,3,-1\n2,3,1,2\n",
    "saved index without names": ",0,1,2\n0,1,2,0.5\n1,2,3,-1\n2,3,1,2\n",
    "title": "Trust export,,\nMade,2024,\n,,\nfrom,to,sign\n1,2,0.5\n2,3,-1\n3,1,2\n",
    "title without header": "My network\n1,2,0.5\n2,3,-1\n3,1,2\n",
    "empty rows": "\n\nfrom,to,sign\n\n1,2,0.5\n,,\n2,3,-1\n  \n3,1,2\n\n",
    "trailing separator": "from,to,sign\n1,2,0.5,\n2,3,-1,\n3,1,2,\n",
    "markdown": "```csv\nfrom,to,sign\n1,2,0.5\n2,3,-1\n3,1,2\n```\n",
    "two files joined": "from,to,sign\n1,2,0.5\nfrom,to,sign\n2,3,-1\n3,1,2\n",
    "savetxt": "1.000e+00 2.000e+00 5.0e-01\n2.000e+00 3.000e+00 -1\n3.000e+00 1.000e+00 2\n",
    "separator hint": "sep=;\nfrom;to;sign\n1;2;0.5\n2;3;-1\n3;1;2\n",
}


def rows(edges):
    return edges.astype(object).to_numpy().tolist()


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it(file, form):
    assert rows(fr.read_edges(file(FORMS[form]))) == CLEAN


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(file, suffix, packer):
    assert (
        rows(fr.read_edges(file(packer.compress(FORMS["plain"].encode()), f"e.{suffix}"))) == CLEAN
    )


def test_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "e.zip", "w") as archive:
        archive.writestr("e.csv", FORMS["header"])
    assert rows(fr.read_edges(tmp_path / "e.zip")) == CLEAN


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "NA"],
        ["shop#1", "shop#2", "#tag"],
        ["#a", "%b", "null"],
        ["1.0", "1", "1e3"],
        ["a", "Total", "Sum"],
        ["Ann Lee", "Bo Yu", "Zoë"],
        [2**53, 2**53 + 1, -5],
        [10**18, 2**70, 0],
    ],
)
def test_ids_keep_their_spelling(file, ids):
    a, b, c = ids
    assert rows(fr.read_edges(file(f"{a},{b},0.5\n{b},{c},1\n"))) == [[a, b, 0.5], [b, c, 1]]


def test_ids_match_between_files_whatever_else_they_hold(file):
    numbers, mixed = file("7,8\n8,9\n", "a.csv"), file("7,8\n8,9\n007,x\n", "b.csv")
    asked = {"7,9\n": [1], "7,9\n007,9\n": [1, 0]}
    for known in (numbers, mixed):
        for text, expected in asked.items():
            pairs = fr.read_edges(file(text))
            assert fr.graph.common_neighbors(fr.read_graph(known), pairs).tolist() == expected
    assert fr.graph.common_neighbors(fr.read_graph(numbers), [(7, 9)]).tolist() == [1]


@pytest.mark.parametrize(
    "text", ["a,b,\nb,c,1\nc,d,-1\n", "a b\nb c 1\nc d -1\n", "a,b,NA\nb,c,1\nc,d,-1"]
)
def test_an_empty_last_cell_is_an_edge_without_a_sign(file, text):
    assert fr.read_graph(file(text)).signs.tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    "dates",
    [
        ("2020-01-02", "2020-01-13"),
        ("2020-01-02T01:00:00+01:00", "2020-01-13 00:00"),
        ("2020/1/2", "2020/1/13"),
        ("02/01/2020", "13/01/2020"),
        ("1/2/20", "1/13/20"),
        ("02.01.2020", "13.01.2020"),
        ("2 Jan 2020", "13-Jan-20"),
        ('"January 2, 2020"', "2020-01-13"),
        ("1577923200", "1578873600.0"),
    ],
)
def test_date_spellings(file, dates):
    edges = fr.read_edges(file("from,to,date\n" + "".join(f"1,2,{date}\n" for date in dates)))
    assert edges.time.tolist() == [1577923200, 1578873600]


def test_an_ambiguous_date_needs_the_option(file):
    path = file("from,to,date\n1,2,01/02/2020\n")
    with pytest.raises(ValueError, match=r"line 2.*day or month first.*dayfirst"):
        fr.read_edges(path)
    gap = fr.read_edges(path, dayfirst=True).time - fr.read_edges(path, dayfirst=False).time
    assert gap.tolist() == [30 * 86400]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("# only a comment\n", "no rows"),
        ("from,to,sign\n", "no rows"),
        ("1\n2\n", "no column is left for the target"),
        ("from,to\n\n1,2\n,3\n", "line 4: the source is blank"),
        ("1,2,1\n3\n", "line 2: the target is blank"),
        ("1,2,1\n2,3,good\n", "line 2: the weight 'good' is not a number"),
        ("1,2,1\n2,3,1\n3,4,0,5\n", "line 3 has 4 cells"),
        ("1,2,1\n" * 400 + "3,4,0,5\n", "line 401"),
        ("1;2;1,000\n", "thousands separator"),
        ("from,to,date\n1,2,13/01/2020\n1,2,01/13/2020\n", "line 3.*not day first"),
        ("from,to,date\n1,2,2020-01-01\n1,2,May\n", "line 3.*not a date"),
        ("é,b\n".encode("latin-1"), "not UTF-8"),
        ("a,b\n".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(file, content, message):
    with pytest.raises(ValueError, match=f"edges.csv: .*{message}"):
        fr.read_graph(file(content))


@pytest.mark.parametrize(
    "content", [b"1,2\n", gzip.compress(b"1,2\n" * 99)[:-9]], ids=["plain", "cut"]
)
def test_a_damaged_archive(file, content):
    with pytest.raises(ValueError, match="cannot be unpacked"):
        fr.read_graph(file(content, "e.gz"))


def test_a_file_may_declare_its_direction_and_sides(file):
    assert not fr.read_graph(file("% sym signed\n1 2 1\n")).directed
    assert fr.read_graph(file("% asym\n1 2\n2 1\n")).directed
    assert fr.read_graph(file("% bip unweighted\n1 1\n")).n_nodes == 2
    assert fr.read_graph(file("# Undirected graph: x\n1 2\n"), directed=True).directed


@pytest.mark.parametrize(
    ("name", "nodes", "rows_read", "directed"),
    [
        ("soc-sign-bitcoinalpha.csv.gz", 3783, 24186, True),
        ("soc-sign-epinions.txt.gz", 131828, 841372, True),
        ("wiki-elec.csv.gz", 7118, 103675, True),
        ("wiki-Vote.txt.gz", 7115, 103689, True),
        ("out.ucidata-gama.gz", 16, 58, False),
        ("got-edges.csv.gz", 107, 352, True),
    ],
)
def test_public_files(real_data, name, nodes, rows_read, directed):
    graph = fr.read_graph(real_data(name))
    assert (graph.n_nodes, graph.directed) == (nodes, directed)
    assert graph.n_edges + graph.n_merged + graph.n_loops == rows_read


def test_a_mangled_file_is_read_or_refused_but_never_crashes(file):
    rng = np.random.default_rng(0)
    seeds = [*FORMS.values(), "from,to,sign,date\na,b,1,13/01/2020\nb,c,-1,2020-01-02T10:00Z\n"]
    scraps = [*',;|:\t\n\r "#%-.0e\0é', "::", "NA", "1e999", "9" * 30, "from", "sep=", '""']
    refused = 0
    for _ in range(600):
        text = seeds[rng.integers(len(seeds))]
        for at in rng.integers(len(text), size=rng.integers(1, 5)):
            text = text[:at] + scraps[rng.integers(len(scraps))] + text[at + rng.integers(3) :]
        try:
            assert fr.read_graph(file(text)).n_nodes > 0
        except ValueError as error:
            assert "edges.csv: " in str(error)
            refused += 1
    assert 50 < refused < 550


def test_parquet_in_and_out(tmp_path):
    pytest.importorskip("pyarrow")
    table = pd.DataFrame({"To": ["7", "=1+1"], "From": ["007", "7"], "sign": [1, None]})
    write_table(table, tmp_path / "e.parquet")
    graph = fr.read_graph(tmp_path / "e.parquet")
    assert (list(graph.nodes), graph.signs.tolist()) == (["007", "7", "=1+1"], [1, 0])
