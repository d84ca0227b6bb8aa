"""Signs that are missing, all alike or random, for models and for metrics."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastrust as fr
from fastrust.evaluation import calibration_error, g_mean, link_metrics, sign_metrics
from tests.cases.families import LINKS, NEED_SOURCES, TRUST, fit, make, outputs, table_for


@pytest.mark.parametrize("name", [x for x in TRUST if x != "TrustPredictor"])
def test_random_signs_score_at_chance(name):
    edges = fr.datasets.make_signed_network(150, 1600, random_state=0)
    edges["weight"] = np.random.default_rng(0).choice([-1, 1], len(edges))
    scores = outputs(fit(name, edges[:800]), edges[800:])
    assert sign_metrics(edges["weight"][800:], scores)["auc"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("name", LINKS)
def test_the_unit_of_weights_plays_no_part_in_links(name):
    table = table_for(name)
    scaled = table.assign(weight=table["weight"] * 1024)
    assert_array_equal(*(outputs(fit(name, x), table.iloc[:, :2]) for x in (table, scaled)))


@pytest.mark.parametrize("name", TRUST)
def test_zero_or_empty_is_no_sign_and_zero_beside_only_ones_is_distrust(name):
    table = table_for(name)
    weights, is_shown = table["weight"], np.arange(len(table)) % 4 > 0
    for first, second in (
        (weights.where(is_shown, 0), weights.where(is_shown)),
        (weights, weights.clip(lower=0)),
    ):
        scores = [outputs(fit(name, table.assign(weight=x)), table) for x in (first, second)]
        np.testing.assert_allclose(*scores, atol=1e-6)


@pytest.mark.one_backend
@pytest.mark.parametrize("name", TRUST)
@pytest.mark.parametrize(
    "weight, advice", [(1, "threshold="), (-3, "threshold="), (None, "weight=")]
)
def test_one_sign_or_none_is_refused_with_what_to_pass(name, weight, advice):
    table = table_for(name)
    table = table.drop(columns="weight") if weight is None else table.assign(weight=weight)
    with pytest.raises(ValueError, match="sources=" if name in NEED_SOURCES else advice):
        make(name).fit(table)


@pytest.mark.one_backend
def test_metrics_read_minus_one_as_no_and_zero_beside_it_as_no_sign():
    signs, scores = np.array([1, -1, 1, -1, -1]), np.array([0.9, 0.2, 0.4, 0.6, 0.1])
    for metric in (sign_metrics, link_metrics, calibration_error):
        assert metric(signs, scores) == metric(signs > 0, scores)
    assert sign_metrics([*signs, 0], [*scores, 5]) == sign_metrics(signs, scores)


@pytest.mark.one_backend
@pytest.mark.parametrize("metric", [sign_metrics, link_metrics, calibration_error, g_mean])
@pytest.mark.parametrize(
    "truth, said, cause",
    [
        ([1, 1], [[1], [0]], "one length"),
        ([1, 1], [1], "one length"),
        ([], [], "one length"),
        ([1, np.nan, 0], [1, 0, 0], "row 1"),
    ],
)
def test_a_metric_refuses_what_it_would_misread(metric, truth, said, cause):
    with pytest.raises(ValueError, match=cause):
        metric(truth, said)


@pytest.mark.one_backend
def test_a_metric_refuses_values_of_another_kind():
    with pytest.raises(ValueError, match="row 1: 3 is not a probability"):
        calibration_error([0, 1], [0.5, 3])
    with pytest.raises(TypeError, match="text"):
        g_mean(["0", "1"], [0, 1])
