"""What holds for every trust model on a fixed graph."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score

import fastrust as fr
from fastrust.datasets import make_signed_network

SOURCE, TARGET = (fr.Graph(make_signed_network(400, 3000, random_state=seed)) for seed in (0, 1))
PAIRS = [(1, 2), (5, 3), (7, 9999), (9998, 9999)]
KINDS = {
    "TrustPredictor": {},
    "ELMTriTraining": {"n_samples": 2000},
    "BPTriTraining": {"max_iter": 40, "n_samples": 2000},
    "TranFG": {"n_iter": 20},
    "TrustClassifier": {},
}


def make(kind):
    return getattr(fr, kind)(random_state=0, **KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_transfer_beats_chance_and_survives_saving(kind, tmp_path):
    model = make(kind).fit(TARGET.without_signs(), sources=[SOURCE])
    assert roc_auc_score(TARGET.signs, model.decision_function()) > 0.56
    scores = model.decision_function(PAIRS)
    assert np.isfinite(scores).all()
    assert model.is_known(PAIRS).tolist() == [True, True, False, False]
    assert model.predict(iter(PAIRS)).tolist() == np.where(scores >= 0, 1, -1).tolist()
    assert model.predict([]).shape == (0,)
    np.testing.assert_allclose(model.decision_function(PAIRS[::-1]), scores[::-1], atol=1e-12)
    model.save(tmp_path / "m")
    for copy in (fr.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.decision_function(PAIRS), scores)


@pytest.mark.one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_refusals_say_what_to_pass_and_change_nothing(kind):
    with pytest.raises(NotFittedError):
        make(kind).predict(PAIRS)
    model = make(kind).fit(TARGET, sources=[SOURCE])
    before = model.decision_function(PAIRS)
    with pytest.raises(ValueError, match=r"sources=\[...\]"):
        model.fit(TARGET.without_signs())
    with pytest.raises(ValueError, match="a source has one sign only"):
        model.fit(SOURCE, sources=[[(1, 2, 1), (2, 3, 1)]])
    with pytest.raises(TypeError, match="list of networks"):
        model.fit(TARGET, sources=SOURCE)
    with pytest.raises(TypeError, match="has type str"):
        model.predict([("1", "2")])
    np.testing.assert_array_equal(model.decision_function(PAIRS), before)


@pytest.mark.one_backend
@pytest.mark.parametrize("kind", KINDS)
def test_threads_change_nothing(kind):
    def scores(n_threads):
        with fr.config_context(n_threads=n_threads):
            return make(kind).fit(TARGET, sources=[SOURCE]).decision_function().tobytes()

    with ThreadPoolExecutor(3) as callers:
        assert len(set(callers.map(scores, (1, 2, 4)))) == 1


@pytest.mark.parametrize("kind", [x for x in KINDS if x not in ("TrustPredictor", "TranFG")])
def test_the_targets_signs_are_never_read(kind):
    edges = TARGET.to_frame()
    shuffled = edges.assign(weight=np.random.default_rng(0).permutation(edges.weight))
    first, second = (make(kind).fit(x, sources=[SOURCE]) for x in (edges, shuffled))
    np.testing.assert_array_equal(first.decision_function(), second.decision_function())


@pytest.mark.one_backend
@pytest.mark.parametrize("kind", ["TrustPredictor", "ELMTriTraining"])
def test_a_saved_model_stands_in_for_its_source(kind, tmp_path):
    make(kind).fit([(1, 2), (2, 3)], sources=[SOURCE]).save(tmp_path / "m")
    direct, relayed = (make(kind).fit(TARGET, [x]) for x in (SOURCE, fr.load(tmp_path / "m")))
    np.testing.assert_array_equal(direct.decision_function(), relayed.decision_function())


@pytest.mark.one_backend
def test_a_foreign_classifier_works_but_is_not_saved(tmp_path):
    forest = RandomForestClassifier(20, min_samples_leaf=20)
    model = fr.TrustClassifier(forest, random_state=0).fit(TARGET, [SOURCE])
    assert roc_auc_score(TARGET.signs, model.decision_function()) > 0.56
    with pytest.raises(TypeError, match="use pickle"):
        model.save(tmp_path / "m")
