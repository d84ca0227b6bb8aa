import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.svm import LinearSVC

import fastrust as fr
from fastrust.learners.synthesis import synthesize

pytestmark = pytest.mark.one_backend


def test_weights_by_hand():
    said = np.array([[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]])
    found = synthesize(said, np.array([1, 1, 0, 0]), 1, emphasis=(1, 2))
    merit = np.array([1, 0.75, 0.5]) / 0.25 + 2 * np.array([1, 0.5, 0]) / 0.5
    beta = merit / [2.25, 2.5, 2.25]
    np.testing.assert_allclose(found.merit, merit)
    np.testing.assert_allclose(found.weights, beta / beta.sum())
    assert synthesize(said[:1], np.zeros(4), 1).weights.tolist() == [1]


def test_any_classifiers_combine_and_the_useless_weigh_least(tmp_path):
    x, y = make_classification(400, weights=[0.2], random_state=0)
    x, y = pd.DataFrame(x).add_prefix("x"), np.array(["a rare", "usual"])[y]
    members = [LinearSVC(), fr.BPClassifier(max_iter=50), DummyClassifier()]
    model = fr.ModelSynthesisClassifier(members, random_state=0).fit(x[:300], y[:300])
    assert model.weights_.argmin() == 2 and model.recall_[2] == 0
    assert model.score(x[300:], y[300:]) > np.mean(y[300:] == "usual")
    assert not hasattr(members[0], "coef_") and members[1].random_state is None
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(x), model.predict(x))
    with pytest.raises(TypeError, match="pickle"):
        model.save(tmp_path / "m")
    model.set_params(estimators=None).fit(x[:40], y[:40]).save(tmp_path / "m")
    np.testing.assert_array_equal(fr.load(tmp_path / "m").predict_proba(x), model.predict_proba(x))
