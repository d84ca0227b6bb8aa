"""An id is only a name: no spelling, size or type of it changes an answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fastrust as fr
from tests.cases.families import NEED_SOURCES, ON_PAIRS, RATINGS, fit, outputs, rows_of, table_for

MIXED = [1, "1", (1, 2), "007", "7", "NA", "shop#1", "shop#2", "=1+1", "<b>", 2**70, -5]
NAMINGS = {
    "mixed": MIXED + [f"n{at}" for at in range(13)],
    "large": [2**53 + at for at in range(23)] + [10**18, -5],
}
TEXTS = ["007", "7", "NA", "shop#1", "shop#2", *(f"n{at}" for at in range(20))]
every_model = pytest.mark.parametrize("name", ON_PAIRS)


def renamed(rows, names):
    return [(names[first], names[second], *map(float, rest)) for first, second, *rest in rows]


def listings(model):
    """Each table of ids that a model gives, and its columns of ids."""
    for method in ("recommend", "similar_items", "rank_nodes", "audit"):
        if hasattr(model, method):
            table = getattr(model, method)()
            yield table.filter(["source", "target", "user", "item", "similar", "node"])


@every_model
def test_awkward_ids_give_the_same_answers_and_come_back_unchanged(name):
    rows = rows_of(table_for(name))
    pairs = [row[:2] for row in rows] + [(at, 24 - at) for at in range(25)]
    plain = fit(name, rows)
    expected = list(listings(plain))
    for names in NAMINGS.values():
        model = fit(name, renamed(rows, names))
        assert_array_equal(outputs(model, renamed(pairs, names)), outputs(plain, pairs))
        for found, wanted in zip(listings(model), expected, strict=True):
            for column in wanted:
                assert repr(found[column].tolist()) == repr([names[x] for x in wanted[column]])


@pytest.mark.one_backend
@every_model
def test_ids_from_a_file_match_those_from_python_and_survive_saving(name, tmp_path):
    table = table_for(name)
    read = fr.read_ratings if name in RATINGS else fr.read_edges
    for names in (TEXTS, NAMINGS["large"]):
        rows = renamed(rows_of(table), names)
        pd.DataFrame(rows, columns=table.columns).to_csv(tmp_path / "rows.csv", index=False)
        fit(name, read(tmp_path / "rows.csv")).save(tmp_path / "model")
        pairs = [row[:2] for row in rows]
        assert_array_equal(
            outputs(fr.load(tmp_path / "model"), pairs), outputs(fit(name, rows), pairs)
        )


@every_model
def test_a_newcomer_is_marked_and_a_wrong_type_or_a_blank_is_refused(name):
    rows = rows_of(table_for(name))
    model, strangers = fit(name, rows), [(1, 999), (999, 1), (998, 999)]
    assert np.isfinite(outputs(model, strangers)).all()
    assert not model.is_known(strangers).any()
    assert model.is_known([row[:2] for row in rows]).any()
    assert outputs(model, []).shape == (0,)

    calls = [lambda id_: outputs(model, [(1, 2), (id_, 2)])]
    calls += [lambda id_: model.is_known([(1, 2), (2, id_)])]
    if hasattr(model, "recommend"):
        calls += [lambda id_: model.recommend([1, id_])]
    if hasattr(model, "explain"):
        calls += [lambda id_: model.explain([(1, 2), (id_, 2)])]
    if hasattr(model, "update"):
        calls += [lambda id_: model.update([(1, 2, 1, 2e9), (id_, 2, 1, 2e9)])]
    for call in calls:
        with pytest.raises(TypeError, match="has type str"):
            call("1")
        with pytest.raises(ValueError, match=r"row 1: .* blank"):
            call(None)
    with pytest.raises(ValueError, match=r"row 100: .* blank"):
        model.fit([*rows, ("", 2, 1, 0)], *[[rows]] * (name in NEED_SOURCES))


@pytest.mark.parametrize("names", NAMINGS.values(), ids=NAMINGS)
def test_functions_and_splits_keep_awkward_ids(names):
    rows, stars = rows_of(table_for("TrustPredictor")), rows_of(table_for("ALS"))
    for function, data in [
        (fr.graph.top_k, rows),
        (fr.graph.edge_features, rows),
        (lambda edges: fr.graph.clustering(edges).rename_axis("node").reset_index(), rows),
        (lambda edges: fr.evaluation.split_edges(edges)[1], rows),
        (lambda edges: fr.evaluation.split_links(edges)[1], rows),
        (lambda edges: pd.concat(fr.evaluation.split_events(edges)[1]), rows),
        (lambda ratings: fr.evaluation.split_ratings(ratings).hidden, stars),
    ]:
        found, plain = function(renamed(data, names)), function(data)
        for column in plain:
            is_id = column in ("source", "target", "node", "user", "item")
            wanted = [names[x] if is_id else x for x in plain[column]]
            assert repr(found[column].tolist()) == repr(wanted)
