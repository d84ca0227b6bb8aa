"""Whichever library holds a table or a list of ids, and whatever its shape, the answer is one."""

from collections import namedtuple
from datetime import date
from decimal import Decimal
from uuid import UUID

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import fastrust as fr

pytestmark = pytest.mark.one_backend

EDGES = fr.datasets.make_signed_network(40, 240, random_state=0)
TEXT = EDGES.assign(
    source=[f"n{x}" for x in EDGES["source"]],
    target=[f"n{x}" for x in EDGES["target"]],
    weight=EDGES["weight"].where(EDGES.index % 9 > 0),
    time=pd.to_datetime(EDGES["time"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo"),
)
STARS = fr.datasets.make_ratings(30, 25, 200, random_state=0)[["user", "item", "rating"]]


def as_arrow(table):
    return pa.Table.from_pandas(table, preserve_index=False)


def as_levels(table):
    """With levels in another order than that in which they are met."""
    return table.astype(dict.fromkeys(table.columns[:2], "category"))


TABLES = {
    "objects": lambda table: table.astype(object),
    "nullable": lambda table: table.convert_dtypes(),
    "arrow-backed": lambda table: as_arrow(table).to_pandas(types_mapper=pd.ArrowDtype),
    "categories": as_levels,
    "arrow": as_arrow,
    "arrow in chunks": lambda table: pa.concat_tables(map(as_arrow, (table[:7], table[7:]))),
    "arrow dictionaries": lambda table: as_arrow(as_levels(table)),
    "polars": pl.from_pandas,
    "polars categories": lambda table: pl.from_pandas(as_levels(table)),
    "dict": lambda table: table.to_dict("list"),
    "records": lambda table: table.to_dict("records"),
    "tuples": lambda table: list(table.itertuples(index=False, name=None)),
    "named tuples": lambda table: table.iloc[:, ::-1].itertuples(index=False),
    "series": lambda table: tuple(table[name] for name in table),
}
LISTS = [np.array, pd.Series, pd.Index, pa.array, pl.Series, tuple, iter]


@pytest.fixture(scope="module")
def als():
    return fr.ALS(n_factors=3, random_state=0).fit(STARS)


@pytest.mark.parametrize("form", TABLES)
def test_tables(form, als):
    held = TABLES[form]
    for edges in (EDGES, TEXT):
        graph = fr.Graph(edges)
        assert_frame_equal(fr.Graph(held(edges)).to_frame(), graph.to_frame())
        log = fr.Events(held(edges[:200]))
        log.append(held(edges[200:]))
        assert_frame_equal(log.to_frame(), fr.Events(edges).to_frame())
        assert_array_equal(
            fr.graph.common_neighbors(graph, held(edges)), fr.graph.common_neighbors(graph)
        )
    fitted = fr.ALS(n_factors=3, random_state=0).fit(held(STARS))
    assert_array_equal(fitted.predict(held(STARS)), als.predict(STARS))
    best = als.recommend(k=2)[["user", "item"]]
    if form not in ("records", "named tuples"):
        assert_frame_equal(als.recommend(exclude=held(best)), als.recommend(exclude=best))


@pytest.mark.parametrize("held", LISTS)
def test_lists_of_ids(held, als):
    ids = [3, 1, 2]
    assert_frame_equal(als.recommend(held(ids), items=held(ids)), als.recommend(ids, items=ids))
    assert_frame_equal(als.recommend(ids, exclude=held(ids)), als.recommend(ids, exclude=ids))
    assert_frame_equal(als.similar_items(held(ids)), als.similar_items(ids))
    names = ["n3", "n1", "n3"]
    assert_frame_equal(
        fr.graph.top_k(TEXT, nodes=held(names)), fr.graph.top_k(TEXT, nodes=names[:2])
    )


@pytest.mark.parametrize("held", [as_arrow, pl.from_pandas])
def test_features_match_by_name(held):
    frame = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=list("abc"))
    labels, turned = frame["a"] > 0.5, held(frame[list("cab")])
    assert fr.kernel_space.neighbors(held(frame), 1, turned)[0].max() < 1e-6
    for make in (fr.KernelPA, lambda: fr.ELMClassifier(random_state=0)):
        expected = make().fit(frame, labels).decision_function(frame)
        np.testing.assert_allclose(
            make().fit(held(frame), labels).decision_function(turned), expected
        )


@pytest.mark.parametrize("n_pairs", [1, 2, 3, 20])
def test_a_tuple_of_arrays_is_columns_at_any_length(als, n_pairs):
    pairs = STARS[:n_pairs]
    assert_array_equal(
        als.predict((pairs["user"].values, pairs["item"].values)), als.predict(pairs)
    )


def test_two_long_rows_and_two_short_ones():
    ring = np.array([np.arange(9), (np.arange(9) + 1) % 9])
    assert fr.Graph(ring).n_edges == fr.Graph(ring.tolist()).n_edges == 9
    assert fr.Graph(np.array([[1, 2, -1], [2, 3, 1]])).signs.tolist() == [-1, 1]


KARATE = nx.to_pandas_adjacency(nx.karate_club_graph(), dtype=int)
PIVOT = STARS.pivot(index="user", columns="item", values="rating")
MATRICES = {
    "adjacency": KARATE,
    "named adjacency": KARATE.rename(index="n{}".format, columns="n{}".format),
    "lists": KARATE.to_numpy().tolist(),
    "polars": pl.from_numpy(KARATE.to_numpy()),
    "tiny": np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0]]),
    "tall": KARATE.to_numpy()[:, :9],
    "three long rows": np.arange(60).reshape(3, 20),
    "zipped": list(zip(*[("a", "b"), ("b", "c")] * 4, strict=True)),
    "pivot": PIVOT,
    "narrow pivot": PIVOT.iloc[:, :3].fillna(1),
    "pivot with its users": PIVOT.fillna(0).reset_index().rename_axis(columns=None),
}


@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_is_not_a_list_of_rows(name, tmp_path):
    for read in (fr.Graph, fr.ALS().fit):
        with pytest.raises(ValueError, match="looks like a matrix"):
            read(MATRICES[name])


@pytest.mark.parametrize("name", ["adjacency", "named adjacency", "pivot"])
@pytest.mark.parametrize("labels", [True, False])
def test_nor_is_one_in_a_file(name, labels, tmp_path):
    MATRICES[name].to_csv(tmp_path / "m.csv", index=labels, header=labels)
    for read in (fr.read_graph, fr.read_ratings):
        with pytest.raises(ValueError, match="looks like a matrix"):
            read(tmp_path / "m.csv")


def test_edges_as_networkx_lists_them():
    graph = nx.MultiGraph([(1, 2, {"weight": -1, "source": "web"}), (2, 3, {})])
    for rows in (graph.edges(data=True), graph.edges(keys=True, data=True)):
        found = fr.Graph(rows)
        assert (found.signs.tolist(), list(found.nodes), found.directed) == (
            [-1, 0],
            [1, 2, 3],
            False,
        )


def test_rows_with_fields_match_by_name():
    row = namedtuple("Row", "rating to sender")(-1, "b", "a")
    assert fr.Graph([row]).to_frame().iloc[0, :3].tolist() == ["a", "b", -1]


TYPED_IDS = {
    "uuid": lambda n: UUID(int=10**30 + n),
    "bytes": lambda n: bytes([255, n]),
    "text as bytes": lambda n: f"u{n}".encode(),
    "decimal": lambda n: Decimal(n) / 4 + Decimal("0.10"),
    "date": lambda n: date.fromordinal(738000 + n),
    "timestamp": lambda n: pd.Timestamp(0) + pd.Timedelta(hours=12 * n),
}


@pytest.mark.parametrize("kind", TYPED_IDS)
def test_typed_ids_are_saved_written_and_found_by_their_spelling(kind, als, tmp_path, cli):
    table = STARS.assign(user=[TYPED_IDS[kind](n) for n in STARS["user"]])
    fr.ALS(n_factors=3, random_state=0).fit(table).save(tmp_path / "model")
    model = fr.load(tmp_path / "model")
    in_arrow = [] if kind == "uuid" else [as_arrow(table)]
    for held in (table, *in_arrow, pl.DataFrame(table.to_dict("list"))):
        assert_array_equal(model.predict(held), als.predict(STARS))
    for name in ("lists.csv", "lists.jsonl", "lists.parquet"):
        assert cli("recommend", tmp_path / "model", "-o", tmp_path / name)[0] == 0
        lists = fr.read_ratings(tmp_path / name)
        assert model.is_known(lists).all()
    with pytest.raises(TypeError, match="has type str"):
        model.predict([(fr.read_ratings(tmp_path / "lists.csv")["user"][0][:], lists["item"][0])])


def test_a_readers_ids_keep_matching_after_a_slice_a_merge_or_a_join(tmp_path):
    (tmp_path / "a.csv").write_text("7,8\n8,9\n")
    (tmp_path / "b.csv").write_text("7,9\nx,8\n")
    numbers, mixed = (fr.read_edges(tmp_path / name) for name in ("a.csv", "b.csv"))
    merged = mixed.merge(pd.DataFrame({"source": pd.Series(["7"], dtype=object), "age": 3}))
    for pairs in (mixed[:1], merged):
        assert fr.graph.common_neighbors(numbers, pairs).tolist() == [1]
    assert list(fr.Graph(pd.concat([numbers, mixed])).nodes) == ["7", "8", "x", "9"]
    assert not numbers.attrs and {type(node) for node in fr.Graph(mixed).nodes} == {str}


def test_a_tables_integers_find_text_unless_they_have_lost_their_zeros():
    pairs = pd.DataFrame({"source": [7], "target": [9]})
    assert fr.graph.common_neighbors([("7", "x"), ("x", "9")], pairs).tolist() == [1]
    for known, asked in (([("007", "123")], pairs), ([(7, 9)], pairs.astype(str))):
        with pytest.raises(TypeError, match="has type"):
            fr.graph.common_neighbors(known, asked)


def test_odd_text_and_tiny_numbers_are_exact_in_a_table():
    table = pd.DataFrame({"a": ["a\0x", "a\0y"], "b": "c", "weight": "-0.000000000000000001"})
    for held in (table, table.astype(object)):
        assert (fr.Graph(held).n_nodes, fr.Graph(held).weights[0]) == (3, -1e-18)
