import pickle

import numpy as np
import pytest

import fastrust as fr

pytestmark = pytest.mark.one_backend

KNOWN, TARGETS = range(40), [50, 51]
UNKNOWN = [(u, v) for u in range(40, 60) for v in TARGETS if u != v]


def camps():
    """Nodes link within their own parity."""
    rng = np.random.default_rng(0)
    return [
        (u, v)
        for u in range(60)
        for v in range(60)
        if u != v and u % 2 == v % 2 and rng.random() < 0.9
    ]


def quick(**settings):
    return fr.SegmentedBP(**{"n_starts": 2, "max_iter": 100, "random_state": 0} | settings)


@pytest.mark.parametrize("validation", [None, [52, 53]])
def test_it_learns_columns_without_reading_them(validation):
    arcs = camps()
    model = quick().fit(arcs, KNOWN, TARGETS, validation)
    assert np.mean(model.predict(UNKNOWN) == [u % 2 == v % 2 for u, v in UNKNOWN]) > 0.9
    assert len(model.settings_) == 11 and model.settings_[0] == (4, 15, 5)
    blind = quick().fit([x for x in arcs if x not in UNKNOWN], KNOWN, TARGETS, validation)
    np.testing.assert_array_equal(
        blind.decision_function(UNKNOWN), model.decision_function(UNKNOWN)
    )
    mean = model.predict_by_setting(UNKNOWN).to_numpy() @ model.weights_
    np.testing.assert_allclose(model.predict_proba(UNKNOWN)[:, 1], mean)


def test_defaults_fallbacks_and_saving(tmp_path):
    model = quick(settings=[(10, 15, 5)]).fit(fr.Graph(camps(), directed=False))
    assert (len(model.known_), len(model.targets_)) == (40, 10)
    known, targets = (model.graph_.nodes[x] for x in (model.known_, model.targets_))
    pairs = [(known[0], targets[0]), (targets[0], known[0]), (known[0], known[1]), (99, targets[0])]
    chances = model.predict_proba(pairs)[:, 1]
    assert model.is_known(pairs).tolist() == [True, True, False, False]
    assert chances[0] == chances[1] and chances[2] == pytest.approx(model.density_)
    assert set(model.recommend(k=2)["target"]) <= set(targets)
    assert model.predict([]).shape == (0,)
    model.save(tmp_path / "m")
    for copy in (fr.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(pairs)[:, 1], chances)


@pytest.mark.parametrize(
    ("settings", "nodes", "cause"),
    [
        ({}, {"known": [1, 99]}, "99 is not in the graph"),
        ({}, {"known": KNOWN, "targets": [3]}, "only one of"),
        ({}, {"known": range(60)}, "1 target"),
        ({"settings": [(1, 2)]}, {}, "triples"),
        ({"emphasis": (0, 0)}, {}, "emphasis"),
    ],
)
def test_mistakes_are_named(settings, nodes, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**settings).fit(camps(), **nodes)
