import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import fastrust as fr
from fastrust.data.attributes import Attribute
from fastrust.data.columns import Column
from fastrust.data.encoding import Encoder

pytestmark = pytest.mark.one_backend

EDGES = [("a", "b", 1, 3), ("b", "c", -1, 1), ("c", "d", 1, 2)]
PEOPLE = pd.DataFrame({"node": list("cabz"), "age": [3, 1, None, 26], "city": list("xyxy")})


def attribute(values, label="x"):
    return Attribute.of(Column.of(values, label))


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, None, 2.5], "number"),
        ([True, None, False], "number"),
        (["yes", "No", ""], "number"),
        (["$1,200.50", "?", "$3"], "number"),
        (pd.to_timedelta([1, None], "h"), "number"),
        ([None, None], "number"),
        (["2024-01-02", "n/a", "3 Feb 2023"], "date"),
        (pd.to_datetime(["2024-01-02", None]), "date"),
        (["00123", "45678"], "category"),
        (pd.Categorical([3, 1, 3]), "category"),
        (["1", "2", "more", "1", "2"], "category"),
        (["New York", "San Jose"] * 5, "category"),
        (["1.2.10", "10.0.0.1"], "category"),
        (["Action|Comedy", "Drama"], "tags"),
        (["a, b", "b, c", "a, c", "a, b, c", "b"], "tags"),
        ([["a", "b"], [], None], "tags"),
        (pa.array([["a", "b"], ["a"]]), "tags"),
        (["Toy Story (1995)", "Heat (1995)", "Up, up and away (2001)"], "text"),
    ],
)
def test_kinds(values, kind):
    assert attribute(values).kind == kind


def test_numbers_under_the_name_of_an_id_are_levels():
    assert attribute([3, 1, 3], "shop_id").kind == "category"


@pytest.mark.parametrize(
    "cells", [list(map(str, range(60))), [f"2024-01-{n:02}" for n in range(1, 29)]]
)
def test_a_stray_word_is_named(cells):
    with pytest.raises(ValueError, match="row 5: the attribute 'x' 'soon' is not a"):
        attribute([*cells[:5], "soon", *cells[5:]])


def test_a_level_is_one_in_any_type_and_case():
    known = attribute(pd.Categorical([7, 7, 8, 8, 8]))
    for later in ([7, 8, 9], ["7", " 8", None], [7.0, 8.0, np.nan]):
        assert Encoder(known).encode(known.like(Column.of(later))).tolist() == [1, 0, -1]


def test_terms_are_weighted_by_rarity():
    tags = attribute(["aa|b", "AA", "aa|b|once", None])
    rarity = 1 + np.log(3 / 2)
    row = np.array([1, rarity]) / np.hypot(1, rarity)
    np.testing.assert_allclose(
        Encoder(tags).encode(tags).toarray(), [row, [1, 0], row, [0, 0]], 1e-6
    )


NODE_TABLES = {
    "index": PEOPLE.set_index("node").rename_axis(None),
    "named index": PEOPLE.set_index("node").rename_axis("login"),
    "user": PEOPLE.rename(columns={"node": "User ID"}).set_axis([7, 5, 3, 1]),
    "unusual name": PEOPLE.rename(columns={"node": "login"}),
    "last": PEOPLE[["age", "city", "node"]],
    "twice": pd.concat([PEOPLE, PEOPLE[:3]]),
    "polars": pl.from_pandas(PEOPLE),
    "arrow": pa.table(PEOPLE),
    "dicts": PEOPLE.set_index("node").to_dict("index"),
    "networkx's": list(PEOPLE.set_index("node").to_dict("index").items()),
}


@pytest.mark.parametrize("form", NODE_TABLES)
def test_tables_of_nodes(form):
    graph = fr.Graph(EDGES, node_attributes=NODE_TABLES[form])
    assert list(graph.nodes) == list("abcdz")
    found = graph.node_frame()
    np.testing.assert_array_equal(found["age"], [1, np.nan, 3, np.nan, 26])
    assert found["city"].astype(object).fillna("").tolist() == ["y", "x", "x", "", "y"]


@pytest.mark.parametrize("name", ["p.csv", "p.parquet", "p.xlsx", "p.jsonl"])
def test_files_of_nodes(tmp_path, name):
    path, people = tmp_path / name, PEOPLE[["node", "city"]]
    writers = {"csv": people.to_csv, "parquet": people.to_parquet, "xlsx": people.to_excel}
    writers["jsonl"] = lambda path: people.to_json(path, orient="records", lines=True)
    writers[path.suffix[1:]](path)
    pd.DataFrame(EDGES).to_csv(tmp_path / "e.csv", header=False, index=False)
    expected = fr.Graph(EDGES, node_attributes=people).node_frame()
    assert_frame_equal(
        fr.read_graph(tmp_path / "e.csv", node_attributes=path).node_frame(), expected
    )
    assert_frame_equal(
        fr.Graph(EDGES, node_attributes=fr.read_attributes(path)).node_frame(), expected
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"node": [1, 1], "age": [3, 4]}), "row 1: the node '1' is listed twice"),
        (pd.DataFrame({"node": [7, 8], "age": [3, 4]}), "no row of the attributes"),
        (pd.DataFrame({"badge": [2, 1, 0], "age": [30, 40, 50]}), "which column holds the ids"),
        (pd.DataFrame({"id": [0, 1, 2], "user": [2, 1, 0]}), "which column holds the ids"),
        (pd.DataFrame({"node": [1, 2], "v": [[0.1, 0.2], [0.3, 0.4]]}), "holds vectors"),
        (["age"], "takes a table"),
    ],
)
def test_a_doubtful_table_of_nodes_is_refused(table, message):
    with pytest.raises(ValueError, match=message):
        fr.Graph([(0, 1), (1, 2)], node_attributes=table)


def test_each_side_has_its_own_table():
    buyers, sellers = pd.Series({2: 20, 9: 90}, name="age"), pd.Series({1: "x"}, name="shop")
    graph = fr.Graph([(1, 1), (2, 1)], bipartite=True, node_attributes=(buyers, sellers))
    assert graph.to_frame()[["source", "target"]].to_numpy().tolist() == [[1, 1], [2, 1]]
    found = graph.node_frame()
    assert found["age"].dropna().to_dict() == {("source", 2): 20, ("source", 9): 90}
    assert found["shop"].dropna().to_dict() == {("target", 1): "x"}
    with pytest.raises(ValueError, match="which side"):
        fr.Graph([(1, 1)], bipartite=True, node_attributes=buyers)


@pytest.mark.parametrize("write", [None, nx.write_gml, nx.write_graphml, nx.write_gexf])
def test_a_graph_supplies_its_own(tmp_path, write):
    network = nx.DiGraph([("a", "b", {"weight": 1, "fee": 2.5}), ("b", "c", {"weight": -1})])
    network.add_nodes_from([("b", {"age": 7, "city": "x"}), ("z", {"age": 9})])

    def graph(**options):
        if not write:
            return fr.Graph(network, **options)
        write(network, path := tmp_path / f"g.{write.__name__.split('_')[1]}")
        return fr.read_graph(path, **options)

    found = graph(node_attributes=["age"], edge_attributes="fee")
    assert found.node_frame().dropna().to_dict() == {"age": {"b": 7, "z": 9}}
    np.testing.assert_array_equal(found.to_frame()["fee"], [2.5, np.nan])
    assert list(graph(node_attributes=True).node_frame()) == ["age", "city"]
    assert not list(graph().node_frame())


def test_edge_attributes_stay_with_their_rows():
    """Through loops, repeats, subgraphs, late rows and cuts. Each names its row's time."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(9, size=(90, 2)), columns=["source", "target"])
    table = table.assign(time=rng.permutation(90), weight=1).assign(n=lambda x: x["time"] + 0.5)
    table["level"] = [f"t{x}" for x in table["time"]]
    graph = fr.Graph(table, directed=False, edge_attributes=["n", "level"])
    log = fr.Events(table[:50], edge_attributes=["n", "level"])
    log.append(table[50:70].iloc[:, ::-1])
    log.append(table[70:])
    parts = graph, graph.edge_subgraph([1, 5]), log, log.head(20), log.to_graph(), fr.Events(graph)
    for rows in (part.to_frame() for part in parts):
        assert (rows["n"] == rows["time"] + 0.5).all()
        assert rows["level"].tolist() == [f"t{x:.0f}" for x in rows["time"]]


def test_the_weight_cannot_be_an_attribute():
    with pytest.raises(ValueError, match="is the weight"):
        fr.Graph({"a": [1], "b": [2], "rating": [1]}, edge_attributes=["rating"])


def test_an_update_adds_and_replaces_nodes_or_changes_nothing():
    log = fr.Events(EDGES, node_attributes=PEOPLE)
    with pytest.raises(ValueError, match="not a number"):
        log.append([("a", "new", 1, 9)], {"node": ["new"], "age": ["old"]})
    assert (log.n_edges, log.n_nodes) == (3, 5)
    log.append([("a", "new", 1, 9)], {"node": ["new", "a"], "Age": [5, 2]})
    ages = log.to_graph().node_frame()["age"].dropna().to_dict()
    assert ages == {"a": 2, "c": 3, "z": 26, "new": 5}


TIERS = ["bad", "good", "fair"]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"account_id": [2, 0, 1, 2], "tier": [*TIERS, "bad"]}),
        pd.DataFrame({"tier": TIERS, "customer": [2, 0, 1]}),
        pd.DataFrame({"account_id": [2, 0, 1], "tier": TIERS, "source": ["ads", "ads", "web"]}),
    ],
)
def test_row_numbers_never_pass_for_the_ids(table):
    graph = fr.Graph({"source": [0, 1], "target": [1, 2]}, node_attributes=table)
    assert graph.node_frame()["tier"].tolist() == ["good", "fair", "bad"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"account_id": [2, 0, None, 1], "tier": "a"}, "row 2: the node is blank"),
        ({"tier": "a", "account_no": [2, 0, 1]}, "which column holds the ids"),
        ({"id": [1, 2, 3], "account_id": [2, 0, 1], "tier": "a"}, "which column holds the ids"),
    ],
)
def test_a_flawed_or_rival_column_of_ids_is_named(columns, message):
    with pytest.raises(ValueError, match=message):
        fr.Graph([(0, 1), (1, 2)], node_attributes=pd.DataFrame(columns))


def test_a_table_finds_its_side_by_the_name_of_its_ids():
    edges = {"merchant_id": [1, 2], "customer_id": [1, 2]}
    shops, people = {"merchant_id": [1], "mcc": ["a"]}, {"customer_id": [2], "store": ["b"]}
    found = fr.Graph(edges, node_attributes=(shops, people)).node_frame()
    assert found["mcc"].dropna().to_dict() == {("target", 1): "a"}
    assert found["store"].dropna().to_dict() == {("source", 2): "b"}
    with pytest.raises(ValueError, match="which side"):
        fr.Graph(edges, node_attributes={"id": [1], "store": ["b"]})


@pytest.mark.parametrize("mark", "|;")
@pytest.mark.parametrize("name", ["node", "login"])
def test_the_mark_between_tags_is_not_the_separator(tmp_path, mark, name):
    text = f"{name},age,tags\n1,30,a|b\n2,40,b|c\n3,50,a|c\n".replace("|", mark)
    (tmp_path / "a.csv").write_text(text)
    found = fr.read_attributes(tmp_path / "a.csv")
    assert (list(found), found["node"].tolist()) == (["node", "age", "tags"], [1, 2, 3])


def test_years_may_head_attributes(tmp_path):
    (tmp_path / "a.csv").write_text("node,2019,2020\n1,30,31\n2,40,41\n")
    assert list(fr.read_attributes(tmp_path / "a.csv")) == ["node", "2019", "2020"]


@pytest.mark.parametrize("name", ["wallet", None])
def test_a_saved_index_holds_the_ids(tmp_path, name):
    people = pd.DataFrame({"age": [20, 40, 30]}, pd.Index([3, 1, 2], name=name))
    people.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "e.csv").write_text("1,2\n2,3\n")
    graph = fr.read_graph(tmp_path / "e.csv", node_attributes=tmp_path / "a.parquet")
    assert graph.node_frame().to_dict() == {"age": {1: 40, 2: 30, 3: 20}}


@pytest.mark.parametrize("later", [["20210601"], [44348], [1.6e12]])
def test_a_number_is_no_date(later):
    with pytest.raises(ValueError, match="is a number"):
        attribute(["2021-06-01"]).like(Column.of(later))


def test_a_renamed_attribute_is_not_dropped():
    with pytest.raises(ValueError, match="this table has 'town'"):
        fr.Events(EDGES, node_attributes=PEOPLE).append(
            [], {"node": ["a"], "age": [1], "town": ["x"]}
        )


def test_amounts_stay_numbers():
    amounts = [f"{n}.5" for n in range(90)]
    for cells in ([f"{x} EUR" for x in amounts], [f"{x}%" for x in amounts]):
        assert attribute(cells).values.tolist() == list(map(float, amounts))
    assert attribute(amounts, "invoice").kind == attribute(["05", "31"]).kind == "number"
    assert attribute(np.array([4 * 10**18, 4 * 10**18 + 1])).kind == "category"
    with pytest.raises(ValueError, match="'pending' is not a number"):
        attribute(amounts + ["pending"] * 20)


def test_a_code_is_found_without_its_zeros():
    known = attribute(["05411", "05411"])
    assert Encoder(known).encode(known.like(Column.of([5411]))).tolist() == [0]
