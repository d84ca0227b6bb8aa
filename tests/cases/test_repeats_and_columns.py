"""The latest of a repeat wins, and columns match by name."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import fastrust as fr
from tests.cases.families import (
    FORECASTERS,
    LEARNERS,
    ON_PAIRS,
    fit,
    make,
    outputs,
    rows_of,
    table_for,
)
from tests.zoo import matrix


def with_earlier_opinions(table):
    """Every row once more, before it and with another value."""
    value = table.columns[2]
    return pd.concat([table.assign(**{value: table[value].to_numpy()[::-1]}), table])


@pytest.mark.parametrize("name", [x for x in ON_PAIRS if x not in FORECASTERS])
def test_the_latest_repeat_wins_in_a_table_and_in_a_matrix(name):
    table = table_for(name).iloc[:, :3]

    def as_matrix(rows):
        first, second, values = rows.to_numpy().T
        return sp.coo_array((values, (first, second)), (25, 25))

    for form in (rows_of, as_matrix):
        model = fit(name, form(with_earlier_opinions(table)))
        assert_array_equal(outputs(model, table), outputs(fit(name, form(table)), table))
        assert getattr(model, "n_merged_", None) == 100 or model.graph_.n_merged == 100


@pytest.mark.one_backend
def test_no_split_has_a_repeated_or_mirrored_pair_on_both_sides():
    def pairs(table):
        return {frozenset(row[:2]) for row in rows_of(table)}

    edges = table_for("TrustPredictor").iloc[:, :3].query("source < target")
    mirrored = pd.concat([edges, edges.rename(columns={"source": "target", "target": "source"})])
    for data in (fr.Graph(with_earlier_opinions(edges), False), with_earlier_opinions(mirrored)):
        for split in (fr.evaluation.split_edges, fr.evaluation.split_links):
            train, test = split(data, 0.4)
            assert len(test) and not pairs(train.to_frame()) & pairs(test)
    stars = edges.set_axis(["user", "item", "rating"], axis=1)
    split = fr.evaluation.split_ratings(with_earlier_opinions(stars), 0.4)
    assert len(split.hidden) and not pairs(split.ratings) & pairs(split.hidden)


@pytest.mark.parametrize("name", ON_PAIRS)
def test_reversed_and_nullable_columns_of_pairs(name):
    table = table_for(name)
    turned = table.iloc[:, ::-1].astype("Int64").set_axis(table.index[::-1])
    plain, model = fit(name, table[:90]), fit(name, turned[:90])
    if hasattr(model, "update"):
        plain.update(table[90:])
        model.update(turned[90:])
    rows = table.to_numpy() if name in FORECASTERS else table.to_numpy()[:, :2]
    assert_array_equal(outputs(model, turned), outputs(plain, rows))


@pytest.mark.parametrize("name", LEARNERS)
def test_reordered_and_nullable_features(name):
    rows, labels = matrix()
    frame = pd.DataFrame(rows.round(), columns=list("abcd"))
    turned = frame[list("dcab")].astype("Float64")
    plain = make(name).fit(frame.to_numpy(), labels)
    model = make(name).fit(frame.astype("Float64"), pd.Series(labels, dtype="Int64"))
    if hasattr(model, "partial_fit"):
        plain.partial_fit(frame.to_numpy(), 1 - labels)
        model.partial_fit(turned, 1 - labels)
    assert_allclose(outputs(model, turned), outputs(plain, frame.to_numpy()), atol=1e-9)
    with pytest.raises(ValueError, match="feature names"):
        outputs(model, frame.rename(columns={"a": "e"}))


def test_unlabelled_rows_match_by_name():
    rows, labels = matrix()
    frame = pd.DataFrame(rows, columns=list("abcd"))
    plain, turned = (
        make("TriTrainingClassifier").fit(frame[:30], labels[:30], unlabeled=frame[list(order)])
        for order in ("abcd", "dcba")
    )
    assert plain.n_rounds_
    assert_array_equal(turned.predict_proba(frame), plain.predict_proba(frame))


def test_kernel_functions_match_two_tables_by_name():
    frame = pd.DataFrame(matrix()[0], columns=list("abcd"))
    turned, space = frame[list("dcab")].astype("Float64"), fr.kernel_space
    assert_allclose(space.gram(frame, turned), space.gram(frame.to_numpy()))
    assert_array_equal(space.neighbors(frame, 1, turned)[1].ravel(), np.arange(len(frame)))
    assert_allclose(space.gram(frame, pd.DataFrame(frame.to_numpy())), space.gram(frame))
    with pytest.raises(ValueError, match="different columns"):
        space.gram(frame, frame.rename(columns={"a": "e"}))
