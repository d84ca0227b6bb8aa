import gzip

import networkx as nx
import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend

WRITERS = {
    ".gml": nx.write_gml,
    ".graphml": nx.write_graphml,
    ".gexf": nx.write_gexf,
    ".net": nx.write_pajek,
}


def rows(table):
    return sorted(
        table.select_dtypes(exclude="category").dropna(axis=1).itertuples(index=False, name=None)
    )


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("suffix", WRITERS)
def test_what_networkx_writes_comes_back(tmp_path, suffix, kind):
    graph = kind()
    graph.add_weighted_edges_from([("007", "7", 2.0), ("7", "NA", -1.0), ("NA", "a b", 0.5)])
    graph.add_node("alone")
    plain, packed = tmp_path / f"g{suffix}", tmp_path / f"g{suffix.upper()}.gz"
    WRITERS[suffix](graph, plain)
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    for path in (plain, packed):
        found = fr.read_graph(path)
        assert found.directed == graph.is_directed() and set(found.nodes) == set(graph)
        assert (
            rows(found.to_frame())
            == rows(fr.read_edges(path))
            == sorted(graph.edges(data="weight"))
        )
    assert fr.Graph(fr.read_edges(plain)).directed == graph.is_directed()
    assert fr.read_graph(plain, weight=False).weights is None


def test_gml_repeats_attributes_and_clashing_labels(tmp_path):
    text = """Creator "graph [ ]" graph [ directed 1 node [ id 1 label "x" ] node [ id 2 label "x" ]
        edge [ source 1 target 2 value 1 price 9 ] edge [ source 1 target 2 value -1 price 8 ] ]"""
    path = written(tmp_path, "g.gml", text)
    graph = fr.read_graph(path)
    assert rows(graph.to_frame()) == [(1, 2, -1)] and graph.n_merged == 1
    assert graph.ignored_columns == ["price"]
    assert fr.read_edges(path, weight="price")["weight"].tolist() == [9, 8]
    with pytest.raises(ValueError, match="fixes each edge's source"):
        fr.read_edges(path, source="price")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*Vertices 3\n*Arcs\n1 2\n\n% note\n*Edges\n2 3\n", [(1, 2), (2, 3), (3, 2)]),
        ('*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcslist\n1 2 3\n', [("a", "b"), ("a", "c")]),
        ("*Vertices 3\n*Arcs\n*Edges\n1 2 4\n", [(1, 2, 4)]),
        ("*Vertices 3\n*Matrix\n0 2 0\n0 0 0\n1 0 0\n", [(1, 2, 2), (3, 1, 1)]),
    ],
)
def test_pajek_sections(tmp_path, text, expected):
    graph = fr.read_graph(written(tmp_path, "g.net", text))
    assert rows(graph.to_frame()) == expected and graph.n_nodes == 3


def test_matrix_market_keeps_the_files_numbers_zeros_and_sides(tmp_path):
    head = "%%MatrixMarket matrix coordinate real general\n"
    square = fr.read_graph(written(tmp_path, "a.mtx", head + "4 4 3\n1 2 4\n1 2 5\n3 1 0\n"))
    assert rows(square.to_frame()) == [(1, 2, 5), (3, 1, 0)] and square.n_nodes == 4
    wide = fr.read_graph(written(tmp_path, "b.mtx", head + "3 4 2\n1 1 4\n3 2 5\n"))
    assert wide.bipartite and wide.n_nodes == 7 and rows(wide.to_frame()) == [(1, 1, 4), (3, 2, 5)]


@pytest.mark.parametrize("suffix", [*WRITERS, ".mtx"])
@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", "<graph/>", "*Vertices\n"])
def test_a_damaged_file_is_named(tmp_path, suffix, text):
    with pytest.raises(ValueError, match=f"bad{suffix}"):
        fr.read_graph(written(tmp_path, f"bad{suffix}", text))


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("polblogs.gml.gz", (1490, 19022, 65, 3, True)),
        ("celegansneural.gml.gz", (297, 2345, 14, 0, True)),
        ("chesapeake.mtx.gz", (39, 170, 0, 0, False)),
        ("Java.gexf.gz", (1538, 8032, 0, 0, True)),
        ("got-network.graphml.gz", (107, 352, 0, 0, False)),
    ],
)
def test_real_files(real_data, file, expected):
    graph = fr.read_graph(real_data(file))
    assert (graph.n_nodes, graph.n_edges, graph.n_merged, graph.n_loops, graph.directed) == expected


def test_sides_of_an_undirected_file_come_from_its_attribute(tmp_path):
    graph = nx.path_graph(4)
    nx.write_graphml(graph, tmp_path / "g.graphml")
    with pytest.raises(ValueError, match="which side"):
        fr.read_graph(tmp_path / "g.graphml", bipartite=True)
    nx.set_node_attributes(graph, {node: node % 2 for node in graph}, "bipartite")
    nx.write_graphml(graph, tmp_path / "g.graphml")
    found = fr.read_graph(tmp_path / "g.graphml", bipartite=True)
    assert rows(found.to_frame()) == [(0, 1), (2, 1), (2, 3)]
    two_mode = written(tmp_path, "g.net", "*Vertices 3 1\n*Edges\n2 1\n1 3\n")
    assert rows(fr.read_graph(two_mode, bipartite=True).to_frame()) == [(1, 2), (1, 3)]
