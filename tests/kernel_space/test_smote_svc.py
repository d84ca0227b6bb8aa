import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import fastrust as fr
from fastrust.datasets.streams import make_stream
from fastrust.kernel_space import augment_gram, gram, neighbors


def data(n_rows=450):
    return make_stream(n_rows, 5, n_sources=0, rare_share=0.2, random_state=0)[:2]


@pytest.mark.parametrize("C", [0.01, 1, 100, 10_000])
@pytest.mark.parametrize("case", ["cached", "uncached", "duplicates"])
def test_scores_equal_libsvm_on_the_augmented_matrix(C, case):
    X, y = data()
    if case == "duplicates":
        X[300:], y[300:440] = X[:150], y[:140]  # the last few may disagree with their twins
    cache_size = 0.01 if case == "uncached" else 100
    model = fr.KernelSMOTESVC(C, gamma=0.2, cache_size=cache_size, random_state=0).fit(X, y)
    K = augment_gram(gram(X, gamma=0.2), model.seeds_, model.neighbors_, model.steps_)
    labels = np.concatenate([y, y[model.seeds_]])
    assert labels.mean() == 0.5
    oracle = SVC(C=C, kernel="precomputed", tol=1e-5).fit(K, labels)
    # libsvm rounds its kernel to float32, which shows at large C.
    tolerance = 0.05 if C > 100 else 0.01
    assert_allclose(
        model.decision_function(X), oracle.decision_function(K[: len(y)]), atol=tolerance
    )


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("form", [np.float32, sp.csr_array])
def test_without_oversampling_it_is_svc_for_three_classes(kernel, form):
    X, y = data(200)
    y = np.array(["a", "b", "c"])[y + (X[:, 0] > 0.5)]
    ours = fr.KernelSMOTESVC(kernel=kernel, sampling_strategy=0, tol=1e-5).fit(form(X), y)
    theirs = SVC(kernel=kernel, tol=1e-5).fit(X, y)
    assert_allclose(ours.decision_function(form(X)), theirs.decision_function(X), atol=0.01)


def test_points_join_a_rare_row_to_one_of_its_neighbours():
    X, y = data()
    model = fr.KernelSMOTESVC(k_neighbors=3, random_state=0).fit(X, y)
    rare = np.flatnonzero(y)
    near = rare[neighbors(X[rare], 3)[1]][np.searchsorted(rare, model.seeds_)]
    assert y[model.seeds_].all() and (near == model.neighbors_[:, None]).any(axis=1).all()


@pytest.mark.parametrize("rare", [[10], [10, 20], [10, 10, 10]])
def test_few_or_identical_rare_rows_of_bytes(rare):
    X = np.array([*rare, *range(200, 220)], np.uint8)[:, None]
    model = fr.KernelSMOTESVC(kernel="linear", random_state=0).fit(X, X[:, 0] < 100)
    assert len(model.steps_) == 20 - len(rare) and model.neighbors_.max() < len(rare)
    assert model.predict([[15], [210]]).tolist() == [True, False]


def test_thread_count_and_saving_change_nothing(tmp_path):
    X, y = data(1300)
    scores = []
    for n_threads in (1, 4):
        with fr.config_context(n_threads=n_threads):
            model = fr.KernelSMOTESVC(random_state=0).fit(X, y)
            scores.append(model.decision_function(X))
    model.save(tmp_path / "model")
    for copy in (fr.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        scores.append(copy.decision_function(X))
    assert_array_equal(scores[1:], scores[:-1])


@pytest.mark.one_backend
def test_scikit_learn_checks_and_a_grid_search():
    check_estimator(fr.KernelSMOTESVC(), on_skip=None)
    pipeline = make_pipeline(StandardScaler(), fr.KernelSMOTESVC(random_state=0))
    search = GridSearchCV(
        pipeline, {"kernelsmotesvc__kernel": ["linear", "rbf"]}, scoring="balanced_accuracy", cv=2
    )
    assert search.fit(*data()).best_params_ == {"kernelsmotesvc__kernel": "rbf"}


@pytest.mark.one_backend
def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning):
        assert fr.KernelSMOTESVC(max_iter=5).fit(*data()).n_iter_.tolist() == [5]
