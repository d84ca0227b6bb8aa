"""Loops, mirrors, hubs and graphs with nothing left to predict."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastrust as fr
from tests.cases.families import (
    FORECASTERS,
    LINKS,
    ON_GRAPHS,
    TRUST,
    fit,
    outputs,
    rows_of,
    table_for,
)

SHAPES = {
    "path": [(at, at + 1) for at in range(12)],
    "star": [(0, at) for at in range(1, 12)],
    "pairs apart": [(at, at + 1) for at in range(0, 24, 2)],
    "ring": [(at, (at + 1) % 6) for at in range(6)],
}


def signed(pairs):
    return [(*pair, 1 if at % 3 else -1, at) for at, pair in enumerate(pairs)]


@pytest.mark.parametrize("name", ON_GRAPHS)
def test_loops_change_nothing(name):
    table = table_for(name)
    rows = rows_of(table)
    looped = fit(name, rows + [(at, at, -1, rows[50][3]) for at in table["source"]])
    assert_array_equal(outputs(looped, table), outputs(fit(name, rows), table))
    assert np.isfinite(outputs(looped, [(1, 1)])).all()


@pytest.mark.parametrize("name", ON_GRAPHS)
def test_an_undirected_graph_scores_a_pair_alike_from_both_ends(name):
    rows = [row for row in rows_of(table_for(name)) if row[0] < row[1]]
    model = fit(name, (fr.Events if name == "TrustForecaster" else fr.Graph)(rows, directed=False))
    pairs = np.array(list(combinations(range(26), 2)))
    np.testing.assert_allclose(outputs(model, pairs), outputs(model, pairs[:, ::-1]), atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ON_GRAPHS)
def test_a_graph_without_triangles_gets_finite_scores(name, shape):
    model = fit(name, signed(SHAPES[shape]))
    assert np.isfinite(outputs(model, [(0, 1), (1, 0), (0, 3), (2, 4), (0, 99)])).all()


@pytest.mark.parametrize("name", [x for x in LINKS if x not in FORECASTERS])
def test_lists_of_links_are_new_nested_and_unpadded(name):
    ring = fr.Graph(SHAPES["ring"], directed=False)
    model = fit(name, ring)
    long = model.recommend(k=50)
    listed = [frozenset(row[:2]) for row in rows_of(long)]
    assert 0 < len(set(listed)) <= 9 and {len(pair) for pair in listed} == {2}
    assert not set(listed) & set(map(frozenset, SHAPES["ring"]))
    assert model.recommend(k=1).equals(long.query("rank == 1").reset_index(drop=True))


def test_a_complete_graph_has_no_link_to_list_but_has_signs_to_learn():
    complete = fr.Graph(signed(combinations(range(6), 2)), directed=False)
    assert fr.graph.top_k(complete).empty and fit("SegmentedBP", complete).recommend().empty
    with pytest.raises(ValueError, match="complete"):
        fit("LinkPredictor", complete)
    assert np.isfinite(fit("TrustPredictor", complete).decision_function()).all()


@pytest.mark.one_backend
@pytest.mark.parametrize("name", ON_GRAPHS)
def test_a_graph_without_edges_is_refused(name):
    with pytest.raises(ValueError, match=r"no (edges|signs|events)|at least|empty"):
        fit(name, table_for(name)[:0])


@pytest.mark.parametrize("name", [x for x in TRUST if x != "TrustForecaster"])
def test_the_two_sides_of_a_bipartite_graph_stay_apart(name):
    table = table_for(name)
    apart = table.assign(target=table["target"] + 100)
    same_ids, other_ids = (fit(name, fr.Graph(x, bipartite=True)) for x in (table, apart))
    assert_array_equal(outputs(same_ids, table), outputs(other_ids, apart))
