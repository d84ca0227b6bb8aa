"""No guess about a column is wrong in silence."""

import numpy as np
import pandas as pd
import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend

EDGES = fr.datasets.make_signed_network(60, 400, random_state=0)
U, V, SIGN, TIME = (EDGES[name] for name in EDGES)
KEY, KIND = 9000 + EDGES.index, np.array(["likes", "hates"])[EDGES.index % 2]


@pytest.fixture(params=["memory", "file"])
def graph_of(request, tmp_path):
    def build(columns, header=True, **options):
        table = pd.DataFrame(columns)
        if request.param == "memory":
            return fr.Graph(table, **options)
        table.to_csv(tmp_path / "edges.csv", index=False, header=header)
        return fr.read_graph(tmp_path / "edges.csv", **options)

    return build


@pytest.mark.parametrize(
    "columns",
    [
        {"order_id": KEY, "customer_id": U, "seller_id": V},
        {"Txn No": KEY, "a": U, "b": V, "amount": KEY},
        {"head": U, "relation": KIND, "tail": V},
        {"a": U, "edge_type": KIND, "b": V, "note": KIND},
        {"a": U, "b": V, "share": KEY / 7, "seen": TIME},
        {"a": U, "b": V, "n": SIGN},
        {"source": KIND, "item_id": V, "user_id": U},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_the_ends_are_found_past_keys_types_and_measures(graph_of, columns):
    found = graph_of(columns).to_frame()
    assert (found["source"] == U).all() and (found["target"] == V).all()


@pytest.mark.parametrize(
    "columns",
    [
        {"docket": KEY, "a": U, "b": V},
        {"a": U, "how": KIND, "b": V},
        {"a": U, "how": EDGES.index % 3, "b": V},
        {"share": KEY / 7, "a": U, "b": V},
        {"order_id": KEY, "a": U, "amount": V},
        {"x": ["ann", "bo"], "y": ["likes", "hates"], "z": ["bo", "cy"], "weight": 1},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_doubtful_ends_are_refused_until_they_are_named(graph_of, columns):
    with pytest.raises(ValueError, match=r"not clear.*source= and target="):
        graph_of(columns)
    assert graph_of(columns, source=0, target=2).n_edges


def test_two_columns_and_pairs_to_score_need_no_names(graph_of):
    assert graph_of({"order_id": KEY, "type": V}).n_edges == 400
    pairs = pd.DataFrame({"a": range(30), "b": 1, "c": range(30)})
    assert len(fr.graph.common_neighbors(EDGES, pairs)) == 30


def test_a_file_without_a_header_that_opens_with_a_key(tmp_path):
    pd.DataFrame({0: KEY, 1: U, 2: V}).to_csv(tmp_path / "e.csv", index=False, header=False)
    with pytest.raises(ValueError, match="not clear"):
        fr.read_graph(tmp_path / "e.csv")
    assert fr.read_graph(tmp_path / "e.csv", source=1, target=2).n_edges == 400


@pytest.mark.parametrize(
    ("names", "bipartite"),
    [
        ("userID artistID", True),
        ("Product Customer", True),
        ("buyer sku", True),
        ("buyer seller", False),
        ("user_id friend_id", False),
        ("item similar", False),
    ],
)
def test_headers_that_name_two_sides(graph_of, names, bipartite):
    columns = dict(zip(names.split(), (U, V), strict=True))
    assert graph_of(columns).bipartite == bipartite
    assert not graph_of(columns, bipartite=False).bipartite


@pytest.mark.parametrize("unit", [1, 10**3, 10**9])
def test_unnamed_unix_times_are_no_weights(graph_of, unit):
    columns = {0: U, 1: V, 2: TIME * unit}
    graph = graph_of(columns, header=False)
    assert graph.weights is None and graph.times[0] == TIME[0] * unit
    assert graph_of(columns, header=False, weight=2).times is None
    assert graph_of(columns | {2: (TIME * unit).where(U > 0, 5)}, header=False).times is None
    with pytest.raises(ValueError, match="column 2 holds times"):
        graph_of(columns | {3: SIGN}, header=False)
    with pytest.raises(ValueError, match="column 2 holds times"):
        fr.ALS().fit(pd.DataFrame(columns))


def test_a_column_of_graph_types(graph_of):
    rows = {"Source": [1, 2], "Target": [2, 3], "Weight": [5, 7]}
    assert not graph_of(rows | {"Type": "Undirected"}).directed
    assert graph_of(rows | {"Type": "friend"}).ignored_columns == ["Type"]
    mixed = graph_of(rows | {"Type": ["Undirected", "Directed"]}).to_frame()
    assert mixed.iloc[:, :3].to_numpy().tolist() == [[1, 2, 5], [2, 1, 5], [2, 3, 7]]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("% sym\n1 2\n", "undirected"),
        ("% bip\n1 1\n", "bipartite"),
        ("user,item\n1,1\n", "bipartite"),
        ("% asym\n1 2\n2 1\n", "directed"),
        ("% asym\n1 2\n", None),
    ],
)
def test_what_a_file_declares_travels_in_a_column(tmp_path, text, kind):
    (tmp_path / "a.txt").write_text(text)
    edges = fr.read_edges(tmp_path / "a.txt").merge(pd.DataFrame({"source": [1, 2], "age": 3}))
    assert edges.get("graph_type", [None])[0] == kind
    edges.to_csv(tmp_path / "b.csv", index=False)
    for graph in (fr.Graph(edges), fr.read_graph(tmp_path / "b.csv")):
        assert repr(graph) == repr(fr.read_graph(tmp_path / "a.txt"))


@pytest.mark.parametrize("name", ["label", "is_edge", 2])
def test_labelled_non_links_are_not_links(tmp_path, name):
    table = pd.DataFrame({"node1": U, "node2": V, name: (SIGN > 0) * 1})
    table.to_csv(path := tmp_path / "e.csv", index=False, header=name != 2)
    for graph in [fr.read_graph(path), *[table, fr.read_edges(path)] * (name != 2)]:
        with pytest.raises(ValueError, match="non-links"):
            fr.LinkPredictor().fit(graph)
    assert fr.LinkPredictor().fit(fr.read_graph(path, weight=False)).graph_.n_edges == 400


@pytest.mark.parametrize(
    ("header", "ends"),
    [
        ("buyer seller source", "buyer seller"),
        ("payer payee target", "payer payee"),
        ("to_address from_address", "from_address to_address"),
        ("step nameOrig nameDest", "nameOrig nameDest"),
    ],
)
def test_a_whole_pair_of_names_gives_the_ends(header, ends):
    table = {name: [at, at + 1, at] for at, name in enumerate(header.split())}
    assert list(fr.Graph(table).columns.values()) == ends.split()


def test_what_is_and_is_not_the_time():
    ends = {"source": [1], "target": [2]}
    assert fr.Graph(ends | {"month": [1], "day": [31]}).times is None
    assert fr.Graph(ends | {"day": ["Mon"]}, edge_attributes="day").times is None
    assert fr.Graph([(1, 2, 20200101)]).weights is None


def test_a_folder_of_any_name_is_parquet(tmp_path):
    table = pd.DataFrame({"source": [1, 2], "target": [2, 3], "part": [0, 1]})
    table.to_parquet(tmp_path / "edges", partition_cols=["part"])
    assert fr.read_graph(tmp_path / "edges").n_edges == 2


@pytest.mark.parametrize(
    ("first", "n_edges"), [("from_address,to_address", 2), ("Gene A,Gene B", 2), ("acct1,acct2", 3)]
)
def test_a_header_of_unusual_names_above_text_is_no_edge(tmp_path, first, n_edges):
    (tmp_path / "e.csv").write_text(f"{first}\nacct2,bo\nbo,cy\n")
    assert fr.read_graph(tmp_path / "e.csv").n_edges == n_edges
