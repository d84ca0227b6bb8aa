import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

import fastrust as fr
from fastrust.evaluation import calibration_error, sign_metrics, split_edges, split_events

pytestmark = pytest.mark.one_backend

EDGES = fr.datasets.make_signed_network(150, 1200, random_state=0)


def links(table):
    return {frozenset(pair) for pair in zip(table.source, table.target, strict=True)}


@pytest.mark.parametrize("directed", [None, True])
def test_both_directions_of_an_edge_stay_on_one_side(directed):
    ring = [(u % 50, v % 50, n % 2) for n in range(50) for u, v in ((n, n + 1), (n + 1, n))]
    train, hidden = split_edges(fr.Graph(ring * 2, directed))
    assert (len(links(hidden)), len(links(train.to_frame()) | links(hidden))) == (10, 50)
    assert not links(hidden) & links(train.to_frame())


def test_a_time_split_keeps_repeats_and_never_parts_equal_times():
    past, batches = split_events([(0, 1, 1, 1), (0, 1, -1, 2), (0, 1, 1, 3), (1, 2, 1, 3)], 0.25)
    assert past.signs.tolist() == [1, -1]
    assert [len(batch) for batch in batches] == [2]
    days = split_events(EDGES)[1]
    assert len(days) == (EDGES.time[-240:] // 86_400).nunique()


def test_metrics_equal_scikit_learn():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1, 1], 500)
    scores = signs + rng.normal(size=500)
    metrics, said = sign_metrics(signs, scores), np.sign(scores)
    assert metrics["macro_f1"] == pytest.approx(f1_score(signs, said, average="macro"))
    by_kind = precision_recall_fscore_support(signs, said)
    for kind, expected in zip(("precision", "recall", "f1"), by_kind, strict=False):
        assert [metrics[f"{x}_{kind}"] for x in ("distrust", "trust")] == pytest.approx(expected)
    assert calibration_error([0, 1, 1, 1], [0.15, 0.15, 1, 1]) == pytest.approx(0.175)


def test_compare_gives_seeded_means_and_leaves_its_models_unfitted():
    models = {"mine": fr.TrustPredictor()}
    by_seed = fr.evaluation.compare(models, EDGES, [0, 1], by_seed=True).auc["mine"]
    assert by_seed[0] != by_seed[1]
    assert fr.evaluation.compare(models, EDGES, [0, 1]).auc["mine"] == pytest.approx(by_seed.mean())
    assert not hasattr(models["mine"], "graph_")


def test_signs_that_are_not_kept_reach_no_model():
    with pytest.raises(ValueError, match="has no signs"):
        fr.evaluation.compare(fr.TrustPredictor(), EDGES, [0], signs_kept=0)
