import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastrust as fr
from fastrust.learners.tri_training import _safe_size

pytestmark = pytest.mark.one_backend


@parametrize_with_checks([fr.TriTrainingClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_each_is_retrained_on_what_the_other_two_agree_on():
    class Remembering(DecisionTreeClassifier):
        def fit(self, X, y):
            self.rows, self.labels = X, y
            return super().fit(X, y)

    X, y = make_classification(1000, 8, n_informative=6, n_redundant=0, random_state=0)
    before, after = (
        fr.TriTrainingClassifier(Remembering(max_depth=3), max_rounds=rounds, random_state=0)
        .fit(X[:100], y[:100], X[100:])
        .estimators_
        for rounds in (0, 1)
    )
    for at, pupil in enumerate(after):
        assert len(pupil.rows) > 100
        np.testing.assert_array_equal(pupil.labels[:100], y[:100])
        for teacher in before[:at] + before[at + 1 :]:
            np.testing.assert_array_equal(teacher.predict(pupil.rows[100:]), pupil.labels[100:])


def test_a_round_must_promise_fewer_wrong_labels():
    assert _safe_size(1000, 0.1, 100, 0.2) == 199
    assert _safe_size(150, 0.1, 100, 0.2) == 150
    assert _safe_size(90, 0.1, 100, 0.2) == _safe_size(1000, 0.2, 100, 0.2) == 0


def test_saving(tmp_path):
    X, y = make_classification(200, random_state=0)
    model = fr.TriTrainingClassifier(random_state=0).fit(X[:50], y[:50], X[50:])
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(fr.load(tmp_path / "m").predict_proba(X), model.predict_proba(X))
