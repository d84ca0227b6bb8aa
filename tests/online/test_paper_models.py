import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

import fastrust as fr
from fastrust.datasets.streams import make_stream
from fastrust.evaluation.stream import g_mean

X, y, SOURCES = make_stream(700, 6, n_source_rows=150, rare_share=0.15, random_state=1)
SIGNS = 2 * y - 1


def naive_pa(K, C=5):
    coefs, scores = np.zeros((2, len(K)))
    for row, sign in enumerate(SIGNS):
        scores[row] = K[row] @ coefs
        coefs[row] = sign * min(C, max(0, 1 - sign * scores[row]) / K[row, row])
    return scores


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("form", [np.float32, np.float64, sp.csr_array])
def test_pa_equals_its_definition(kernel, form):
    scores = fr.KernelPA(0.5, kernel=kernel, gamma=1 / 6, coef0=1).score_then_learn(form(X), y)
    expected = naive_pa(pairwise_kernels(X, metric=kernel), 0.5)
    tolerance = 1e-3 if form is np.float32 else 1e-9
    assert_allclose((scores[:, 1] - scores[:, 0])[30:], expected[30:], atol=tolerance)


def test_hom_otlms_equals_its_definition():
    voters = [
        SVC(C=5, gamma=1 / 6, tol=1e-6).fit(*source).decision_function(X) for source in SOURCES
    ]
    votes = np.sign(np.column_stack([*voters, naive_pa(pairwise_kernels(X, metric="rbf"))]))
    weights, expected = np.full(4, 0.25), []
    for vote, sign in zip(votes, SIGNS, strict=True):
        expected.append(weights @ vote > 0)
        weights[vote != sign] *= np.sqrt(700) / (np.sqrt(700) + np.sqrt(np.log(4)))
    model = fr.HomOTLMS(gamma=1 / 6, horizon=700).fit_sources(SOURCES)
    assert (model.predict_then_learn(X, y) == expected).mean() > 0.995
    assert_allclose(
        [*model.source_weights_, model.target_weight_], weights / weights.sum(), atol=0.02
    )


def test_input_and_feature_space_agree_under_the_linear_kernel_alone():
    def learnt(variant, kernel):
        return fr.OTLMS(variant, kernel=kernel, random_state=0).fit(X, y).function_(X)

    assert_allclose(learnt("io", "linear"), learnt("fo", "linear"), atol=1e-8)
    assert np.abs(learnt("io", "rbf") - learnt("fo", "rbf")).max() > 0.01


@pytest.mark.one_backend
@pytest.mark.parametrize("rare", [0, 1])
def test_oversampling_finds_more_of_whichever_class_is_rare(rare):
    rows, labels, sources = make_stream(1500, 20, rare_share=0.06, random_state=0)
    labels, sources = labels == rare, [(x, side == rare) for x, side in sources]
    models = (
        fr.HomOTLMS(0.3),
        fr.OTLMS("fo", C=0.3, random_state=0),
        fr.OTLMS(C=0.3, random_state=0),
    )
    plain, target_only, both = (
        g_mean(labels, x.fit_sources(sources).predict_then_learn(rows, labels)) for x in models
    )
    assert plain < target_only < both
